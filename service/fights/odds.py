"""The chance that an action's roll succeeds, from the rules' own numbers."""

from typing import Any

from affray.policies.scripted.odds import raw_chance
from affray.rules.conditions import attack_bonus
from affray.rules.dice import chance_to_reach
from affray.rules.effects import card_of, is_helpful
from affray.rules.kinds import KINDS, Kind
from affray.rules.percentile.ladder import Degree, ladder
from affray.rules.percentile.modifiers import attack_skill, card_skill, defence_skill
from affray.rules.percentile.sheet import NEVER_JAMS, PercentileFight
from affray.rules.raw.attacks import armor_class, stat_rolled
from affray.rules.raw.sheet import stat_of


def chance_of(fight: Any, i: int, kind: Kind, detail: int, j: int) -> float | None:
    """For an attack, a card or a defence. An attack's is before any defence."""
    card = card_of(fight, fight.units[i], detail) if kind == Kind.CARD else None
    if isinstance(fight, PercentileFight):
        return _percentile(fight, i, kind, detail, j, card)
    if KINDS[kind].strikes:
        return float(raw_chance(fight, i, kind, j))
    if not KINDS[kind].hostile and (card is None or is_helpful(card)):
        return None
    stat = stat_rolled(fight, i, kind, detail, j, fight.units[i]["aim"])
    bonus = stat_of(fight.units[i], stat) + attack_bonus(fight, i)
    return float(chance_to_reach(bonus, armor_class(fight, j, kind)))


def _percentile(fight: Any, i: int, kind: Kind, detail: int, j: int, card: Any) -> float | None:
    unit = fight.units[i]
    if kind in (Kind.DODGE, Kind.PARRY):
        skill = defence_skill(fight, i, kind)
    elif card is not None and card["skill"] < 0:
        return 1.0
    elif card is not None and is_helpful(card):
        skill = card_skill(unit, card)
    elif card is not None or KINDS[kind].hostile:
        skill = attack_skill(fight, i, kind, detail, j)
    else:
        return None
    tops = ladder(skill, unit["malfunction"] if kind == Kind.SHOOT else NEVER_JAMS)
    return int(max(0, *tops[: Degree.FAILURE])) / 100
