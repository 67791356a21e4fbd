"""Working out one cell's window."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from affray.rules.jit import Span, inlined, kernel
from affray.rules.terrain import (
    CENTRE,
    FAR,
    NEAR,
    OPAQUE,
    RAY,
    SEEN,
    STAY,
    WINDOW,
    Detailed,
    cell_at,
    offsets,
    step_on_line,
    steps_from,
    stops_sight,
    surcharge,
)

_STRAIGHT_FIRST = (1, 3, 5, 7, 0, 2, 6, 8)
# A cell in a wave packs its column and row in the window with a border, and the steps back and on.
_Y, _BACK, _ONWARD, _BITS = 5, 10, 14, 31
_MIDDLE = NEAR + 1


@inlined
def _claim_neighbours(land: Detailed, cell: int, x: int, y: int) -> int:
    """A bit for each step to somewhere new."""
    reached, steps, fresh = land.reached, steps_from(land, cell), 0
    for row in range(3):
        new = steps >> 3 * row & ~(reached[y + row - 1] >> x - 1) & 7
        reached[y + row - 1] |= new << x - 1
        fresh |= new << 3 * row
    return fresh


@inlined
def _arrive(land: Detailed, start: int, queued: int, steps: int, ways: Span, homeward: Span) -> int:
    """Returns the steps on from there. A slow cell has only `STAY` until its cost is paid."""
    x, y = queued & _BITS, queued >> _Y & _BITS
    cell, spot = start + cell_at(land, x - _MIDDLE, y - _MIDDLE), (y - 1) * WINDOW + x - 1
    ways[spot], homeward[spot] = min(ways[spot], steps, FAR - 1), queued >> _BACK
    slow = surcharge(land, cell) * int(cell != start)
    return 1 << STAY if slow and ways[spot] + slow > steps else _claim_neighbours(land, cell, x, y)


@kernel
def _chart_walks(land: Detailed, start: int, ways: Span, homeward: Span) -> None:
    """Breadth first. Each wave takes two passes, so that no branch or store holds up the next."""
    for y in range(WINDOW + 2):
        land.reached[y] = 1 << WINDOW + 1 | 1 if 0 < y <= WINDOW else -1
    land.reached[_MIDDLE] |= 1 << _MIDDLE
    land.wave[0], count, steps = STAY << _BACK | _MIDDLE << _Y | _MIDDLE, 1, 0
    while count:
        for k in range(count):
            onward = _arrive(land, start, land.wave[k], steps, ways, homeward)
            land.last_wave[k] = onward << _ONWARD | land.wave[k]
        arrived, count, steps = count, 0, steps + 1
        for k in range(arrived):
            queued, onward = land.last_wave[k] & (1 << _ONWARD) - 1, land.last_wave[k] >> _ONWARD
            land.wave[count], count = queued, count + (onward >> STAY & 1)
            for step in _STRAIGHT_FIRST:
                place = (queued & (1 << _BACK) - 1) + (step // 3 - 1 << _Y) + step % 3 - 1
                land.wave[count] = place + (2 * STAY - step << _BACK)
                count += onward >> step & 1


@functools.cache
def _tree_of_lines() -> np.ndarray:
    """The lines to every cell of a window, sharing their first steps, in depth-first order."""
    tree: dict[int, Any] = {}
    for dx, dy in offsets(NEAR):
        branch, x, y, lead = tree, 0, 0, 0
        while (x, y) != (dx, dy):
            step, lead = step_on_line(dx, dy, lead)
            branch, x, y = branch.setdefault(step, {}), x + step % 3 - 1, y + step // 3 - 1
        branch[STAY] = {}  # a line ends here

    def rows(tree: dict[int, Any], x: int, y: int) -> Iterator[tuple[int, ...]]:
        for step in sorted(tree.keys() - {STAY}):
            there = x + step % 3 - 1, y + step // 3 - 1
            beyond = list(rows(tree[step], *there))
            barriers = 1 << step | OPAQUE * bool(x or y)
            spot = CENTRE + there[1] * WINDOW + there[0]
            yield x, y, barriers, spot, SEEN * (STAY in tree[step]), len(beyond)
            yield from beyond

    return np.array(list(rows(tree, 0, 0)))


def rays_for(pitch: int) -> np.ndarray:
    x, y, *others = _tree_of_lines().T
    return np.rec.fromarrays([y * pitch + x, *others], RAY).view(np.ndarray).view(RAY)


@kernel
def _chart_sight(land: Detailed, start: int, ways: Span) -> None:
    ways[CENTRE] |= SEEN
    k = 0
    while k < len(land.rays):
        ray = land.rays[k]
        stopped = int(stops_sight(land, start + ray["start"], ray["barriers"]))
        ways[ray["spot"]] |= ray["seen"] * (1 - stopped)
        k += 1 + ray["beyond"] * stopped


@kernel
def chart(land: Detailed, start: int, ways: Span, homeward: Span, moves: Span) -> None:
    for spot in range(len(ways)):
        ways[spot], homeward[spot] = FAR, STAY
    _chart_walks(land, start, ways, homeward)
    speed, k = land.board["top_speed"], 0
    for dy in range(-speed, speed + 1):
        for dx in range(-speed, speed + 1):
            if dx or dy:
                walked = ways[CENTRE + dy * WINDOW + dx]
                end = start + cell_at(land, dx, dy) * int(walked < FAR)
                moves[k], k = walked + surcharge(land, end) * int(walked < FAR), k + 1
    _chart_sight(land, start, ways)
