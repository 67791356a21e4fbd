"""The flat action space, and which of its actions are legal.

The order is hold, the moves, the actions with no target, `take`, each kind that names a slot,
then the cards. Masks, the check on a choice and the scripted policies all ask the same hooks.
"""

import numpy as np

from affray.rules.effects import card_of, card_side, in_card_range, is_helpful
from affray.rules.fight import ACTION, Fight
from affray.rules.jit import Span, clear, hook, inlined, kernel, named, part, prefetch
from affray.rules.jit.lanes import LANES, lanes, lowest_bit, put
from affray.rules.routes import UNLIMITED
from affray.rules.slots import in_slot, slots_of
from affray.rules.terms import MAX_CARDS, MAX_SLOTS, MAX_THINGS, NOBODY, Kind, has
from affray.rules.terrain import (
    CENTRE,
    N_AROUND,
    STEP_X,
    STEP_Y,
    WINDOW,
    can_step,
    neighbour,
    offsets,
)
from affray.rules.things import lies_within

EIGHT_FLAGS = np.dtype([("flags", "<i8")])
_AHEAD = 4
_EVERY_BYTE = 0x0101010101010101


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
def chase_limit(fight: Fight, i: int) -> int:
    """How long a way round foes i can take to a runner's anchor."""
    return UNLIMITED


@hook
def may_play(fight: Fight, i: int, c: int, j: int) -> bool:
    """Any further limit on playing a card that has j in range."""
    return True


def action_table(rules: type[Fight], slots: int, pitch: int) -> np.ndarray:
    rows = [(Kind.HOLD, 0, 0)]
    rows += [(Kind.MOVE, 0, dy * pitch + dx) for dx, dy in offsets(rules.TOP_SPEED)]
    rows += [(kind, 0, 0) for kind in rules.SOLO_KINDS]
    rows += [(Kind.TAKE, 0, t) for t in range(MAX_THINGS)]
    rows += [(kind, k, 0) for kind in rules.SLOT_KINDS for k in range(slots)]
    rows += [(Kind.CARD, k, c) for c in range(MAX_CARDS) for k in range(slots)]
    return np.array([(*row, row[0] == Kind.MOVE, -(row[0] < Kind.ATTACK)) for row in rows], ACTION)


