"""Asking a network about many fights at once."""

import numpy as np

from affray.policies.trained import Trained
from affray.rules.dice import Stream, weighted
from affray.rules.fight import Fight, is_asked, may_be_asked
from affray.rules.fog import unveil
from affray.rules.jit import entry, nth, part
from affray.rules.play import write_view
from affray.scenarios import Arena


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
        unveil(nth(batch, who[row, 0]))


def ask_network(
    policy: Trained, arena: Arena, batch: Fight, due: np.ndarray, side: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Who is asked in these fights, as a fight and a combatant; their masks; and their chances."""
    who = np.empty((len(due) * len(arena.members[side]), 2), np.int64)
    who = who[: _list_asked(batch, due, side, who)]
    observations = np.empty((len(who), len(arena.observation_names)), np.float32)
    masks = np.empty((len(who), len(arena.action_names)), np.int8)
    _observe(batch, who, observations, masks)
    if not len(who):
        return who, masks, masks * 0.0
    return who, masks, policy.chances_in(arena, batch, who, (observations, masks))


@entry
def draw_choices(
    batch: Fight, side: int, who: np.ndarray, chances: np.ndarray, choices: np.ndarray
) -> None:
    actions = chances.shape[1]
    for row in range(len(who)):
        fight = nth(batch, who[row, 0])
        for action in range(actions):
            fight.odds[action] = chances[row, action]
        choices[who[row, 0], who[row, 1]] = weighted(fight, Stream.POLICY + side, actions)
