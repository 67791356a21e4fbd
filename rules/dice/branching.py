"""Enumeration. It replays a path through `script`, and steps to the next like an odometer."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from affray.rules.dice.rolling import Source, answering_from
from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.rules.jit import inlined, kernel


@inlined
def is_enumerating(fight: Fight) -> bool:
    return fight.dice["source"] == Source.ENUMERATED


@kernel
def fork(fight: Fight, n: int) -> int:
    dice = fight.dice
    depth = dice["used"]
    if depth == len(fight.script):
        dice["short"] = 1
        return 0
    if depth == dice["length"]:
        fight.script[depth], fight.widths[depth] = 0, n
        dice["length"] += 1
    dice["used"] += 1
    return fight.script[depth]


@kernel
def branch(fight: Fight, n: int) -> int:
    """Take one of the first `n` outcomes in `odds` that can happen."""
    possible, whole = 0, 0.0
    for outcome in range(n):
        possible += int(fight.odds[outcome] > 0)
        whole += fight.odds[outcome]
    skip = fork(fight, possible)
    outcome = 0
    while skip > 0 or fight.odds[outcome] <= 0:
        skip -= int(fight.odds[outcome] > 0)
        outcome += 1
    fight.dice["chance"] *= fight.odds[outcome] / whole
    return outcome


@inlined
def first_branch(fight: Fight) -> None:
    fight.dice["used"], fight.dice["length"], fight.dice["chance"] = 0, 0, 1.0


@inlined
def ways_like_this(fight: Fight) -> float:
    """How many paths there would be if all forked as this one did."""
    ways = 1.0
    for depth in range(fight.dice["length"]):
        ways *= fight.widths[depth]
    return ways


@kernel
def next_branch(fight: Fight) -> bool:
    """Move on to the next path, if one is left."""
    dice = fight.dice
    dice["used"], dice["chance"] = 0, 1.0
    while dice["length"] > 0:
        last = dice["length"] - 1
        fight.script[last] += 1
        if fight.script[last] < fight.widths[last]:
            return True
        dice["length"] = last
    return False


def enumerating(fight: Fight) -> AbstractContextManager[None]:
    """For compiled code that calls `first_branch` and `next_branch` itself."""
    return answering_from(fight, Source.ENUMERATED, 0)


def outcomes(fight: Fight, play: Callable[[], object]) -> Iterator[float]:
    """Run `play` once for each way that the dice can fall, and yield its chance.

    The fight shows that outcome until the next one, and is put back at the end.
    """
    before = fight.block.copy()
    with enumerating(fight):
        try:
            more = True
            while more:
                fight.block[:] = before
                play()
                if fight.dice["short"]:
                    raise AffrayError("This step asks the dice too often to be enumerated.")
                if fight.dice["chance"] > 0:
                    yield float(fight.dice["chance"])
                more = fight.dice["length"] > 0 and next_branch(fight)
        finally:
            fight.block[:] = before
