"""Walls, cover, walking distance and sight.

Each cell has a window: the walk to, and the sight of, every cell within `NEAR`. Cells with the
same surroundings share one, so the tables grow no faster than the map.
"""

from typing import NamedTuple

import numpy as np

from affray.rules.jit import Bundle, Record, Span, entry, inlined, kernel, record, scratch, table
from affray.rules.jit.lanes import LANES
from affray.rules.terms import Ground

NEAR = 12  # the longest walk that a rule measures: a chase at the top speed
WINDOW = 2 * NEAR + 1
FAR = 127  # the walk to a cell that is beyond the window, or walled off inside it
SEEN = 128
AROUND = 3  # observations show the ground this far away
N_AROUND = 4 * AROUND * (AROUND + 1)

STEP_X = np.array([-1, 0, 1, -1, 0, 1, -1, 0, 1])
STEP_Y = np.array([-1, -1, -1, 0, 0, 0, 1, 1, 1])
_STRAIGHT_FIRST = (1, 3, 5, 7, 0, 2, 6, 8)
CENTRE = WINDOW**2 // 2
BEYOND = WINDOW**2  # the one entry for everywhere outside a window
STRIDE = BEYOND + LANES - 1  # so that lanes can be loaded from anywhere in a window
STAY = 4  # the step that goes nowhere

# A cell's number is y * pitch + x. The pitch leaves room for any difference of two numbers to
# stand for one offset.
BOARD = record("width height pitch walls centre")
# `origin` is where its window starts, and `exits` has a bit for each legal step.
CELL = record("x y ground exits window origin region")
# From one cell to another, by the difference of their numbers. `spot` is its place in a window.
OFFSET = record("dx dy spot distance")


class Terrain(Bundle):
    board = table(BOARD, single=True)
    cells = table(CELL)
    offsets = table(OFFSET)
    steps = table(np.int32)
    ways = table(np.uint8)
    homeward = table(np.uint8)  # by window, a step on a shortest walk to its centre
    queue = scratch(np.int32, lambda sizes: sizes.cells)


class _Unsurveyed(Terrain):
    cells = table(CELL, fixed=False)
    ways = table(np.uint8, fixed=False)
    homeward = table(np.uint8, fixed=False)


def pitch_of(width: int) -> int:
    return 2 * width - 1


@inlined
def cell_at(land: Terrain, x: int, y: int) -> int:
    return y * land.board["pitch"] + x


@inlined
def offset(land: Terrain, a: int, b: int) -> Record:
    return land.offsets[land.board["centre"] - a + b]


@inlined
def distance(land: Terrain, a: int, b: int) -> int:
    """Diagonals cost 1."""
    return offset(land, a, b)["distance"]


@inlined
def straight_line(land: Terrain, a: int, b: int) -> int:
    """The square of the straight-line distance."""
    between = offset(land, a, b)
    return int(between["dx"] * between["dx"] + between["dy"] * between["dy"])


@inlined
def _entry(land: Terrain, a: int, b: int) -> int:
    return land.cells[a]["origin"] + offset(land, a, b)["spot"]


@inlined
def way(land: Terrain, a: int, b: int) -> int:
    """The walk in the low bits, and `SEEN`, for cells within `NEAR` of each other."""
    return int(np.int64(land.ways[_entry(land, a, b)]))


@inlined
def step_toward(land: Terrain, cell: int, goal: int) -> int:
    """The next cell on one shortest walk. It stays put at the goal, or if the walk is `FAR`."""
    return neighbour(land, cell, land.homeward[_entry(land, goal, cell)])


@inlined
def walk(land: Terrain, a: int, b: int) -> int:
    """Steps round walls and cover, with no regard for bodies. Exact up to `NEAR`."""
    return way(land, a, b) & FAR


@inlined
def in_reach(land: Terrain, a: int, b: int) -> bool:
    """One legal step apart, so nobody strikes round a wall's corner."""
    return walk(land, a, b) <= 1


@inlined
def sees(land: Terrain, a: int, b: int) -> bool:
    if distance(land, a, b) <= NEAR:
        return way(land, a, b) >= SEEN
    return land.board["walls"] == 0 or line_is_clear(land, a, b)


@inlined
def sees_within(land: Terrain, a: int, b: int, limit: int) -> bool:
    if limit > NEAR:
        return distance(land, a, b) <= limit and sees(land, a, b)
    return (distance(land, a, b) <= limit) & (way(land, a, b) >= SEEN)


@inlined
def neighbour(land: Terrain, cell: int, step: int) -> int:
    return cell + land.steps[step]


@inlined
def can_step(land: Terrain, cell: int, step: int) -> bool:
    return land.cells[cell]["exits"] >> step & 1 == 1


@inlined
def step_along(dx: int, dy: int) -> int:
    """The step that heads most nearly along an offset."""
    return STAY + 3 * (int(dy > 0) - int(dy < 0)) + int(dx > 0) - int(dx < 0)


@inlined
def is_wall(land: Terrain, cell: int) -> bool:
    return land.cells[cell]["ground"] == Ground.WALL


@kernel
def line_is_clear(land: Terrain, a: int, b: int) -> bool:
    """Centre to centre. The line may graze one wall's corner, but not pass between two."""
    dx, dy = land.cells[b]["x"] - land.cells[a]["x"], land.cells[b]["y"] - land.cells[a]["y"]
    across = 1 if dx > 0 else -1
    down = land.board["pitch"] if dy > 0 else -land.board["pitch"]
    dx, dy = abs(dx), abs(dy)
    lead, cell = dx - dy, a
    while cell != b:
        if lead == 0 and is_wall(land, cell + across) and is_wall(land, cell + down):
            return False
        goes_across, goes_down = int(lead >= 0), int(lead <= 0)
        cell += across * goes_across + down * goes_down
        lead += 2 * (dx * goes_down - dy * goes_across)
        if is_wall(land, cell):
            return False
    return True


