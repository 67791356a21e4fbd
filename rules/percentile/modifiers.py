"""The skill that a roll is made against, after range and circumstance."""

from affray.rules.conditions import attack_bonus, defense_bonus
from affray.rules.effects import card_of
from affray.rules.fog import keeps_in_sight
from affray.rules.jit import Record, inlined
from affray.rules.kinds import Kind
from affray.rules.percentile.sheet import Band, PercentileFight, Skill, rating
from affray.rules.terrain import distance
from affray.rules.upkeep import cover_of

POINT_BLANK = 10
AIM = 20
OUTNUMBERED = 20
IMPOSSIBLE = -10_000
NO_ROLL = 100  # what an item that needs no skill counts as, for observers and policies


@keeps_in_sight.register(PercentileFight)
@inlined
def _keeps_in_sight(fight: PercentileFight, i: int, j: int) -> bool:
    """A chaser and its runner keep each other in sight. Others need sight of the anchor."""
    return (fight.units[i]["quarry"] == j) | (fight.units[j]["quarry"] == i)


@inlined
def greatest_range(unit: Record) -> int:
    return unit["range"] * (8 if unit["extreme_range"] else 4)


@inlined
def range_modifier(unit: Record, apart: int) -> int:
    """Medium is -20, Long -40 and Extreme -80. Each starts at twice the range of the last."""
    reach = unit["range"]
    penalty = 20 * int(apart > reach) + 20 * int(apart > 2 * reach) + 40 * int(apart > 4 * reach)
    bonus = POINT_BLANK * unit["firearm"] * int(apart <= 1)
    return bonus - penalty + IMPOSSIBLE * int(apart > greatest_range(unit))


@inlined
def shot_modifier(fight: PercentileFight, i: int, j: int) -> int:
    """In a chase the band sets it: Close 0, Medium -20, Far -40. It must carry to the anchor."""
    unit, target = fight.units[i], fight.units[j]
    band, apart = max(unit["band"], target["band"]), distance(fight, unit["cell"], target["cell"])
    if band:
        return -20 * (min(band, Band.FAR) - 1) + IMPOSSIBLE * int(apart > greatest_range(unit))
    return range_modifier(unit, apart)


@inlined
def aim_bonus(unit: Record, j: int) -> int:
    return AIM * unit["aiming"] * int(unit["aim"] == j)


@inlined
def card_skill(unit: Record, card: Record) -> int:
    return NO_ROLL if card["skill"] < 0 else rating(unit, unit["numbers"][card["skill"]])


@inlined
def defence_skill(fight: PercentileFight, i: int, defence: int) -> int:
    """No condition gives a defence to one who has none."""
    skill = fight.units[i]["dodge"] if defence == Kind.DODGE else fight.units[i]["parry"]
    return skill + defense_bonus(fight, i) * int(skill > 0)


@inlined
def attack_skill(fight: PercentileFight, i: int, kind: int, card: int, j: int) -> int:
    unit = fight.units[i]
    if kind == Kind.SHOOT:
        skill = unit["ranged_skill"] + shot_modifier(fight, i, j) + aim_bonus(unit, j)
        skill -= cover_of(fight, j)
    elif kind == Kind.CARD:
        skill = card_skill(unit, card_of(fight, unit, card))
    else:
        skill = unit["melee_skill"] if kind == Kind.ATTACK else unit["skills"][Skill.MELEE]
    skill += attack_bonus(fight, i)
    # Each combatant attacks at most once a round, so anyone counted is a different attacker.
    return skill + OUTNUMBERED * int(fight.units[j]["attackers"] > 0)
