"""Reading a window a row at a time, to weigh all of a combatant's moves at once."""

from affray.rules.fight import Fight
from affray.rules.jit import Span, inlined
from affray.rules.jit.lanes import LANES, Lanes, greatest, lane_numbers, lanes, put
from affray.rules.terrain import CENTRE, FAR, NEAR, WINDOW


@inlined
def across_from(dx: int) -> Lanes:
    """How many columns from the centre each lane is, if the first is at this offset."""
    return greatest(lane_numbers() + dx, 0 - dx - lane_numbers())


@inlined
def row_of(fight: Fight, ways: Span, dx: int, dy: int) -> Lanes:
    """A window's entries from this offset rightward, and `FAR` for any that lie outside it."""
    start, outside = CENTRE + dy * WINDOW + dx, across_from(dx) > NEAR
    if abs(dy) > NEAR or not -NEAR - LANES < dx <= NEAR:
        return lane_numbers() * 0 + FAR
    if start >= 0:
        row = lanes(ways, start)
    else:
        put(fight.ranks, -start, lanes(ways, 0))
        row = lanes(fight.ranks, 0)
    return row & outside - 1 | outside * FAR
