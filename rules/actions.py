"""The flat action space, and what each rule set says may be done.

The order is hold, the moves, the actions with no target, `take`, each kind that names a slot,
then the cards. What a scenario opts into comes last.
"""

import numpy as np

from affray.rules.effects import card_of, is_helpful
from affray.rules.fight import ACTION, Fight, is_active
from affray.rules.jit import Span, hook, inlined, prefetch
from affray.rules.kinds import AT_ALLIES, BY_SLOT, KINDS, Kind, has, kinds_of
from affray.rules.routes import UNLIMITED
from affray.rules.slots import in_slot
from affray.rules.terms import MAX_CARDS, MAX_ROUTES, MAX_THINGS
from affray.rules.terrain import (
    CENTRE,
    N_AROUND,
    WINDOW,
    homeward_of,
    moves_of,
    offsets,
    ways_of,
)
from affray.rules.variants import Feature

_AHEAD = 4


@hook
def options(fight: Fight, i: int) -> int:
    """The kinds of action that i could take now, given a target. Empty if it is not asked."""
    raise NotImplementedError


@hook
def options_against(fight: Fight, i: int, j: int) -> int:
    """The kinds of action for which j is a fit target."""
    raise NotImplementedError


@hook
@inlined
def keeps_to_window(fight: Fight, i: int) -> bool:
    """Whether `options_in_window` gives all that i could do to anyone."""
    return False


@hook
@inlined
def options_in_window(fight: Fight, i: int, j: int, ways: Span) -> int:
    """`options_against` a foe, for a loop that has looked up i's window."""
    return 0


@hook
def stride(fight: Fight, i: int) -> int:
    """How many steps i can move."""
    raise NotImplementedError


@hook
def may_step(fight: Fight, i: int, cell: int) -> bool:
    """Any further limit on where a stride of 1 can end."""
    return True


@hook
def grasp(fight: Fight, i: int) -> int:
    """From how many steps away i can take a thing."""
    raise NotImplementedError


@hook
def chase_limit(fight: Fight, i: int) -> int:
    """How long a way round foes i can take to a runner's anchor."""
    return UNLIMITED


@hook
def may_play(fight: Fight, i: int, c: int, j: int) -> bool:
    """Any further limit on playing a card that has j in range."""
    return True


def action_table(rules: type[Fight], slots: int, pitch: int, features: int = 0) -> np.ndarray:
    rows = [(Kind.HOLD, 0, 0)]
    rows += [(Kind.MOVE, 0, dy * pitch + dx) for dx, dy in offsets(rules.TOP_SPEED)]
    rows += [(kind, 0, 0) for kind in rules.SOLO_KINDS]
    rows += [(Kind.TAKE, 0, t) for t in range(MAX_THINGS)]
    rows += [(kind, k, 0) for kind in rules.SLOT_KINDS for k in range(slots)]
    rows += [(Kind.CARD, k, c) for c in range(MAX_CARDS) for k in range(slots)]
    for kind in kinds_of(rules.ruleset):
        if (needs := KINDS[kind].needs) is not None and has(features, needs):
            rows.append((kind, 0, 0))
    if has(features, Feature.ROUTES):
        rows += [(Kind.FLEE, 0, route) for route in range(1, MAX_ROUTES)]
    return np.array(
        [(*row, row[0] == Kind.MOVE, -(not has(BY_SLOT, row[0]))) for row in rows], ACTION
    )


def action_names(rules: type[Fight], table: np.ndarray) -> list[str]:
    moves = (f":{dx},{dy}" for dx, dy in offsets(rules.TOP_SPEED))
    return [
        Kind(kind).word
        + (next(moves) if kind == Kind.MOVE else "")
        + (f":{detail}" if kind in (Kind.TAKE, Kind.CARD) or (kind == Kind.FLEE and detail) else "")
        + (f":{slot}" if has(BY_SLOT, kind) else "")
        for kind, slot, detail, _, _ in table.tolist()
    ]


@inlined
def action_for(fight: Fight, kind: int, number: int) -> int:
    """The index of an action. `number` is its slot or its thing, and otherwise 0."""
    return fight.setup["first"][kind] + number


@inlined
def card_action(fight: Fight, c: int, k: int) -> int:
    return action_for(fight, Kind.CARD, c * fight.setup["slots"] + k)


@inlined
def move_count(fight: Fight) -> int:
    return 4 * fight.TOP_SPEED * (fight.TOP_SPEED + 1)


@inlined
def move_action(fight: Fight, dx: int, dy: int) -> int:
    place = dy * (2 * fight.TOP_SPEED + 1) + dx
    return 0 if place == 0 else move_count(fight) // 2 + place + int(place < 0)


@inlined
def move_goal(fight: Fight, i: int, action: int) -> int:
    return fight.units[i]["cell"] + fight.actions[action]["detail"]


@inlined
def target_of(fight: Fight, i: int, action: int) -> int:
    entry, unit = fight.actions[action], fight.units[i]
    kind = int(entry["kind"])
    helps = has(AT_ALLIES, kind)
    if kind == Kind.CARD:
        helps = is_helpful(card_of(fight, unit, entry["detail"]))
    target = in_slot(fight, i, unit["side"] ^ int(not helps), entry["slot"])
    return target | entry["nobody"]


@inlined
def detail_of(fight: Fight, i: int, action: int) -> int:
    """A move's cell, or the number of a card, a thing or a route."""
    entry = fight.actions[action]
    return entry["detail"] + fight.units[i]["cell"] * entry["moves"]


@inlined
def walks_of(fight: Fight, i: int) -> Span:
    return moves_of(fight, fight.units[i]["cell"], move_count(fight))


@inlined
def fetch_window(fight: Fight, i: int, observing: bool, rows: int) -> None:
    """Start fetching what is read to observe for i, or else to move it, out to so many rows."""
    cell, first = fight.units[i]["cell"], CENTRE - rows * WINDOW
    prefetch(walks_of(fight, i), 0, move_count(fight))
    prefetch(ways_of(fight, cell), first, 2 * rows * WINDOW)
    if observing:
        prefetch(fight.around, fight.cells[cell]["window"] * N_AROUND, N_AROUND)
    else:
        prefetch(homeward_of(fight, cell), CENTRE - 2 * WINDOW, 4 * WINDOW)


@inlined
def look_ahead(fight: Fight, i: int, observing: bool) -> None:
    """On a large map the tables outgrow the cache, so a loop over a crowd fetches them early."""
    if i + _AHEAD < len(fight.units) and len(fight.nearest) and is_active(fight.units[i + _AHEAD]):
        fetch_window(fight, i + _AHEAD, observing, 3)
