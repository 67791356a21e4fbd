"""The network. It reads allies and foes as sets, so it plays with any number of slots."""

import torch
from torch import Tensor, nn

from affray.rules import sightlines
from affray.rules.fight import Fight
from affray.rules.jit import names_in
from affray.rules.observations import (
    CARD,
    GROUND,
    N_BEARING,
    N_CARD,
    N_SITUATION,
    N_THING,
    PER_CELL,
)
from affray.rules.terms import MAX_CARDS, MAX_THINGS, Kind
from affray.rules.terrain import NEAR, offsets

LARGEST = 6.0  # a dragon's Health must not drown out everything else
# Where the logits start. From even odds, a policy learns to run before it has learnt to fight.
INSTINCT = {
    Kind.MOVE: -2.5,
    Kind.FLEE: -1.5,
    Kind.SURRENDER: -3.0,
    Kind.TAKE: 1.0,
    Kind.ATTACK: 2.0,
    Kind.SHOOT: 2.0,
    Kind.CARD: 2.0,
    Kind.CHASE: -2.0,
    Kind.AIM: -1.0,
    Kind.GRAPPLE: -1.0,
    Kind.SHOVE: -1.0,
}
# An escape takes several rounds of running, and stopping one takes a chase. Chance finds neither.
KEEP_RUNNING, GIVE_CHASE = 6.0, 4.0
_EFFECTS = slice(names_in(CARD).index("strike"), None)  # two for foes, then two for allies


def _bearings(seen: Tensor) -> tuple[Tensor, Tensor]:
    """The direction to each, and how near it is: 1 for the same cell, 1/2 for the next, to 0."""
    offset = seen[..., :2]
    near = PER_CELL / (PER_CELL + torch.maximum(offset[..., :1].abs(), offset[..., 1:].abs()))
    return offset * (near / PER_CELL), near


class Cover(nn.Module):
    """Describes the cells nearby by their sightlines, and scores moves by a taste for those."""

    FOES, DISTANCES = (1, 2, 3), (8, 6, 3, 2, 1)
    TRAITS = len(FOES) + len(DISTANCES) + 1
    to_moves: Tensor
    blur: Tensor
    thresholds: Tensor

    def __init__(self, moves: Tensor, width: int) -> None:
        super().__init__()
        span = torch.arange(-sightlines.RADIUS, sightlines.RADIUS + 1)
        cells = torch.cartesian_prod(span, span).flip(1)
        beside = ((cells[:, None] - cells).abs().amax(2) <= 2).float()
        thresholds = torch.tensor([*self.FOES, *(NEAR - far for far in self.DISTANCES)])
        self.register_buffer("to_moves", (cells[:, None] == moves).all(2).float(), False)
        self.register_buffer("blur", beside / beside.sum(0), False)
        self.register_buffer("thresholds", thresholds[:, None] - 1, False)
        self.survey = nn.Linear(self.TRAITS, width, bias=False)
        self.taste_out = nn.Linear(width, self.TRAITS)

    def describe(self, seen: Tensor, legal_moves: Tensor) -> tuple[Tensor, Tensor]:
        """The traits of each cell, and what the legal moves have to offer."""
        exposure, closeness = (plane.contiguous()[:, None] for plane in seen.chunk(2, 1))
        foes, distances = self.thresholds.to(seen.dtype).split(
            [len(self.FOES), len(self.DISTANCES)]
        )
        steps = [exposure / sightlines.PER_FOE - foes, closeness / PER_CELL - distances]
        traits = torch.cat([*steps, (exposure[:, 0] @ self.blur)[:, None]], 1).clamp(0, 1)
        within_reach = (legal_moves.to(seen.dtype) @ self.to_moves.T)[:, None]
        return traits, self.survey(((traits * within_reach).sum(2) / 8).tanh())

    def score(self, traits: Tensor, whole: Tensor) -> Tensor:
        return (traits * self.taste_out(whole)[..., None]).sum(1) @ self.to_moves


