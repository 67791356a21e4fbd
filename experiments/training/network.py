"""The network. It reads allies and foes as sets, so it plays with any number of slots.

As in `senses`, the first axis of a tensor is the feature and the last is the row.
"""

import functools
import itertools
from typing import Any

import torch
from torch import Tensor, nn

from affray.experiments.training.senses import HARMFUL, TILE, Constants, Sensed, Senses
from affray.policies.contract import Contract
from affray.rules.fight import Fight
from affray.rules.kinds import AT_ALLIES, Kind, has
from affray.rules.observations import N_CARD
from affray.rules.terrain import offsets

# Where the logits start. From even odds, a policy learns to run before it has learnt to fight.
PRIOR_LOGITS = {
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
    Kind.HIDE: -3.0,
    Kind.OPEN: 1.5,
    Kind.SHUT: -3.0,
    Kind.BAR: -3.0,
    Kind.FORCE: 0.5,
}
# An escape takes several rounds of running, stopping one takes a chase, an ambush takes everyone
# holding fire, and a foe in fog has to be looked for. Chance finds none of them.
KEEP_RUNNING = {Kind.FLEE: 6.0, Kind.HIDE: 6.0}
GIVE_CHASE, TAKE_AIM, SEEK = 4.0, 4.5, 2.0
LOSE_HEART = {Kind.FLEE: 5.0, Kind.DISENGAGE: 3.0}


class Layer(nn.Module):
    """Linear, along the first axis. It has no bias: inputs include a constant."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.orthogonal_(torch.empty(outputs, inputs), gain))

    def forward(self, values: Tensor) -> Tensor:
        flat = self.weight.to(values.dtype) @ values.flatten(1)
        return flat.unflatten(1, values.shape[1:])


class SlotEncoder(nn.Module):
    """One side's combatants: first each as it looks, and later each as a target."""

    def __init__(self, features: int, width: int, outputs: list[int]) -> None:
        super().__init__()
        self.encoder, self.hidden = Layer(features, width), Layer(width, width)
        self.score_out, self.outputs = Layer(width, sum(outputs), 0.01), outputs

    def as_targets(self, each: Tensor, query: Tensor) -> Any:
        return (self.hidden(each) + query[:, None]).relu_()

    def score(self, targets: Tensor) -> Any:
        return self.score_out(targets).split(self.outputs)


class CellEmbedding(nn.Module):
    """Learns the map by heart: what it means to stand on each cell, and what each is worth."""

    WIDTH = 16

    def __init__(self, width: int) -> None:
        super().__init__()
        blank = torch.zeros(1 + 3 * TILE**2, self.WIDTH)
        self.cell_in = nn.Embedding.from_pretrained(blank, freeze=False, padding_idx=0)
        self.plan, self.cell_out = Layer(width, self.WIDTH), Layer(self.WIDTH, TILE**2, 0.01)

    def describe(self, seen: Sensed) -> Tensor:
        return self.cell_in(seen.places[0]).sum(0).T.to(seen.own.dtype)

    def score(self, seen: Sensed, whole: Tensor) -> Tensor:
        return self.cell_out(self.plan(whole)).gather(0, seen.places[1])


def _dot_scores(features: Tensor, query: Tensor) -> Tensor:
    return (features * query[:, None]).sum(0)


class CoverScores(nn.Module):
    """What walls make each cell worth. It starts silent, so older weights play as they did."""

    def __init__(self, blank: Sensed, width: int, slot_width: int) -> None:
        super().__init__()
        traits, by_foe, digest = map(len, blank.cover)
        self.digest_in, self.cell_out = Layer(digest, width, 0), Layer(width, traits, 0)
        self.foe_out = Layer(slot_width, by_foe, 0)

    def score(self, seen: Sensed, whole: Tensor, foes: Tensor) -> Tensor:
        traits, by_foe, _ = seen.cover
        cares = self.foe_out(foes).flatten(0, 1)
        return _dot_scores(traits, self.cell_out(whole)) + _dot_scores(by_foe.flatten(0, 1), cares)


