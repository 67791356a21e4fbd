"""A side that starts unaware."""

from affray.rules.bodies import blocks, paint_bodies
from affray.rules.events import Event, emit
from affray.rules.fight import Fight, is_active, members
from affray.rules.jit import Record, inlined, kernel
from affray.rules.terms import NOBODY
from affray.rules.terrain import cell_at, sees


@inlined
def is_unaware(fight: Fight, unit: Record) -> bool:
    return fight.sides[unit["side"]]["unaware"] == 1


@inlined
def startle(fight: Fight, unit: Record) -> None:
    """Hit or miss, an attack gives the ambush away."""
    side = fight.sides[unit["side"]]
    side["startled"] = side["unaware"]


@kernel
def _notices(fight: Fight, side: int) -> bool:
    notice, width = fight.teams[side]["notice"], fight.board["width"]
    paint_bodies(fight)
    for i in members(fight, side):
        if not is_active(fight.units[i]):
            continue
        cell = fight.units[i]["cell"]
        x0, y0 = fight.cells[cell]["x"], fight.cells[cell]["y"]
        for y in range(max(y0 - notice, 0), min(y0 + notice + 1, fight.board["height"])):
            for x in range(max(x0 - notice, 0), min(x0 + notice + 1, width)):
                there = cell_at(fight, x, y)
                if blocks(fight, there, side, False) and sees(fight, cell, there):
                    return True
    return False


@inlined
def keep_watch(fight: Fight) -> None:
    """Called whenever positions have changed."""
    for side in range(2):
        state = fight.sides[side]
        if state["unaware"] and not state["startled"]:
            state["startled"] = _notices(fight, side)


@inlined
def wake_the_startled(fight: Fight) -> None:
    """Called at the end of a round."""
    for side in range(2):
        state = fight.sides[side]
        if state["startled"]:
            state["unaware"] = state["startled"] = 0
            emit(fight, Event.ALERTED, NOBODY, NOBODY, (side,))
