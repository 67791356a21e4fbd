"""The action that is really taken: what a condition compels, or else what was declared."""

from affray.rules.actions import action_for
from affray.rules.dice import Stream, pick
from affray.rules.events import Event, emit
from affray.rules.extended import ExtendedFight, extension
from affray.rules.fight import Fight, is_active
from affray.rules.jit import inlined, kernel
from affray.rules.kinds import Kind, has
from affray.rules.legality import is_legal, legal_choice
from affray.rules.slots import in_slot
from affray.rules.terms import NOBODY
from affray.rules.terrain import straight_line, walk


@kernel
def _attack_on_nearest(fight: Fight, i: int) -> int:
    """By walk, then by straight line, then by the dice. A foe on the grid comes before a runner."""
    unit, nearest, count = fight.units[i], 1 << 50, 0
    for k in range(fight.setup["slots"]):
        j = in_slot(fight, i, 1 - unit["side"], k)
        if j != NOBODY and is_active(fight.units[j]):
            cell, action = fight.units[j]["cell"], action_for(fight, Kind.ATTACK, k)
            rank = walk(fight, unit["cell"], cell) << 24 | straight_line(fight, unit["cell"], cell)
            rank |= int(fight.units[j]["band"] > 0) << 40
            if rank <= nearest:
                count = count if rank == nearest else 0
                fight.ties[count] = action
                nearest, count = rank, count + int(is_legal(fight, i, action))
    return fight.ties[pick(fight, Stream.RULES, count)] if count else 0


@kernel
def _compel(fight: ExtendedFight, i: int) -> int:
    """Flight comes before attack."""
    burden, action, kind = fight.burdens[i], 0, int(Kind.FLEE)
    if has(burden["compelled"], kind) and is_legal(fight, i, action_for(fight, kind, 0)):
        action = action_for(fight, kind, 0)
    elif has(burden["compelled"], Kind.ATTACK):
        action, kind = _attack_on_nearest(fight, i), int(Kind.ATTACK)
    for c in range(len(fight.conditions) if action else 0):
        if has(burden["acting"], c) and has(fight.conditions[c]["compels"], kind):
            emit(fight, Event.COMPELLED, i, NOBODY, (c,))
            break
    return action


@extension(0)
@inlined
def _compulsion(fight: ExtendedFight, i: int) -> int:
    return _compel(fight, i) if fight.burdens[i]["compelled"] else 0


@inlined
def action_taken(fight: Fight, i: int) -> int:
    declared, compelled = legal_choice(fight, i), _compulsion(fight, i)
    return compelled if compelled else declared
