"""The end of a round for conditions and the ground: harm, healing, and the count of rounds."""

from affray.rules.conditions import afflict, count_down, rounds_left, take_stock
from affray.rules.dice import rolled
from affray.rules.effects import absorb, change_health
from affray.rules.events import Event, emit
from affray.rules.extended import ExtendedFight, extension, uses
from affray.rules.fight import Fight, has_body, on_grid
from affray.rules.fog import credit_seen_damage
from affray.rules.jit import hook, inlined, kernel
from affray.rules.jit.lanes import lowest_bit
from affray.rules.kinds import has
from affray.rules.terms import NOBODY
from affray.rules.variants import Feature


@hook
def settle_health(fight: Fight, i: int, change: int) -> None:
    """Give i the fate that follows from a change in its Health that no hit made."""
    raise NotImplementedError


@extension(0)
@inlined
def cover_of(fight: ExtendedFight, j: int) -> int:
    """What the ground that j stands on is worth against a shot."""
    unit = fight.units[j]
    if not uses(fight, Feature.GROUND):
        return 0
    return fight.grounds[fight.spots[unit["cell"]]["kind"]]["defense"] * int(unit["band"] == 0)


@kernel
def _suffer(fight: ExtendedFight, i: int, roll: int) -> int:
    """Past armor but not past a ward. Returns the Health lost, which is negative if it heals."""
    unit, amount = fight.units[i], rolled(fight, roll)
    before = unit["health"]
    if fight.rolls[roll]["mean"] < 0:
        change_health(unit, max(-amount, 0))
    elif amount > 0:
        change_health(unit, absorb(unit, amount) - amount)
    return before - unit["health"]


@kernel
def _run_their_course(fight: ExtendedFight, i: int, due: int) -> None:
    while due:
        c = lowest_bit(due & fight.sorts["harm"] or due)
        amount, due = _suffer(fight, i, fight.conditions[c]["damage"]), due & ~(1 << c)
        if amount or has(fight.sorts["harm"], c):
            health = max(fight.units[i]["health"], fight.LEAST_HEALTH)
            emit(fight, Event.SUFFERED, i, NOBODY, (c, amount, health, rounds_left(fight, i, c)))


@kernel
def _meet_the_ground(fight: ExtendedFight, i: int) -> None:
    kind = fight.spots[fight.units[i]["cell"]]["kind"]
    if fight.grounds[kind]["damage"] >= 0:
        amount = _suffer(fight, i, fight.grounds[kind]["damage"])
        health = max(fight.units[i]["health"], fight.LEAST_HEALTH)
        emit(fight, Event.SCATHED, i, NOBODY, (kind, amount, health))
    afflict(fight, NOBODY, i, fight.grounds[kind]["inflicts"])


@extension()
def run_upkeep(fight: ExtendedFight) -> None:
    """Harm comes before healing, and only then does anyone fall."""
    if not uses(fight, Feature.CONDITIONS) and not uses(fight, Feature.GROUND):
        return
    if fight.setup["whens"]:
        take_stock(fight)
    for i in range(len(fight.units)):
        unit = fight.units[i]
        if not has_body(unit):
            continue
        before = unit["health"]
        if uses(fight, Feature.GROUND) and on_grid(unit):
            _meet_the_ground(fight, i)
        burden = fight.burdens[i]
        due = burden["acting"] & burden["held"] & ~burden["caught"]
        if due := due & (fight.sorts["harm"] | fight.sorts["heal"]):
            _run_their_course(fight, i, due)
        count_down(fight, i)
        if unit["health"] != before:
            credit_seen_damage(fight, i, before - max(unit["health"], 0))
            settle_health(fight, i, unit["health"] - before)
