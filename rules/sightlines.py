"""For each cell that a combatant might step to: how many foes it is in sight of, and how near.

A gunfight turns on this, and a player reads it off the map. The ground nearby does not tell it.
"""

import numpy as np

from affray.rules.fight import Fight, is_active, on_grid
from affray.rules.jit import Span, clear, inlined, named, part, record, scale
from affray.rules.jit.lanes import LANES, greatest, lanes, put
from affray.rules.slots import slots_of
from affray.rules.terms import NOBODY
from affray.rules.terrain import CENTRE, NEAR, SEEN, WINDOW, offset, ways_of

RADIUS = 4
WIDTH = 2 * RADIUS + 1
CELLS = WIDTH**2
REACH = NEAR - 1  # so that a row of cells never starts before the foe's window does
NAMES = [
    f"{plane}:{dx},{dy}"
    for plane in ("exposure", "closeness")
    for dy in range(-RADIUS, RADIUS + 1)
    for dx in range(-RADIUS, RADIUS + 1)
]
PER_FOE, _PER_CELL = 1 / 4, 1 / 8
_ROW = record(" ".join(f"cell{k}" for k in range(WIDTH)))
_EXPOSURE, _CLOSENESS = ((np.float32(per),) * WIDTH for per in (PER_FOE, _PER_CELL))
# By offset from a foe, with a margin for rows that start or end out of its reach.
_LEFT = REACH + 2 * RADIUS
_APART = np.maximum(*map(abs, np.ogrid[-REACH : REACH + 1, -_LEFT : REACH + LANES]))
_NEARNESS = np.where(_APART <= REACH, NEAR - _APART, 0).astype(np.uint8)
_PITCH = _NEARNESS.shape[1]


@inlined
def _expose_to(fight: Fight, foe_cell: int, cell: int) -> None:
    between, sums = offset(fight, foe_cell, cell), fight.exposure
    dx, top = between["dx"] - RADIUS, between["dy"] - RADIUS
    if between["distance"] > REACH + RADIUS:
        return
    ways, nearness = ways_of(fight, foe_cell), part(_NEARNESS, 0, _NEARNESS.size)
    for dy in range(max(top, -REACH), min(top + WIDTH, REACH + 1)):
        seen = lanes(ways, CENTRE + dy * WINDOW + dx) >= SEEN
        near = lanes(nearness, (dy + REACH) * _PITCH + dx + _LEFT) * seen
        count, nearest = (dy - top) * LANES, (WIDTH + dy - top) * LANES
        put(sums, count, lanes(sums, count) + (near > 0))
        put(sums, nearest, greatest(lanes(sums, nearest), near))


@inlined
def write_sightlines(fight: Fight, i: int, out: Span) -> None:
    """Closeness is `NEAR` less the distance to the nearest of those foes, and 0 with none."""
    unit = fight.units[i]
    foes = slots_of(fight, i, 1 - unit["side"])
    clear(part(fight.exposure, 0, 2 * WIDTH * LANES))
    for k in range(len(foes)):
        foe = fight.units[max(foes[k], 0)]
        if foes[k] != NOBODY and is_active(foe) and on_grid(foe):
            _expose_to(fight, foe["cell"], unit["cell"])
    wide = named(fight.ranks, 0, _ROW)
    for row in range(WIDTH):
        put(fight.ranks, 0, lanes(fight.exposure, row * LANES))
        scale(out, row * WIDTH, wide, _EXPOSURE)
        put(fight.ranks, 0, lanes(fight.exposure, (WIDTH + row) * LANES))
        scale(out, CELLS + row * WIDTH, wide, _CLOSENESS)
