"""The arrays that hold a fight under either rule set."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from affray.rules.fields import Field, observed
from affray.rules.jit import (
    Record,
    hook,
    inlined,
    names_in,
    record,
    scratch,
    state,
    table,
    whole_row,
)
from affray.rules.jit.lanes import LANES
from affray.rules.kinds import KINDS, Kind, Target, kinds_of
from affray.rules.terms import MAX_SLOTS, SCORED, Fate
from affray.rules.terrain import Terrain

MAX_DICE_TERMS = 3
STREAMS = 4
SQUAD = 32
MAX_ORDERS = 8  # in a plan, for one combatant, counting the order to fight that it starts with


class Sizes(NamedTuple):
    cells: int
    units: int
    things: int
    actions: int
    crowd: int  # `units` if a side outnumbers its slots, and otherwise 0
    outcomes: int  # the most that one question to the dice can have
    events: int = 0
    conditions: int = 0
    doors: int = 0
    rooms: int = 0
    viewers: int = 0  # under fog: each side, and then each combatant if it has only its own sight


# State. `asked` has a bit for each side that must decide; `decider` narrows it to one combatant.
HEAD = record("round max_rounds phase asked decider ending winner")
SIDE = record(
    "unaware startled",
    tally=(np.int32, len(SCORED)),
    dealt=np.int64,
    score=np.float64,
    paid=np.float64,
)
THING = record("cell holder damage range", worth=np.float64)
SEED = record("key episode", np.uint64)

# Tables.
SETUP = record(
    "slots allowed holds_field declares_first by_margin match_degree melee_bonus chase_skills"
    " features timed whens",
    first=(np.int32, len(Kind)),
)
TEAM = record(
    "first count unaware notice quarter top_worth",
    weight=np.float64,  # its members' worths, added up
    round_cost=np.float64,
    malice=np.float64,
    damage_reward=np.float64,
    worth=(np.float64, len(SCORED)),
)
# A move's `detail` is the change in cell number. `moves` (1 or 0) and `nobody` (all ones or 0)
# follow from the kind, and let an action be decoded without a branch.
ACTION = record("kind slot detail moves nobody")
# `skill` is a position in the combatant's `numbers`, or -1 for a card that needs no roll.
# `inflicts` and `cures` have a bit for each condition.
CARD = record("effect range radius amount skill", inflicts=np.int64, cures=np.int64)
ROLL = record(
    "plus highest",
    mean=np.float32,
    counts=(np.int32, MAX_DICE_TERMS),
    sides=(np.int32, MAX_DICE_TERMS),
)
SPAWN = record("unit twin first_role roles first_cell cells")
SPREAD = record("number low high")

# Scratch.
DICE = record("source used length short misfit misfit_sides shown", chance=np.float64)
ENTRANT = record("who bonus rank roll won", key=np.int64)
EVENT = record("kind round actor target count", values=(np.int32, 7))
WORK = record("epoch painted events streak", np.int64)
# The streaks in which a script last looked at it, and its might as each side reckons it.
KNOWN_OF_SQUAD = record("weighed placed", np.int64, health=(np.float64, 2), threat=(np.float64, 2))
MIND = record("listed painted done found source forbidden", field=np.int64, best=np.float64)
ORDER = record(
    "deed priority first_foe last_foe cell thing route cards"
    " round health percent allies_down foes_down foe_within runners_clear"
)
NOTE = record("threat planned chasers", np.float64)


def _places(sizes: Sizes) -> int:
    return sizes.crowd and sizes.crowd + 2 * LANES


def _groups(sizes: Sizes) -> int:
    return sizes.crowd and sizes.crowd // LANES + 2 + LANES


class Fight(Terrain):
    """A rule set is a subclass that says these things of itself, and fills the hooks."""

    ruleset: ClassVar[str]
    unit_fields: ClassVar[tuple[Field, ...]]
    band_graph: ClassVar[Any]
    prompt: ClassVar[np.dtype]  # what an observation says of the decision
    relation: ClassVar[np.dtype]  # and of what is going on with each foe
    TOP_SPEED: ClassVar[int]  # the longest move action
    FASTEST: ClassVar[int]
    LEAST_HEALTH: ClassVar[int]
    PER_SKILL: ClassVar[float]
    SIGHTLINES: ClassVar[bool] = False  # whether observations end with them
    units: Any
    roles: Any

    seen: ClassVar[dict[str, float]]
    SCALES: ClassVar[tuple[np.float32, ...]]
    SOLO_KINDS: ClassVar[tuple[Kind, ...]]  # actions that name no target, but for `hold`
    SLOT_KINDS: ClassVar[tuple[Kind, ...]]  # actions that name a slot, but for cards
    PROMPT_FEATURES: ClassVar[int]
    RELATION_FEATURES: ClassVar[int]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "ruleset" in vars(cls):
            cls.seen = observed(cls.unit_fields)
            cls.SCALES = tuple(map(np.float32, cls.seen.values()))
            cls.SOLO_KINDS = tuple(
                kind
                for kind in kinds_of(cls.ruleset, Target.NOTHING)[1:]
                if KINDS[kind].needs is None
            )
            cls.SLOT_KINDS = kinds_of(cls.ruleset, Target.FOE, Target.ALLY)
            cls.PROMPT_FEATURES = len(names_in(cls.prompt))
            cls.RELATION_FEATURES = len(names_in(cls.relation))

    words = whole_row()
    seed = state(SEED)
    streams = state(np.uint64, lambda sizes: STREAMS)
    progress = state(np.uint8, lambda sizes: sizes.units)  # a bit for each order that is done
    head = state(HEAD)
    sides = state(SIDE, lambda sizes: 2)
    things = state(THING, lambda sizes: sizes.things)
    nearest = state(np.int16, lambda sizes: sizes.crowd * 2 * MAX_SLOTS)
    # The census of a crowd: by place in its groups, by combatant, and then by group.
    lineup = state(np.int16, _places)
    xs = state(np.int16, _places)
    ys = state(np.int16, _places)
    marks = state(np.int16, _places)
    places = state(np.int16, lambda sizes: sizes.crowd)
    aims = state(np.int16, _places)  # it may have ended since
    edges = state(np.int16, lambda sizes: 4 * _groups(sizes))

    setup = table(SETUP, single=True)
    teams = table(TEAM)
    rosters = table(np.int16, fixed=False)  # the slots of a side that fits in them
    actions = table(ACTION)
    around = table(np.float32)  # by window, the ground as observed
    bands = table(np.int32)
    cards = table(CARD)  # MAX_CARDS for each role
    rolls = table(ROLL)
    placed = table(THING, fixed=False)
    spawns = table(SPAWN)
    zones = table(np.int32)
    mirror = table(np.int32)
    from_start = table(np.int32)  # by side and cell, the walk from where that side starts
    spreads = table(SPREAD)
    first_spread = table(np.int32)

    choices = scratch(np.int32, lambda sizes: sizes.units)  # the input to `advance`
    mask = scratch(np.int8, lambda sizes: sizes.actions)
    dice = scratch(DICE)
    script = scratch(np.int32, lambda sizes: 1024 + 32 * sizes.units)
    widths = scratch(np.int32, lambda sizes: 1024 + 32 * sizes.units)
    odds = scratch(np.float64, lambda sizes: sizes.outcomes)
    entrants = scratch(ENTRANT, lambda sizes: sizes.units + 1)
    events = scratch(EVENT, lambda sizes: sizes.events)
    work = scratch(WORK)
    bodies = scratch(np.int64, lambda sizes: sizes.cells + LANES)
    claims = scratch(np.int64, lambda sizes: sizes.cells + LANES)
    trail = scratch(np.int64, lambda sizes: sizes.cells + LANES)
    ranks = scratch(np.int32, lambda sizes: LANES * LANES)
    barring = scratch(np.int32, lambda sizes: sizes.units)
    ties = scratch(np.int32, lambda sizes: sizes.cells + MAX_SLOTS)
    buckets = scratch(np.int32, lambda sizes: 4 * sizes.crowd + 3)
    candidates = scratch(np.int32, _places)
    headcounts = scratch(np.int32, _groups)
    gaps = scratch(np.int32, _groups)
    squads = scratch(KNOWN_OF_SQUAD, lambda sizes: 2 * (sizes.units // SQUAD + 1))
    exposure = scratch(np.uint8, lambda sizes: 2 * LANES * LANES)

    # For scripted policies. No rule reads these.
    scripts = scratch(np.int32, lambda sizes: 2)
    outside = scratch(np.bool_, lambda sizes: sizes.units)  # whose choices come from the caller
    orders = scratch(ORDER, lambda sizes: sizes.units * MAX_ORDERS)
    mind = scratch(MIND)
    notes = scratch(NOTE, lambda sizes: sizes.units)
    shortlist = scratch(np.int32, lambda sizes: sizes.actions + 1)
    field = scratch(np.int64, lambda sizes: sizes.cells)
    frontier = scratch(np.int32, lambda sizes: sizes.cells)
    approaches = scratch(np.int32, lambda sizes: LANES * LANES)
    dangers = scratch(np.int32, lambda sizes: LANES * LANES)


@inlined
def fate_of(unit: Record) -> int:
    """Outside compiled code, NumPy's own integers are slow to compare with a `Term`."""
    return int(unit["fate"])


