"""The flat action space, and which of its actions are legal.

The order is hold, the moves, the actions with no target, `take`, each kind that names a slot,
then the cards. Masks, the check on a choice and the scripted policies all ask the same hooks.
"""

import numpy as np

from affray.rules.effects import card_of, in_card_range, is_helpful
from affray.rules.fight import ACTION, Fight
from affray.rules.jit import Span, clear, hook, inlined, kernel, part
from affray.rules.slots import in_slot
from affray.rules.terms import MAX_CARDS, MAX_THINGS, NOBODY, Kind, has
from affray.rules.terrain import STEP_X, STEP_Y, can_step, neighbour, offsets
from affray.rules.things import lies_within


@hook
def options(fight: Fight, i: int) -> int:
    """The kinds of action that i could take now, given a target. Empty if it is not asked."""
    raise NotImplementedError


@hook
def options_against(fight: Fight, i: int, j: int) -> int:
    """The kinds of action for which j is a fit target."""
    raise NotImplementedError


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
def may_play(fight: Fight, i: int, c: int, j: int) -> bool:
    """Any further limit on playing a card that has j in range."""
    return True


def action_table(rules: type[Fight], slots: int) -> np.ndarray:
    rows = [(Kind.HOLD, 0, 0, 0, 0)]
    rows += [(Kind.MOVE, 0, k, *offset) for k, offset in enumerate(offsets(rules.TOP_SPEED))]
    rows += [(kind, 0, 0, 0, 0) for kind in rules.SOLO_KINDS]
    rows += [(Kind.TAKE, 0, t, 0, 0) for t in range(MAX_THINGS)]
    rows += [(kind, k, 0, 0, 0) for kind in rules.SLOT_KINDS for k in range(slots)]
    rows += [(Kind.CARD, k, c, 0, 0) for c in range(MAX_CARDS) for k in range(slots)]
    return np.array(rows, ACTION)


def action_names(table: np.ndarray) -> list[str]:
    patterns = {Kind.MOVE: ":{dx},{dy}", Kind.TAKE: ":{detail}", Kind.CARD: ":{detail}:{slot}"}
    return [
        Kind(kind).word
        + patterns.get(kind, ":{slot}" if kind >= Kind.ATTACK else "").format(
            slot=slot, detail=detail, dx=dx, dy=dy
        )
        for kind, slot, detail, dx, dy in table.tolist()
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
    move = fight.actions[action]
    return fight.units[i]["cell"] + move["dy"] * fight.board["width"] + move["dx"]


@inlined
def target_of(fight: Fight, i: int, action: int) -> int:
    entry, unit = fight.actions[action], fight.units[i]
    kind = entry["kind"]
    if kind < Kind.ATTACK:
        return NOBODY
    helps = kind == Kind.AID or (
        kind == Kind.CARD and is_helpful(card_of(fight, unit, entry["detail"]))
    )
    return in_slot(fight, i, unit["side"] if helps else 1 - unit["side"], entry["slot"])


@inlined
def detail_of(fight: Fight, i: int, action: int) -> int:
    """A move's cell, a card's number or a thing's."""
    entry = fight.actions[action]
    return move_goal(fight, i, action) if entry["kind"] == Kind.MOVE else entry["detail"]


@inlined
def _walks(fight: Fight, i: int) -> Span:
    window = fight.cells[fight.units[i]["cell"]]["window"]
    return part(fight.moves, window * move_count(fight), move_count(fight))


@inlined
def can_play(fight: Fight, i: int, c: int, j: int) -> bool:
    unit = fight.units[i]
    if j == NOBODY or unit["uses"][c] == 0:
        return False
    return in_card_range(fight, unit, c, fight.units[j]) and may_play(fight, i, c, j)


@inlined
def is_legal(fight: Fight, i: int, action: int) -> bool:
    entry = fight.actions[action]
    kind = entry["kind"]
    if not has(options(fight, i), kind):
        return kind == Kind.HOLD
    if kind == Kind.MOVE:
        steps = stride(fight, i)
        if _walks(fight, i)[entry["detail"]] > steps:
            return False
        return steps > 1 or may_step(fight, i, move_goal(fight, i, action))
    if kind < Kind.TAKE:
        return True
    if kind == Kind.TAKE:
        return lies_within(fight, entry["detail"], fight.units[i]["cell"], grasp(fight, i))
    j = target_of(fight, i, action)
    if kind == Kind.CARD:
        return can_play(fight, i, entry["detail"], j)
    return j != NOBODY and has(options_against(fight, i, j), kind)


@inlined
def legal_choice(fight: Fight, i: int) -> int:
    """A masked choice becomes `hold`, in `choices` too, where the caller can count it."""
    if not is_legal(fight, i, fight.choices[i]):
        fight.choices[i] = 0
    return fight.choices[i]


@inlined
def _mask_moves(fight: Fight, i: int, mask: Span) -> None:
    walks, steps, cell = _walks(fight, i), stride(fight, i), fight.units[i]["cell"]
    for k in range(move_count(fight)):
        mask[1 + k] = walks[k] <= steps
    if steps == 1:
        for step in range(9):
            if can_step(fight, cell, step) and not may_step(fight, i, neighbour(fight, cell, step)):
                mask[move_action(fight, STEP_X[step], STEP_Y[step])] = 0


@kernel
def write_mask(fight: Fight, i: int, mask: Span) -> None:
    clear(mask)
    mask[0] = 1
    kinds = options(fight, i)
    if kinds == 0:
        return
    unit, slots = fight.units[i], fight.setup["slots"]
    side, at = unit["side"], 1 + move_count(fight)
    if has(kinds, Kind.MOVE):
        _mask_moves(fight, i, mask)
    for kind in fight.SOLO_KINDS:
        mask[at] = has(kinds, kind)
        at += 1
    if has(kinds, Kind.TAKE):
        for t in range(len(fight.things)):
            mask[at + t] = lies_within(fight, t, unit["cell"], grasp(fight, i))
    at += MAX_THINGS
    for k in range(slots):
        foe = in_slot(fight, i, 1 - side, k)
        fit = 0 if foe == NOBODY else options_against(fight, i, foe)
        if has(kinds, Kind.AID) and in_slot(fight, i, side, k) != NOBODY:
            fit |= options_against(fight, i, in_slot(fight, i, side, k))
        for n in range(len(fight.SLOT_KINDS)):
            mask[at + n * slots + k] = has(kinds & fit, fight.SLOT_KINDS[n])
    if has(kinds, Kind.CARD):
        for c in range(MAX_CARDS):
            if unit["uses"][c]:
                whose = side if is_helpful(card_of(fight, unit, c)) else 1 - side
                for k in range(slots):
                    j = in_slot(fight, i, whose, k)
                    mask[card_action(fight, c, k)] = can_play(fight, i, c, j)
