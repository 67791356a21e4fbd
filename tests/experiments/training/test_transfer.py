import numpy as np
import pytest
import torch

from affray.envs.vector import BatchEnv
from affray.experiments.training.league import ScenarioMix
from affray.experiments.training.network import Network
from affray.experiments.training.report_card import Unexported
from affray.experiments.training.run import Trainer
from affray.experiments.training.settings import Settings
from affray.experiments.training.transfer import narrowed
from affray.policies.champion import champion_of
from affray.rules.errors import AffrayError
from affray.scenarios import load
from affray.scenarios.schema import RULESETS

CASES = [("raw", "skirmish"), ("raw", "relic"), ("percentile", "shootout")]


def assert_alike(one, other, name):
    env = BatchEnv("test", load(name), 16)
    env.reset(seed=0)
    for _ in range(6):
        for _ in range(5):
            seen = env.step(env.sample_actions())[0]
        chances = (policy.chances(*seen.values(), env.arena.slots) for policy in (one, other))
        np.testing.assert_allclose(*chances, atol=1e-4)


@pytest.mark.parametrize(("ruleset", "name"), CASES)
def test_a_narrowed_network_plays_a_plain_scenario_as_the_whole_one_does(ruleset, name):
    mix, plain = (ScenarioMix(f"generated:{ruleset}{kind}") for kind in ("", ":plain"))
    torch.manual_seed(0)
    network = Network(RULESETS[ruleset].fight, 32, 16, False, mix.extras)
    for weights in network.parameters():
        weights.data.normal_(0, 0.1)
    narrow = narrowed(network, ruleset, mix.extras)
    assert_alike(Unexported(network, mix), Unexported(narrow, plain), name)


@pytest.mark.parametrize(("width", "slot_width"), [(8, 8), (300, 70)])
@pytest.mark.parametrize(("ruleset", "name"), CASES[::2])
def test_a_network_that_adopts_a_file_plays_as_it_does(ruleset, name, width, slot_width):
    mix = ScenarioMix(f"generated:{ruleset}")
    settings = Settings(width=width, slot_width=slot_width, start="champion")
    network = Trainer(mix, settings).learner.network
    assert len(network.trunk.weight) >= width
    assert_alike(Unexported(network, mix), champion_of(ruleset), name)


@pytest.mark.parametrize(("ruleset", "name"), CASES)
def test_a_champions_two_files_play_alike(ruleset, name):
    assert_alike(champion_of(ruleset), champion_of(ruleset, True), name)


def test_a_run_cannot_start_from_a_network_of_the_other_rule_set(tmp_path):
    (file := tmp_path / "other.onnx").write_bytes(champion_of("percentile").model)
    with pytest.raises(AffrayError, match=r"other.onnx: .* generated:raw:plain"):
        Trainer(ScenarioMix("duel"), Settings(start=str(file)))
