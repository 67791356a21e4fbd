"""All chance. The rules ask questions, and one of three sources answers.

Random and given dice roll faces. Enumeration branches on the answers, with their exact odds.
"""

from affray.rules.dice.branching import (
    enumerating,
    first_branch,
    next_branch,
    outcomes,
    ways_like_this,
)
from affray.rules.dice.odds import chance_to_reach
from affray.rules.dice.questions import (
    contest,
    line_up,
    outruns,
    pick,
    reaches,
    rolled,
    rung,
    shuffle,
    total,
    weighted,
)
from affray.rules.dice.rolling import Stream, given, scramble, seed_streams

__all__ = [
    "Stream",
    "chance_to_reach",
    "contest",
    "enumerating",
    "first_branch",
    "given",
    "line_up",
    "next_branch",
    "outcomes",
    "outruns",
    "pick",
    "reaches",
    "rolled",
    "rung",
    "scramble",
    "seed_streams",
    "shuffle",
    "total",
    "ways_like_this",
    "weighted",
]
