"""A percentile combatant, and the arrays that this system adds to a fight."""

import numpy as np

from affray.rules.bands import Run, band_graph
from affray.rules.census import MAX_SIDE
from affray.rules.extended import ExtendedFight, burden_scales
from affray.rules.fields import (
    MAX_WARD,
    PER_CELL,
    PER_POINT,
    PRIZE_UNITS,
    SHARED,
    Field,
    flag,
    foe,
    position,
    unit_record,
    unseen,
)
from affray.rules.fight import Fight, rating_at, ready
from affray.rules.jit import Record, Term, inlined, record, scratch, state, table
from affray.rules.terms import MAX_ROUNDS, Fate

TOP_SPEED = 6  # the longest move action
FASTEST = 60  # a longer move is made in legs
MAX_RATING = 999  # of STR, CON, SIZ or a skill
MAX_HP = 2 * MAX_RATING // 10
MAX_DEX = 200
MAX_AMMO, MAX_SPARE = 1000, 10_000
MAX_AIM = 3
MAX_SKILLS = 16
UNLIMITED_AMMO = -1
NEVER_JAMS = 101
UNARMED = "1d3"
PERCENT = 1 / 100


class Skill(Term):
    """The skills that the rules name. A scenario's own skills follow them."""

    MELEE = 0
    FIREARMS = 1
    DODGE = 2
    FIRST_AID = 3
    MEDICINE = 4
    ATHLETICS = 5
    DRIVE_AUTO = 6
    STEALTH = 7
    SURVIVAL = 8


class Band(Term):
    ENGAGED = 0
    CLOSE = 1
    MEDIUM = 2
    FAR = 3
    LOST = 4


_RATING = (1, MAX_RATING)
FIELDS = (
    flag("active", 1.0, kept=False),
    flag("bleeding", 1.0, kept=False),
    Field("health", PER_POINT, (-(10**6), MAX_HP), kept=True, lasts=True),
    Field("max_health", PER_POINT),
    Field("str", PERCENT, _RATING, default=1, sheet=True),
    Field("con", PERCENT, _RATING, default=1, sheet=True),
    Field("siz", 0, _RATING, default=1, sheet=True),
    Field("dex", 1 / 16, (1, MAX_DEX), default=1, sheet=True),
    Field("speed", 1 / 4, (0, FASTEST), default=4, sheet=True),
    Field("armor", 1 / 8),
    Field("hard_armor", 1 / 8),  # what even a Critical meets
    Field("ward", PER_POINT, (0, MAX_WARD), kept=True),
    Field("dodge", PERCENT),
    Field("parry", PERCENT),
    Field("aid", PERCENT),
    Field("chase", PERCENT),
    Field("melee_skill", PERCENT),
    Field("melee", PER_POINT / 10),  # mean damage, in tenths
    Field("swings", 1 / 2),
    Field("ranged_skill", PERCENT),
    Field("ranged", PER_POINT / 10),
    Field("shots", 1 / 2),
    Field("range", PER_CELL),
    flag("firearm", 1.0, kept=False),
    Field("ammo", 1 / 8, (0, MAX_AMMO), kept=True, lasts=True),
    Field("spare", 1 / 16, (0, MAX_SPARE), kept=True, lasts=True),
    flag("jammed", 1.0),
    Field("aiming", 1 / 3, (0, MAX_AIM), kept=True),
    Field("band", 1 / 3, (0, Band.LOST), kept=True, key="gap"),
    flag("moved", 1.0),
    flag("acted", 1.0),
    Field("attackers", 1 / 2, (0, MAX_SIDE), kept=True),
    flag("grappled", 1.0, kept=False),
    flag("hazard", 1.0),
    Field("to_act", 1 / 16),  # its place in the order, from 1, until its turn is over
    Field("cards", 1 / 4),
    Field("prize", 1 / PRIZE_UNITS),
    *map(flag, ("disengaged", "running", "bolted", "hiding", "chasing", "out_cold", "tended")),
    Field("paces", 0, (0, FASTEST), kept=True),  # of a move that is being made in legs
    *map(foe, ("holding", "quarry")),
    foe("holder", kept=False),
    Field("wounded_in", 0, (0, MAX_ROUNDS), kept=True, key="fell_in"),
    *unseen("hp_given bonus melee_with melee_dice can_parry engaged chase_skills"),
    *unseen("ranged_with ranged_dice capacity malfunction extreme_range"),
    Field("skills", length=MAX_SKILLS),
    *SHARED,
)
UNIT = unit_record(FIELDS)
_DEX = position(UNIT, "dex")
# `turn` is a place in `order`. The rest is the attack that is waiting for a defence.
TURN = record("turn attacker kind detail target")
PURSUIT = record("first_chaser next_chaser")
PROSPECT = record("action cell", gain=np.float64, danger=np.float64)
EXCHANGE = record("gain danger", np.float64)