class Landmarks(nn.Module):
    """Learns the map by heart: what it means to stand on each cell, and what each is worth."""

    TILE = 16  # cells are told apart within a square of this size, which repeats
    goals: Tensor

    def __init__(self, moves: Tensor, width: int, slot_width: int) -> None:
        super().__init__()
        cells = torch.cartesian_prod(torch.arange(self.TILE), torch.arange(self.TILE))
        self.register_buffer("goals", self._number(cells[:, None] + moves.long()), False)
        self.cell_in = nn.Embedding.from_pretrained(torch.zeros(len(cells), slot_width), False)
        self.cell_out = nn.Linear(width, len(cells), bias=False)

    def _number(self, cells: Tensor) -> Tensor:
        return cells[..., 0] % self.TILE * self.TILE + cells[..., 1] % self.TILE

    def describe(self, here: Tensor, others: Tensor) -> Tensor:
        cells = here[:, None, None] + (others / PER_CELL).long()
        return nn.functional.embedding(self._number(cells), self.cell_in.weight).to(others.dtype)

    def score(self, here: Tensor, whole: Tensor) -> Tensor:
        return self.cell_out(whole).gather(1, self.goals.index_select(0, self._number(here)))


class Network(nn.Module):
    """From observations and masks to logits, which are not yet masked, and the side's value."""

    moves: Tensor
    keep_running: Tensor
    give_chase: Tensor

    def __init__(self, rules: type[Fight], width: int, slot_width: int, fixed_maps: bool) -> None:
        super().__init__()
        self.sheet = N_BEARING + len(rules.seen)
        self.head = N_SITUATION + rules.PROMPT_FEATURES + self.sheet
        self.tail = MAX_CARDS * N_CARD + MAX_THINGS * N_THING + len(GROUND)
        self.sights = len(sightlines.NAMES) * rules.SIGHTLINES
        self.relation, self.kinds = rules.RELATION_FEATURES, len(rules.SLOT_KINDS)
        self.aids = rules.SLOT_KINDS[-1] == Kind.AID  # the one kind whose slot is an ally's
        moves = torch.tensor(offsets(rules.TOP_SPEED), dtype=torch.float32)
        self.register_buffer("moves", moves.T / 2, False)
        plain = [Kind.HOLD, *[Kind.MOVE] * len(moves), *rules.SOLO_KINDS, *[Kind.TAKE] * MAX_THINGS]
        self.plain, self.band = len(plain), N_BEARING + list(rules.seen).index("band")
        for name, kinds, kind, pull in (
            ("keep_running", plain, Kind.FLEE, KEEP_RUNNING),
            ("give_chase", rules.SLOT_KINDS, Kind.CHASE, GIVE_CHASE),
        ):
            self.register_buffer(name, torch.tensor([pull * (k == kind) for k in kinds]), False)

        self.own = nn.Linear(self.head + self.tail, width)
        self.lens = nn.Linear(self.head, slot_width, bias=False)
        self.ally = nn.Linear(self.sheet + 4, slot_width)
        self.foe = nn.Linear(self.sheet + 4 + self.relation + self.kinds, slot_width)
        self.gather = nn.Linear(2 * slot_width, width, bias=False)
        self.ponder = nn.Linear(width, width)
        self.intent = nn.Linear(width, slot_width)
        self.weigh = nn.Linear(slot_width, slot_width, bias=False)
        self.cover = Cover(moves, width) if rules.SIGHTLINES else None
        self.landmarks = Landmarks(moves, width, slot_width) if fixed_maps else None
        # For each slot: its kinds of action, two card effects, and its pull on a move.
        self.slot_out = nn.Linear(slot_width, self.kinds + 3)
        # The actions with no slot, a bias for each card, each thing's pull, and the value.
        self.plain_out = nn.Linear(width, self.plain + MAX_CARDS + MAX_THINGS + 1)
        with torch.no_grad():
            for name, layer in self.named_modules():
                if isinstance(layer, nn.Linear):
                    nn.init.orthogonal_(layer.weight, 0.01 if name.endswith("_out") else 1.0)
            for out, firsts in (
                (self.slot_out, rules.SLOT_KINDS),
                (self.plain_out, [*plain, *[Kind.CARD] * MAX_CARDS]),
            ):
                out.bias.zero_()[: len(firsts)] = torch.tensor(
                    [INSTINCT.get(k, 0.0) for k in firsts]
                )

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        rows, kinds, moves = observation.shape[0], self.kinds, self.moves.shape[1]
        slots = (mask.shape[1] - self.plain) // (kinds + MAX_CARDS)
        head, sheets, relations, tail, sights = observation.clamp(-LARGEST, LARGEST).split(
            [self.head, 2 * slots * self.sheet, slots * self.relation, self.tail, self.sights], 1
        )
        cards, things, _ = tail.split([MAX_CARDS * N_CARD, MAX_THINGS * N_THING, len(GROUND)], 1)
        sheets = sheets.reshape(rows, 2, slots, self.sheet)
        legal = mask[:, self.plain : self.plain + kinds * slots].reshape(rows, kinds, slots)
        towards, near = _bearings(sheets)
        present = sheets[..., N_BEARING:].abs().sum(3, keepdim=True).sign()
        sheets = torch.cat([sheets, towards, near, present], 3)
        foes = [sheets[:, 1], relations.reshape(rows, slots, -1), legal.mT.to(sheets.dtype)]

        # Each combatant as it looks to this one, and then the whole situation.
        each = torch.stack([self.ally(sheets[:, 0]), self.foe(torch.cat(foes, 2))], 1)
        if self.landmarks:
            here = (head[:, -self.sheet :][:, :2] / PER_CELL).floor().long()
            each = each + self.landmarks.describe(here, sheets[..., :2])
        each = (each + self.lens(head)[:, None, None]).relu() * present
        whole = self.own(torch.cat([head, tail], 1)) + self.gather(each.sum(2).flatten(1) / 2)
        if self.cover:
            traits, on_offer = self.cover.describe(sights, mask[:, 1 : 1 + moves])
            whole = whole + on_offer
        whole = whole.relu()
        whole = whole + self.ponder(whole).relu()

        # Each combatant again, now as a target.
        each = self.slot_out((self.weigh(each) + self.intent(whole)[:, None, None]).relu())
        targets, effects, pulls = each.split([kinds, 2, 1], 3)
        plain, card_bias, thing_pulls, value = self.plain_out(whole).split(
            [self.plain, MAX_CARDS, MAX_THINGS, 1], 1
        )
        runs = head[:, self.head - self.sheet + self.band, None].sign()
        plain = plain + runs * self.keep_running.to(runs.dtype)
        aimed = targets[:, 1] + sheets[:, 1, :, self.band, None].sign() * self.give_chase.to(
            runs.dtype
        )
        if self.aids:
            aimed = torch.cat([aimed[..., :-1], targets[:, 0, :, -1:]], 2)

        # A move scores by how far it goes the way that combatants and things pull.
        to_things, _ = _bearings(things.reshape(rows, MAX_THINGS, N_THING))
        pull = (pulls * towards).sum((1, 2)) + (thing_pulls[..., None] * to_things).sum(1)
        steps = pull @ self.moves
        if self.cover:
            steps = steps + self.cover.score(traits, whole)
        if self.landmarks:
            steps = steps + self.landmarks.score(here, whole)
        plain = plain + nn.functional.pad(steps, (1, self.plain - 1 - moves))

        # A card scores by its effect, whichever place in the hand it has.
        by_effect = cards.reshape(rows, MAX_CARDS, N_CARD)[..., _EFFECTS]
        on_slots = torch.cat([effects[:, 1], effects[:, 0]], 2).mT
        played = (by_effect[..., None] * on_slots[:, None]).sum(2) + card_bias[..., None]
        logits = torch.cat([plain, aimed.mT.flatten(1), played.flatten(1)], 1)
        return logits.float(), value[:, 0].float()


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Finite, so that an illegal action's chance times its logarithm is 0."""
    return logits + (mask.to(logits.dtype) - 1) * 1e9
