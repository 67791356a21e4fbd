"""Where bodies stand, and which cells movers have claimed.

The grids of bodies, claims and trails are scratch. Each painting takes a new, higher base and
stores base + value, so that old marks go stale without being erased.
"""

from affray.rules.fight import Fight, fills_cell
from affray.rules.jit import inlined
from affray.rules.jit.lanes import LANES, bits, greatest, lane_numbers, lowest_bit
from affray.rules.slots import offsets_from
from affray.rules.terms import NOBODY

DISPUTED = (1 << 17) - 1  # a claim that nobody holds
_NO_SIDE = 2


@inlined
def new_base(fight: Fight) -> int:
    fight.work["epoch"] += 1 << 20
    return fight.work["epoch"]


@inlined
def stand(fight: Fight, i: int, base: int) -> None:
    unit = fight.units[i]
    cell = unit["cell"] if fills_cell(unit) else len(fight.cells)  # off the map, to spare a branch
    fight.bodies[cell], fight.claims[cell] = base + unit["side"], base + 4 * i + unit["side"]


@inlined
def paint_bodies(fight: Fight) -> None:
    """Everyone who is on its feet claims its cell, and bars it to the other side."""
    base = fight.work["painted"] = new_base(fight)
    for i in range(len(fight.units)):
        stand(fight, i, base)


@inlined
def paint_around(fight: Fight, i: int, steps: int) -> None:
    """In turn order, at least the bodies that so many steps of i's could meet."""
    if not len(fight.census):
        paint_bodies(fight)
        return
    base = fight.work["painted"] = new_base(fight)
    for start in range(0, len(fight.units), LANES):
        dx, dy = offsets_from(fight, i, start)
        listed = lane_numbers() + start < len(fight.units)
        near = bits((greatest(dx * dx, dy * dy) <= steps * steps) & listed)
        while near:
            stand(fight, start + lowest_bit(near), base)
            near &= near - 1


@inlined
def claimant(fight: Fight, cell: int) -> int:
    return max(fight.claims[cell] - fight.work["painted"] >> 2, NOBODY)


@inlined
def claim(fight: Fight, cell: int, i: int) -> None:
    side = _NO_SIDE if i == DISPUTED else fight.units[i]["side"]
    fight.claims[cell] = fight.work["painted"] + 4 * i + side


@inlined
def blocks(fight: Fight, cell: int, side: int, arrivals: bool) -> bool:
    """A conscious foe bars the cell that it stands on and, with `arrivals`, the one it claims."""
    base, claimed = fight.work["painted"], fight.claims[cell]
    arriving = arrivals & (claimed >= base) & (claimed & 3 == 1 - side)
    return (fight.bodies[cell] == base + 1 - side) | arriving


@inlined
def is_free(fight: Fight, cell: int, side: int) -> bool:
    return (fight.claims[cell] < fight.work["painted"]) > blocks(fight, cell, side, False)
