"""Doors: what can be done to one, and what a shut one does to the terrain.

The terrain is surveyed with every door open. A window with a shut door in it is charted when it is
first needed, and kept. A room is what a walk can reach with every door shut.
"""

import numpy as np

from affray.rules.charts import chart
from affray.rules.events import Event, emit
from affray.rules.extended import CHART, ExtendedFight, extension
from affray.rules.fight import Fight
from affray.rules.jit import Span, Term, clear, copy, hook, inlined, kernel, outlined, part
from affray.rules.kinds import Kind, set_of
from affray.rules.terms import NOBODY
from affray.rules.terrain import (
    NO_WAY,
    STRIDE,
    are_joined,
    can_step,
    homeward_of,
    in_reach,
    leads_out,
    moves_of,
    offset,
    shut_steps,
    step_along,
    surveyed_homeward,
    ways_of,
)

EDGES = 0b010101010  # the four steps that cross a cell's edge
_MIXER = 0x2545F4914F6CDD1D
_NEVER = 1 << 62
_HELD = 8  # a window that a rule has looked up outlasts the charting of this many others


class DoorState(Term):
    OPEN = 0
    CLOSED = 1
    LOCKED = 2
    BARRED = 3  # from the side of its `cell`
    BARRED_BEYOND = 4


_WHEN_CLOSED, _WHEN_LOCKED = set_of(Kind.OPEN, Kind.BAR), set_of(Kind.FORCE)


@hook
def forces(fight: Fight, i: int, door: int) -> bool:
    """Roll to break a door open."""
    raise NotImplementedError


@inlined
def hinges_at(fight: ExtendedFight, cell: int) -> range:
    if not len(fight.doors):
        return range(0)
    spot = fight.spots[cell]
    return range(spot["first_hinge"], spot["first_hinge"] + spot["hinges"])


@shut_steps.register(ExtendedFight)
@inlined
def _shut_steps(fight: ExtendedFight, cell: int) -> int:
    steps = 0
    for k in hinges_at(fight, cell):
        steps |= fight.hinges[k]["steps"] * int(fight.doors[fight.hinges[k]["door"]] != 0)
    return steps


@in_reach.register(ExtendedFight)
@inlined
def _in_reach(fight: ExtendedFight, a: int, b: int) -> bool:
    between = offset(fight, a, b)
    if between["distance"] != 1:
        return between["distance"] == 0
    return can_step(fight, a, step_along(between["dx"], between["dy"]))


@outlined
def _chart_anew(fight: ExtendedFight, cell: int, start: int) -> None:
    ways, homeward = part(fight.charts, start, STRIDE), part(fight.charts, start + STRIDE, STRIDE)
    chart(fight, cell, ways, homeward, part(fight.charts, start + 2 * STRIDE, CHART - 2 * STRIDE))


@inlined
def _mix(key: int, word: int) -> int:
    key = np.multiply(key ^ word, _MIXER)
    return key ^ key >> 32 & 0xFFFFFFFF


@outlined
def _look_up_chart(fight: ExtendedFight, cell: int) -> None:
    """The oldest chart makes way for a new one, but is retired sooner, since a rule may hold it."""
    latest, key, changed, words = fight.latest_charts[cell], 0, 0, len(fight.shut)
    latest["doors"], latest["expires"], latest["start"] = fight.doors_key["hash"], _NEVER, -1
    for word in range(words):
        shut = fight.shut[word] & fight.doors_near[cell * words + word]
        key, changed = _mix(key, shut), changed | int(shut != 0)
    if not changed:
        return
    key, made, room = key ^ cell, fight.atlas["made"], len(fight.charted) // 2
    probe = key & 2 * room - 1
    while fight.charted[probe]["key"] != key and fight.charted[probe]["expires"] > made:
        probe = probe + (key >> 32 | 1) & 2 * room - 1
    entry = fight.charted[probe]
    if entry["expires"] <= made:
        entry["key"], entry["expires"], fight.atlas["made"] = key, made + room - _HELD, made + 1
        _chart_anew(fight, cell, (made & room - 1) * CHART)
    latest["expires"] = entry["expires"]
    latest["start"] = (entry["expires"] + _HELD & room - 1) * CHART


@inlined
def _find_chart(fight: ExtendedFight, cell: int) -> int:
    """Where its window is in `charts`, or -1 if no shut door is in it."""
    if not len(fight.shut):
        return -1
    latest = fight.latest_charts[cell]
    if latest["doors"] != fight.doors_key["hash"] or latest["expires"] <= fight.atlas["made"]:
        _look_up_chart(fight, cell)
    return int(latest["start"])