def action_names(rules: type[Fight], table: np.ndarray) -> list[str]:
    moves = (f":{dx},{dy}" for dx, dy in offsets(rules.TOP_SPEED))
    return [
        Kind(kind).word
        + (next(moves) if kind == Kind.MOVE else "")
        + (f":{detail}" if kind in (Kind.TAKE, Kind.CARD) else "")
        + (f":{slot}" if kind >= Kind.ATTACK else "")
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
    helps = kind == Kind.AID
    if kind == Kind.CARD:
        helps = is_helpful(card_of(fight, unit, entry["detail"]))
    target = in_slot(fight, i, unit["side"] ^ int(not helps), entry["slot"])
    return target | entry["nobody"]


@inlined
def detail_of(fight: Fight, i: int, action: int) -> int:
    """A move's cell, a card's number or a thing's."""
    entry = fight.actions[action]
    return entry["detail"] + fight.units[i]["cell"] * entry["moves"]


@inlined
def _walks(fight: Fight, i: int) -> Span:
    window = fight.cells[fight.units[i]["cell"]]["window"]
    return part(fight.moves, window * move_count(fight), move_count(fight))


@inlined
def look_ahead(fight: Fight, i: int, observing: bool) -> None:
    """On a large map the tables outgrow the cache, so a loop over a crowd fetches them early."""
    if i + _AHEAD < len(fight.units) and len(fight.nearest):
        here = fight.cells[fight.units[i + _AHEAD]["cell"]]
        nearby = here["origin"] + CENTRE - 3 * WINDOW
        prefetch(fight.moves, here["window"] * move_count(fight), move_count(fight))
        prefetch(fight.ways, nearby, 6 * WINDOW)
        if observing:
            prefetch(fight.around, here["window"] * N_AROUND, N_AROUND)
        else:
            prefetch(fight.homeward, nearby + WINDOW, 4 * WINDOW)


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
        if _walks(fight, i)[action - 1] > steps:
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
def _mask_moves(fight: Fight, i: int, steps: int, mask: Span) -> None:
    walks, cell = _walks(fight, i), fight.units[i]["cell"]
    for chunk in range(0, move_count(fight), LANES):
        k = min(chunk, move_count(fight) - LANES)
        put(mask, 1 + k, lanes(walks, k) <= steps)
    if steps == 1:
        for step in range(9):
            if can_step(fight, cell, step) and not may_step(fight, i, neighbour(fight, cell, step)):
                mask[move_action(fight, STEP_X[step], STEP_Y[step])] = 0


@inlined
def _mask_before(mask: Span, end: int, flags: int) -> None:
    """Write eight flags, one from each byte, so that the last lies just before `end`."""
    named(mask, end - 8, EIGHT_FLAGS)["flags"] = flags & _EVERY_BYTE


@inlined
def fit_targets(fight: Fight, i: int, kinds: int) -> int:
    """A byte for each slot, the last slot highest, with a bit for each kind from ATTACK on."""
    side, fits = fight.units[i]["side"], 0
    foes, allies = slots_of(fight, i, 1 - side), slots_of(fight, i, side)
    for k in range(len(foes)):
        fit = options_against(fight, i, max(foes[k], 0))  # no branch, so its set-up is hoisted
        fit = 0 if foes[k] == NOBODY else fit
        if has(kinds, Kind.AID) and allies[k] != NOBODY:
            fit |= options_against(fight, i, allies[k])
        fits = fits >> 8 | ((fit & kinds) >> Kind.ATTACK & 0x7F) << 56
    return fits


@inlined
def slots_fit_for(fight: Fight, fits: int, kinds: int) -> int:
    """From `fit_targets`, the slots that suit any of these kinds. Walk them with `first_slot`."""
    wanted = (kinds >> Kind.ATTACK & 0x7F) * _EVERY_BYTE
    return fits >> 8 * (MAX_SLOTS - fight.setup["slots"]) & wanted


@inlined
def first_slot(fits: int) -> tuple[int, int, int]:
    """The lowest slot, its kinds, and what is left."""
    k = lowest_bit(fits) >> 3
    return k, (fits >> 8 * k & 0x7F) << Kind.ATTACK, fits & ~(0x7F << 8 * k)


@kernel
def _mask_cards(fight: Fight, i: int, mask: Span) -> None:
    unit = fight.units[i]
    for c in range(MAX_CARDS):
        if unit["uses"][c]:
            targets = slots_of(fight, i, card_side(fight, unit, c))
            for k in range(len(targets)):
                mask[card_action(fight, c, k)] = can_play(fight, i, c, targets[k])


@inlined
def write_mask(fight: Fight, i: int, mask: Span) -> None:
    """From the end backwards, so that each wide store spills only onto what is still to come."""
    kinds, slots = options(fight, i), fight.setup["slots"]
    solo = 1 + move_count(fight)
    take = solo + len(fight.SOLO_KINDS)
    clear(part(mask, len(mask) - MAX_CARDS * MAX_SLOTS, MAX_CARDS * MAX_SLOTS))
    fits = fit_targets(fight, i, kinds) if kinds >> Kind.ATTACK else 0
    for n in range(len(fight.SLOT_KINDS) - 1, -1, -1):
        end = take + MAX_THINGS + (n + 1) * slots
        _mask_before(mask, end, fits >> fight.SLOT_KINDS[n] - Kind.ATTACK)
    clear(part(mask, take, MAX_THINGS))
    if has(kinds, Kind.TAKE):
        for t in range(len(fight.things)):
            mask[take + t] = lies_within(fight, t, fight.units[i]["cell"], grasp(fight, i))
    for n in range(len(fight.SOLO_KINDS)):
        mask[solo + n] = has(kinds, fight.SOLO_KINDS[n])
    _mask_moves(fight, i, stride(fight, i) * int(has(kinds, Kind.MOVE)), mask)
    mask[0] = 1
    if has(kinds, Kind.CARD):
        _mask_cards(fight, i, mask)
