"""What the rules may ask of the dice."""

from affray.rules.dice.branching import branch, fork, is_enumerating
from affray.rules.dice.odds import branch_contest, branch_outruns, ways_below, weight_of_order
from affray.rules.dice.rolling import Stream, draw, face, two_dice
from affray.rules.fight import Fight
from affray.rules.jit import inlined, kernel
from affray.rules.terms import NOBODY


@inlined
def pick(fight: Fight, stream: int, n: int) -> int:
    """One of `n`, evenly. No die at the table decides this, so it uses up no given roll."""
    if n == 1:
        return 0
    if is_enumerating(fight):
        fight.dice["chance"] /= n
        return fork(fight, n)
    return draw(fight, stream, n)


@kernel
def weighted(fight: Fight, stream: int, n: int) -> int:
    """One of `n`, in proportion to the weights in `odds`, of which one must be above 0."""
    if is_enumerating(fight):
        return branch(fight, n)
    whole = 0.0
    for outcome in range(n):
        whole += fight.odds[outcome]
    left, chosen = whole * (draw(fight, stream, 1 << 30) + 0.5) / (1 << 30), 0
    for outcome in range(n):
        if left >= 0 and fight.odds[outcome] > 0:
            left, chosen = left - fight.odds[outcome], outcome
    return chosen


@inlined
def reaches(fight: Fight, bonus: int, target: int) -> bool:
    """Does 2d6 + bonus meet or beat the target?"""
    if is_enumerating(fight):
        fight.odds[0] = ways_below(target - bonus)
        fight.odds[1] = 36 - fight.odds[0]
        return branch(fight, 2) == 1
    fight.dice["shown"] = two_dice(fight)
    return fight.dice["shown"] + bonus >= target


@kernel
def contest(fight: Fight, n: int) -> int:
    """Which of the first `n` entrants has the single highest 2d6 + bonus? Nobody, on a tie."""
    if is_enumerating(fight):
        return branch_contest(fight, n)
    winner, best = NOBODY, -(1 << 30)
    for k in range(n):
        entrant = fight.entrants[k]
        entrant["roll"] = two_dice(fight)
        total = entrant["roll"] + entrant["bonus"]
        if total >= best:
            winner, best = k if total > best else NOBODY, total
    return winner


@kernel
def outruns(fight: Fight, bonus: int, n: int) -> int:
    """One 2d6 + bonus against `n` entrants: 1 if it beats the best, 0 on a tie, -1 if it loses.

    Each entrant who beats it is marked `won`.
    """
    if is_enumerating(fight):
        return branch_outruns(fight, bonus, n)
    fight.dice["shown"] = two_dice(fight)
    lead = 1
    for k in range(n):
        entrant = fight.entrants[k]
        entrant["roll"] = two_dice(fight)
        margin = fight.dice["shown"] + bonus - entrant["roll"] - entrant["bonus"]
        entrant["won"] = margin < 0
        lead = min(lead, margin)
    return max(lead, -1)


@kernel
def rung(fight: Fight, tops: tuple[int, ...]) -> int:
    """The first of these numbers that a d100 does not exceed, or one past the last."""
    if is_enumerating(fight):
        covered = 0
        for k in range(len(tops)):
            fight.odds[k] = max(min(tops[k], 100) - covered, 0)
            covered = max(covered, min(tops[k], 100))
        fight.odds[len(tops)] = 100 - covered
        return branch(fight, len(tops) + 1)
    fight.dice["shown"] = face(fight, 100)
    for k in range(len(tops)):
        if fight.dice["shown"] <= tops[k]:
            return k
    return len(tops)


@kernel
def total(fight: Fight, count: int, sides: int) -> int:
    """The sum of `count` dice."""
    if not is_enumerating(fight):
        shown = 0
        for _ in range(count):
            shown += face(fight, sides)
        return shown
    fight.odds[0] = 1.0
    for die in range(count):
        widest = die * (sides - 1)
        for above in range(widest + sides - 1, -1, -1):
            chance = 0.0
            for before in range(max(above - sides + 1, 0), min(above, widest) + 1):
                chance += fight.odds[before]
            fight.odds[above] = chance / sides
    return count + branch(fight, count * (sides - 1) + 1)


@kernel
def rolled(fight: Fight, index: int) -> int:
    """One of the scenario's dice expressions, such as 1d8+1."""
    roll = fight.rolls[index]
    shown = int(roll["plus"])
    for term in range(len(roll["counts"])):
        count = roll["counts"][term]
        if count:
            shown += total(fight, abs(count), roll["sides"][term]) * (1 if count > 0 else -1)
    return shown


@kernel
def shuffle(fight: Fight, n: int) -> None:
    """Put the first `n` entrants in any order."""
    entrants = fight.entrants
    for k in range(n - 1):
        other = k + pick(fight, Stream.RULES, n - k)
        entrants[n] = entrants[k]
        entrants[k] = entrants[other]
        entrants[other] = entrants[n]


@kernel
def line_up(fight: Fight, n: int) -> None:
    """Order `n` entrants by lowest d100 + bonus, then by highest rank, then by chance."""
    entrants = fight.entrants
    if is_enumerating(fight):
        shuffle(fight, n)
        fight.dice["chance"] *= weight_of_order(fight, n)
        return
    for k in range(n):
        entrant = entrants[k]
        entrant["roll"] = face(fight, 100)
        place = int(entrant["roll"] + entrant["bonus"]) * 2048 - int(entrant["rank"])
        entrant["key"] = place << 30 | draw(fight, Stream.RULES, 1 << 30)
    gap = n
    while gap > 1:  # Shell sort
        gap = gap // 3 if gap > 12 else 1
        for k in range(gap, n):
            entrants[n] = entrants[k]
            place = k
            while place >= gap and entrants[place - gap]["key"] > entrants[n]["key"]:
                entrants[place] = entrants[place - gap]
                place -= gap
            entrants[place] = entrants[n]
