"""What each side has, and what it is paid."""

from affray.rules.extended import WORTH_UNITS, ExtendedFight, extension
from affray.rules.fight import Fight, counts_as
from affray.rules.jit import hook, inlined, kernel
from affray.rules.terms import NOBODY, SCORED, Ending, Fate

WORTHS = {
    Fate.ACTIVE: 0.5,
    Fate.STANDING: 1.0,
    Fate.DOWN: 0.25,
    Fate.DYING: 0.1,
    Fate.ESCAPED: 0.5,
    Fate.SURRENDERED: 0.25,
    Fate.DEAD: 0.0,
}
FATES = len(SCORED)


@extension(0.0)
@inlined
def _surplus(fight: ExtendedFight, side: int, fate: int) -> float:
    return fight.surplus[side * FATES + fate] / WORTH_UNITS


@extension()
@inlined
def _weigh(fight: ExtendedFight, i: int, fate: int, sign: int) -> None:
    place = fight.units[i]["side"] * FATES + fate
    fight.surplus[place] += sign * (fight.enrolled[i]["worth"] - WORTH_UNITS)


@inlined
def count_in(fight: Fight, i: int, fate: int, sign: int) -> None:
    """Add i to its side's tally of this fate, or with a `sign` of -1 take it off."""
    fight.sides[fight.units[i]["side"]]["tally"][counts_as(fate)] += sign
    _weigh(fight, i, counts_as(fate), sign)


@extension()
@inlined
def _clear_surplus(fight: ExtendedFight, side: int, fate: int) -> None:
    fight.surplus[side * FATES + fate] = 0


@inlined
def clear_tally(fight: Fight, side: int) -> None:
    tally = fight.sides[side]["tally"]
    for fate in range(FATES):
        tally[fate] = 0
        _clear_surplus(fight, side, fate)


@extension(0.0)
@inlined
def _time_cost(fight: ExtendedFight, side: int) -> float:
    played = fight.head["round"] - int(fight.head["ending"] == Ending.NONE)
    return fight.teams[side]["round_cost"] * played


@inlined
def score(fight: Fight, side: int) -> float:
    """The members' weighted mean worth, plus the prizes of those on their feet or away."""
    team, tally = fight.teams[side], fight.sides[side]["tally"]
    worth = 0.0
    for fate in range(FATES):
        worth += (tally[fate] + _surplus(fight, side, fate)) * team["worth"][fate]
    worth = worth / team["weight"] - _time_cost(fight, side)
    for t in range(len(fight.things)):
        thing = fight.things[t]
        if thing["holder"] != NOBODY:
            holder = fight.units[thing["holder"]]
            kept = counts_as(holder["fate"]) <= Fate.STANDING or holder["fate"] == Fate.ESCAPED
            if kept and holder["side"] == side:
                worth += thing["worth"]
    return worth


@kernel
def reckon(fight: Fight) -> None:
    """Bring both scores up to date. Called whenever a fate changes or a prize changes hands."""
    for side in range(2):
        fight.sides[side]["score"] = score(fight, side)


@inlined
def payoff(fight: Fight, side: int) -> float:
    team, own = fight.teams[side], fight.sides[side]
    shaping = team["damage_reward"] * own["dealt"]
    return own["score"] - team["malice"] * fight.sides[1 - side]["score"] + shaping


@extension()
def charge_for_time(fight: ExtendedFight) -> None:
    """Called when a round or the fight has ended."""
    if fight.setup["timed"]:
        reckon(fight)


@hook
@inlined
def known_payoff(fight: Fight, side: int) -> float:
    """As far as the side can tell."""
    return payoff(fight, side)


@inlined
def pay(fight: Fight, side: int) -> float:
    """The change in a side's payoff since it was last paid."""
    before = fight.sides[side]["paid"]
    fight.sides[side]["paid"] = known_payoff(fight, side)
    return fight.sides[side]["paid"] - before


@inlined
def open_accounts(fight: Fight) -> None:
    """Rewards count from here."""
    reckon(fight)
    pay(fight, 0)
    pay(fight, 1)


@inlined
def credit_damage(fight: Fight, side: int, damage: int) -> None:
    """For Health that a side took off its foes, overkill aside."""
    # Counted only where it pays, so that equal positions stay equal states.
    if fight.teams[side]["damage_reward"] != 0:
        fight.sides[side]["dealt"] += max(damage, 0)
