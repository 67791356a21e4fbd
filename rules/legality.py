"""Which actions are legal. The mask and the check on one choice ask the rules the same things."""

import numpy as np

from affray.rules.actions import (
    action_for,
    card_action,
    grasp,
    keeps_to_window,
    may_play,
    may_step,
    move_action,
    move_count,
    move_goal,
    options,
    options_against,
    options_in_window,
    stride,
    target_of,
    walks_of,
)
from affray.rules.bands import routes_from
from affray.rules.effects import card_side, in_card_range
from affray.rules.fight import Fight
from affray.rules.jit import Span, clear, inlined, kernel, named
from affray.rules.jit.lanes import LANES, lanes, lowest_bit, put
from affray.rules.kinds import AT_ALLIES, AT_FOES, UNAIMED, Kind, has
from affray.rules.slots import slots_of
from affray.rules.terms import MAX_CARDS, MAX_ROUTES, MAX_SLOTS, NOBODY
from affray.rules.terrain import STEP_X, STEP_Y, can_step, neighbour, ways_of
from affray.rules.things import lies_within

# A set of targets has a byte for each slot, and in that a bit for each kind that suits it.
_AIMED, _KINDS = AT_FOES | AT_ALLIES, 0x7F
_FIRST = lowest_bit(_AIMED)
assert _AIMED >> _FIRST <= _KINDS
_EACH_SLOT = 0x0101010101010101
_FLAGS = np.dtype([("by_slot", "<i8")])


@inlined
def can_play(fight: Fight, i: int, c: int, j: int) -> bool:
    unit = fight.units[i]
    if j == NOBODY or unit["uses"][c] == 0:
        return False
    return in_card_range(fight, unit, c, fight.units[j]) and may_play(fight, i, c, j)


@kernel
def _find_any_targets(fight: Fight, i: int, kinds: int) -> int:
    side, found = fight.units[i]["side"], 0
    foes, allies = slots_of(fight, i, 1 - side), slots_of(fight, i, side)
    for k in range(len(foes)):  # with no branch for a foe, so that what concerns i is hoisted
        fit = options_against(fight, i, max(foes[k], 0)) & -int(foes[k] != NOBODY)
        if kinds & AT_ALLIES and allies[k] != NOBODY:
            fit |= options_against(fight, i, allies[k])
        found |= int((fit & kinds) >> _FIRST) << 8 * k
    return found


@inlined
def find_targets(fight: Fight, i: int, kinds: int) -> int:
    """Which of these kinds suit each slot, as a set of targets. It is 0 if none does."""
    if not keeps_to_window(fight, i):
        return _find_any_targets(fight, i, kinds)
    unit, found = fight.units[i], 0
    foes, ways = slots_of(fight, i, 1 - unit["side"]), ways_of(fight, unit["cell"])
    for k in range(len(foes) - 1, -1, -1):
        fit = options_in_window(fight, i, max(foes[k], 0), ways) & -int(foes[k] != NOBODY)
        found = found << 8 | int(fit >> _FIRST)
    return found & int(kinds >> _FIRST & _KINDS) * _EACH_SLOT


@inlined
def next_target(targets: int) -> tuple[int, int, int]:
    """The first slot, the kinds that suit it, and the other targets."""
    k = lowest_bit(targets) >> 3
    return k, (targets >> 8 * k & _KINDS) << _FIRST, targets & ~(_KINDS << 8 * k)


@inlined
def _mark_moves(fight: Fight, i: int, mask: Span) -> None:
    walks, cell, steps = walks_of(fight, i), fight.units[i]["cell"], stride(fight, i)
    for chunk in range(0, move_count(fight), LANES):
        k = min(chunk, move_count(fight) - LANES)
        put(mask, 1 + k, lanes(walks, k) <= steps)
    if steps == 1:
        for step in range(9):
            if can_step(fight, cell, step) and not may_step(fight, i, neighbour(fight, cell, step)):
                mask[move_action(fight, STEP_X[step], STEP_Y[step])] = 0


@kernel
def _mark_cards(fight: Fight, i: int, mask: Span) -> None:
    unit = fight.units[i]
    for c in range(MAX_CARDS):
        if unit["uses"][c]:
            targets = slots_of(fight, i, card_side(fight, unit, c))
            for k in range(len(targets)):
                mask[card_action(fight, c, k)] = can_play(fight, i, c, targets[k])


@inlined
def _mark_targets(fight: Fight, targets: int, mask: Span) -> None:
    """All of a kind's flags at once. With fewer than 8 slots, zeros spill onto earlier actions."""
    spill = MAX_SLOTS - int(fight.setup["slots"])
    for n in range(len(fight.SLOT_KINDS), 0, -1):
        kind = int(fight.SLOT_KINDS[n - 1])
        flags = named(mask, action_for(fight, kind, 0) - spill, _FLAGS)
        flags["by_slot"] = targets << 8 * spill >> kind - _FIRST & _EACH_SLOT


@inlined
def _can_take(fight: Fight, i: int, t: int) -> bool:
    return lies_within(fight, t, fight.units[i]["cell"], grasp(fight, i))


@inlined
def mark_kinds(fight: Fight, i: int, kinds: int, mask: Span) -> None:
    """The mask, for only some of the `options`."""
    clear(mask)
    for route in range(1, routes_from(fight, i) if has(kinds, Kind.FLEE) else 0):
        mask[len(mask) - MAX_ROUTES + route] = 1
    if has(kinds, Kind.CARD):
        _mark_cards(fight, i, mask)
    if kinds & _AIMED:
        _mark_targets(fight, find_targets(fight, i, kinds), mask)
    for t in range(len(fight.things) if has(kinds, Kind.TAKE) else 0):
        mask[action_for(fight, Kind.TAKE, t)] = _can_take(fight, i, t)
    left = kinds & UNAIMED
    while left:
        mask[action_for(fight, lowest_bit(left), 0)] = 1
        left &= left - 1
    if has(kinds, Kind.MOVE):
        _mark_moves(fight, i, mask)
    mask[0] = 1


@inlined
def write_mask(fight: Fight, i: int, mask: Span) -> None:
    mark_kinds(fight, i, options(fight, i), mask)


@kernel
def is_legal(fight: Fight, i: int, action: int) -> bool:
    kind, detail = int(fight.actions[action]["kind"]), fight.actions[action]["detail"]
    if not has(options(fight, i), kind):
        return action == 0
    if kind == Kind.MOVE:
        steps = stride(fight, i)
        if walks_of(fight, i)[action - 1] > steps:
            return False
        return steps != 1 or may_step(fight, i, move_goal(fight, i, action))
    j = target_of(fight, i, action)
    if has(_AIMED, kind):
        return j != NOBODY and has(options_against(fight, i, j), kind)
    if kind == Kind.CARD:
        return can_play(fight, i, detail, j)
    if kind == Kind.TAKE:
        return _can_take(fight, i, detail)
    return detail == 0 or detail < routes_from(fight, i)


@inlined
def legal_choice(fight: Fight, i: int) -> int:
    """A masked choice becomes `hold`, in `choices` too, where the caller can count it."""
    if fight.choices[i] and not is_legal(fight, i, fight.choices[i]):
        fight.choices[i] = 0
    return fight.choices[i]
