"""BenchMARL needs an older TorchRL than other tests, so `.ci/installs benchmarl` runs these."""

import json

import numpy as np
import pytest
import torch

from affray.experiments.bench import baselines

pytest.importorskip("benchmarl")

from affray.envs.benchmarl import policy_of

# BenchMARL and its TorchRL warn about each other.
pytestmark = [pytest.mark.compiled, pytest.mark.filterwarnings("ignore")]


def test_the_example_leaves_a_policy_with_the_networks_chances(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trained = example("benchmarl_mappo")["train"]("shield-v1", steps=2000)
    with torch.no_grad():
        party = trained.policy(trained.env_func().reset())["party"][0]
    masks = party["action_mask"].numpy()
    chances = policy_of(trained, "party").chances(party["observation"].numpy(), masks, 2)
    for member, action in enumerate(party["action"]):
        assert chances[member, action] == pytest.approx(np.exp(party["log_prob"][member].item()))


def test_qmix_is_measured_and_tabulated(tmp_path, capsys):
    baselines.run(["shield-v1"], ["qmix"], [1], steps=2500)
    (runs := tmp_path / "runs.jsonl").write_text(capsys.readouterr().out)
    (point,) = json.loads(runs.read_text())["points"]
    assert sorted(point["opening"].values())[-2:] == [0, 1]  # it is greedy
    baselines.table(runs, tmp_path / "curves.svg")
    assert f"| QMIX | {point['exploitability']:.2f} |" in capsys.readouterr().out
    assert "QMIX, shield-v1" in (tmp_path / "curves.svg").read_text()
