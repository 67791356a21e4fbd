"""Attacks and cards. All are rolled before any Health changes, so the dropped still act."""

from affray.rules.awareness import is_unaware, startle
from affray.rules.conditions import (
    afflict,
    afflict_by_weapon,
    armor_bonus,
    attack_bonus,
    cure,
    defense_bonus,
    resists,
    weapon_inflicts,
)
from affray.rules.dice import reaches
from affray.rules.effects import (
    Effect,
    absorb,
    card_of,
    change_health,
    in_blast,
    is_helpful,
    raise_ward,
    spend_card,
    spreads,
)
from affray.rules.endings import set_fate
from affray.rules.events import Event, emit, recording
from affray.rules.extended import extension
from affray.rules.fight import is_active, members
from affray.rules.fog import credit_seen_damage
from affray.rules.jit import Record, inlined, kernel
from affray.rules.kinds import STRIKES, Kind, has
from affray.rules.raw.movement import charge_connects
from affray.rules.raw.sheet import UNARMED, ExtendedRawFight, RawFight, Stat, stat_of
from affray.rules.raw.shoves import shove
from affray.rules.terms import NOBODY, Fate
from affray.rules.upkeep import cover_of, settle_health


@inlined
def damage_of(unit: Record, kind: int) -> int:
    if kind == Kind.SHOOT:
        return unit["ranged"]
    return UNARMED if unit["disarmed"] else unit["melee"]


@inlined
def attack_stat(fight: RawFight, kind: int, j: int, aimed_at: int) -> int:
    """Brawn in close and Reflex at range. Wits takes both an aim and an unaware target."""
    if aimed_at == j and is_unaware(fight, fight.units[j]):
        return Stat.WITS
    return Stat.REFLEX if kind == Kind.SHOOT else Stat.BRAWN


@inlined
def stat_rolled(fight: RawFight, i: int, kind: int, detail: int, j: int, aimed_at: int) -> int:
    """For any action against an AC. A card names its own, and a shove or a grapple is Brawn."""
    if kind == Kind.CARD:
        return card_of(fight, fight.units[i], detail)["skill"]
    return attack_stat(fight, kind, j, aimed_at) if has(STRIKES, kind) else Stat.BRAWN


@inlined
def armor_class(fight: RawFight, j: int, kind: int) -> int:
    """Against this kind of attack."""
    cover = cover_of(fight, j) * int(kind == Kind.SHOOT)
    return fight.units[j]["ac"] + defense_bonus(fight, j) + cover


@inlined
def through_armor(fight: RawFight, j: int, damage: int) -> int:
    return max(damage - armor_bonus(fight, j), 0) if damage else 0


@weapon_inflicts.register(RawFight)
@inlined
def _weapon_inflicts(fight: ExtendedRawFight, i: int, kind: int) -> int:
    """Only its own weapons do, and not those that it has thrown down or swapped."""
    unit = fight.units[i]
    own, kit = fight.roles[unit["role"]], fight.kits[unit["role"]]
    if kind == Kind.SHOOT:
        kept = (unit["ranged"] == own["ranged"]) & (unit["range"] == own["range"])
        return kit["ranged"] * int(kept & (unit["disarmed"] == 0))
    return kit["melee"] * int((unit["melee"] == own["melee"]) & (unit["disarmed"] == 0))


@resists.register(RawFight)
def _resists(fight: ExtendedRawFight, j: int, c: int) -> bool:
    stat, needed = fight.conditions[c]["resist"], fight.conditions[c]["target"]
    bonus = stat_of(fight.units[j], stat)
    resisted = reaches(fight, bonus, needed)
    emit(fight, Event.STRUGGLED, j, NOBODY, (c, stat, fight.dice["shown"], bonus, needed))
    return resisted


@inlined
def _attack(fight: RawFight, i: int, j: int, stat: int, damage: int) -> bool:
    """Meet or beat the target's AC."""
    target, bonus = fight.units[j], stat_of(fight.units[i], stat) + attack_bonus(fight, i)
    ac, damage = armor_class(fight, j, fight.plans[i]["kind"]), through_armor(fight, j, damage)
    hit = reaches(fight, bonus, ac)
    fight.plans[j]["harm"] += damage * int(hit)
    fight.plans[j]["foes_harm"] += damage * int(hit & (fight.units[i]["side"] != target["side"]))
    startle(fight, target)
    values = (fight.plans[i]["kind"], stat, fight.dice["shown"], bonus, ac, hit, damage)
    emit(fight, Event.ATTACKED, i, j, values)
    return hit


