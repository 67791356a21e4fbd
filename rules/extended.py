"""The arrays that the opt-in rules add to a fight."""

import functools
from typing import Any, ClassVar

import numpy as np

from affray.rules.fields import PER_POINT
from affray.rules.fight import SIDE, THING, Fight, Sizes
from affray.rules.jit import inlined, record, scratch, state, table
from affray.rules.jit.lanes import LANES
from affray.rules.kinds import has
from affray.rules.terms import MAX_SLOTS, SCORED
from affray.rules.terrain import STRIDE, Detailed
from affray.rules.variants import only_for

MAX_CONDITIONS = 62
WORTH_UNITS = 1000  # a member's worth is kept in thousandths, so that sums of it are exact
TENTHS = 10  # what observers see of a burden is kept in these, where it is no whole number
CHART = 2 * STRIDE + 176  # a window's ways, its homeward steps and its moves

# Tables. `damage` is a roll, or -1. `resist` is a position in a combatant's `numbers`, or -1.
CONDITION = record(
    "rounds damage attack defense speed armor forbids compels when resist target",
    harm=np.float32,  # each round, on the mean
    hindrance=np.float32,  # roughly, the share of its bearer's use that it takes away
)
# Sets of conditions: those that do damage, those that heal, and those that act at each `When`.
SORTS = record("harm heal", np.int64, when=(np.int64, 5))
KIT = record("melee ranged immune innate", np.int64)  # by role, sets of conditions
MEMBER = record("worth arrives first_role")
GROUND = record("damage defense", inflicts=np.int64)
# `cell` and `beyond` are on its two sides, and `force` is added to a roll to force it.
DOOR = record("cell beyond force")
HINGE = record("door steps beyond")  # the steps from one cell that a door bars, and on which side
LINK = record("room other cell step")  # a step that joins two rooms while its doors are open
# `left` is how many routes it is from `way_out`, the nearest band that is clear.
BAND = record("gap first_route routes left way_out", onward=np.int64)
ROUTE = record("to rolls modifier")  # `rolls` is a position in `numbers`, or -1 for the usual

# State. A burden starts with what observers see, then what the conditions now acting add up to,
# and its place in a chase. `caught` are those that it did not have when the round began. `acting`,
# `idle` and `armed` are the sets from which the sums were last worked out.
BURDEN = record(
    "attack defense armor harm rounds helpless rooted urge dormant venom snare"
    " pace hastened forbidden compelled node route following trailing",
    held=np.int64,
    acting=np.int64,
    idle=np.int64,
    armed=np.int64,
    dosed=np.int64,
    caught=np.int64,
)
ROOM = record("joins leads_out")
SIGHTING = record("seen cell round fate health role")
CHARTED = record("key expires", np.int64)
LATEST_CHART = record("doors expires start", np.int64)
DOORS_KEY = record("hash", np.int64)
ATLAS = record("made", np.int64)
FOG = record("viewer misled doors_differ")


def burden_scales(per_skill: float) -> tuple[np.float32, ...]:
    """For the leading fields of a `BURDEN`."""
    harm, spell = PER_POINT / TENTHS, 1 / TENTHS / 4
    factors = (per_skill, per_skill, 1 / 8, 4 * harm, 1 / 8, 1 / 2, 1 / 2, 1, spell, harm, spell)
    return tuple(map(np.float32, factors))


def _words(sizes: Sizes) -> int:
    return -(-sizes.doors // 64)


def _charts(sizes: Sizes) -> int:
    return sizes.doors and min(1 << (32 * sizes.cells).bit_length(), 1 << 13)


class ExtendedFight(Detailed, Fight):
    """A rule set's extended subclass adds `true_units`."""

    BURDEN_SCALES: ClassVar[tuple[np.float32, ...]]
    true_units: Any

    burdens = state(BURDEN, lambda sizes: sizes.units)
    timers = state(np.int16, lambda sizes: sizes.units * sizes.conditions)
    # By side and fate, how much its members' worths exceed their number.
    surplus = state(np.int32, lambda sizes: 2 * len(SCORED))
    doors = state(np.int8, lambda sizes: sizes.doors)
    shut = state(np.int64, _words)
    doors_key = state(DOORS_KEY)  # of `shut`
    rooms = state(ROOM, lambda sizes: sizes.rooms)
    sightings = state(SIGHTING, lambda sizes: sizes.viewers * sizes.units)
    things_seen = state(THING, lambda sizes: sizes.viewers * sizes.things)
    doors_seen = state(np.int8, lambda sizes: sizes.viewers * sizes.doors)

    # A window is taken from these or from `charts`, so they must have one type.
    ways = table(np.uint8, fixed=False)
    homeward = table(np.uint8, fixed=False)
    moves = table(np.uint8, fixed=False)
    conditions = table(CONDITION)
    sorts = table(SORTS, single=True)
    blank_burden = table(BURDEN, fixed=False)
    kits = table(KIT)
    enrolled = table(MEMBER)
    grounds = table(GROUND)
    planes = table(np.float32)  # by window, the kinds of ground as observed
    doorways = table(DOOR)
    hung = table(np.int8, fixed=False)  # how each door starts
    hinges = table(HINGE)
    doors_near = table(np.int64)  # by cell, a bit for each door in its window
    links = table(LINK)
    room_exits = table(np.bool_)
    stretches = table(BAND)
    routes = table(ROUTE)

    # Windows that a shut door has changed, and a hash table of them by their cell and those doors.
    charts = scratch(np.uint8, lambda sizes: _charts(sizes) * CHART)
    charted = scratch(CHARTED, lambda sizes: 2 * _charts(sizes))
    latest_charts = scratch(LATEST_CHART, lambda sizes: sizes.doors and sizes.cells)  # by cell
    atlas = scratch(ATLAS)
    short_cuts = scratch(np.int32, lambda sizes: LANES * LANES)  # for scripted policies
    company = scratch(np.int16, lambda sizes: 1 + 2 * MAX_SLOTS)
    spotted = scratch(np.bool_, lambda sizes: sizes.viewers and sizes.units)
    fog = scratch(FOG)
    true_sides = scratch(SIDE, lambda sizes: 2)
    true_surplus = scratch(np.int32, lambda sizes: 2 * len(SCORED))
    true_things = scratch(THING, lambda sizes: sizes.things)
    true_doors = scratch(np.int8, lambda sizes: sizes.doors)


extension = functools.partial(only_for, ExtendedFight)


@extension(False)
@inlined
def uses(fight: ExtendedFight, feature: int) -> bool:
    return has(fight.setup["features"], feature)
