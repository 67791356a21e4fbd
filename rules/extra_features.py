"""What each opt-in rule adds to the end of an observation.

A condition is described by what it does and never by its name, so a network can play one that it
has not met. Each group has some features of the fight, then of self, the ally slots and the foe
slots, and then of each card.
"""

from typing import NamedTuple

from affray.rules.bands import node_of
from affray.rules.conditions import sum_up, weapons_inflict, would_catch
from affray.rules.doors import DoorState
from affray.rules.effects import card_of, is_helpful
from affray.rules.extended import WORTH_UNITS, ExtendedFight, extension, uses
from affray.rules.fields import PER_CELL, PER_POINT
from affray.rules.fight import Fight, has_body, members, rating_at
from affray.rules.fog import sightings_of, viewer_of
from affray.rules.jit import Span, clear, copy, hook, inlined, kernel, part, scale
from affray.rules.kinds import has
from affray.rules.slots import slots_of
from affray.rules.terms import MAX_CARDS, MAX_ROUTES, NOBODY, Fate
from affray.rules.terrain import NEARBY, STAY, offset, offsets, steps_from
from affray.rules.variants import Feature


class Group(NamedTuple):
    fight: list[str] = []  # noqa: RUF012
    combatant: str = ""
    card: str = ""


PLANES = ("toil", "hazard", "cover", "screen")
GROUPS = {
    # `venom` and `snare` are the harm and the hindrance that its weapons inflict. `open` is, for a
    # foe, how much of what self can inflict it would catch, and otherwise how much self can cure.
    Feature.CONDITIONS: Group(
        combatant="attack defense soak harm rounds helpless rooted urge dormant venom snare open",
        card="venom snare cures",
    ),
    Feature.STAKES: Group(
        [
            f"fight.{whose}{name}"
            for whose in ("", "foe_")
            for name in ("coming", "due", "quarter", "round_cost")
        ],
        "worth",
    ),
    Feature.GROUND: Group(
        [f"{plane}:{dx},{dy}" for plane in PLANES for dx, dy in NEARBY], "toil hazard cover"
    ),
    Feature.WALLS: Group([f"step:{dx},{dy}" for dx, dy in offsets(1)]),
    Feature.DOORS: Group(
        [f"door:{k}.{name}" for k in range(2) for name in ("dx", "dy", "open", "closed", "locked")]
    ),
    Feature.FOG: Group(combatant="unseen last_dx last_dy age"),
    Feature.ROUTES: Group(
        [f"route:{k}.{name}" for k in range(MAX_ROUTES) for name in ("rating", "checked", "left")],
        "same_band",
    ),
    Feature.HIDING: Group(["fight.stealth", "fight.foe_survival"]),
}
_N_PLANES = len(PLANES) * len(NEARBY)
_CENTRE = len(NEARBY) // 2


def extra_names(features: int, slots: int) -> list[str]:
    everyone = ["self", *(f"{side}:{k}" for side in ("ally", "foe") for k in range(slots))]
    names = []
    for feature, group in GROUPS.items():
        if has(features, feature):
            names += group.fight
            names += [f"{who}.{name}" for who in everyone for name in group.combatant.split()]
            names += [f"card:{c}.{name}" for c in range(MAX_CARDS) for name in group.card.split()]
    return names


@hook
def write_hiding(fight: Fight, i: int, out: Span) -> None:
    """Its Stealth, and the best Survival among the foes in its slots."""


@inlined
def _listed(fight: ExtendedFight) -> int:
    return 1 + 2 * fight.setup["slots"]


@inlined
def _list_company(fight: ExtendedFight, i: int) -> None:
    """Self, then whoever is in each ally slot and each foe slot."""
    side, fight.company[0] = fight.units[i]["side"], i
    allies, foes = slots_of(fight, i, side), slots_of(fight, i, 1 - side)
    for k in range(len(foes)):
        fight.company[1 + k], fight.company[1 + len(foes) + k] = allies[k], foes[k]


@inlined
def _is_there(fight: ExtendedFight, j: int) -> bool:
    return (j != NOBODY) & has_body(fight.units[max(j, 0)])


@inlined
def _weight(fight: ExtendedFight, conditions: int) -> float:
    harm, hindrance = sum_up(fight, conditions)
    return (harm / 8 + hindrance) / 4


@inlined
def _write_openings(fight: ExtendedFight, inflicts: int, cures: int, out: Span) -> None:
    width, first_foe = len(fight.BURDEN_SCALES) + 1, 1 + fight.setup["slots"]
    usual = _weight(fight, inflicts)
    for n in range(0 if cures else first_foe, _listed(fight)):
        j = max(fight.company[n], 0)
        some = (
            fight.burdens[j]["held"] & cures if n < first_foe else would_catch(fight, j, inflicts)
        )
        some *= int(_is_there(fight, fight.company[n]))
        if min(some, some ^ inflicts):
            out[(n + 1) * width - 1] = _weight(fight, some)
        else:  # all or none, with no branch between them. Adding 0 drops the sign of a -0.
            out[(n + 1) * width - 1] = usual * int(some != 0) + 0.0


@kernel
def _write_conditions(fight: ExtendedFight, i: int, out: Span, at: int) -> int:
    unit, width = fight.units[i], len(fight.BURDEN_SCALES) + 1
    inflicts = weapons_inflict(fight, i)
    cures, cards = 0, at + _listed(fight) * width
    for c in range(MAX_CARDS if unit["cards"] else 0):
        if unit["uses"][c]:
            card = card_of(fight, unit, c)
            inflicts |= 0 if is_helpful(card) else card["inflicts"]
            cures |= card["cures"] if is_helpful(card) else 0
            harm, hindrance = sum_up(fight, card["inflicts"])
            out[cards + 3 * c], out[cards + 3 * c + 1] = harm * PER_POINT, hindrance / 4
            out[cards + 3 * c + 2] = card["cures"] != 0
    for n in range(_listed(fight)):
        j = fight.company[n]
        burden = fight.burdens[j] if _is_there(fight, j) else fight.blank_burden[0]
        scale(out, at + n * width, burden, fight.BURDEN_SCALES)
    if inflicts | cures:
        _write_openings(fight, inflicts, cures, part(out, at, cards - at))
    return cards + 3 * MAX_CARDS


