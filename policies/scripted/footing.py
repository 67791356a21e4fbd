"""Standing in cover, and off harmful ground."""

from affray.policies.scripted.afflictions import hazard_at
from affray.policies.scripted.choosing import NOTHING, consider, pick_best, start_ranking
from affray.policies.scripted.odds import expected_damage
from affray.policies.scripted.paths import NO_CELL, book, free_cell, survey_moves
from affray.rules.actions import move_action, options, stride, target_of
from affray.rules.extended import ExtendedFight, extension, uses
from affray.rules.fight import Fight, in_turns, is_active
from affray.rules.jit import inlined, kernel
from affray.rules.kinds import STRIKES, Kind, has
from affray.rules.routes import approach
from affray.rules.slots import in_slot
from affray.rules.terms import NOBODY
from affray.rules.terrain import distance, in_reach, sees, sees_within
from affray.rules.variants import Feature

_USUAL_SHOT = 3.0
_ROUNDS_THERE = 2  # over which better footing must repay an attack that is given up for it


@extension(0)
@inlined
def cover_at(fight: ExtendedFight, cell: int) -> int:
    return int(fight.grounds[fight.spots[cell]["kind"]]["defense"])


@kernel
def shelter_at(fight: Fight, i: int, cell: int) -> float:
    """Roughly, the damage a round that its cover would spare i."""
    shooters = 0
    for k in range(fight.setup["slots"] if cover_at(fight, cell) else 0):
        j = in_slot(fight, i, 1 - fight.units[i]["side"], k)
        if j != NOBODY and is_active(fight.units[j]) and fight.units[j]["range"]:
            shooters += int(sees(fight, fight.units[j]["cell"], cell))
    return shooters * cover_at(fight, cell) * fight.PER_SKILL * _USUAL_SHOT


@inlined
def _keeps_the_attack(fight: Fight, i: int, action: int, cell: int) -> bool:
    unit, there = fight.units[i], fight.units[target_of(fight, i, action)]["cell"]
    if fight.actions[action]["kind"] == Kind.ATTACK:
        return in_reach(fight, cell, there)
    farthest = max(unit["range"], distance(fight, unit["cell"], there))
    return sees_within(fight, cell, there, farthest)


@inlined
def _footing(fight: Fight, i: int, action: int, cell: int) -> float:
    """Only a shooter looks for cover, since anyone else would have to leave it again."""
    shoots = fight.actions[action]["kind"] == Kind.SHOOT
    return (shelter_at(fight, i, cell) if shoots else 0.0) - hazard_at(fight, i, cell)


@extension(NOTHING)
def _shift(fight: ExtendedFight, i: int, action: int) -> int:
    unit, kind = fight.units[i], fight.actions[action]["kind"]
    stays = action == 0 or (has(STRIKES, kind) and not unit["aiming"])
    if not stays or not has(options(fight, i), Kind.MOVE):
        return NOTHING
    survey_moves(fight, i)
    end, price, steps = unit["cell"], 0.0, stride(fight, i)
    if action and not in_turns(fight):
        j = target_of(fight, i, action)
        price = expected_damage(fight, i, kind, j) / _ROUNDS_THERE
        if not _keeps_the_attack(fight, i, action, end):  # it is a charge
            approach(fight, unit["side"], end, fight.units[j]["cell"], steps, 1)
            end = fight.ties[0]
    start_ranking(fight, _footing(fight, i, action, end) + price)
    for dy in range(-steps, steps + 1):
        for dx in range(-steps, steps + 1):
            cell = free_cell(fight, i, dx, dy)
            if cell != NO_CELL and (action == 0 or _keeps_the_attack(fight, i, action, cell)):
                value = _footing(fight, i, action, cell) - 1e-4 * (dx * dx + dy * dy)
                consider(fight, move_action(fight, dx, dy), value)
    return book(fight, i, pick_best(fight, i))


@inlined
def on_good_footing(fight: Fight, i: int, action: int) -> int:
    """In place of a hold or an attack, a move to better ground for it, if that pays."""
    move = _shift(fight, i, action) if uses(fight, Feature.GROUND) else NOTHING
    return action if move == NOTHING else move
