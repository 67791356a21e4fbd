import numpy as np
import pytest

from affray.experiments.solver import Game, Unsolvable, exploring, game, induction, limits
from affray.experiments.solver.matrix import solve_with_scipy
from affray.experiments.solver.pools import Pool
from affray.experiments.solver.values import Play
from tests.experiments.solver.test_game import GAMES, LONE, PAIR, solved


def test_a_pool_numbers_runs_as_a_dict_would():
    rng, pool, known = np.random.default_rng(0), Pool(), {}
    for count in (1, 30, 0, 400, 400):
        runs = [tuple(rng.integers(-2, 3, rng.integers(6)) << 61) for _ in range(count)]
        words = np.array([word for run in runs for word in run], np.int64)
        numbers = pool.add(words, np.cumsum([0, *map(len, runs)]))
        assert numbers.tolist() == [known.setdefault(run, len(known)) for run in runs]


@pytest.mark.compiled
@pytest.mark.parametrize("name", [*GAMES, "shield-v1", "grab-v2", "doors-v1"])
def test_pruning_gives_each_state_the_value_of_its_whole_matrix(name):
    whole, rounds = solved(name)[0] if name in GAMES else Game(name), []

    def compare(sweep, number):
        nodes = whole._induction.possible(number)
        rounds.append(np.abs(sweep.values[nodes, 0] - whole.values[number - 1, nodes]).max())

    assert whole._induction.backward(Play.EQUILIBRIUM, after=compare) == pytest.approx(whole.value)
    assert max(rounds) < 1e-8
    state = whole.state(0)
    assert solve_with_scipy(state.payoffs)[0] == pytest.approx(state.value, abs=1e-8)


@pytest.mark.compiled
def test_nodes_that_are_valued_together_get_the_values_that_they_would_alone(monkeypatch):
    found = []
    for cells in (10**9, 5000):
        monkeypatch.setattr(induction, "_PIECE", cells)
        grab = Game("grab-v2")
        found.append(np.r_[grab.values.ravel(), [*grab.values_by_first_to_declare.values()]])
    assert np.allclose(*found, rtol=0, atol=1e-9, equal_nan=True)


def test_threads_and_the_size_of_their_jobs_change_nothing(monkeypatch):
    usual = solved("open")[0]
    monkeypatch.setattr(exploring, "all_cores", lambda: 3)
    monkeypatch.setattr(exploring, "_JOB", 50)
    monkeypatch.setattr(induction, "_PIECE", 500)
    other = Game(GAMES["open"])
    assert np.array_equal(other.positions()["units"], usual.positions()["units"])
    assert other.values == pytest.approx(usual.values, abs=1e-9, nan_ok=True)


def test_progress_counts_every_state_and_then_adds_up_to_one():
    states, shares = [], []
    lone = Game(LONE, states.append)
    lone.solve(shares.append)
    assert (sum(states), sum(shares)) == (lone.states, pytest.approx(1))


def test_ctrl_c_stops_it_between_jobs():
    def press(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Game(PAIR, press)
    with pytest.raises(KeyboardInterrupt):
        Game(PAIR).solve(press)


def test_each_limit_is_refused_by_name(monkeypatch):
    with pytest.raises(Unsolvable, match="limit of 50 states"):
        Game(PAIR, max_states=50)
    monkeypatch.setattr(game, "MAX_CELLS_IN_ARRAYS", 70)
    with pytest.raises(Unsolvable, match="made for up to 70"):
        _ = Game(PAIR).arrays
    monkeypatch.setattr(game, "MAX_HELD", 50)
    solution = Game(PAIR).solve()
    with pytest.raises(Unsolvable, match="kept for up to 50"):
        _ = solution.policy.chances
    monkeypatch.setattr(limits, "MAX_MATRICES", 500)
    with pytest.raises(Unsolvable, match="too many rounds"):
        Game(PAIR)
    monkeypatch.setattr(limits, "WIDE", 1)
    monkeypatch.setattr(limits, "WIDE_STATES", 9)
    with pytest.raises(Unsolvable, match="9 states with so many actions"):
        Game(PAIR)
