"""The value of each node, in each way that a round can be played."""

import numpy as np

from affray.experiments.solver.bounds import bound
from affray.experiments.solver.graph import Graph, successors_of, template_of
from affray.experiments.solver.matrix import solve_matrix, solve_with_scipy
from affray.experiments.solver.pruning import EXACT, double_oracle, saddle_point, serialized
from affray.experiments.solver.sweeps import Sweep, expected, mix_of, whole
from affray.rules.jit import Term, entry, kernel


class Play(Term):
    FIRST_IS_FIXED = 0  # it plays `mix`, where the other side's best response is written
    SECOND_IS_FIXED = 1
    FIRST_DECLARES_FIRST = 2
    SECOND_DECLARES_FIRST = 3
    EQUILIBRIUM = 4  # of the whole matrix, which is written to `mix`
    BOTH_ARE_FIXED = 5
    VALUE = 6  # that of the equilibrium, with pruning


@kernel
def _best_response(graph: Graph, sweep: Sweep, n: int, fixed: int) -> float:
    node, mix = graph.nodes[n], mix_of(sweep, n)
    rows, columns = int(node["rows"]), int(node["columns"])
    sign, best, choice = 1.0 if fixed else -1.0, -np.inf, 0
    for reply in range(rows if fixed else columns):
        total = 0.0
        for played in range(columns if fixed else rows):
            chance = mix[fixed * rows + played]
            if chance > 0:
                k = reply * columns + played if fixed else played * columns + reply
                total += chance * expected(graph, sweep, node, k)
        if sign * total > best:
            best, choice = sign * total, reply
    mix[(1 - fixed) * rows + choice] = 1.0
    return sign * best


@kernel
def _as_played(graph: Graph, sweep: Sweep, n: int) -> float:
    node, mix, total = graph.nodes[n], mix_of(sweep, n), 0.0
    rows, columns = int(node["rows"]), int(node["columns"])
    for row in range(rows):
        for column in range(columns if mix[row] > 0 else 0):
            if mix[rows + column] > 0:
                chance = mix[row] * mix[rows + column]
                total += chance * expected(graph, sweep, node, row * columns + column)
    return total


@kernel
def _value(graph: Graph, sweep: Sweep, n: int, play: int) -> float:
    if play <= Play.SECOND_IS_FIXED:
        return _best_response(graph, sweep, n, play)
    if play == Play.BOTH_ARE_FIXED:
        return _as_played(graph, sweep, n)
    if play != Play.EQUILIBRIUM:
        # The value lies between those of the two orders of declaring, which are often equal.
        lower = upper = 0.0
        if play != Play.SECOND_DECLARES_FIRST:
            lower = serialized(graph, sweep, n, 0)
        if play != Play.FIRST_DECLARES_FIRST:
            upper = serialized(graph, sweep, n, 1)
        if play != Play.VALUE:
            return upper if play == Play.SECOND_DECLARES_FIRST else lower
        value = lower if upper <= lower else double_oracle(graph, sweep, n)
        if not np.isnan(value):
            return value
    node, payoffs = graph.nodes[n], whole(sweep.payoffs)
    rows, columns = int(node["rows"]), int(node["columns"])
    for k in range(rows * columns):
        payoffs[k] = expected(graph, sweep, node, k)
    mix = mix_of(sweep, n)
    return solve_matrix(payoffs, rows, columns, mix, whole(sweep.tableau), whole(sweep.labels))


@entry
def _evaluate(graph: Graph, sweep: Sweep, nodes: np.ndarray, play: int) -> int:
    """Returns how many were done. If not all, the next one's matrix is left in `payoffs`."""
    pruned = play == Play.VALUE or Play.FIRST_DECLARES_FIRST <= play <= Play.SECOND_DECLARES_FIRST
    for done in range(len(nodes)):
        # Most have one, which settles any order of declaring for less than a call would cost.
        value = saddle_point(graph, sweep, nodes[done]) if pruned else np.nan
        if np.isnan(value):
            value = _value(graph, sweep, nodes[done], play)
        sweep.values[nodes[done], 0] = value
        if np.isnan(value):
            return done
    return len(nodes)


def evaluate(graph: Graph, sweep: Sweep, nodes: np.ndarray, play: Play) -> None:
    """Value these nodes in order. Each may lead only to earlier ones, or to the next round."""
    nodes = np.ascontiguousarray(nodes)
    while len(nodes):
        done = _evaluate(graph, sweep, nodes, int(play))
        if done < len(nodes):
            n, done = nodes[done], done + 1
            rows, columns = graph.nodes[n][["rows", "columns"]].item()
            matrix = sweep.payoffs[: rows * columns].reshape(rows, columns)
            sweep.values[n, 0], mix_of(sweep, n)[:] = solve_with_scipy(matrix)
        nodes = nodes[done:]


def evaluate_level(graph: Graph, sweep: Sweep, nodes: np.ndarray, play: Play) -> None:
    """`evaluate`, for nodes that do not lead to each other."""
    if play in (Play.VALUE, Play.FIRST_DECLARES_FIRST, Play.SECOND_DECLARES_FIRST):
        lower, upper = np.full((2, len(nodes)), np.nan)
        bound(graph, sweep, nodes, lower, upper)
        sweep.values[nodes, 0] = upper if play == Play.SECOND_DECLARES_FIRST else lower
        nodes = nodes[~(upper - lower <= (EXACT if play == Play.VALUE else np.inf))]
    evaluate(graph, sweep, nodes, play)


@entry
def spread(graph: Graph, sweep: Sweep, nodes: np.ndarray, fixed: int, reached: np.ndarray) -> None:
    """Mark where these nodes can lead. Each side with a bit in `fixed` plays `mix`."""
    for n in nodes:
        node, mix = graph.nodes[n], mix_of(sweep, n)
        template, successors = template_of(graph, node), successors_of(graph, node)
        for row in range(node["rows"]):
            for column in range(node["columns"] if mix[row] > 0 or fixed & 1 == 0 else 0):
                if mix[node["rows"] + column] > 0 or fixed & 2 == 0:
                    k = row * node["columns"] + column
                    for edge in range(template[k]["link"], template[k + 1]["link"]):
                        whole(reached)[successors[template[edge]["link"]]] = True
