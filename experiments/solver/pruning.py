"""A node's value from as few of its cells as will prove it, starting from the next round's best."""

import numpy as np

from affray.experiments.solver.graph import Graph
from affray.experiments.solver.matrix import solve_matrix
from affray.experiments.solver.sweeps import Sweep, expected, whole
from affray.rules.jit import Record, Span, inlined, kernel, part

EXACT = 1e-10


@inlined
def serialized(graph: Graph, sweep: Sweep, n: int, side: int) -> float:
    """The value if this side declares first, by alpha-beta. The last refutation is tried first."""
    node, hint = graph.nodes[n], sweep.hints[n]
    rows, columns = int(node["rows"]), int(node["columns"])
    own, count, sign = (columns, rows, -1.0) if side else (rows, columns, 1.0)
    along, across = (1, columns) if side else (columns, 1)
    first, killer = int(hint["row"]), int(hint["column"])
    first, killer = (killer, first) if side else (first, killer)
    best, choice, answer = -np.inf, first, killer
    for step in range(own):
        line = first if step == 0 else step - int(step <= first)
        worst, tried = np.inf, killer
        for turn in range(count):
            reply = tried if turn == 0 else turn - int(turn <= tried)
            payoff = sign * expected(graph, sweep, node, line * along + reply * across)
            if payoff < worst:
                worst, killer = payoff, reply
            if worst <= best:
                break
        if worst > best:
            best, choice, answer = worst, line, killer
    hint["row"], hint["column"] = (answer, choice) if side else (choice, answer)
    return sign * best


@inlined
def saddle_point(graph: Graph, sweep: Sweep, n: int) -> float:
    """The hinted cell's payoff if neither side would leave it, and otherwise NaN."""
    node, row, column = graph.nodes[n], int(sweep.hints[n]["row"]), int(sweep.hints[n]["column"])
    columns = int(node["columns"])
    value = expected(graph, sweep, node, row * columns + column)
    for other in range(columns):
        if expected(graph, sweep, node, row * columns + other) < value - EXACT:
            return np.nan
    for other in range(node["rows"]):
        if expected(graph, sweep, node, other * columns + column) > value + EXACT:
            return np.nan
    return value


@inlined
def _fill_line(graph: Graph, sweep: Sweep, node: Record, start: int, step: int, count: int) -> None:
    payoffs = whole(sweep.payoffs)
    for k in range(start, start + count * step, step):
        payoffs[k] = expected(graph, sweep, node, k)


@kernel
def _best_line(
    payoffs: Span, own: int, along: int, across: int, others: Span, mix: Span, sign: float
) -> tuple[int, float]:
    """The best of a side's lines against a mix of the other's, and its payoff to the rows."""
    choice, best = 0, -np.inf
    for line in range(own):
        total = 0.0
        for k in range(len(others)):
            total += mix[k] * payoffs[line * along + others[k] * across]
        if sign * total > best:
            choice, best = line, sign * total
    return choice, sign * best


@kernel
def double_oracle(graph: Graph, sweep: Sweep, n: int) -> float:
    """Solve a few rows and columns, and add best responses until none gains. NaN if that fails."""
    node, payoffs, restricted = graph.nodes[n], whole(sweep.payoffs), whole(sweep.restricted)
    rows, columns = int(node["rows"]), int(node["columns"])
    in_rows, in_columns = part(sweep.lines, 0, rows), part(sweep.lines, rows, columns)
    row, column = int(sweep.hints[n]["row"]), int(sweep.hints[n]["column"])
    height, width, value, lower, upper = 0, 0, 0.0, -np.inf, np.inf
    while upper > value + EXACT or lower < value - EXACT:
        if upper > value + EXACT:
            if height == rows:
                return np.nan
            in_rows[height], height = row, height + 1
            _fill_line(graph, sweep, node, row * columns, 1, columns)
        if lower < value - EXACT:
            if width == columns:
                return np.nan
            in_columns[width], width = column, width + 1
            _fill_line(graph, sweep, node, column, columns, rows)
        for r in range(height):
            for c in range(width):
                restricted[r * width + c] = payoffs[in_rows[r] * columns + in_columns[c]]
        mix = part(sweep.chances, 0, height + width)
        value = solve_matrix(
            restricted, height, width, mix, whole(sweep.tableau), whole(sweep.labels)
        )
        if np.isnan(value):
            return value
        others, theirs = part(in_columns, 0, width), part(mix, height, width)
        row, upper = _best_line(payoffs, rows, columns, 1, others, theirs, 1.0)
        column, lower = _best_line(
            payoffs, columns, 1, columns, part(in_rows, 0, height), mix, -1.0
        )
    return value
