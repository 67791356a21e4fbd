"""Why a side does what it does: each member's best actions, with their chances and values."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from affray.engine.chunks import results_of
from affray.engine.lockstep import Lockstep
from affray.engine.match import Match
from affray.policies.names import DEFAULT, SCRIPTS
from affray.policies.players import player_of
from affray.policies.search import Search
from affray.policies.search.guesses import guesses_at
from affray.policies.trained import Trained
from affray.rules.dice import Stream
from affray.rules.terms import Ending

_LIKELIEST, _MOST_PROMISING = 3, 2
_ASKINGS = 100  # of a policy that does not state its chances
# Fights for each action: first all of them by script, and then the shortlist by the policy.
_GLANCE, _TRIAL, _FEWEST = 24, 400, 16
_WORK = 120_000  # fights times combatants, in each of the two
_TACTICIAN = player_of(SCRIPTS[DEFAULT])


class Option(NamedTuple):
    action: int
    chance: float
    value: float | None  # None in a fight too large to play out often enough
    timeouts: float | None


def _chances(
    known: Match, side: int, asked: list[int], seen: np.ndarray, masks: np.ndarray, seed: int
) -> np.ndarray:
    """By member and action."""
    arena, policy = known.arena, known.players[side].policy
    if isinstance(policy, Trained):
        who = np.array([(0, i) for i in asked])
        return policy.chances_in(arena, known.fight, who, (seen, masks))
    chances = np.zeros(masks.shape)
    if isinstance(policy, Search):
        strategy = policy.strategy(known, side)
        for row, i in zip(chances, asked, strict=True):
            for name, chance in strategy[arena.agents[i]].items():
                row[arena.action_names.index(name)] = chance
        return chances
    random = np.random.default_rng(seed)
    for _ in range(_ASKINGS):
        again = known.sibling()
        again.fight.streams[Stream.POLICY + side] = random.integers(2**63)
        again.declare(side)
        chosen, rows = again.fight.choices[asked], np.arange(len(asked))
        chances[rows, chosen * masks[rows, chosen]] += 1
    return chances / _ASKINGS


class _Playouts:
    """Fights from here, in which the side keeps to `chosen` but for one member's action."""

    def __init__(self, known: Match, side: int, chosen: dict[int, int], seed: int) -> None:
        self._known, self._side, self._chosen, self._seed = known, side, chosen, seed
        fight, fogged = known.fight, known.arena.sizes.viewers
        self._starts = (guesses_at(fight, next(iter(chosen))) if fogged else fight).block

    def play(self, trials: list[tuple[int, int]], fights: int, by_script: bool) -> np.ndarray:
        """For each member and action: the side's mean reward, and the share of timeouts."""
        arena, players = self._known.arena, [_TACTICIAN] * 2
        if not by_script and self._known.players[self._side].batched:
            players[self._side] = self._known.players[self._side]
        batch = arena.new_fight(len(trials) * fights)
        runs, everyone = np.arange(len(batch.block)) % fights, np.arange(len(batch.block))
        batch.block[:] = self._starts[runs % len(self._starts)]
        # Every trial gets the same dice, so that luck hardly tells them apart.
        dice = np.random.default_rng([self._seed, by_script])
        streams = batch.column("streams")
        streams[:] = dice.integers(2**63, size=(fights, streams.shape[1]))[runs]
        match = Match(arena, players)
        match.seat(list(self._chosen))
        opening = Lockstep(match, batch)
        opening.choices[:, list(self._chosen)] = list(self._chosen.values())
        members, actions = np.repeat(trials, fights, axis=0).T
        opening.choices[everyone, members] = actions
        opening.step(everyone)
        Lockstep(Match(arena, players), batch).play_on(everyone)
        outcomes = results_of(batch).outcomes.reshape(-1, fights)
        figures = outcomes["rewards"][..., self._side], outcomes["ending"] == Ending.TIMEOUT
        return np.mean(figures, axis=2).T


def best_options(
    known: Match, side: int, chosen: dict[int, int], seed: int
) -> dict[int, list[Option]]:
    """For members who know the same things, in a match that holds no more. Likeliest first."""
    asked, combatants = list(chosen), len(known.arena.agents)
    work = _WORK * len(asked) // max(len(known.asked(side)), len(asked)) // combatants
    seen, masks = map(np.concatenate, zip(*(known.observe(i, 1) for i in asked), strict=True))
    chances = dict(zip(asked, _chances(known, side, asked, seen, masks, seed), strict=True))
    shortlist = list(chosen.items())
    for i, row in chances.items():
        shortlist += [(i, a) for a in np.argsort(-row)[:_LIKELIEST].tolist() if row[a] >= 0.005]

    playouts = _Playouts(known, side, chosen, seed)
    legal = [(asked[row], action) for row, action in np.argwhere(masks).tolist()]
    if (fights := min(work // len(legal), _GLANCE)) >= _GLANCE // 4:
        listed = Counter[int]()
        for k in np.argsort(-playouts.play(legal, fights, True)[:, 0], stable=True).tolist():
            listed[legal[k][0]] += 1
            shortlist += [legal[k]] * (listed[legal[k][0]] <= _MOST_PROMISING)
    shortlist = list(dict.fromkeys(shortlist))
    figures = [(None, None)] * len(shortlist)
    if (fights := min(work // len(shortlist), _TRIAL)) >= _FEWEST:
        figures = playouts.play(shortlist, fights, False).tolist()

    options: dict[int, list[Option]] = {i: [] for i in asked}
    for (i, action), (value, timeouts) in zip(shortlist, figures, strict=True):
        options[i].append(Option(action, float(chances[i][action]), value, timeouts))
    return {
        i: sorted(own, key=lambda option: (-option.chance, -(option.value or 0)))
        for i, own in options.items()
    }
