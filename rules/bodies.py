"""Where bodies stand, and which cells movers have claimed.

The grids of bodies, claims and trails are scratch. Each painting takes a new, higher base and
stores base + value, so that old marks go stale without being erased.
"""

from affray.rules.fight import Fight, fills_cell
from affray.rules.jit import inlined
from affray.rules.terms import NOBODY

DISPUTED = (1 << 17) - 1  # a claim that nobody holds
_NO_SIDE = 2


@inlined
def new_base(fight: Fight) -> int:
    fight.work["epoch"] += 1 << 20
    return fight.work["epoch"]


@inlined
def mark_body(fight: Fight, cell: int, i: int, side: int, base: int) -> None:
    fight.bodies[cell], fight.claims[cell] = base + side, base + 4 * i + side


@inlined
def stand(fight: Fight, i: int, base: int) -> None:
    unit = fight.units[i]
    cell = unit["cell"] if fills_cell(unit) else len(fight.cells)  # off the map, to spare a branch
    mark_body(fight, cell, i, unit["side"], base)


@inlined
def paint_bodies(fight: Fight) -> None:
    """Everyone who is on its feet claims its cell, and bars it to the other side."""
    if not fight.work["streak"]:  # in which they stay painted
        base = fight.work["painted"] = new_base(fight)
        for i in range(len(fight.units)):
            stand(fight, i, base)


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
