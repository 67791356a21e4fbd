"""Building the terrain's tables from a map."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from affray.rules.charts import chart, rays_for
from affray.rules.jit import Span, entry, kernel, part, table
from affray.rules.jit.lanes import LANES
from affray.rules.terms import Ground
from affray.rules.terrain import (
    AROUND,
    BEYOND,
    BOARD,
    CELL,
    CENTRE,
    FAR,
    NEAR,
    NEARBY,
    NO_WAY,
    OFFSET,
    OPAQUE,
    SPOT,
    STAY,
    STEP_X,
    STEP_Y,
    STRIDE,
    WINDOW,
    Detailed,
    Terrain,
    can_step,
    distance,
    homeward_of,
    is_wall,
    line_is_clear,
    neighbour,
    offsets,
    pitch_of,
    ways_of,
)

_SMALL = 2500  # cells, up to which sight is surveyed at any distance
_VAST = 100_000  # windows, past which the ways home would take more memory than they are worth


class Details(NamedTuple):
    """By row and column. `parted` and `screened` have a bit for each step of a foot or of sight."""

    kind: np.ndarray
    cost: np.ndarray
    opaque: np.ndarray
    parted: np.ndarray
    screened: np.ndarray


class _Unsurveyed(Detailed):
    cells = table(CELL, fixed=False)
    ways = table(np.uint8, fixed=False)
    homeward = table(np.uint8, fixed=False)
    moves = table(np.uint8, fixed=False)
    far_sight = table(np.uint8, fixed=False)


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


@kernel
def _survey_far_sight(land: Detailed, a: int) -> None:
    """Sight is the same both ways."""
    for b in range(a):
        if not is_wall(land, b) and distance(land, a, b) > NEAR and line_is_clear(land, a, b):
            for pair in (a * len(land.cells) + b, b * len(land.cells) + a):
                land.far_sight[pair >> 3] |= 1 << (pair & 7)


@entry
def _survey(land: Detailed, examples: Span) -> None:
    for cell in range(len(land.cells) if len(land.far_sight) else 0):
        if not is_wall(land, cell):
            _survey_far_sight(land, cell)
    count = len(land.moves) // (len(land.ways) // STRIDE)
    for cell in examples:
        window = land.cells[cell]["window"]
        if land.cells[cell]["ground"] == Ground.OPEN:
            ways, moves = ways_of(land, cell), part(land.moves, window * count, count)
            chart(land, cell, ways, homeward_of(land, cell), moves)


def _survey_all(land: Detailed, examples: np.ndarray) -> None:
    if len(examples) <= _SMALL:
        _survey(land, examples)
        return
    shares = np.array_split(examples, len(examples) // _SMALL)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        list(pool.map(lambda share: _survey(land.share(), share), shares))


@entry
def _label(land: Terrain) -> None:
    for cell in range(len(land.cells)):
        if land.cells[cell]["region"] < 0:
            _label_region(land, cell)


def _beside(ground: np.ndarray, dx: int, dy: int) -> np.ndarray:
    height, width = ground.shape
    return np.pad(ground, 1, constant_values=Ground.WALL)[1 + dy :, 1 + dx :][:height, :width]


def _steps(ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A bit for each step that a foot can take, and for each that sight cannot.

    Sight may graze one wall's corner, but not pass between two.
    """
    passable, screened = np.zeros((2, *ground.shape), np.int32)
    for step, (dx, dy) in enumerate(zip(STEP_X, STEP_Y, strict=True)):
        if dx or dy:
            across, down = (_beside(ground, *way) == Ground.WALL for way in ((dx, 0), (0, dy)))
            onward = _beside(ground, dx, dy)
            passable |= (~across & ~down & (onward == Ground.OPEN)) << step
            screened |= (across & down | (onward == Ground.WALL)) << step
    return np.where(ground == Ground.OPEN, passable, 0), screened