class Network(nn.Module):
    """From what `senses` gives to logits, which are not yet masked, and two values.

    The first is the side's. The second is that of its neighbourhood, which counts in a crowd.
    """

    def __init__(
        self, rules: type[Fight], width: int, slot_width: int, fixed_maps: bool, extras: int = 0
    ) -> None:
        super().__init__()
        self.senses = Senses(rules, fixed_maps, extras)
        layout = Contract.of(rules.ruleset, 1, extras).names()
        blank = self.senses(*(torch.zeros(len(names), 1) for names in layout))
        moves = torch.tensor(offsets(rules.TOP_SPEED))
        lengths = moves.abs().amax(1, keepdim=True) == torch.arange(1, rules.TOP_SPEED + 1)
        solo = [Kind.HOLD, *rules.SOLO_KINDS]
        self._plain_solo, self._flee = len(solo), solo.index(Kind.FLEE)
        solo += [kind for kind in self.senses.extra_kinds if kind != Kind.FLEE]
        aimed = [kind for kind in rules.SLOT_KINDS if not has(AT_ALLIES, kind)]
        # The kinds that name a slot, as runs of those at foes and those at allies.
        runs = itertools.groupby(has(AT_ALLIES, kind) for kind in rules.SLOT_KINDS)
        self._runs = [(helps, len(list(run))) for helps, run in runs]
        self.constant = Constants(
            moves=torch.cat([moves / 2, lengths, self.senses.to_moves], 1),
            solo=torch.tensor(
                [
                    [PRIOR_LOGITS.get(k, 0), KEEP_RUNNING.get(k, 0), LOSE_HEART.get(k, 0)]
                    for k in solo
                ]
            ),
            aimed=torch.tensor([[[PRIOR_LOGITS.get(kind, 0.0)]] for kind in aimed]),
            take_aim=torch.tensor([[[TAKE_AIM * (kind == Kind.AIM)]] for kind in aimed]),
            give_chase=torch.tensor([[[GIVE_CHASE * (kind == Kind.CHASE)]] for kind in aimed]),
        )

        # For each slot: its kinds of action, the card effects, its pull, and for a foe its menace.
        harms = HARMFUL + len(blank.cards) - N_CARD
        for_allies = [len(rules.SLOT_KINDS) - len(aimed), len(blank.effects) - harms, 1]
        self.allies = SlotEncoder(len(blank.allies), slot_width // 2, for_allies)
        self.foes = SlotEncoder(len(blank.foes), slot_width, [len(aimed), harms, 1, 1])
        self.landmarks = CellEmbedding(width) if fixed_maps else None
        self.query_widths = [slot_width // 2, slot_width]
        inputs = len(blank.own) + sum(self.query_widths) + CellEmbedding.WIDTH * fixed_maps
        self.trunk, self.residual = Layer(inputs, width), Layer(width, width)
        self.query = Layer(width, sum(self.query_widths))
        # The value, the actions with no target, and queries for moves, cells, cards and things.
        self.parts = [1, len(solo), rules.TOP_SPEED, len(blank.cells), len(blank.cards)]
        self.parts += [len(blank.things)] * 2
        self.parts += [len(traits) for traits in (*blank.marks, *blank.routes[:1])]
        self.whole_out = Layer(width, sum(self.parts), 0.01)
        # Format 1 lacks these. They come last, so that its weights keep their numbers.
        self.nearby_out = Layer(width, 1, 0.01)
        self.cover = CoverScores(blank, width, slot_width) if blank.cover else None

    def forward(self, seen: Sensed) -> tuple[Tensor, Tensor]:
        # Each combatant as it looks to this one, and then the whole situation.
        allies, foes = (
            self.allies.encoder(seen.allies).relu_(),
            self.foes.encoder(seen.foes).relu_(),
        )
        inputs = [seen.own, allies.sum(1) / 2, foes.sum(1) / 2]
        if self.landmarks:
            inputs.append(self.landmarks.describe(seen))
        whole = self.trunk(torch.cat(inputs))
        whole = (whole + self.cover.digest_in(seen.cover[-1]) if self.cover else whole).relu_()
        whole = whole + self.residual(whole).relu_()
        outputs = self.whole_out(whole).split(self.parts)
        value, solo, lengths, for_cells, for_cards, for_takes, for_things, *for_extras = outputs
        constant = functools.partial(self.constant.forward, like=whole)
        solo = solo + constant("solo") @ seen.plight
        takes = _dot_scores(seen.things, for_takes) + PRIOR_LOGITS[Kind.TAKE]

        # Each combatant again, now as a target.
        for_allies, for_foes = self.query(whole).split(self.query_widths)
        aids, helps, ally_pulls = self.allies.score(self.allies.as_targets(allies, for_allies))
        foes = self.foes.as_targets(foes, for_foes)
        aimed, harms, foe_pulls, menace = self.foes.score(foes)
        aimed = aimed + (constant("aimed") + seen.stalking * constant("take_aim"))
        aimed = aimed + seen.runners * constant("give_chase")

        # A move scores by how far it goes the way that others pull, and by the cell it ends on.
        foe_pulls = foe_pulls[0] + SEEK * seen.missing[0] if seen.missing else foe_pulls[0]
        marks = map(
            _dot_scores, (seen.things, *seen.marks), (for_things, *for_extras), strict=False
        )
        pulls = torch.cat([ally_pulls[0], foe_pulls, *marks])
        cells = _dot_scores(seen.cells, for_cells) + _dot_scores(seen.threats, menace[0])
        if self.landmarks:
            cells = cells + self.landmarks.score(seen, whole)
        if self.cover:
            cells = cells + self.cover.score(seen, whole, foes)
        heading = (pulls * seen.towards).sum(1)
        moves = constant("moves") @ torch.cat([heading, lengths + PRIOR_LOGITS[Kind.MOVE], cells])

        # A card scores by its effect, whichever place in the hand it has.
        played = (seen.effects[:, :, None] * torch.cat([harms, helps])[:, None]).sum(0)
        played = played + (_dot_scores(seen.cards, for_cards) + PRIOR_LOGITS[Kind.CARD])[:, None]
        by_side, targeted = [aimed, aids], []
        for side, count in self._runs:
            targeted.append(by_side[side][:count].flatten(0, 1))
            by_side[side] = by_side[side][count:]
        logits = [solo[:1], moves, solo[1 : self._plain_solo], takes, *targeted]
        logits.append(played.flatten(0, 1))
        if len(solo) > self._plain_solo:
            logits.append(solo[self._plain_solo :])
        if seen.routes:  # they share out the chance of running
            traits, promise, offered = seen.routes
            shares = masked(_dot_scores(traits, for_extras[-1]) + promise, offered).log_softmax(0)
            flee, after = solo[self._flee] + shares * offered, self._flee + 1
            logits[2] = torch.cat([solo[: self._flee], flee[:1], solo[after : self._plain_solo]])[
                1:
            ]
            logits.append(flee[1:])
        return torch.cat(logits), torch.cat([value, self.nearby_out(whole)]).float()


def logits_of(network: Any, observation: Tensor, mask: Tensor) -> Tensor:
    """For rows as the envs give them."""
    return network(network.senses(observation.T, mask.T.to(observation.dtype)))[0].T


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Finite, so that an illegal action's chance times its logarithm is 0."""
    return logits.add(mask.to(logits.dtype) - 1, alpha=1e9)
