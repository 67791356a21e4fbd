"""Shoves push after the moves."""

from affray.rules.bodies import DISPUTED, claimant, new_base
from affray.rules.events import Event, emit
from affray.rules.fight import is_active
from affray.rules.jit import inlined, kernel
from affray.rules.raw.sheet import RawFight
from affray.rules.terms import NOBODY
from affray.rules.terrain import can_step, neighbour, step_along


@inlined
def shove(fight: RawFight, i: int, j: int) -> None:
    """Straight away from the shover. Several shoves add up."""
    here, there = fight.cells[fight.plans[i]["origin"]], fight.cells[fight.plans[j]["origin"]]
    fight.plans[j]["push_x"] += there["x"] - here["x"]
    fight.plans[j]["push_y"] += there["y"] - here["y"]


@kernel
def resolve_shoves(fight: RawFight) -> None:
    """One cell, if it is free after the moves and nobody else is pushed into it."""
    base, pushed = new_base(fight), 0
    for i in range(len(fight.units)):
        plan = fight.plans[i]
        step = step_along(plan["push_x"], plan["push_y"])
        if can_step(fight, plan["end"], step) and is_active(fight.units[i]) and not plan["away"]:
            cell = plan["goal"] = neighbour(fight, plan["end"], step)
            if claimant(fight, cell) == NOBODY or claimant(fight, cell) == DISPUTED:
                fight.bids[cell] = max(fight.bids[cell], base) + 1
                fight.movers[pushed] = i
                pushed += 1
    for k in range(pushed):
        i = fight.movers[k]
        cell = fight.plans[i]["goal"]
        if fight.bids[cell] == base + 1:
            fight.units[i]["cell"] = cell
            emit(fight, Event.PUSHED, i, NOBODY, (cell,))
