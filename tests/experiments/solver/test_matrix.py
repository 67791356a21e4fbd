import numpy as np
import pytest
from scipy.optimize import linprog

from affray.experiments.solver.matrix import LARGE, solve_matrix, solve_with_scipy
from affray.rules.jit import entry, part


@entry
def compiled(payoffs, mix, tableau, labels):
    rows, columns = payoffs.shape
    spans = part(mix, 0, len(mix)), part(tableau, 0, len(tableau)), part(labels, 0, len(labels))
    return solve_matrix(part(payoffs, 0, payoffs.size), rows, columns, *spans)


def solve(payoffs):
    rows, columns = payoffs.shape
    mix, labels = np.zeros(rows + columns), np.zeros(rows + columns, np.int64)
    return compiled(payoffs, mix, np.zeros((rows + 1) * (columns + 1)), labels), mix


def oracle(payoffs):
    """The columns' programme, in its textbook form."""
    shift = 1 - payoffs.min()
    rows, columns = payoffs.shape
    return -1 / linprog(-np.ones(columns), payoffs + shift, np.ones(rows)).fun - shift


def assert_solves(payoffs, value, mix):
    first, second = mix[: len(payoffs)], mix[len(payoffs) :]
    assert value == pytest.approx(oracle(payoffs), abs=1e-7)
    assert (first.sum(), second.sum()) == pytest.approx((1, 1))
    assert mix.min() >= 0
    assert (first @ payoffs).min() == pytest.approx(value, abs=1e-8)
    assert (payoffs @ second).max() == pytest.approx(value, abs=1e-8)


@pytest.mark.parametrize("kind", ["smooth", "ties", "repeats"])
def test_the_simplex_agrees_with_scipy(kind):
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers(1, 14, 2)
        payoffs = rng.integers(-1, 2, shape) * 1.0 if kind == "ties" else rng.normal(size=shape)
        if kind == "repeats":  # as when several actions do the same thing
            payoffs = payoffs[np.ix_(*(rng.integers(0, n, 3 * n) for n in shape))]
        assert_solves(payoffs, *solve(payoffs))


def test_rock_paper_scissors_is_played_evenly():
    value, mix = solve(np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]]))
    assert (value, *mix) == pytest.approx((0, *[1 / 3] * 6))


def test_a_large_matrix_is_left_to_scipy():
    payoffs = np.random.default_rng(1).normal(size=(LARGE + 1, LARGE + 5))
    assert np.isnan(solve(payoffs)[0])
    assert_solves(payoffs, *solve_with_scipy(payoffs))