def _windows(looks: np.ndarray, is_open: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each cell that is equal where the surroundings are, and a cell for each.

    Those on which nobody can stand share one.
    """
    labels = np.pad(looks.astype(np.int64) + 1, NEAR)
    for _ in ("rows", "columns"):
        covered = 1
        while covered < WINDOW:
            shift = min(covered, WINDOW - covered)
            pairs = labels[:-shift] << 32 | labels[shift:]
            labels = np.unique(pairs, return_inverse=True)[1].reshape(pairs.shape)
            covered += shift
        labels = labels.T
    _, examples, numbers = np.unique((labels + 1) * is_open, True, True)
    return numbers.reshape(labels.shape), examples


def _offset_table(width: int, height: int) -> np.ndarray:
    between = np.zeros((2 * height - 1, 2 * width - 1), OFFSET)
    dy, dx = np.ogrid[1 - height : height, 1 - width : width]
    between["dx"], between["dy"], between["distance"] = dx, dy, np.maximum(abs(dx), abs(dy))
    between["spot"] = np.where(between["distance"] > NEAR, BEYOND, CENTRE + dy * WINDOW + dx)
    return between


class _Sizes(NamedTuple):
    cells: int


@entry
def _spread(land: Terrain, sources: np.ndarray, walks: np.ndarray) -> None:
    done = found = 0
    for source in sources:
        walks[source], land.queue[found] = 0, source
        found += 1
    while done < found:
        cell = land.queue[done]
        done += 1
        for step in range(9):
            onward = neighbour(land, cell, step)
            if can_step(land, cell, step) and walks[onward] == NO_WAY:
                walks[onward], land.queue[found] = walks[cell] + 1, onward
                found += 1


def walks_from(tables: dict[str, np.ndarray], sources: np.ndarray) -> np.ndarray:
    """By cell, the walk to the nearest of these."""
    walks = np.full(len(tables["cells"]), NO_WAY, np.int32)
    _spread(_Unsurveyed(tables, _Sizes(len(walks))), np.unique(sources).astype(np.int64), walks)
    return walks


def by_cell(values: np.ndarray, dtype: Any, blank: int = 0) -> np.ndarray:
    """From rows and columns to cell numbers."""
    height, width = values.shape
    numbered = np.full((height, pitch_of(width)), blank, dtype)
    numbered[:, :width] = values
    return numbered.reshape(-1)


def survey(
    ground: np.ndarray, exits: np.ndarray, details: Details, top_speed: int, has_doors: bool
) -> dict[str, np.ndarray]:
    """Every table that depends on the map alone, with all doors open."""
    height, width = ground.shape
    looks = ground + 4 * (details.kind + 64 * (details.parted + 512 * details.screened))
    windows, examples = _windows(looks, ground == Ground.OPEN)
    pitch = pitch_of(width)
    numbered = np.zeros((height, pitch), CELL)
    numbered["ground"], cells = Ground.WALL, numbered[:, :width]
    cells["y"], cells["x"] = np.indices(ground.shape)
    cells["ground"], cells["window"] = ground, windows
    passable, screened = _steps(ground)
    cells["passable"] = passable & ~details.parted
    cells["origin"] = windows * STRIDE
    spots = np.zeros(numbered.size, SPOT)
    spots["kind"] = by_cell(details.kind, np.int32)
    y, x = np.divmod(examples, width)
    between = _offset_table(width, height)
    walls = np.count_nonzero((ground == Ground.WALL) | details.opaque | details.screened)
    ways = np.full((len(examples), STRIDE), FAR, np.uint8)
    tabled = walls and not has_doors and max(width, height) > NEAR + 1 and ground.size <= _SMALL
    tables = {
        "board": np.array([(width, height, pitch, walls, between.size // 2, top_speed)], BOARD),
        "cells": numbered.reshape(-1),
        "spots": spots,
        "surcharges": np.pad(by_cell(details.cost - 1, np.uint8), (0, LANES)),
        "offsets": between,
        "steps": (STEP_Y * pitch + STEP_X).astype(np.int32),
        "screens": by_cell(screened | details.screened | OPAQUE * details.opaque, np.int16),
        "rays": rays_for(pitch),
        "ways": ways,
        "homeward": np.full_like(ways if len(ways) <= _VAST else ways[:1], STAY),
        "moves": np.full((len(examples), len(offsets(top_speed))), FAR, np.uint8),
        "far_sight": np.zeros(numbered.size**2 // 8 + 1 if tabled else 0, np.uint8),
    }
    _survey_all(_Unsurveyed(tables, _Sizes(ground.size)), y * pitch + x)
    tables["cells"]["region"] = label_regions(tables, tables["cells"]["passable"])
    tables["cells"]["to_exit"] = walks_from(tables, np.argwhere(exits) @ (pitch, 1))
    heights = around(ground, examples, offsets(AROUND), Ground.WALL)
    tables["around"] = np.multiply(heights, np.float32(1 / 2), order="C")
    tables["kinds_around"] = around(details.kind, examples, NEARBY, 0)
    return tables


def around(
    values: np.ndarray, cells: np.ndarray, steps: list[tuple[int, int]], outside: int
) -> np.ndarray:
    """For each of these places in `values` as flat, the values at these offsets from it."""
    (y, x), (dx, dy) = np.divmod(cells, values.shape[1]), np.array(steps).T + AROUND
    padded = np.pad(values.astype(np.int8), AROUND, constant_values=outside)
    return np.lib.stride_tricks.sliding_window_view(padded, (2 * AROUND + 1,) * 2)[y, x][:, dy, dx]


def label_regions(tables: dict[str, np.ndarray], passable: np.ndarray) -> np.ndarray:
    """By cell, a number that is equal where these steps join cells."""
    cells = tables["cells"].copy()
    cells["passable"], cells["region"] = passable, -1
    _label(_Unsurveyed(tables | {"cells": cells}, _Sizes(len(cells))))
    return cells["region"]
