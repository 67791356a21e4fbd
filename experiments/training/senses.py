"""What the network makes of an observation before any weight is applied.

But for `places`, nothing depends on which way the map is turned, so a lesson holds in every
direction. The last axis of a tensor is the row, which lets each operation run along unbroken
memory. Reach and blows are rough guides here. The mask says what the rules allow.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from affray.experiments.training.cover import Cover
from affray.experiments.training.extras import Extras, ExtrasReader, take_offsets
from affray.rules import effects, sightlines
from affray.rules.actions import action_table
from affray.rules.fields import PER_CELL, PER_KIND, PER_POINT
from affray.rules.fight import Fight
from affray.rules.jit import names_in
from affray.rules.kinds import Kind
from affray.rules.observations import (
    BEARING,
    GROUND,
    N_BEARING,
    N_CARD,
    N_SITUATION,
    N_THING,
    SITUATION,
    THING,
)
from affray.rules.routes import charge_reach
from affray.rules.terms import MAX_CARDS, MAX_THINGS
from affray.rules.terrain import NEAR, offsets

LARGEST = 6.0  # a dragon's Health must not drown out everything else
TILE = 16  # cells are told apart within a square of this size, which repeats
HARMFUL = sum(not traits.helps for traits in effects.EFFECTS.values())  # those effects come first
_EFFECTS = slice(N_CARD - len(effects.EFFECTS), N_CARD)
_CARRIED = names_in(THING).index("carried")
_RADIUS = 2  # of the cells that are described, where there are no sightlines


class Sensed(NamedTuple):
    own: Tensor  # by feature
    allies: Tensor  # by feature and slot, as are the next three
    foes: Tensor
    cards: Tensor
    things: Tensor
    effects: Tensor  # by trait and card: what it does to a foe, and then to an ally
    cells: Tensor  # by trait, for each cell nearby
    threats: Tensor  # by foe and cell: whether that foe is near enough to strike there
    towards: Tensor  # by axis: the direction of each ally, foe, thing and mark
    plight: Tensor  # 1; whether it has begun to run; and how hopeless the fight looks, from 0 to 1
    runners: Tensor  # by foe
    stalking: Tensor  # by foe: it is unaware, and could be shot without having been aimed at
    places: tuple[Tensor, ...]  # on a fixed map, the numbers of everyone's cells and those nearby
    # Without sightlines, what walls do for each cell: by trait; by trait and foe; and in sum.
    cover: tuple[Tensor, ...]
    # The rest come with opt-in rules.
    marks: tuple[Tensor, ...] = ()  # for each kind of fixture, such as doors: by trait and number
    missing: tuple[Tensor, ...] = ()  # by foe, its share of the search when none is in sight
    routes: tuple[Tensor, ...] = ()  # by trait and route; how good each looks; and which are legal


class Arms(NamedTuple):
    """For each combatant, in the rules' own units."""

    active: Tensor
    health: Tensor
    reach: Tensor
    blow: Tensor


class Constants(nn.Module):
    """Tensors that go with a module to its device, and are read in any precision."""

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name, values in tensors.items():
            self.register_buffer(name, values.float(), persistent=False)

    def forward(self, name: str, like: Tensor) -> Any:
        return self.get_buffer(name).to(like.dtype)


def _within(distance: Tensor, limit: Tensor | int) -> Tensor:
    """1 or 0, for whole numbers."""
    return (limit + 1 - distance).clamp(0, 1)


def _by_slot(values: Tensor, features: int) -> Tensor:
    return values.unflatten(0, (-1, features)).transpose(0, 1)


def _surroundings(offsets: Tensor, distance: Tensor, arms: Arms) -> list[Tensor]:
    """For each: the blows that could fall on it, its own targets, and who stands next to it."""
    x, y = offsets
    apart = torch.maximum((x[:, None] - x).abs(), (y[:, None] - y).abs())
    apart = apart.unflatten(1, (2, -1)).unflatten(0, (2, -1))
    active, health, reach, blow, distance = (x.unflatten(0, (2, -1)) for x in (*arms, distance))
    beside = (_within(apart, 1) * active).sum(3) / 2
    across = torch.stack([apart[0, :, 1], apart[1, :, 0]])  # by side, striker and target
    strikes = _within(across, reach[:, :, None]) * active[:, :, None] * active.flip(0)[:, None]
    targets, blows = strikes.sum(2), strikes * blow[:, :, None]
    shared = blows / targets.clamp(min=1)[:, :, None]
    # Allies cannot confer, but each can leave a foe to those who are nearer to it.
    nearer = shared * _within(across, distance.flip(0)[:, None] - 1)
    falling = [(x.sum(1).flip(0) / health).clamp(max=2) for x in (blows / 2, shared, nearer)]
    terms = [*falling, targets.sign(), targets / 4, beside[:, :, 0], beside[:, :, 1]]
    return [term.flatten(0, 1) for term in terms]


