"""What each side has, and what it is paid."""

from affray.rules.fight import Fight
from affray.rules.jit import inlined, kernel
from affray.rules.terms import NOBODY, Fate

WORTHS = {
    Fate.ACTIVE: 0.5,
    Fate.STANDING: 1.0,
    Fate.DOWN: 0.25,
    Fate.DYING: 0.1,
    Fate.ESCAPED: 0.5,
    Fate.SURRENDERED: 0.25,
    Fate.DEAD: 0.0,
}
FATES = len(Fate)


@inlined
def score(fight: Fight, side: int) -> float:
    """The members' mean worth, plus the prizes of those who are on their feet or got away."""
    team, tally = fight.teams[side], fight.sides[side]["tally"]
    worth = 0.0
    for fate in range(FATES):
        worth += tally[fate] * team["worth"][fate]
    worth /= team["count"]
    for t in range(len(fight.things)):
        thing = fight.things[t]
        if thing["holder"] != NOBODY:
            holder = fight.units[thing["holder"]]
            kept = holder["fate"] <= Fate.STANDING or holder["fate"] == Fate.ESCAPED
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


@inlined
def pay(fight: Fight, side: int) -> float:
    """The change in a side's payoff since it was last paid."""
    before = fight.sides[side]["paid"]
    fight.sides[side]["paid"] = payoff(fight, side)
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
