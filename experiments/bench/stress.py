"""Scenarios of awkward shapes, which nothing was tuned on, and `skirmish` with opt-in rules."""

import functools
from typing import Any

import networkx as nx
import numpy as np

from affray.scenarios import Scenario, load


def _mirrored(
    name: str, ground: dict[str, Any], members: list[Any], zone: Any, ruleset: str = "raw"
) -> Scenario:
    sides = [
        {"name": "party", "zone": zone, "members": members},
        {"name": "foes", "mirror": "left-right"},
    ]
    return Scenario(ruleset=ruleset, name=name, max_rounds=200, map=ground, sides=sides)


@functools.cache
def legion() -> Scenario:
    """`horde` with ten times the combatants, on 256 x 256 with walls at random."""
    half = np.random.default_rng(0).choice([".", "o", "#"], (256, 128), p=[0.96, 0.01, 0.03])
    rows = ["".join(row) + "".join(row[::-1]) for row in half]
    members = [
        {"count": 3500, "one_of": ["fighter", "guard", "berserker"], "zone": [[80, 0], [123, 255]]},
        {"count": 1500, "creature": "archer", "zone": [[55, 0], [79, 255]]},
    ]
    return _mirrored("legion", {"rows": rows}, members, None)


@functools.cache
def army(count: int) -> Scenario:
    """`battlefield` with so many a side and walls at random, for its ten busiest rounds."""
    height = int((13 * count) ** 0.5)
    shape, shares = (height, height // 2), [0.96, 0.01, 0.03]
    half = np.random.default_rng(0).choice([".", "o", "#"], shape, p=shares)
    members = [
        {"count": count * 9 // 10, "one_of": ["gunhand", "sharpshooter", "bruiser", "brawler"]},
        {"count": count // 10, "creature": "doctor"},
    ]
    ground = {"rows": ["".join(row) + "".join(row[::-1]) for row in half]}
    zone = [[0, 0], [height // 2 - 5, height - 1]]
    return _mirrored("army", ground, members, zone, "percentile").replace(max_rounds=10)


def rubble(seed: int) -> Scenario:
    """The map that is slowest to load: 512 x 512, with a fifth of it walled at random."""
    cells = np.random.default_rng(seed).choice([".", "#"], (512, 512), p=[0.8, 0.2])
    cells[0, 0] = cells[0, -1] = "."
    ground = {"rows": ["".join(row) for row in cells]}
    return _mirrored("rubble", ground, [{"creature": "gunhand", "at": [0, 0]}], None, "percentile")


@functools.cache
def maze() -> Scenario:
    """5 v 5 at opposite ends of a 41 x 21 maze."""
    cells = np.full((21, 21), "#")
    for a, b in nx.random_spanning_tree(nx.grid_2d_graph(11, 11), seed=0).edges:
        cells[2 * a[0], 2 * a[1]] = cells[2 * b[0], 2 * b[1]] = cells[a[0] + b[0], a[1] + b[1]] = (
            "."
        )
    rows = ["".join(row) + "".join(row[-2::-1]) for row in cells]
    return _mirrored(
        "maze", {"rows": rows}, [{"count": 5, "creature": "bandit"}], [[0, 0], [4, 20]]
    )


@functools.cache
def many_cards() -> Scenario:
    deck = [
        {"name": effect, "effect": effect, "amount": 4, "range": 6, "uses": 20}
        for effect in ("strike", "blast", "heal", "ward")
    ]
    members = [{"count": 8, "creature": "mage", "health": 16, "cards": deck}]
    return _mirrored("many cards", {"size": [12, 12]}, members, [[0, 0], [3, 11]])


@functools.cache
def empty_map() -> Scenario:
    members = [{"count": 3, "creature": "scout"}]
    return _mirrored("empty map", {"size": [256, 256]}, members, [[0, 0], [60, 255]])


@functools.cache
def one_against_thirty() -> Scenario:
    sides = [
        {"name": "party", "members": [{"creature": "dragon", "at": [8, 8]}]},
        {
            "name": "foes",
            "members": [{"count": 30, "creature": "goblin", "zone": [[0, 0], [15, 15]]}],
        },
    ]
    return Scenario(ruleset="raw", name="1 v 30", map={"size": [16, 16]}, sides=sides)


@functools.cache
def two_on_two() -> Scenario:
    members = [{"creature": "fighter", "at": [1, 1]}, {"creature": "archer", "at": [0, 3]}]
    return _mirrored("2 v 2", {"size": [8, 5]}, members, None)


@functools.cache
def with_conditions() -> Scenario:
    """Poison on blades, fire on arrows, regenerating casters, and flanking for all."""
    keys = load("skirmish").model_dump(exclude_unset=True)
    blades, bows, casters = (member["one_of"] for member in keys["sides"][0]["members"])
    for sheet in blades:
        sheet["melee"]["inflicts"] = ["poisoned"]
    for sheet in bows:
        sheet["ranged"]["inflicts"] = ["burning"]
    for sheet in casters:
        sheet["conditions"] = ["regenerating"]
    return Scenario(**keys, rules={"conditions": ["flanking"]})


@functools.cache
def with_doors_and_fog() -> Scenario:
    plain = load("skirmish")
    doors = [{"between": [[x, y], [x + 1, y]], "state": "closed"} for x in (3, 7) for y in (3, 7)]
    ground = plain.map.model_dump(exclude_unset=True) | {"doors": doors}
    return plain.replace(map=ground, rules={"sight": "side"})


OPT_IN = {"four conditions": with_conditions, "doors and fog": with_doors_and_fog}
AWKWARD = {
    "maze": maze,
    "1 v 30": one_against_thirty,
    "many cards": many_cards,
    "empty map": empty_map,
}