def _odds(arms: Arms) -> Tensor:
    """From -1 to 1: its side's Health times blows, against the foes'."""
    health, blows = (
        (x * arms.active).unflatten(0, (2, -1)).sum(1) for x in (arms.health, arms.blow)
    )
    ours, theirs = health * blows + 0.01
    return (ours - theirs) / (ours + theirs)


def _with_traits(cards: Tensor, traits: list[Tensor]) -> tuple[Tensor, Tensor]:
    """The cards and their effects. An extra trait counts as an effect on whom it is played on."""
    if not traits:
        return cards, cards[_EFFECTS]
    extra = torch.stack(traits)
    by_side = cards[_EFFECTS].split([HARMFUL, len(effects.EFFECTS) - HARMFUL])
    done = [part for own in by_side for part in (own, extra * own.sum(0))]
    return torch.cat([cards, extra]), torch.cat(done)


def _cover_traits(by_foe: Tensor, from_allies: Tensor, within_reach: Tensor) -> tuple[Tensor, ...]:
    """`by_foe` has who sees each cell, who could strike it, and whom it could strike from there."""
    counts, beside = by_foe.sum(1), _within(from_allies, 1).sum(0, keepdim=True)
    several = torch.cat([counts, counts - 1, beside - 1, _within(from_allies.amin(0)[None], 0)])
    traits = several.clamp(0, 1)
    on_offer = (traits * within_reach).sum(1) / (within_reach.sum(0) + 1)
    return traits, by_foe, torch.cat([traits[:, traits.shape[1] // 2], on_offer])


def _routes(traits: dict[str, Tensor], legal: Tensor) -> Any:
    """The first is taken by the plain `flee`, and the others by the last actions."""
    promise = 2 * traits["rating"] - 4 * traits["left"]
    offered = pad(legal[1 - len(promise) :], (0, 0, 1, 0), value=1)
    return torch.stack(list(traits.values())), promise, offered


class Senses(nn.Module):
    def __init__(self, rules: type[Fight], fixed_maps: bool, extras: int = 0) -> None:
        super().__init__()
        self._rules, self._fixed_maps = rules, fixed_maps
        self._names = [*names_in(BEARING), *rules.seen]
        moves = torch.tensor(offsets(rules.TOP_SPEED))
        radius = sightlines.RADIUS if rules.SIGHTLINES else _RADIUS
        span = torch.arange(-radius, radius + 1)
        cells = torch.cartesian_prod(span, span).flip(1)
        self._extras = ExtrasReader(extras, [(dx, dy) for dx, dy in cells.tolist()])
        self._cover = None if rules.SIGHTLINES else Cover(cells)
        table = action_table(rules, 1, 0, extras)[len(action_table(rules, 1, 0)) :]
        self.extra_kinds = [Kind(kind) for kind in table["kind"].tolist()]
        beside = (cells[:, None] - cells).abs().amax(2) <= 2
        # A longer move is judged by the nearest cell that is described.
        self.to_moves = (moves.clamp(-radius, radius)[:, None] == cells).all(2)
        self.constant = Constants(
            span=span[:, None],
            blur=beside / beside.sum(1, keepdim=True),
            to_cells=self.to_moves.T,
            distances=torch.tensor([1, 3, 6])[:, None, None],
            # In a crowd, a place in the order runs into the hundreds.
            largest=torch.tensor([[1 if name == "to_act" else LARGEST] for name in self._names]),
            sides=torch.tensor([1, 2])[:, None, None] * TILE**2,
        )

    def forward(self, observation: Tensor, legal: Tensor) -> Sensed:
        rules, width, moves = self._rules, len(self._names), len(self.to_moves)
        kinds, plain = len(rules.SLOT_KINDS), 1 + moves + len(rules.SOLO_KINDS) + MAX_THINGS
        slots = (legal.shape[0] - plain - len(self.extra_kinds)) // (kinds + MAX_CARDS)
        sizes = [N_SITUATION + rules.PROMPT_FEATURES, (1 + 2 * slots) * width]
        sizes += [slots * rules.RELATION_FEATURES, MAX_CARDS * N_CARD, MAX_THINGS * N_THING]
        sizes += [len(GROUND), len(sightlines.NAMES) * rules.SIGHTLINES]
        sizes += self._extras.sizes(slots)
        head, sheets, relations, cards, things, ground, sights, *blocks = observation.split(sizes)
        extras: Extras = self._extras([block.clamp(-LARGEST, LARGEST) for block in blocks])
        sheets = torch.minimum(_by_slot(sheets, width), self.constant("largest", head)[:, None])
        cards, things = _by_slot(cards, N_CARD), _by_slot(things, N_THING)
        everyone = self._arms(sheets)
        mine, arms = Arms(*(x[0] for x in everyone)), Arms(*(x[1:] for x in everyone))
        me, sheets = sheets[:, 0], sheets[:, 1:].clamp(min=-LARGEST)
        foe, each, thing = slice(slots, 2 * slots), slice(2 * slots), slice(2 * slots, None)

        offsets = torch.cat([sheets[:2], things[:2]], 1) / PER_CELL
        distance = offsets.abs().amax(0)
        near, present = 1 / (1 + distance), self._read(sheets, "max_health").sign()
        terms = [
            present,
            near[each],
            ((arms.reach + 0.5 - distance[each]) / 2).clamp(-1, 1),
            ((mine.reach + 0.5 - distance[each]) / 2).clamp(-1, 1),
            (1.25 * mine.blow / arms.health).clamp(max=1),
            arms.blow / 8,
            4 / (arms.health + 3),
            *_surroundings(offsets[:, each], distance[each], arms),
        ]
        towards, missing = offsets * near, tuple[Tensor, ...]()
        if remembered := take_offsets(extras.combatants):
            towards, missing = self._search(extras, remembered[0][:, 1:], me[:2], towards, arms)
        burdens = [torch.stack(list(extras.combatants.values()))] if extras.combatants else []
        others = torch.cat([sheets[2:], torch.stack(terms) * present, *(x[:, 1:] for x in burdens)])
        aims = legal[plain : plain + kinds * slots].unflatten(0, (kinds, -1))
        there, takes = things[2:].abs().amax(0).sign(), legal[plain - MAX_THINGS : plain]
        terms = [there, near[thing] * there, things[_CARRIED].abs(), takes]
        things = torch.cat([things[2:], torch.stack(terms)]).clamp(-LARGEST, LARGEST)

        relations = _by_slot(relations, rules.RELATION_FEATURES)
        foes = torch.cat([others[:, slots:], relations, aims])
        places = self._where_they_will_be(offsets[:, foe], relations)
        theirs = Arms(*(x[foe] for x in arms))
        apart = self._apart(places, theirs.active)
        cells, threats = self._cells(apart, theirs, mine, sights)
        if extras.planes:
            cells = torch.cat([cells, torch.stack(list(extras.planes.values()))])
        cards, card_effects = _with_traits(cards, list(extras.cards.values()))
        within_reach = (self.constant("to_cells", head) @ legal[1 : 1 + moves]).clamp(max=1)
        on_offer = (cells * within_reach).sum(1) / (within_reach.sum(0) + 1)
        cover = tuple[Tensor, ...]()
        if self._cover:
            in_sight = self._cover(ground, places) * theirs.active[:, None]
            by_foe = [in_sight, in_sight * threats, in_sight * _within(apart, mine.reach)]
            from_allies = self._apart(offsets[:, :slots], arms.active[:slots])
            cover = _cover_traits(torch.stack(by_foe), from_allies, within_reach)
        asked = dict(zip([*names_in(SITUATION), *names_in(rules.prompt)], head, strict=True))
        running = (self._read(me, "band") + asked.get("disengaged", 0)).sign()
        unaimed = asked["foes_unaware"] * (1 - self._read(me, "aiming").sign())
        odds, nearest = _odds(arms), (near[foe] * arms.active[foe]).amax(0)
        plight = torch.stack([torch.ones_like(odds), running, (-0.3 - odds).relu() / 0.7])
        own = [
            plight,
            torch.stack([odds, unaimed, nearest, mine.blow / 8, within_reach.mean(0)]),
            head[:1].clamp(max=0.5),  # more rounds left than this are all the same
            head[1:],
            me[N_BEARING:],
            cards.sum(1),
            things.sum(1) / 2,
            cells[:, cells.shape[1] // 2],
            on_offer,
            *(x[:, 0] for x in burdens),
            *(feature[None] for feature in extras.fight.values()),
        ]
        marks, routes = [], tuple[Tensor, ...]()
        if self.extra_kinds:
            own.append(legal[-len(self.extra_kinds) :])
        for word, traits in extras.items.items():
            for offset in take_offsets(traits):
                nearness = 1 / (1 + offset.abs().amax(0) / PER_CELL)
                there = torch.stack(list(traits.values())).abs().amax(0).sign()
                traits["near"] = nearness * there
                marks.append(torch.stack(list(traits.values())))
                towards = torch.cat([towards, offset / PER_CELL * nearness], 1)
            if word == "route":
                routes = _routes(traits, legal)
            own += traits.values()
        return Sensed(
            torch.cat(own).clamp(-LARGEST, LARGEST),
            others[:, :slots].contiguous(),
            foes,
            cards.clamp(-LARGEST, LARGEST),
            things,
            card_effects,
            cells,
            threats,
            towards,
            plight,
            self._read(sheets, "band")[foe].sign(),
            unaimed * aims[rules.SLOT_KINDS.index(Kind.SHOOT)],
            self._places(me[:2], offsets[:, each], arms.active) if self._fixed_maps else (),
            cover,
            tuple(marks),
            missing,
            routes,
        )

    def _where_they_will_be(self, offsets: Tensor, relations: Tensor) -> Tensor:
        """A foe who has openly declared a move is judged from the cell that it is going to."""
        names = names_in(self._rules.relation)
        if "declared" not in names:
            return offsets
        kind, goal = relations[names.index("declared")] / PER_KIND, names.index("goal_dx")
        moves = _within((kind - int(Kind.MOVE)).abs(), 0)
        return offsets + moves * (relations[goal : goal + 2] / PER_CELL - offsets)

    def _search(
        self, extras: Extras, last: Tensor, here: Tensor, towards: Tensor, arms: Arms
    ) -> tuple[Tensor, Any]:
        """The unseen lie where they were last seen or, if they never were, across the map."""
        traits = extras.combatants
        unseen, known = traits["unseen"][1:], traits["age"][1:].sign()
        guess = (last - 2 * here[:, None] * (1 - known)) * unseen / PER_CELL
        near = 1 / (1 + guess.abs().amax(0))
        traits["last_near"] = pad(near * unseen, (0, 0, 1, 0))
        foes, in_sight = (x.unflatten(0, (2, -1))[1] for x in (unseen, arms.active))
        missing = foes / foes.sum(0).clamp(min=1) * (1 - in_sight.amax(0))
        return towards + pad(guess * near, (0, 0, 0, MAX_THINGS)), (missing,)

    def _read(self, sheets: Tensor, name: str) -> Tensor:
        per = PER_POINT if name in ("melee", "ranged") else self._rules.seen[name]
        return sheets[self._names.index(name)] / per

    def _arms(self, sheets: Tensor) -> Arms:
        active, health, speed, shot_range, melee, ranged = (
            self._read(sheets, name)
            for name in ("active", "health", "speed", "range", "melee", "ranged")
        )
        if "shots" in self._names:
            melee = melee * self._read(sheets, "swings") * self._read(sheets, "melee_skill") / 100
            ranged = ranged * self._read(sheets, "shots") * self._read(sheets, "ranged_skill") / 100
        reach = torch.maximum(shot_range, charge_reach(speed))
        return Arms(active, health.clamp(min=0) + 1, reach, torch.maximum(melee, ranged))

    def _apart(self, offsets: Tensor, active: Tensor) -> Tensor:
        """By combatant and cell. One who is out of the fight is far from them all."""
        steps = (offsets[:, :, None] - self.constant("span", offsets)).abs()
        across, down = steps + (1 - active)[:, None] * 64
        return torch.maximum(down[:, :, None], across[:, None]).flatten(1, 2)

    def _cells(self, apart: Tensor, foes: Arms, mine: Arms, sights: Tensor) -> tuple[Tensor, ...]:
        """How near the foes would be from each cell, in general and against both sides' reach."""
        margins = apart - foes.reach[:, None]
        nearest, margin = apart.amin(0)[None], margins.amin(0)[None]
        distances = self.constant("distances", apart)
        traits = [
            _within(nearest, distances),
            *(_within(nearest, mine.reach + slack) for slack in (-1, 0, 2)),
            *(_within(margin, slack) for slack in (0, 2)),
        ]
        if self._rules.SIGHTLINES:
            exposure, closeness = sights.unflatten(0, (2, -1))
            seers, in_sight = exposure / sightlines.PER_FOE, NEAR - closeness[None] / PER_CELL
            around = self.constant("blur", apart) @ exposure
            traits += [
                torch.stack([seers, seers - 1, seers - 2, around]).clamp(0, 1),
                _within(in_sight, distances),
                _within(in_sight, mine.reach.clamp(max=NEAR - 1)),
            ]
        return torch.cat(traits), _within(margins, 0)

    def _places(self, here: Tensor, offsets: Tensor, active: Tensor) -> tuple[Tensor, Tensor]:
        """Itself, allies and foes each have a range of numbers, and 0 is nobody."""
        here = (here.float() / PER_CELL).floor()[:, None]
        (x, y), (xs, ys) = (
            cells - (cells / TILE).floor() * TILE
            for cells in (here + offsets, here + self.constant("span", here))
        )
        nearby = (ys[:, None] * TILE + xs).flatten(0, 1)
        others = (y * TILE + x).unflatten(0, (2, -1)) + self.constant("sides", here)
        places = [1 + nearby[len(nearby) // 2, None], (1 + others.flatten(0, 1)) * active]
        return torch.cat(places).long(), nearby.long()
