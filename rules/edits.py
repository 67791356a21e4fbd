"""Changing a combatant from outside the rules, so that all that follows from the change follows.

These run as plain Python. The caller undoes one that raises, and calls `go_on` after the last.
"""

import functools
from typing import Any

import numpy as np

from affray.rules.awareness import keep_watch
from affray.rules.bodies import paint_bodies
from affray.rules.census import track
from affray.rules.conditions import LASTING, afflict, cure, give, take_stock
from affray.rules.endings import set_fate
from affray.rules.errors import AffrayError
from affray.rules.events import Event, emit
from affray.rules.extended import ExtendedFight
from affray.rules.fields import Field
from affray.rules.fight import Fight, fate_of, fills_cell, has_body, has_fallen, on_grid, ready
from affray.rules.fog import credit_seen_damage
from affray.rules.kinds import has
from affray.rules.percentile.holds import end_aim, let_go, lose_sight_of, stop_running
from affray.rules.percentile.legal import counts_shots
from affray.rules.percentile.sheet import MAX_RATING, PercentileFight, dies_at
from affray.rules.terms import MAX_ROUNDS, NOBODY, Fate, Ground
from affray.rules.terrain import in_reach
from affray.rules.upkeep import settle_health
from affray.rules.ways_out import find_room


class EditError(AffrayError):
    """Its message goes on from the name of the combatant."""


@functools.cache
def named_fields(rules: type[Fight]) -> dict[str, Field]:
    """The numbers that Python can read by name."""
    return {field.name: field for field in rules.unit_fields if field.scale or field.sheet}


def _require(condition: Any, cause: str) -> None:
    if not condition:
        raise EditError(cause)


def whole(value: Any, low: int, high: int, what: str) -> int:
    fits = isinstance(value, int | float | np.number | np.bool_) and low <= value <= high
    cause = f"{what} is a whole number from {low} to {high}, not {value!r:.60}."
    _require(fits and value == int(value), cause)
    return int(value)


def _lethal(fight: Fight, i: int) -> int:
    return dies_at(int(fight.units[i]["con"])) if isinstance(fight, PercentileFight) else 0


def _require_room(fight: Fight, i: int, cell: int) -> None:
    """Whoever returns to the grid needs a free cell that it can walk to."""
    regions, fates = fight.cells["region"], fight.units["fate"]
    room = (regions == regions[cell]) & (fight.cells["ground"] == Ground.OPEN.value)
    there = regions[fight.units["cell"]] == regions[cell]
    there &= (fates <= Fate.DYING.value) | (fates == Fate.COMING.value)
    there[i] = False
    _require(there.sum() < room.sum(), "that part of the map is closed off, and full.")


def _rise(fight: Fight, i: int) -> None:
    """From the dead, where it fell or else on the nearest free cell."""
    unit = fight.units[i]
    _require_room(fight, i, unit["cell"])
    unit["band"] = 0
    if isinstance(fight, ExtendedFight):  # nobody looks again at one who is known to be dead
        fight.sightings["seen"][i :: len(fight.units)] = 0
    if isinstance(fight, PercentileFight):
        unit["out_cold"] = 0
        settle_health(fight, i, 1)
        return
    paint_bodies(fight)
    if (cell := find_room(fight, i, unit["cell"])) != unit["cell"]:
        unit["cell"] = cell
        emit(fight, Event.PUSHED, i, NOBODY, (cell,))
    set_fate(fight, i, Fate.ACTIVE)


def set_health(fight: Fight, i: int, value: Any) -> None:
    """Past armor and wards. Enough of a loss fells it, and enough of a gain raises it."""
    unit = fight.units[i]
    before, fate = int(unit["health"]), fate_of(unit)
    least = 1 if fate == Fate.COMING else -(10**6)
    health = max(whole(value, least, int(unit["max_health"]), "its health"), fight.LEAST_HEALTH)
    if health == before:
        return
    unit["health"] = health
    emit(fight, Event.HEALTH, i, NOBODY, (before, health, 0))
    credit_seen_damage(fight, i, before - max(health, 0))
    if fate == Fate.DEAD:
        if health > max(before, _lethal(fight, i)):
            _rise(fight, i)
    elif health < before or has_fallen(unit):
        settle_health(fight, i, health - before)


def change_fate(fight: Fight, i: int, word: Any) -> None:
    unit = fight.units[i]
    if word == Fate(fate_of(unit)).word:
        return
    if word == Fate.DEAD.word:
        set_health(fight, i, _lethal(fight, i))
        return
    cause = 'its fate can be set to "dead", or to "active" if it is unconscious above 0 health.'
    _require(word == Fate.ACTIVE.word and fate_of(unit) == Fate.DOWN and unit["health"] > 0, cause)
    unit["out_cold"] = 0
    settle_health(fight, i, 1)


