"""Many fights played side by side, so that a network is asked once for all of them.

Each fight goes just as it would alone in a `Match`.
"""

import numpy as np

from affray.policies.difficulty import Weakened, at_its_best, blunder
from affray.policies.match import Match
from affray.policies.names import is_plain_python, script_of
from affray.policies.scripted.scripts import awaits_outside, decide, play_step
from affray.policies.trained import Trained
from affray.rules.dice import Stream, weighted
from affray.rules.endings import is_over
from affray.rules.fight import Fight, is_asked, may_be_asked
from affray.rules.jit import entry, inlined, nth, part
from affray.rules.play import write_view
from affray.scenarios import Arena


def in_lockstep(match: Match) -> bool:
    """Whether its policies are all scripts and networks, at any difficulty."""
    return not any(map(is_plain_python, match.policies))


@inlined
def _take_up(batch: Fight, f: int, choices: np.ndarray) -> Fight:
    """Fights share their scratch space, so their choices wait in an array of their own."""
    fight = nth(batch, f)
    for i in may_be_asked(fight):
        fight.choices[i] = choices[f, i]
    return fight


@inlined
def _put_down(fight: Fight, f: int, choices: np.ndarray, asked: range) -> None:
    for i in asked:
        choices[f, i] = fight.choices[i]


@entry
def _list_asked(batch: Fight, due: np.ndarray, side: int, who: np.ndarray) -> int:
    count = 0
    for f in due:
        fight = nth(batch, f)
        for i in may_be_asked(fight):
            if is_asked(fight, i) and fight.units[i]["side"] == side and not fight.outside[i]:
                who[count, 0], who[count, 1] = f, i
                count += 1
    return count


@entry
def _observe(batch: Fight, who: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> None:
    width, actions = observations.shape[1], masks.shape[1]
    for row in range(len(who)):
        seen, mask = part(observations, row * width, width), part(masks, row * actions, actions)
        write_view(nth(batch, who[row, 0]), who[row, 1], seen, mask)


def ask_network(
    policy: Trained, arena: Arena, batch: Fight, due: np.ndarray, side: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Who is asked in these fights, as a fight and a combatant; their masks; and their chances."""
    who = np.empty((len(due) * len(arena.members[side]), 2), np.int64)
    who = who[: _list_asked(batch, due, side, who)]
    observations = np.empty((len(who), len(arena.observation_names)), np.float32)
    masks = np.empty((len(who), len(arena.action_names)), np.int8)
    _observe(batch, who, observations, masks)
    chances = policy.chances(observations, masks, arena.slots) if len(who) else masks * 0.0
    return who, masks, chances


@entry
def _draw(
    batch: Fight, side: int, who: np.ndarray, chances: np.ndarray, choices: np.ndarray
) -> None:
    actions = chances.shape[1]
    for row in range(len(who)):
        fight = nth(batch, who[row, 0])
        for action in range(actions):
            fight.odds[action] = chances[row, action]
        choices[who[row, 0], who[row, 1]] = weighted(fight, Stream.POLICY + side, actions)


@entry
def _weaken(
    batch: Fight, due: np.ndarray, side: int, script: int, difficulty: float, choices: np.ndarray
) -> None:
    for f in due:
        fight = _take_up(batch, f, choices)
        if fight.head["asked"] >> side & 1:
            if script:
                decide(fight, side, script)
            blunder(fight, side, difficulty)
            _put_down(fight, f, choices, may_be_asked(fight))


@entry
def _advance(batch: Fight, due: np.ndarray, choices: np.ndarray, waited_for: int) -> int:
    """Step those in `due` if there are `choices`, then play on until one of these sides is asked.

    Those that can go on, with nobody outside to wait for, move to the front. Returns how many.
    """
    count = 0
    for f in due:
        fight = nth(batch, f)
        if len(choices) and not is_over(fight):
            asked = may_be_asked(fight)
            play_step(_take_up(batch, f, choices))
            _put_down(fight, f, choices, asked)
        while not is_over(fight) and not awaits_outside(fight):
            if fight.head["asked"] & waited_for:
                due[count] = f
                count += 1
                break
            play_step(fight)
    return count


class Lockstep:
    """`match` gives the policies, and who is `outside`. Their `choices` are the caller's to set."""

    def __init__(self, match: Match, batch: Fight) -> None:
        self._arena, self._batch = match.arena, match.equip(batch.share())
        self._unscripted = {
            side: policy for side, policy in enumerate(match.policies) if not script_of(policy)
        }
        self._waited_for = sum(1 << side for side in self._unscripted)
        self.choices = np.zeros((len(batch.block), len(match.arena.agents)), np.int32)

    def step(self, due: np.ndarray) -> np.ndarray:
        """One step of these fights. Returns those that are due another."""
        for side, policy in self._unscripted.items():
            best = at_its_best(policy)
            if isinstance(best, Trained):
                who, _, chances = ask_network(best, self._arena, self._batch, due, side)
                _draw(self._batch, side, who, chances, self.choices)
            if isinstance(policy, Weakened):
                script, difficulty = int(script_of(best)), float(policy.difficulty)
                _weaken(self._batch, due, side, script, difficulty, self.choices)
        return self._advance(due, self.choices)

    def play_on(self, fights: np.ndarray) -> None:
        """Until each is over, or someone outside must decide."""
        due = self._advance(fights, self.choices[:0])
        while len(due):
            due = self.step(due)

    def _advance(self, due: np.ndarray, choices: np.ndarray) -> np.ndarray:
        due = due.astype(np.int64)
        return due[: _advance(self._batch, due, choices, self._waited_for)]