@kernel
def _survey_window(land: Terrain, start: int) -> None:
    here, width = land.cells[start], land.board["width"]
    land.ways[here["origin"] + CENTRE] = 0
    land.queue[0] = start
    done, found = 0, 1
    while done < found:
        cell = land.queue[done]
        done += 1
        for step in _STRAIGHT_FIRST:
            onward = neighbour(land, cell, step)
            if not can_step(land, cell, step) or distance(land, start, onward) > NEAR:
                continue
            if way(land, start, onward) == FAR:
                land.ways[_entry(land, start, onward)] = min(way(land, start, cell) + 1, FAR - 1)
                land.homeward[_entry(land, start, onward)] = 2 * STAY - step
                land.queue[found] = onward
                found += 1
    for y in range(max(here["y"] - NEAR, 0), min(here["y"] + NEAR + 1, land.board["height"])):
        for x in range(max(here["x"] - NEAR, 0), min(here["x"] + NEAR + 1, width)):
            if line_is_clear(land, start, cell_at(land, x, y)):
                land.ways[_entry(land, start, cell_at(land, x, y))] |= SEEN


@kernel
def _label_region(land: Terrain, start: int) -> None:
    land.cells[start]["region"] = land.queue[0] = start
    done, found = 0, 1
    while done < found:
        cell = land.queue[done]
        done += 1
        for step in range(9):
            onward = neighbour(land, cell, step)
            if can_step(land, cell, step) and land.cells[onward]["region"] < 0:
                land.cells[onward]["region"] = start
                land.queue[found] = onward
                found += 1


@entry
def _survey(land: Terrain, examples: Span) -> None:
    for cell in examples:
        if land.cells[cell]["ground"] == Ground.OPEN:
            _survey_window(land, cell)
    for cell in range(len(land.cells)):
        if land.cells[cell]["region"] < 0:
            _label_region(land, cell)


def _exits(ground: np.ndarray) -> np.ndarray:
    height, width = ground.shape
    walled = np.pad(ground, 1, constant_values=Ground.WALL)

    def beside(dx: int, dy: int) -> np.ndarray:
        return walled[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width]

    exits = np.zeros(ground.shape, np.int32)
    for step, (dx, dy) in enumerate(zip(STEP_X, STEP_Y, strict=True)):
        if dx or dy:
            clear_corner = (beside(dx, 0) != Ground.WALL) & (beside(0, dy) != Ground.WALL)
            exits |= (clear_corner & (beside(dx, dy) == Ground.OPEN)) << step
    return np.where(ground == Ground.OPEN, exits, 0)


def _windows(ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each cell that is equal where the surroundings are, and a cell for each."""
    labels = np.pad(ground, NEAR, constant_values=Ground.WALL + 1).astype(np.int64)
    for _ in ("rows", "columns"):
        covered = 1
        while covered < WINDOW:
            shift = min(covered, WINDOW - covered)
            pairs = labels[:-shift] << 32 | labels[shift:]
            labels = np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape)
            covered += shift
        labels = labels.T
    return labels, np.unique(labels, return_index=True)[1]


def offsets(radius: int) -> list[tuple[int, int]]:
    """Every (dx, dy) of a square but its centre, in reading order."""
    span = range(-radius, radius + 1)
    return [(dx, dy) for dy in span for dx in span if dx or dy]


def _offset_table(width: int, height: int) -> np.ndarray:
    between = np.zeros((2 * height - 1, 2 * width - 1), OFFSET)
    dy, dx = np.mgrid[1 - height : height, 1 - width : width]
    between["dx"], between["dy"], between["distance"] = dx, dy, np.maximum(abs(dx), abs(dy))
    between["spot"] = np.where(between["distance"] > NEAR, BEYOND, CENTRE + dy * WINDOW + dx)
    return between


class _Sizes(NamedTuple):
    cells: int


def survey(ground: np.ndarray, top_speed: int) -> dict[str, np.ndarray]:
    """Every table that depends on the map alone."""
    height, width = ground.shape
    windows, examples = _windows(ground)
    pitch = pitch_of(width)
    numbered = np.zeros((height, pitch), CELL)
    numbered["ground"], cells = Ground.WALL, numbered[:, :width]
    cells["y"], cells["x"] = np.indices(ground.shape)
    cells["ground"], cells["exits"], cells["window"] = ground, _exits(ground), windows
    cells["origin"], cells["region"] = windows * STRIDE, -1
    y, x = np.divmod(examples, width)
    between, walls = _offset_table(width, height), np.count_nonzero(ground == Ground.WALL)
    ways = np.full((len(examples), STRIDE), FAR, np.uint8)
    tables = {
        "board": np.array([(width, height, pitch, walls, between.size // 2)], BOARD),
        "cells": numbered.reshape(-1),
        "offsets": between,
        "steps": (STEP_Y * pitch + STEP_X).astype(np.int32),
        "ways": ways,
        "homeward": np.full_like(ways, STAY),
    }
    _survey(_Unsurveyed(tables, _Sizes(ground.size)), y * pitch + x)

    dx, dy = np.array(offsets(top_speed)).T
    tables["moves"] = np.ascontiguousarray(ways[:, CENTRE + dy * WINDOW + dx] & FAR)
    dx, dy = np.array(offsets(AROUND)).T + AROUND
    heights = np.pad(ground, AROUND, constant_values=Ground.WALL).astype(np.float32) / 2
    tables["around"] = np.ascontiguousarray(heights[y[:, None] + dy, x[:, None] + dx])
    return tables
