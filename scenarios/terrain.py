"""A scenario's map, compiled to the tables that the rules read."""

import functools

import numpy as np

from affray.rules.extended import GROUND
from affray.rules.survey import Details, survey
from affray.scenarios.conditions import as_dice, condition_set, roll_number
from affray.scenarios.doors import hang
from affray.scenarios.ground import GroundKind
from affray.scenarios.maps import Map
from affray.scenarios.schema import Scenario
from affray.scenarios.sheets import Index
from affray.scenarios.walls import segments


def _details(drawing: Map, grounds: tuple[tuple[str, GroundKind], ...]) -> Details:
    drawn = drawing.drawn()
    kinds = np.zeros(drawn.shape, np.int64)
    for number, (symbol, _) in enumerate(grounds, 1):
        kinds[drawn == ord(symbol)] = number
    costs = np.array([1, *(kind.cost for _, kind in grounds)])
    opaque = np.array([False, *(kind.blocks_sight for _, kind in grounds)])
    return Details(kinds, costs[kinds], opaque[kinds], *drawing.barriers())


@functools.lru_cache(maxsize=4)
def _surveyed(
    drawing: Map, grounds: tuple[tuple[str, GroundKind], ...], top_speed: int, extended: bool
) -> dict[str, np.ndarray]:
    details, has_doors = _details(drawing, grounds), bool(drawing.doors)
    tables = survey(drawing.ground(), drawing.exit_cells(), details, top_speed, has_doors)
    if extended:
        tables |= hang(segments(door.ends() for door in drawing.doors), tables)
        tables["doorways"]["force"] = [door.force for door in drawing.doors]
        tables["hung"] = np.array([door.start() for door in drawing.doors], np.int8)
        tables["board"]["walls"] += len(drawing.doors)
    return tables


def terrain_tables(scenario: Scenario, top_speed: int, extended: bool) -> dict[str, np.ndarray]:
    return _surveyed(scenario.map, tuple(scenario.ground.items()), top_speed, extended)


def ground_tables(
    scenario: Scenario, around: np.ndarray, in_play: list[str], index: Index, per_skill: float
) -> dict[str, np.ndarray]:
    """`around` has, by window, the kinds of ground nearby."""
    rows, looks = [(-1, 0, 0)], [(0.0, 0.0, 0.0, 0.0)]
    for kind in scenario.ground.values():
        inflicts = condition_set(kind.inflicts, in_play)
        rows.append((roll_number(kind.damage, index), kind.defense, inflicts))
        hazard = as_dice(kind.damage).mean / 4 + len(kind.inflicts) / 4
        looks.append(((kind.cost - 1) / 2, hazard, kind.defense * per_skill, kind.blocks_sight))
    planes = np.array(looks, np.float32)[around if scenario.ground else around[:0]]
    return {
        "grounds": np.array(rows, GROUND),
        "planes": np.ascontiguousarray(planes.swapaxes(1, 2)),
    }
