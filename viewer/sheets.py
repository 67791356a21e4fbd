"""A scenario for a GM to look over: its map, what each sheet works out to, and what looks wrong."""

from collections.abc import Callable, Iterator
from typing import Any

from affray.rules.dice import chance_to_reach
from affray.rules.fight import ready
from affray.rules.percentile.sheet import UNARMED, damage_bonus, dex_rating, dies_at
from affray.rules.raw.sheet import Stat
from affray.rules.terms import NOBODY
from affray.scenarios import Arena
from affray.scenarios.notation import Dice
from affray.viewer.board import draw_map, token


def starting_map(arena: Arena) -> list[str]:
    """Fixed starts as tokens, and zones in lower case."""
    tables, marks = arena.tables, {}
    spawns = tables["spawns"][: len(arena.agents)]
    areas: dict[int, tuple[int, int, bool]] = {}
    for i, twin, _, _, first, count in spawns.tolist():
        areas[i] = (first, count, False) if twin == NOBODY else (*areas[twin][:2], True)
    zones = {area: token(arena, i) for i, area in areas.items()}
    for (first, count, mirrored), name in zones.items():
        cells = tables["zones"][first : first + count]
        for cell in (tables["mirror"][cells] if mirrored else cells).tolist():
            marks[cell] = name if count == 1 else name[0].lower()
    return draw_map(arena, dict.fromkeys(tables["placed"]["cell"].tolist(), "*") | marks)


def _extremes(arena: Arena) -> Iterator[tuple[Any, Any]]:
    """For each sheet, the combatant with every range at its least and at its most."""
    fight = arena.new_fight()
    for role in range(len(arena.sheets)):
        pair = fight.roles[[role, role]]
        for number, _, high in fight.spreads[slice(*fight.first_spread[role : role + 2])].tolist():
            pair["numbers"][1, number] = high
        for unit in pair:
            ready(fight, unit)
        yield pair[0], pair[1]


def _bonus(unit: Any) -> Dice:
    count, sides, flat = damage_bonus(int(unit["str"]), int(unit["siz"]))
    return Dice(((count, sides),) if count else (), flat)


def _health(unit: Any) -> object:
    wounded = unit["health"] < unit["max_health"]
    return f"{unit['health']}/{unit['max_health']}" if wounded else unit["health"]


def _raw_columns(sheet: Any) -> dict[str, Callable[[Any], object]]:
    return {
        "Health": _health,
        "AC": lambda unit: unit["ac"],
        "Speed": lambda unit: unit["speed"],
        "Close": lambda unit: f"{unit['brawn']:+} for {unit['melee']}",
        "Ranged": lambda unit: (
            f"{unit['reflex']:+} for {unit['ranged']} to {unit['range']}" if unit["range"] else "-"
        ),
        "Wits": lambda unit: f"{unit['wits']:+}",
        "Chase": lambda unit: f"{Stat(unit['chase_stat']).word.title()} {unit['chase']:+}",
        "Hit by +2": lambda unit: f"{chance_to_reach(2, int(unit['ac'])):.0%}",
    }


def _percentile_columns(sheet: Any) -> dict[str, Callable[[Any], object]]:
    melee, ranged = sheet.melee.damage if sheet.melee else UNARMED, sheet.ranged
    return {
        "HP": _health,
        "Dies at": lambda unit: dies_at(unit["con"]),
        "Armor": lambda unit: unit["armor"],
        "Move": lambda unit: unit["speed"],
        "Dodge": lambda unit: f"{unit['dodge']}%",
        "Parry": lambda unit: f"{unit['parry']}%" if unit["parry"] else "-",
        "Bonus": lambda unit: _bonus(unit) if sheet.damage_bonus is None else sheet.damage_bonus,
        "Melee": lambda unit: f"{unit['melee_skill']}% {melee}",
        "Ranged": lambda unit: (
            f"{unit['ranged_skill']}% {ranged.damage} to {ranged.range}" if ranged else "-"
        ),
        "Chase": lambda unit: f"{unit['chase']}%",
    }


def _owners(arena: Arena) -> Iterator[tuple[str, str, Any]]:
    for s, side in enumerate(arena.scenario.sides):
        for m, member in enumerate(side.members):
            for sheet in member.sheets:
                yield side.name, f"sides[{s}].members[{m}]", sheet


def derived_stats(arena: Arena) -> list[dict[str, str]]:
    """A row for each sheet. A value that is drawn shows as `least .. most`."""
    columns = {"raw": _raw_columns, "percentile": _percentile_columns}[arena.scenario.ruleset]
    return [
        {
            "Side": side,
            "Name": sheet.name or "-",
            **{
                title: " .. ".join(dict.fromkeys(str(read(unit)) for unit in pair))
                for title, read in columns(sheet).items()
            },
            "Cards": ", ".join(f"{card.name} x{card.uses}" for card in sheet.cards) or "-",
        }
        for (side, _, sheet), pair in zip(_owners(arena), _extremes(arena), strict=True)
    ]


def _percentile_doubts(sheet: Any, low: Any, high: Any) -> Iterator[str]:
    if max(high["con"], high["siz"]) <= 18:
        yield (
            f"CON {high['con']} and SIZ {high['siz']} give only {high['max_health']} HP. They look"
            " like the 3-18 scale, and this system's runs from about 15 to 90: multiply by 5."
        )
    elif high["str"] <= 18 and low["siz"] >= 40:
        yield f"STR {high['str']} looks like the 3-18 scale: multiply it by 5."
    if high["dex"] > 30:
        yield (
            f"DEX {high['dex']} gives a Dodge of {dex_rating(high['dex'])}%. It looks like a"
            " percentile value, and this system's DEX runs from 3 to 18: divide by 5."
        )
    for weapon, skill in ((sheet.melee, "melee_skill"), (sheet.ranged, "ranged_skill")):
        if weapon and high[skill] == 0:
            yield f"its weapon uses the skill {weapon.skill!r}, which is 0. Add it to `skills`."


def doubts(arena: Arena) -> list[str]:
    """What is valid, but probably not what was meant."""
    found = []
    if arena.scenario.ruleset == "percentile":
        for (_, place, sheet), pair in zip(_owners(arena), _extremes(arena), strict=True):
            owner = f"{place} ({sheet.name!r})" if sheet.name else place
            found += [f"{owner}: {doubt}" for doubt in _percentile_doubts(sheet, *pair)]
    return found