@ways_of.register(ExtendedFight)
@inlined
def _ways_of(fight: ExtendedFight, cell: int) -> Span:
    start = _find_chart(fight, cell)
    if start < 0:
        return part(fight.ways, fight.cells[cell]["origin"], STRIDE)
    return part(fight.charts, start, STRIDE)


@homeward_of.register(ExtendedFight)
@inlined
def _homeward_of(fight: ExtendedFight, cell: int) -> Span:
    start = _find_chart(fight, cell)
    if start < 0:
        return surveyed_homeward(fight, cell)
    return part(fight.charts, start + STRIDE, STRIDE)


@moves_of.register(ExtendedFight)
@inlined
def _moves_of(fight: ExtendedFight, cell: int, count: int) -> Span:
    start = _find_chart(fight, cell)
    if start < 0:
        return part(fight.moves, fight.cells[cell]["window"] * count, count)
    return part(fight.charts, start + 2 * STRIDE, count)


@are_joined.register(ExtendedFight)
@inlined
def _are_joined(fight: ExtendedFight, a: int, b: int) -> bool:
    here, there = fight.spots[a]["room"], fight.spots[b]["room"]
    if len(fight.rooms) == 0 or here < 0 or there < 0:
        return fight.cells[a]["region"] == fight.cells[b]["region"]
    return fight.rooms[here]["joins"] == fight.rooms[there]["joins"]


@leads_out.register(ExtendedFight)
@inlined
def _leads_out(fight: ExtendedFight, cell: int) -> bool:
    room = fight.spots[cell]["room"]
    if len(fight.rooms) == 0 or room < 0:
        return fight.cells[cell]["to_exit"] < NO_WAY
    return fight.rooms[fight.rooms[room]["joins"]]["leads_out"] == 1


@inlined
def _first_room(fight: ExtendedFight, room: int) -> int:
    """Of those that it is joined to so far."""
    while fight.rooms[room]["joins"] != room:
        room = fight.rooms[room]["joins"]
    return room


@kernel
def refit(fight: ExtendedFight) -> None:
    """Bring what follows from `doors` up to date."""
    clear(fight.shut)
    for door in range(len(fight.doors)):
        fight.shut[door >> 6] |= np.int64(fight.doors[door] != 0) << (door & 63)
    fight.doors_key["hash"] = 0
    for word in range(len(fight.shut)):
        fight.doors_key["hash"] = _mix(fight.doors_key["hash"], fight.shut[word])
    for room in range(len(fight.rooms)):
        fight.rooms[room]["joins"], fight.rooms[room]["leads_out"] = room, 0
    for k in range(len(fight.links)):
        link = fight.links[k]
        if can_step(fight, link["cell"], link["step"]):
            one, other = _first_room(fight, link["room"]), _first_room(fight, link["other"])
            fight.rooms[max(one, other)]["joins"] = min(one, other)
    for room in range(len(fight.rooms)):
        first = fight.rooms[room]["joins"] = _first_room(fight, room)
        fight.rooms[first]["leads_out"] |= int(fight.room_exits[room])


@extension()
def hang_doors(fight: ExtendedFight) -> None:
    if len(fight.doors):
        copy(fight.doors, fight.hung, 0)
        refit(fight)


@inlined
def _bar_from(fight: ExtendedFight, k: int) -> int:
    """How hinge k's door would be barred from that hinge's cell."""
    return DoorState.BARRED_BEYOND if fight.hinges[k]["beyond"] else DoorState.BARRED


@kernel
def options_at(fight: ExtendedFight, cell: int, k: int) -> int:
    """What can be done to hinge k's door. A bar is lifted only from its own side."""
    state = fight.doors[fight.hinges[k]["door"]]
    if not fight.hinges[k]["steps"] & fight.cells[cell]["passable"] & EDGES:
        return 0
    if state == DoorState.OPEN:
        return 1 << Kind.SHUT
    if state == DoorState.CLOSED:
        return _WHEN_CLOSED
    return 1 << Kind.OPEN if state == _bar_from(fight, k) else _WHEN_LOCKED


@extension(0)
@inlined
def door_options(fight: ExtendedFight, i: int) -> int:
    unit, kinds = fight.units[i], 0
    for k in hinges_at(fight, unit["cell"]):
        kinds |= options_at(fight, unit["cell"], k)
    return kinds * int(unit["band"] == 0)


@kernel
def work_door(fight: ExtendedFight, i: int, kind: int, k: int) -> None:
    """The caller then calls `refit`."""
    door = fight.hinges[k]["door"]
    if kind == Kind.FORCE and not forces(fight, i, door):
        return
    if kind == Kind.BAR:
        fight.doors[door] = _bar_from(fight, k)
    else:
        fight.doors[door] = DoorState.CLOSED if kind == Kind.SHUT else DoorState.OPEN
    emit(fight, Event.DOOR, i, NOBODY, (door, kind, fight.doors[door]))