PROMPT = record("my_turn defending disengaged attack_skill attack_damage", np.float32)
RELATION = record("attacks_me aims_at_me aimed_at grapple pursuit shot_skill", np.float32)

BANDS = band_graph(
    [band.word.title() for band in Band],
    [
        edge
        for band in (Band.CLOSE.value, Band.MEDIUM.value, Band.FAR.value)
        for edge in ((band, band + 1, Run.GAIN), (band, band - 1, Run.LOSE), (band, 0, Run.FUMBLE))
    ],
)


class PercentileFight(Fight):
    ruleset, unit_fields, band_graph = "percentile", FIELDS, BANDS
    prompt, relation = PROMPT, RELATION
    TOP_SPEED, FASTEST, PER_SKILL, LEAST_HEALTH = TOP_SPEED, FASTEST, PERCENT, -(10**6)
    SIGHTLINES = True

    units = state(UNIT, lambda sizes: sizes.units)
    order = state(np.int32, lambda sizes: sizes.units)
    turn = state(TURN)
    roles = table(UNIT, fixed=False)
    victims = scratch(np.int32, lambda sizes: sizes.units)
    pursuits = scratch(PURSUIT, lambda sizes: sizes.units)

    # For scripted policies.
    prospects = scratch(PROSPECT, lambda sizes: sizes.actions)
    range_steps = scratch(np.int32, lambda sizes: 2 * TOP_SPEED + 1)
    exchanges = scratch(EXCHANGE, lambda sizes: 64)
    foe_walks = scratch(np.int32, lambda sizes: sizes.crowd and 2 * sizes.cells)  # by side
    sources = scratch(np.int32, lambda sizes: sizes.crowd)
    walks_known = scratch(np.int64, lambda sizes: 2)  # by side, in which streak


class ExtendedPercentileFight(ExtendedFight, PercentileFight):
    BURDEN_SCALES = burden_scales(PERCENT)
    true_units = scratch(UNIT, lambda sizes: sizes.viewers and sizes.units)


@inlined
def dies_at(con: int) -> int:
    return -con


@inlined
def max_hit_points(con: int, siz: int) -> int:
    return max((con + siz) // 10, 1)


@inlined
def dex_rating(dex: int) -> int:
    """Both the Dodge skill and the Initiative rating."""
    return 2 * dex


@inlined
def damage_bonus(strength: int, siz: int) -> tuple[int, int, int]:
    """As a count of dice, their sides, and a flat amount."""
    build = strength + siz
    if build <= 124:
        return 0, 1, -2 if build <= 64 else -1 if build <= 84 else 0
    if build <= 164:
        return 1, 4, 0
    return 1 + (build - 125) // 80, 6, 0


@inlined
def rating(unit: Record, skill: int) -> int:
    """A sheet that gives no Dodge has -1 there, and goes by DEX."""
    return dex_rating(unit["dex"]) if skill < 0 else skill


@rating_at.register(PercentileFight)
@inlined
def _rating_at(fight: PercentileFight, unit: Record, number: int) -> int:
    value = unit["numbers"][number]
    return dex_rating(value) if number == _DEX else rating(unit, value)


@ready.register(PercentileFight)
def _ready(fight: PercentileFight, unit: Record) -> None:
    skills = unit["skills"]
    unit["max_health"] = max_hit_points(unit["con"], unit["siz"])
    if not unit["hp_given"]:
        unit["health"] = unit["max_health"]
    if unit["health"] <= 0:
        unit["fate"], unit["active"], unit["bleeding"] = Fate.DYING, 0, 1
    unit["dodge"] = rating(unit, skills[Skill.DODGE])
    unit["parry"] = skills[Skill.MELEE] // 2 if unit["can_parry"] else 0
    unit["aid"] = max(skills[Skill.FIRST_AID], skills[Skill.MEDICINE])
    unit["melee_skill"] = rating(unit, skills[unit["melee_with"]])
    unit["ranged_skill"] = rating(unit, skills[unit["ranged_with"]]) if unit["range"] else 0
    allowed = int(unit["chase_skills"] or fight.setup["chase_skills"])  # a mount has its own
    for skill in range(MAX_SKILLS):
        if allowed >> skill & 1:
            unit["chase"] = max(unit["chase"], rating(unit, skills[skill]))