@kernel
def _write_stakes(fight: ExtendedFight, i: int, out: Span, at: int) -> int:
    """When reinforcements are due is known to all."""
    for foes in range(2):
        side = fight.units[i]["side"] ^ foes
        team, coming, due = fight.teams[side], 0, 0
        for j in members(fight, side) if fight.setup["timed"] else range(0):
            wait = fight.enrolled[j]["arrives"] - fight.head["round"]
            if wait > 0:
                coming, due = coming + 1, min(due, wait) if due else wait
        out[at], out[at + 1] = coming / team["count"], due / 8
        out[at + 2], out[at + 3] = team["quarter"], team["round_cost"] * 8
        at += 4
    for n in range(_listed(fight)):
        j = fight.company[n]
        if _is_there(fight, j):
            team = fight.teams[fight.units[j]["side"]]
            usual = WORTH_UNITS * team["weight"] / team["count"]
            out[at + n] = fight.enrolled[j]["worth"] / usual - 1
    return at + _listed(fight)


@kernel
def _write_ground(fight: ExtendedFight, i: int, out: Span, at: int) -> int:
    window = fight.cells[fight.units[i]["cell"]]["window"]
    copy(part(out, at, _N_PLANES), fight.planes, window * _N_PLANES)
    at += _N_PLANES
    for n in range(_listed(fight)):
        j = fight.company[n]
        if _is_there(fight, j) and fight.units[j]["band"] == 0:
            under = fight.cells[fight.units[j]["cell"]]["window"] * _N_PLANES + _CENTRE
            for plane in range(3):
                out[at + plane] = fight.planes[under + plane * (2 * _CENTRE + 1)]
        at += 3
    return at


@kernel
def _write_doors(fight: ExtendedFight, cell: int, out: Span, at: int) -> int:
    """The two nearest, from the middle of each."""
    for door in (fight.spots[cell]["door"], fight.spots[cell]["second_door"]):
        if door != NOBODY:
            one = offset(fight, cell, fight.doorways[door]["cell"])
            other = offset(fight, cell, fight.doorways[door]["beyond"])
            out[at] = (one["dx"] + other["dx"]) * (PER_CELL / 2)
            out[at + 1] = (one["dy"] + other["dy"]) * (PER_CELL / 2)
            out[at + 2 + min(int(fight.doors[door]), int(DoorState.LOCKED))] = 1
        at += 5
    return at


@kernel
def _write_fog(fight: ExtendedFight, i: int, out: Span, at: int) -> int:
    """`age` is 0 for one that has never been seen."""
    sightings = sightings_of(fight, viewer_of(fight, i))
    for n in range(_listed(fight)):
        j = fight.company[n]
        if j != NOBODY and fight.units[j]["fate"] == Fate.UNSEEN:
            sighting, out[at] = sightings[j], 1
            if sighting["cell"] != NOBODY:
                between = offset(fight, fight.units[i]["cell"], sighting["cell"])
                out[at + 1], out[at + 2] = between["dx"] * PER_CELL, between["dy"] * PER_CELL
                out[at + 3] = min(fight.head["round"] - sighting["round"] + 1, 64) / 8
        at += 4
    return at


@kernel
def _write_routes(fight: ExtendedFight, i: int, out: Span, at: int) -> int:
    unit, node = fight.units[i], node_of(fight, i)
    for k in range(fight.stretches[node]["routes"]):
        route = fight.routes[fight.stretches[node]["first_route"] + k]
        rating = unit["chase"] if route["rolls"] < 0 else rating_at(fight, unit, route["rolls"])
        onward = fight.stretches[route["to"]]
        out[at + 3 * k] = (rating + route["modifier"]) * fight.PER_SKILL
        out[at + 3 * k + 1] = route["rolls"] >= 0
        out[at + 3 * k + 2] = (1 + onward["left"]) / 4
    at += 3 * MAX_ROUTES
    own = node if node else fight.burdens[i]["following"]
    for n in range(_listed(fight) if own else 0):
        j = fight.company[n]
        out[at + n] = _is_there(fight, j) and node_of(fight, j) == own
    return at + _listed(fight)


@extension()
def write_extras(fight: ExtendedFight, i: int, out: Span) -> None:
    clear(out)
    _list_company(fight, i)
    at, cell = 0, fight.units[i]["cell"]
    if uses(fight, Feature.CONDITIONS):
        at = _write_conditions(fight, i, out, at)
    if uses(fight, Feature.STAKES):
        at = _write_stakes(fight, i, out, at)
    if uses(fight, Feature.GROUND):
        at = _write_ground(fight, i, out, at)
    if uses(fight, Feature.WALLS):
        steps = steps_from(fight, cell)
        for step in range(9):
            if step != STAY:
                out[at], at = has(steps, step), at + 1
    if uses(fight, Feature.DOORS):
        at = _write_doors(fight, cell, out, at)
    if uses(fight, Feature.FOG):
        at = _write_fog(fight, i, out, at)
    if uses(fight, Feature.ROUTES):
        at = _write_routes(fight, i, out, at)
    if uses(fight, Feature.HIDING):
        write_hiding(fight, i, part(out, at, 2))
