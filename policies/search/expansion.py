"""Give a node its bandits: every legal action, the tactician's first, each with its appeal."""

import numpy as np

from affray.policies.scripted.percentile_tactics import _appraise
from affray.policies.scripted.scripts import Script, decide
from affray.policies.search.bandits import open_bandit
from affray.policies.search.tree import Tree
from affray.rules.dice import Stream, pick
from affray.rules.actions import move_goal, write_mask
from affray.rules.fight import Fight, is_asked, may_be_asked
from affray.rules.jit import Record, Span, hook, inlined, kernel, part
from affray.rules.percentile import PercentileFight
from affray.rules.raw import RawFight
from affray.rules.routes import claimant, paint_bodies
from affray.rules.terms import NOBODY, Kind

_SELDOM = {Kind.SURRENDER: 0.2, Kind.AIM: 0.2, Kind.GRAPPLE: 0.3, Kind.SHOVE: 0.2, Kind.HOLD: 0.5}
_APPEAL = np.array([_SELDOM.get(kind, 1.0) for kind in Kind])
_SHORTLIST = 3


@hook
def favour_moves(fight: Fight, tree: Tree, i: int, moves: Span) -> None:
    """Raise the appeal of the moves that are most worth trying."""
    raise NotImplementedError


@favour_moves.register(RawFight)
def _favour_none(fight: RawFight, tree: Tree, i: int, moves: Span) -> None:
    """Everyone moves at once, so a cell cannot be judged by where the foes now stand."""


@kernel
def _shortlist(fight: PercentileFight, i: int, moves: Span, attacking: bool, count: int) -> None:
    for k in range(len(moves)):
        cell = move_goal(fight, i, moves[k]["action"])
        free = claimant(fight, cell) == NOBODY
        # Noise parts equal cells, which would otherwise all come from one corner.
        noise = 1e-6 * pick(fight, Stream.SETUP, 1000)
        moves[k]["share"] = _appraise(fight, i, cell, attacking) + noise if free else -1e6
    for _ in range(count):
        best = 0
        for k in range(len(moves)):
            best = k if moves[k]["share"] > moves[best]["share"] else best
        if moves[best]["share"] > -1e5:
            moves[best]["appeal"], moves[best]["share"] = 1.0, -1e6


@favour_moves.register(PercentileFight)
def _favour_cover(fight: PercentileFight, tree: Tree, i: int, moves: Span) -> None:
    """The safest cells and, with an action in hand, the best to attack from."""
    paint_bodies(fight)
    if fight.units[i]["acted"]:
        _shortlist(fight, i, moves, False, int(tree.tune[10]))
    else:
        _shortlist(fight, i, moves, True, int(tree.tune[10]))
        _shortlist(fight, i, moves, False, 1)


@inlined
def _list_arms(fight: Fight, tree: Tree, bandit: Record) -> None:
    i = bandit["who"]
    usual, arms = fight.choices[i], part(tree.arms, bandit["first"], len(fight.actions))
    write_mask(fight, i, fight.mask)
    usual = usual if fight.mask[usual] else 0
    count, first_move, moves = 1, 1, 0
    arms[0]["action"] = usual
    for action in range(len(fight.actions)):
        if fight.mask[action] and action != usual:
            arms[count]["action"] = action
            first_move += int(action == 0)
            moves += fight.actions[action]["moves"]
            count += 1
    for k in range(count):
        arms[k]["appeal"] = _APPEAL[fight.actions[arms[k]["action"]]["kind"]]
    for k in range(first_move, first_move + moves):
        arms[k]["appeal"] = tree.tune[9] / moves
    if moves:
        favour_moves(fight, tree, i, part(arms, first_move, moves))
    bandit["count"] = count


@kernel
def expand(fight: Fight, tree: Tree, node: Record) -> None:
    plan = tree.plan
    node["first"] = plan["bandits"]
    for side in range(2):
        if fight.head["asked"] >> side & 1:
            decide(fight, side, Script.TACTICIAN)
    for i in may_be_asked(fight):
        if is_asked(fight, i):
            bandit = tree.bandits[plan["bandits"]]
            bandit["who"], bandit["side"], bandit["first"] = i, fight.units[i]["side"], plan["arms"]
            _list_arms(fight, tree, bandit)
            open_bandit(tree, bandit)
            plan["bandits"] += 1
            plan["arms"] += bandit["count"]
    node["count"] = plan["bandits"] - node["first"]
