"""How much of a fight turns on guessing the foe's choice, and so calls for mixing one's own."""

from affray.scenarios import Arena


def guessing(arena: Arena) -> float:
    """From 1 in a R.A.W duel to 0 at five a side, where one choice is lost in the others."""
    return min(max((10 - len(arena.agents)) / 7, 0), 1) ** 2 * (arena.scenario.ruleset == "raw")
