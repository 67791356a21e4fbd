"""Compiled bookkeeping for the envs that hold one fight."""

import numpy as np

from affray.policies.scripted.scripts import play_on, play_step
from affray.rules.endings import is_over
from affray.rules.fight import Fight, is_asked
from affray.rules.jit import entry, inlined
from affray.rules.scores import pay


@entry
def set_choices(fight: Fight, actions: np.ndarray) -> bool:
    """False if any is outside the action space."""
    for i in range(len(actions)):
        if not 0 <= actions[i] < len(fight.actions):
            return False
        fight.choices[i] = actions[i]
    return True


@inlined
def _mark(fight: Fight, i: int, flags: np.ndarray) -> bool:
    """Update whether i is active and deciding, and say if that is news."""
    before = flags[0, i], flags[1, i]
    flags[0, i], flags[1, i] = fight.units[i]["active"] == 1, is_asked(fight, i)
    return before != (flags[0, i], flags[1, i])


@entry
def mark_flags(fight: Fight, flags: np.ndarray) -> None:
    for i in range(len(fight.units)):
        _mark(fight, i, flags)


@entry
def take_stock(
    fight: Fight, actions: np.ndarray, masked: np.ndarray, flags: np.ndarray, changed: np.ndarray
) -> tuple[float, float, int, int, int]:
    """After a step: both rewards, the ending, the next decider, and how many infos have changed."""
    count = 0
    for i in range(len(fight.units)):
        refused = actions[i] != fight.choices[i]
        masked[i] += refused
        changed[count] = i
        count += _mark(fight, i, flags) or refused
    return pay(fight, 0), pay(fight, 1), fight.head["ending"], fight.head["decider"], count


@entry
def play_around(fight: Fight, i: int, action: int) -> bool:
    """Play i's action, or none if it is negative, and go on until i is asked. True if masked."""
    masked = False
    if action >= 0 and not is_over(fight):
        fight.choices[i] = action
        play_step(fight)
        masked = fight.choices[i] != action
    play_on(fight)
    return masked
