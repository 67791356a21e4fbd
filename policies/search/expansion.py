"""Give a node its bandits: every legal action, the tactician's first, each with its appeal."""

import numpy as np

from affray.policies.scripted.prospects import appraise
from affray.policies.search.bandits import open_bandit, uniform
from affray.policies.search.rollouts import ask_the_tactician
from affray.policies.search.tree import Tree
from affray.rules.actions import move_goal
from affray.rules.bodies import claimant, paint_bodies
from affray.rules.extended import ExtendedFight, extension
from affray.rules.fight import Fight, in_turns, is_asked, may_be_asked
from affray.rules.fog import unveil, veil, viewer_of
from affray.rules.jit import Record, Span, hook, inlined, kernel, part
from affray.rules.kinds import Kind
from affray.rules.legality import write_mask
from affray.rules.percentile import PercentileFight
from affray.rules.raw import RawFight
from affray.rules.terms import NOBODY

# A strike or a card has an appeal of 1.
_SELDOM = {Kind.HOLD: 0.5, Kind.GRAPPLE: 0.3, Kind.AIM: 0.2, Kind.SHOVE: 0.2, Kind.SURRENDER: 0.05}
_APPEAL = np.array([_SELDOM.get(kind, 1.0) for kind in Kind])
_ALL_MOVES = 2.0
_UNLISTED_MOVES = 0.3
_USUAL_TURN = 0.2  # low, because each batch opens with the tactician's choice anyway
_SHORTLIST = 3
_UNFIT = -1e5


@hook
def weigh_moves(fight: Fight, i: int, moves: Span) -> None:
    """Give each of these arms its appeal."""
    raise NotImplementedError


@weigh_moves.register(RawFight)
def _weigh_evenly(fight: RawFight, i: int, moves: Span) -> None:
    """Everyone moves at once, so a cell cannot be judged by where the foes now stand."""
    for k in range(len(moves)):
        moves[k]["appeal"] = _ALL_MOVES / len(moves)


@kernel
def _shortlist(fight: PercentileFight, i: int, moves: Span, attacking: bool, count: int) -> None:
    """Favour the cells that the tactician rates highest. `gain` is free to hold the ratings."""
    for k in range(len(moves)):
        cell = move_goal(fight, i, moves[k]["action"])
        rating = appraise(fight, i, cell, attacking) if claimant(fight, cell) == NOBODY else _UNFIT
        moves[k]["gain"] = rating - 1e-3 * uniform(fight)  # or equal cells all come from one corner
    for _ in range(count):
        best = 0
        for k in range(len(moves)):
            best = k if moves[k]["gain"] > moves[best]["gain"] else best
        if moves[best]["gain"] > _UNFIT:
            moves[best]["appeal"], moves[best]["gain"] = 1.0, _UNFIT


@weigh_moves.register(PercentileFight)
def _weigh_by_cover(fight: PercentileFight, i: int, moves: Span) -> None:
    """The safest cells or, with an action in hand, the best to attack from and the one safest."""
    for k in range(len(moves)):
        moves[k]["appeal"] = _UNLISTED_MOVES / len(moves)
    paint_bodies(fight)
    attacking = fight.units[i]["acted"] == 0
    _shortlist(fight, i, moves, attacking, _SHORTLIST)
    if attacking:
        _shortlist(fight, i, moves, False, 1)


@inlined
def _list_arms(fight: Fight, tree: Tree, bandit: Record) -> None:
    i, arms = bandit["who"], part(tree.arms, bandit["first"], len(fight.actions))
    write_mask(fight, i, fight.mask)
    usual = fight.choices[i] if fight.mask[fight.choices[i]] else 0
    arms[0]["action"], arms[0]["appeal"] = usual, _USUAL_TURN if in_turns(fight) else 1.0
    count, moves = 1, 0
    for action in range(len(fight.actions)):
        if fight.mask[action] and action != usual:
            entry = fight.actions[action]
            arms[count]["action"], arms[count]["appeal"] = action, _APPEAL[entry["kind"]]
            count, moves = count + 1, moves + entry["moves"]
    if moves:
        weigh_moves(fight, i, part(arms, 2 if usual else 1, moves))  # they follow `hold`
    bandit["count"] = count


@extension(True)
@inlined
def _knows_as(fight: ExtendedFight, i: int, j: int) -> bool:
    return viewer_of(fight, i) == viewer_of(fight, j)


@kernel
def expand(fight: Fight, tree: Tree, node: Record) -> None:
    """A root under fog stands for every guess, so only those who are guessing get bandits."""
    plan = tree.plan
    guessing = plan["guesses"] > 0 and plan["bandits"] == 0
    node["first"] = plan["bandits"]
    ask_the_tactician(fight)
    for i in may_be_asked(fight):
        if is_asked(fight, i) and (not guessing or _knows_as(fight, i, plan["viewer"])):
            bandit = tree.bandits[plan["bandits"]]
            bandit["who"], bandit["side"], bandit["first"] = i, fight.units[i]["side"], plan["arms"]
            veil(fight, i)
            _list_arms(fight, tree, bandit)
            unveil(fight)
            open_bandit(tree, bandit)
            plan["bandits"] += 1
            plan["arms"] += bandit["count"]
    node["count"] = plan["bandits"] - node["first"]