def give_up_on(fight: Fight, i: int) -> None:
    """One of the dying, as the ending would."""
    set_fate(fight, i, Fate.DEAD)


def _rework(fight: Fight, i: int) -> None:
    """What follows from its sheet. `ready` is for a fresh one, so its wounds are put back."""
    unit = fight.units[i]
    unit["chase"] = 0
    wounds = {k: unit[k] for k in ("health", "fate", "active", "bleeding") if k in unit.dtype.names}
    ready(fight, unit)
    for name, value in wounds.items():
        unit[name] = value
    set_health(fight, i, min(unit["health"], unit["max_health"]))
    if has_body(unit) and unit["health"] <= _lethal(fight, i):
        settle_health(fight, i, -1)


def _make_way_for(fight: Fight, i: int, name: str, value: int) -> None:
    """The numbers that are tied to another."""
    unit = fight.units[i]
    if name == "max_health":
        set_health(fight, i, min(unit["health"], value))
    elif name == "band":
        _require(value == 0, "only a run opens a gap.")
        place(fight, i, unit["cell"])
    elif name in ("ammo", "spare"):
        _require(counts_shots(unit), "it has no weapon that counts its shots.")
        _require(name == "spare" or value <= unit["capacity"], "its weapon does not hold so many.")
    elif name == "jammed":
        _require(unit["range"], "it has no weapon to jam.")
    elif name == "aiming":
        _require(unit["aim"] != NOBODY, "it is aiming at nobody.")
        if value == 0:
            end_aim(unit)
    elif (name, value) in (("offered", 1), ("disarmed", 0)):
        unit["offered"] = unit["disarmed"] = value


def set_number(fight: Fight, i: int, name: str, value: Any) -> None:
    """A field can be set if a snapshot keeps it. The others are worked out, or are its gear's."""
    fields, unit = named_fields(type(fight)), fight.units[i]  # type: ignore[arg-type]
    _require(name in fields, f"a {fight.ruleset} combatant has no {name!r}.")
    if not fields[name].kept:
        raise EditError(
            f"its {name} follows from its sheet or the rules, and cannot be set. Give it a"
            f" condition, or set one of {', '.join(f.name for f in fields.values() if f.kept)}."
        )
    if name == "health":
        set_health(fight, i, value)
    elif (value := whole(value, *fields[name].limits, f"its {name}")) != unit[name]:
        _make_way_for(fight, i, name, value)
        unit[name] = value
        _rework(fight, i)
        take_stock(fight)
        _require(unit[name] == value, f"its conditions hold its {name} at {unit[name]}.")


def set_skill(fight: Fight, i: int, number: int, value: Any) -> None:
    fight.units[i]["skills"][number] = whole(value, 0, MAX_RATING, "a skill")
    _rework(fight, i)


def place(fight: Fight, i: int, cell: int) -> None:
    """It ends a run and any hold that is stretched. One who is still to come arrives there."""
    unit = fight.units[i]
    _require(fight.cells[cell]["ground"] == Ground.OPEN, "nobody can stand on that cell.")
    if fate_of(unit) <= Fate.STANDING:
        others = (fight.units[j] for j in np.flatnonzero(fight.units["cell"] == cell) if j != i)
        _require(not any(map(fills_cell, others)), "someone is standing on that cell.")
    _require_room(fight, i, cell)
    if cell == unit["cell"] and on_grid(unit):
        return
    unit["cell"], returns = cell, has_body(unit) and unit["band"]
    if returns and isinstance(fight, PercentileFight):
        unit["running"] = 0
        stop_running(fight, i, cell)
    elif has_body(unit):
        unit["band"] = 0
        emit(fight, Event.RETURNED if returns else Event.PUSHED, i, NOBODY, (cell,))
    track(fight, i)
    if isinstance(fight, PercentileFight):
        lose_sight_of(fight, i)
        for holder, held in ((i, unit["holding"]), (unit["holder"], i)):
            cells = fight.units["cell"][[holder, held]]
            if NOBODY not in (holder, held) and not in_reach(fight, *cells):
                let_go(fight, holder, True)
    keep_watch(fight)


def set_condition(fight: ExtendedFight, i: int, c: int, rounds: Any) -> None:
    """With no roll. The rounds count this one, unless it is over."""
    left = LASTING if rounds is None else whole(rounds, 1, MAX_ROUNDS, "a count of rounds")
    immune = has(fight.kits[fight.units[i]["role"]]["immune"], c)
    _require(not immune, "it is immune to that. `afflict` passes over the immune.")
    give(fight, i, c, left)
    emit(fight, Event.AFFLICTED, i, NOBODY, (c, left))


def dose(fight: Fight, i: int, c: int) -> None:
    afflict(fight, NOBODY, i, 1 << c)


def lift(fight: Fight, i: int, c: int) -> None:
    cure(fight, NOBODY, i, 1 << c)
