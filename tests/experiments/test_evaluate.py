import csv
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from affray.cli import app
from affray.experiments.common.aggregates import interquartile_mean
from affray.experiments.common.setting import Setting
from affray.experiments.evaluation import evaluate, protocol
from affray.experiments.simulate import simulate
from affray.experiments.solver import Game
from affray.experiments.training.settings import Settings
from affray.policies.champion import champion_of
from affray.scenarios import AffrayError, Plan


@pytest.fixture(autouse=True)
def few_fights(monkeypatch):
    monkeypatch.setattr(protocol, "FIGHTS", 4)


def test_the_interquartile_mean_drops_a_quarter_of_all_scores_at_each_end():
    scores = np.array([[-90, 1], [0, 2], [3, 70], [6, 80]])
    assert interquartile_mean(scores)[0] == (1 + 2 + 3 + 6) / 4
    assert interquartile_mean(scores[:1]) == (-44.5, None)


def test_the_bootstrap_draws_runs_within_each_scenario_and_apart():
    # Scenarios that differ add no spread, since none is ever drawn twice.
    assert interquartile_mean(np.array([[0, 5, 7]] * 3))[1] == (22 / 5, 22 / 5)
    # Every run has a mean of 1/2. Drawn apart, all four draws are 0 once in 16 times.
    assert interquartile_mean(np.array([[0, 1], [1, 0]]))[1] == (0, 1)


@pytest.mark.compiled
def test_a_row_holds_what_simulate_and_the_solver_give():
    [row] = evaluate("random", ["Shield-v1"]).scenarios
    reports = {
        (opponent, side, seed): simulate("shield-v1", 4, {side: "random", other: opponent}, seed)
        for opponent in ("aggressive", "skirmisher", "tactician")
        for side, other in (("party", "foes"), ("foes", "party"))
        for seed in range(7001, 7006)
    }
    rewards = np.reshape([r.rewards[side] for (_, side, _), r in reports.items()], (3, 2, 5))
    assert row.reward_by_run == pytest.approx(rewards.mean(axis=(0, 1)))
    assert row.against["tactician"] == pytest.approx(rewards[2].mean())
    assert row.wins == pytest.approx(np.mean([r.wins[key[1]] for key, r in reports.items()]))
    assert row.timeouts == pytest.approx(np.mean([r.endings["timeout"] for r in reports.values()]))
    assert row.exploitability == Game("shield-v1").exploit("random").exploitability
    assert (row.method, row.lower_bound) == ("exact", False)


def test_the_bound_is_measured_on_other_seeds_than_picked_its_opponents():
    rewards = np.zeros((3, 2, 5, 4))
    rewards[1, 0, 0], rewards[1, 0, 1:] = -1, -0.4
    rewards[2, 1, 0], rewards[2, 1, 1:] = -1, -0.2
    rewards[0, 0, 1:] = -0.9
    assert protocol._scripted_bound(rewards)[0] == pytest.approx(0.3)


@pytest.mark.parametrize(("earned", "method"), [(0.1, "scripts"), (0.5, "trained")])
def test_a_trained_response_counts_only_if_it_beats_the_scripts(monkeypatch, earned, method):
    bound = SimpleNamespace(exploitability=earned, interval=None)
    monkeypatch.setattr("affray.experiments.training.response.trained_response", lambda *_: bound)
    rewards, setting = np.full((3, 2, 5, 4), -0.3), Setting("pillars-v1")
    found = protocol._exploitability(setting, None, "focus", rewards, Settings())
    assert found[:2] == (method, pytest.approx(max(earned, 0.3)))


class Tires:
    calls = 0

    def __call__(self, decision):
        self.calls += 1
        return ["attack:0" if self.calls < 2 else "hold"] * len(decision.members)


@pytest.mark.compiled
def test_a_policy_with_memory_gets_a_bound_and_no_exact_aggregate():
    result = evaluate(Tires, ["shield-v1"])
    [row] = result.scenarios
    assert (row.method, row.lower_bound, "memory" in row.reason) == ("scripts", True, True)
    assert row.exploitability > 0.5
    assert [mean.measure for mean in result.aggregates] == ["reward"]


@pytest.mark.compiled
def test_the_command_takes_policies_as_runs_and_writes_its_tables(tmp_path):
    tex, table = tmp_path / "table.tex", tmp_path / "table.csv"
    command = ["evaluate", "random", "focus", "--scenario", "shield-v1", "--json"]
    command += ["--scenario", "pillars-heldout-v1", "--latex", str(tex), "--csv", str(table)]
    first, again = (CliRunner().invoke(app, command, catch_exceptions=False) for _ in range(2))
    assert first.stdout == again.stdout
    result = json.loads(first.stdout)
    shield, pillars = result["scenarios"]
    assert (result["runs"], pillars["group"], pillars["lower_bound"]) == (
        "policies",
        "held out",
        True,
    )
    assert pillars["reward_by_run"][0] < pillars["reward_by_run"][1]
    assert result["aggregates"][1]["iqm"] == pytest.approx(shield["exploitability"])
    assert result["versions"]["numpy"] == np.__version__
    rows = list(csv.DictReader(table.read_text("utf-8-sig").splitlines()))
    assert [float(row["reward"]) for row in rows] == [shield["reward"], pillars["reward"]]
    assert f"pillars-heldout-v1 & ${pillars['reward']:+.3f}\\;[" in tex.read_text()


@pytest.mark.compiled
def test_a_name_stays_text_in_latex(tmp_path):
    def idle(decision):
        return ["hold"] * len(decision.members)

    idle.__name__ = "\\input{a_b}\n\n100%"
    evaluate(idle, ["shield-v1"]).write_latex(tmp_path / "table.tex")
    assert r"{\textbackslash{}input\{a\_b\} 100\% on" in (tmp_path / "table.tex").read_text()


@pytest.mark.parametrize(
    ("policy", "scenarios", "message"),
    [
        ("human", None, "both sides"),
        (Plan(name="wait", side="party", orders=[{"do": "fight"}]), None, "both sides"),
        ("random", ["duel"], "not in the protocol"),
        ([], None, "Name a policy"),
        (champion_of("percentile"), ["shield-v1"], "nothing to evaluate.*plays percentile"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(policy, scenarios, message):
    with pytest.raises(AffrayError, match=message):
        evaluate(policy, scenarios)


def test_the_protocol_does_not_load_torch():
    code = "import sys, affray.experiments.evaluation; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
