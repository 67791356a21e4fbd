"""Zero-sum matrix games. The rows maximise."""

import numpy as np

from affray.rules.jit import Span, clear, inlined, kernel

LARGE = 100  # rows and columns, beyond which SciPy is quicker
_EXACT = 1e-11
_TINY = 1e-13


@inlined
def _guarantee(payoffs: Span, line: int, along: int, across: int, count: int, sign: float) -> float:
    """The worst that one pure strategy can meet."""
    worst = sign * payoffs[line * along]
    for other in range(1, count):
        worst = min(worst, sign * payoffs[line * along + other * across])
    return worst


@kernel
def safest(payoffs: Span, rows: int, columns: int, side: int) -> tuple[int, float]:
    """A side's pure strategy with the best guarantee, and that guarantee as the rows' payoff.

    Among equals it takes the one that does best on average, and so punishes mistakes.
    """
    own, count, sign = (columns, rows, -1.0) if side else (rows, columns, 1.0)
    along, across = (1, columns) if side else (columns, 1)
    choice, best, best_sum = 0, -np.inf, 0.0
    for line in range(own):
        worst = _guarantee(payoffs, line, along, across, count, sign)
        if worst >= best - _TINY:
            total = 0.0
            for other in range(count):
                total += sign * payoffs[line * along + other * across]
            if worst > best + _TINY or total > best_sum:
                choice, best, best_sum = line, worst, total
    return choice, sign * best


@inlined
def _pivot(tableau: Span, rows: int, width: int, row: int, column: int) -> None:
    inverse = 1 / tableau[row * width + column]
    tableau[row * width + column] = 1.0
    for k in range(width):
        tableau[row * width + k] *= inverse
    for other in range(rows + 1):
        factor = tableau[other * width + column]
        if other != row and factor != 0:
            tableau[other * width + column] = 0.0
            for k in range(width):
                tableau[other * width + k] -= factor * tableau[row * width + k]


@kernel
def _simplex(
    payoffs: Span, rows: int, columns: int, mix: Span, tableau: Span, labels: Span
) -> None:
    """Scale the payoffs into [1, 2], then maximise sum(y) where A y <= 1."""
    low = high = payoffs[0]
    for k in range(rows * columns):
        low, high = min(low, payoffs[k]), max(high, payoffs[k])
    width, goal = columns + 1, rows * (columns + 1)
    for row in range(rows):
        for column in range(columns):
            tableau[row * width + column] = 1 + (payoffs[row * columns + column] - low) / (
                high - low
            )
        tableau[row * width + columns] = 1.0
    for k in range(width):
        tableau[goal + k] = -1.0 if k < columns else 0.0
    for k in range(rows + columns):
        labels[k] = k  # the place in `mix` that each row, and then each column, stands for
    for _ in range(20 * (rows + columns)):
        column, row, least = 0, -1, np.inf
        for k in range(1, columns):
            column = k if tableau[goal + k] < tableau[goal + column] else column
        if tableau[goal + column] > -_TINY:
            break
        for k in range(rows):
            # The small addition favours the larger pivot among ties, which are common here.
            step = tableau[k * width + column]
            if step > 1e-10 and (tableau[k * width + columns] + _TINY) / step < least:
                row, least = k, (tableau[k * width + columns] + _TINY) / step
        if row < 0:
            break
        _pivot(tableau, rows, width, row, column)
        labels[row], labels[rows + column] = labels[rows + column], labels[row]
    for row in range(rows):
        if labels[row] >= rows:
            mix[labels[row]] = tableau[row * width + columns]
    for column in range(columns):
        if labels[rows + column] < rows:
            mix[labels[rows + column]] = tableau[goal + column]


@inlined
def _normalise(mix: Span, start: int, end: int) -> None:
    total = 0.0
    for k in range(start, end):
        mix[k] = mix[k] if mix[k] > _TINY else 0.0
        total += mix[k]
    for k in range(start, end):
        mix[k] /= max(total, _TINY)


@kernel
def solve_matrix(
    payoffs: Span, rows: int, columns: int, mix: Span, tableau: Span, labels: Span
) -> float:
    """The value, with the rows' and then the columns' strategy in `mix`.

    It is NaN if the matrix is large or the answer fails its check: ask `solve_with_scipy`.
    """
    clear(mix)
    row, lower = safest(payoffs, rows, columns, 0)
    column, upper = safest(payoffs, rows, columns, 1)
    if upper - lower <= _EXACT:
        mix[row] = mix[rows + column] = 1.0
        return lower
    if min(rows, columns) > LARGE:
        return np.nan
    _simplex(payoffs, rows, columns, mix, tableau, labels)
    _normalise(mix, 0, rows)
    _normalise(mix, rows, rows + columns)
    lower, upper, weight = np.inf, -np.inf, 0.0
    for column in range(columns):
        total = 0.0
        for row in range(rows):
            total += mix[row] * payoffs[row * columns + column]
        lower, weight = min(lower, total), weight + mix[rows + column]
    for row in range(rows):
        total = 0.0
        for column in range(columns):
            total += mix[rows + column] * payoffs[row * columns + column]
        upper, weight = max(upper, total), weight + mix[row]
    return (lower + upper) / 2 if upper - lower <= 100 * _EXACT and weight > 1.5 else np.nan


def solve_with_scipy(payoffs: np.ndarray) -> tuple[float, np.ndarray]:
    """The value, and the rows' and then the columns' strategy."""
    from scipy.optimize import linprog

    rows, columns = payoffs.shape
    result = linprog(
        np.r_[np.zeros(rows), -1],
        A_ub=np.c_[-payoffs.T, np.ones(columns)],
        b_ub=np.zeros(columns),
        A_eq=[np.r_[np.ones(rows), 0]],
        b_eq=[1],
        bounds=[(0, None)] * rows + [(None, None)],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    mixes = [mix.clip(0) for mix in (result.x[:rows], -result.ineqlin.marginals)]
    return float(result.x[rows]), np.concatenate([mix / mix.sum() for mix in mixes])