@extension()
def _dispel(fight: ExtendedRawFight, i: int, j: int, conditions: int) -> None:
    """A dose from the same round stands, whoever is resolved first, but what was due is not."""
    burden = fight.burdens[j]
    burden["caught"] |= conditions & burden["dosed"]
    cure(fight, i, j, conditions & ~burden["dosed"])


@kernel
def _play_card(fight: RawFight, i: int, c: int, j: int) -> None:
    card = card_of(fight, fight.units[i], c)
    amount = fight.rolls[card["amount"]]["plus"]
    spend_card(fight.units[i], c)
    if is_helpful(card):
        _dispel(fight, i, j, card["cures"])
    if card["effect"] == Effect.HEAL:
        fight.plans[j]["healing"] += amount
        afflict(fight, i, j, card["inflicts"])
    elif card["effect"] == Effect.WARD:
        raise_ward(fight, i, j, amount)
        afflict(fight, i, j, card["inflicts"])
    elif card["range"] <= 1 and fight.plans[j]["outran"]:  # it is a close attack
        emit(fight, Event.FELL_SHORT, i, j, (True,))
    else:
        blast, stat = spreads(card), stat_rolled(fight, i, Kind.CARD, c, j, NOBODY)
        for k in range(0 if blast else j, len(fight.units) if blast else j + 1):
            plan = fight.plans[k]
            there = is_active(fight.units[k]) and not plan["outran"]
            caught = k == j or (
                there and in_blast(fight, card, fight.plans[j]["origin"], plan["origin"])
            )
            if caught and _attack(fight, i, k, stat, amount):
                _dispel(fight, i, k, card["cures"])
                afflict(fight, i, k, card["inflicts"])


@kernel
def resolve_attacks(fight: RawFight) -> None:
    for i in range(len(fight.units)):
        unit, plan = fight.units[i], fight.plans[i]
        kind, j = plan["kind"], plan["target"]
        if j == NOBODY or kind == Kind.CHASE:
            continue
        if kind == Kind.AIM:
            unit["aim"], unit["aiming"] = j, 1
        elif kind == Kind.CARD:
            _play_card(fight, i, plan["detail"], j)
        elif kind != Kind.SHOOT and fight.plans[j]["outran"]:
            emit(fight, Event.FELL_SHORT, i, j, (True,))
        elif kind == Kind.ATTACK and not charge_connects(fight, i, j):
            emit(fight, Event.FELL_SHORT, i, j, (False,))
        else:
            stat, strikes = stat_rolled(fight, i, kind, 0, j, plan["aimed"]), has(STRIKES, kind)
            if not _attack(fight, i, j, stat, damage_of(unit, kind) if strikes else 0):
                continue
            if strikes:
                afflict_by_weapon(fight, i, kind, j)
            elif kind == Kind.SHOVE:
                shove(fight, i, j)
            else:
                fight.units[j]["grappled"] = 1


@kernel
def _tell_healing(fight: RawFight, j: int, restored: int) -> None:
    """Share out among j's healers what they did restore."""
    for i in members(fight, fight.units[j]["side"]):
        plan = fight.plans[i]
        if plan["kind"] == Kind.CARD and plan["target"] == j:
            card = card_of(fight, fight.units[i], plan["detail"])
            if card["effect"] == Effect.HEAL and fight.rolls[card["amount"]]["plus"]:
                share = min(fight.rolls[card["amount"]]["plus"], restored)
                restored -= share
                emit(fight, Event.HEALED, i, j, (share, max(fight.units[j]["health"], 0), False))


@kernel
def change_all_health(fight: RawFight) -> None:
    """Damage and healing land together, and then whoever is at 0 dies."""
    for i in range(len(fight.units)):
        unit, plan = fight.units[i], fight.plans[i]
        if plan["harm"] | plan["healing"]:
            before, absorbed = unit["health"], absorb(unit, plan["harm"])
            change_health(unit, plan["healing"] - plan["harm"] + absorbed)
            if plan["healing"] and recording(fight):
                _tell_healing(fight, i, unit["health"] - before + plan["harm"] - absorbed)
            unit["health"] = max(unit["health"], 0)
            credit_seen_damage(fight, i, min(plan["foes_harm"] - absorbed, before))
            emit(fight, Event.HEALTH, i, NOBODY, (before, unit["health"], absorbed))
            if unit["health"] == 0:
                set_fate(fight, i, Fate.DEAD)


@settle_health.register(RawFight)
def _settle_health(fight: RawFight, i: int, change: int) -> None:
    if fight.units[i]["health"] <= 0:
        fight.units[i]["health"] = 0
        set_fate(fight, i, Fate.DEAD)
