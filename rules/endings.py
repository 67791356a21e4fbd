"""Fates, and the end of the fight."""

from affray.rules.census import track
from affray.rules.events import Event, emit
from affray.rules.fight import Fight, has_fallen, is_active, members
from affray.rules.jit import inlined, kernel
from affray.rules.scores import charge_for_time, count_in, reckon
from affray.rules.terms import NOBODY, Ending, Fate
from affray.rules.things import drop_things


@inlined
def is_over(fight: Fight) -> bool:
    return fight.head["ending"] != Ending.NONE


@inlined
def still_active(fight: Fight, side: int) -> int:
    """With those who are still to come."""
    return fight.sides[side]["tally"][Fate.ACTIVE]


@kernel
def set_fate(fight: Fight, i: int, fate: int) -> None:
    unit = fight.units[i]
    count_in(fight, i, unit["fate"], -1)
    count_in(fight, i, fate, 1)
    unit["fate"], unit["active"] = fate, fate <= Fate.STANDING
    if has_fallen(unit):
        drop_things(fight, i)
    track(fight, i)
    reckon(fight)
    emit(fight, Event.FATE, i, NOBODY, (fate,))


@kernel
def settle_side(fight: Fight, side: int, old: int, new: int) -> None:
    for i in members(fight, side):
        if fight.units[i]["fate"] == old:
            set_fate(fight, i, new)


@kernel
def _close(fight: Fight, ending: int, winner: int) -> None:
    head = fight.head
    head["ending"], head["winner"], head["asked"] = ending, winner, 0
    emit(fight, Event.ENDED, NOBODY, NOBODY, (ending, winner))
    charge_for_time(fight)
    for side in range(2 if fight.setup["timed"] else 0):
        settle_side(fight, side, Fate.COMING, Fate.ACTIVE)


@inlined
def end_if_beaten(fight: Fight) -> bool:
    """The fight ends when a side has nobody active."""
    if still_active(fight, 0) and still_active(fight, 1):
        return False
    _end(fight)
    return True


@kernel
def _end(fight: Fight) -> None:
    ending, winner = int(Ending.PERISH), NOBODY
    for side in range(2):
        tally = fight.sides[side]["tally"]
        if tally[Fate.ACTIVE]:
            winner = side
        elif tally[Fate.SURRENDERED]:
            ending = Ending.SURRENDER
        elif tally[Fate.ESCAPED] and ending == Ending.PERISH:
            ending = Ending.ESCAPE
    _close(fight, ending, winner)
    for i in range(len(fight.units)):
        unit = fight.units[i]
        if is_active(unit):
            set_fate(fight, i, Fate.STANDING)
        elif unit["fate"] == Fate.DYING and unit["side"] != winner:
            set_fate(fight, i, Fate.DEAD)  # nobody is left to help them


@kernel
def next_round(fight: Fight) -> bool:
    """Start another round, unless that was the last. A timeout is no ending, and nobody wins."""
    if fight.head["round"] < fight.head["max_rounds"]:
        fight.head["round"] += 1
        charge_for_time(fight)
        return True
    _close(fight, Ending.TIMEOUT, NOBODY)
    holder = fight.setup["holds_field"]
    if holder != NOBODY:
        settle_side(fight, holder, Fate.ACTIVE, Fate.STANDING)
        settle_side(fight, 1 - holder, Fate.ACTIVE, Fate.ESCAPED)
    return False