@inlined
def is_active(unit: Record) -> bool:
    return fate_of(unit) == Fate.ACTIVE


@inlined
def has_fallen(unit: Record) -> bool:
    fate = fate_of(unit)
    return fate == Fate.DOWN or fate == Fate.DYING or fate == Fate.DEAD


@inlined
def has_body(unit: Record) -> bool:
    return fate_of(unit) <= Fate.DYING


@inlined
def on_grid(unit: Record) -> bool:
    return has_body(unit) & (unit["band"] == 0)


@inlined
def fills_cell(unit: Record) -> bool:
    """The fallen can be stood over, so that a body never seals a way."""
    return (fate_of(unit) <= Fate.STANDING) & (unit["band"] == 0)


@inlined
def members(fight: Fight, side: int) -> range:
    team = fight.teams[side]
    return range(team["first"], team["first"] + team["count"])


@inlined
def in_turns(fight: Fight) -> bool:
    """Does one combatant decide at a time?"""
    return fight.head["decider"] >= 0


@inlined
def is_asked(fight: Fight, i: int) -> bool:
    unit, head = fight.units[i], fight.head
    chosen = (not in_turns(fight)) | (head["decider"] == i)
    return is_active(unit) & (head["asked"] >> unit["side"] & 1 == 1) & chosen


@inlined
def may_be_asked(fight: Fight) -> range:
    """The combatants worth testing with `is_asked`."""
    decider = fight.head["decider"]
    return range(max(decider, 0), decider + 1 if in_turns(fight) else len(fight.units))


@inlined
def counts_as(fate: int) -> int:
    return fate if fate <= Fate.DEAD else int(Fate.ACTIVE)


@hook
@inlined
def rating_at(fight: Fight, unit: Record, number: int) -> int:
    """The stat or skill at this position in its `numbers`, as it is rolled."""
    return unit["numbers"][number]


@hook
def ready(fight: Fight, unit: Record) -> None:
    """Work out what follows from a freshly drawn sheet."""
    raise NotImplementedError


@hook
def begin(fight: Fight) -> None:
    """Go from the set-up to the first decision."""
    raise NotImplementedError


@hook
def advance(fight: Fight) -> None:
    """Carry out `choices` for those who are asked, and go on to the next decision."""
    raise NotImplementedError
