"""What the solver takes on, and an early refusal of the rest."""

from typing import NoReturn

from affray.rules.errors import AffrayError
from affray.rules.terms import MAX_SLOTS
from affray.scenarios import Arena

MAX_STATES = 15_000_000
MAX_HELD = 2_000_000  # states for which a whole policy is kept, or a policy is asked about
MAX_CELLS_IN_ARRAYS = 50_000_000
MAX_GRAPH_BYTES = 5 * 10**9
MAX_MATRICES = 10**9  # states, each times the rounds that it can come up in
MAX_BRANCHES_IN_ALL = 2 * 10**9
# A game is wide if its patterns average more cells and edges than this, and stand for fewer states
# than this. It costs more for each state, so it has lower limits, and is refused in seconds.
WIDE, SHARED = 240, 4
WIDE_STATES, WIDE_ENTRIES, WIDE_BRANCHES = 1_000_000, 92_000_000, 400_000_000


class Unsolvable(AffrayError):
    """The scenario is too large, hides part of the fight, or is not zero-sum."""

    def __init__(self, reason: str, rest: str = "") -> None:
        super().__init__(reason + rest)
        self.reason = reason


def too_large(arena: Arena, cause: str) -> NoReturn:
    raise Unsolvable(
        f"{arena.scenario.name} is too large to solve",
        f": {cause}. Use fewer combatants, a smaller map,"
        " less Health or fewer rounds, fix what is drawn at random, or list fewer kinds under"
        " [rules] actions; leaving out `move` helps most.",
    )


def check_zero_sum(arena: Arena) -> None:
    for side in arena.scenario.sides:
        if not side.zero_sum:
            raise Unsolvable(
                f"{arena.scenario.name} is not zero-sum, so it has no single value. Give"
                f" {side.name} a `malice` of 1 and no `damage_reward`."
            )


def check_solvable(arena: Arena) -> None:
    """What can be seen without compiling anything."""
    check_zero_sum(arena)
    if (sight := arena.scenario.rules.sight) != "all":
        raise Unsolvable(
            f'{arena.scenario.name} has sight = "{sight}", which hides part of the fight',
            '. The solver needs both sides to know the whole position. Set sight = "all".',
        )
    if arena.sizes.crowd:
        too_large(arena, f"a side has more than {MAX_SLOTS} combatants")
