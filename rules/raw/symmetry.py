"""Changes to a position that leave its value as it was.

No R.A.W result depends on the roster's order, or on which way is left. So allies with one sheet can
change places, and everything can be turned or reflected in any way that the map can.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from affray.rules.fight import Fight, members
from affray.rules.kinds import Kind, has
from affray.rules.terms import MAX_CARDS, NOBODY, Fate

MAX_SYMMETRIES = 48  # so that a word has a bit for each


class Symmetry(NamedTuple):
    cells: np.ndarray  # where each goes
    things: np.ndarray  # where each comes from
    units: np.ndarray  # where each comes from
    roles: np.ndarray  # by combatant, what is added to its role when it gets there


def _reflections(fight: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The cells and the things, for each way that the map is its own image."""
    width, height, pitch = fight.board[["width", "height", "pitch"]].item()
    grid = np.arange(height * pitch).reshape(height, pitch)[:, :width]
    steps, spots, placed = np.arange(9).reshape(3, 3), fight.tables["spots"], fight.placed
    looks = [fight.cells["ground"], fight.cells["to_exit"], spots["kind"]]
    if has(fight.setup["allowed"], Kind.FLEE) or fight.setup["timed"]:
        looks += [*fight.from_start.reshape(2, -1)]  # it decides where one comes onto the map
    ways = np.c_[fight.cells["passable"], fight.screens][..., None] >> steps.ravel() & 1
    for turned, *flips in itertools.product((False, True), repeat=3):
        if turned and width != height:
            return
        axes, order = tuple(np.flatnonzero(flips).tolist()), (1, 0) if turned else (0, 1)
        image, step = (np.flip(a, axes).transpose(order).ravel() for a in (grid, steps))
        cells, moved = np.arange(height * pitch), placed.copy()
        cells[grid.ravel()] = image
        moved["cell"] = cells[placed["cell"]]
        things = np.argsort(moved, stable=True)[np.argsort(np.argsort(placed, stable=True))]
        if (
            all(np.array_equal(look[cells], look) for look in looks)
            and np.array_equal(ways[cells][..., step], ways)
            and np.array_equal(moved[things], placed)
        ):
            yield cells, things
        if fight.sizes.doors:  # they are numbered, and a position says which are shut
            return


def _roles(fight: Fight) -> list[range]:
    """By combatant, those that it can draw."""
    spawns = {spawn["unit"]: spawn for spawn in fight.spawns}
    drawn = (spawns.get(spawns[i]["twin"], spawns[i]) for i in range(len(fight.units)))
    return [range(s["first_role"], s["first_role"] + s["roles"]) for s in drawn]


def _look_alikes(fight: Any, roles: list[range]) -> list[list[int]]:
    """Reinforcements are placed in the roster's order, so each is only like itself."""
    sheets, groups = fight.roles.copy(), defaultdict(list)
    sheets["role"] = 0
    tables = [sheets["numbers"], fight.cards.reshape(-1, MAX_CARDS)]
    tables += [fight.tables["kits"]] if fight.setup["features"] else []
    for side in range(2):
        for i in members(fight, side):
            worth, arrives, _ = fight.enrolled[i] if fight.setup["features"] else (1, 1, 0)
            sheet = repr([table[roles[i]].tolist() for table in tables])
            groups[side, sheet, worth, i if arrives > 1 else NOBODY].append(i)
    return list(groups.values())


def symmetries(fight: Fight) -> list[Symmetry]:
    """A group, of which the first changes nothing."""
    count, roles = len(fight.units), _roles(fight)
    same = np.arange(len(fight.cells)), np.arange(len(fight.things))
    if fight.ruleset != "raw":
        return [Symmetry(*same, np.arange(count), np.zeros(count, int))]
    reflections, orders = list(_reflections(fight)), [np.arange(count)]
    for alike in _look_alikes(fight, roles):
        while len(reflections) * len(orders) * math.factorial(len(alike)) > MAX_SYMMETRIES:
            alike.pop()
        orders = [
            np.array([dict(zip(alike, shuffled, strict=True)).get(i, i) for i in order.tolist()])
            for order in orders
            for shuffled in itertools.permutations(alike)
        ]
    first = np.array([drawn.start for drawn in roles])
    return [Symmetry(*r, order, first - first[order]) for r in reflections for order in orders]


def have_images(batch: Fight) -> np.ndarray:
    """An open declaration is kept as an action's number, which no symmetry is applied to."""
    return ~batch.column("units")["declared"].any(axis=1)


def image_of(batch: Fight, symmetry: Symmetry) -> Fight:
    """Of positions from which the past has been forgotten."""
    image = batch.copy()
    for name in ("units", "burdens", "timers") if batch.setup["features"] else ("units",):
        by_unit = batch.column(name).reshape(len(batch.block), len(symmetry.units), -1)
        image.column(name)[:] = by_unit[:, symmetry.units].reshape(len(batch.block), -1)
    units, things = image.column("units"), image.column("things")
    things[:] = things[:, symmetry.things]
    there = (units["fate"] <= Fate.DYING) | (units["fate"] == Fate.COMING)
    units["role"] += symmetry.roles * there
    units["cell"] = symmetry.cells[units["cell"]] * there
    who = np.r_[np.argsort(symmetry.units), NOBODY]
    units["aim"], things["holder"] = who[units["aim"]], who[things["holder"]]
    things["cell"] = np.r_[symmetry.cells, NOBODY][things["cell"]]
    return image
