import math
import pickle
import subprocess
import sys
from collections import Counter
from importlib.resources import files

import numpy as np
import onnx
import pytest

from affray.engine.executor import Executor
from affray.envs import percentile_v0, raw_v0
from affray.experiments.common.setting import Setting
from affray.experiments.simulate import simulate
from affray.experiments.solver import Game
from affray.experiments.training.export import as_policy, export, save
from affray.policies.champion import champion_of
from affray.policies.contract import ENVS, Contract
from affray.policies.difficulty import Weakened
from affray.policies.names import resolve
from affray.policies.players import new_match
from affray.rules.errors import AffrayError
from affray.scenarios import Arena, Plan, load
from affray.scenarios.generator import generate
from tests.policies.networks import at_random, by_names, linear_model


def first_choices(scenario, policy, trials=3000):
    match, chosen = new_match(Arena(scenario), policy), Counter()
    for seed in range(trials):
        match.reset(seed)
        match.declare(0)
        chosen[match.arena.action_names[match.fight.choices[0]]] += 1 / trials
    return chosen


def in_python(policy):
    return lambda decision: policy(decision)


def test_actions_are_drawn_by_their_chances_and_a_masked_one_never():
    policy = by_names({"attack:0": math.log(3), "flee": 0, "surrender": 5})
    chosen = first_choices("standoff-v2", policy)
    assert chosen == pytest.approx({"attack:0": 0.75, "flee": 0.25}, abs=0.025)


def test_a_network_with_more_slots_finds_each_feature_and_action_in_its_own_place():
    # The sergeant has 16 Health, which is observed as 1.
    weights = {("foe:0.health", "chase:0"): math.log(4), ("foe:1.health", "flee"): 9}
    chosen = first_choices("standoff-v2", by_names({"chase:0": 0, "flee": 0}, weights))
    assert chosen == pytest.approx({"chase:0": 0.8, "flee": 0.2}, abs=0.025)


CROWD = next(
    s for seed in range(99) if Arena(s := generate("percentile", seed, plain=True)).sizes.crowd
)
OPEN = load("rout").replace(rules={"declare": "open"})


@pytest.mark.parametrize("scenario", ["skirmish", "parley", OPEN, "shootout", CROWD])
@pytest.mark.parametrize("foes", ["tactician", "focus@70%", "network"])
def test_a_batch_plays_the_fights_that_single_matches_play(scenario, foes):
    setting = Setting(scenario)
    network = at_random(setting.arena.scenario.ruleset)
    policies = {"party": network, "foes": Weakened(network, 0.8) if foes == "network" else foes}
    [together] = Executor(1).play([setting.batch(policies, 5, 6)])
    match = new_match(setting.arena, policies)
    for number, (outcome, fates) in enumerate(zip(*together, strict=True)):
        match.reset(5, number)
        while not match.over:
            match.step()
        assert match.round == outcome["rounds"]
        assert match.fight.units["fate"].tolist() == fates.tolist()


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_the_vector_env_plays_a_network_as_it_plays_a_function(version):
    network = at_random(version.env().arena.scenario.ruleset)
    pair = [
        version.vector_env(fights=3, opponents={"foes": p}) for p in (network, in_python(network))
    ]
    np.testing.assert_equal(*(env.reset(seed=1) for env in pair))
    random, endings = np.random.default_rng(0), 0
    for _ in range(250):
        actions = pair[0].sample_actions()
        assert (actions == pair[1].sample_actions()).all()
        actions[0] = random.integers(len(pair[0].action_names))  # most likely masked
        batched, single = (env.step(actions) for env in pair)
        np.testing.assert_equal(batched, single)
        endings += (batched[4]["ending"] > 0).any()
    assert endings > 2


@pytest.mark.parametrize("name", ["shield-v1", "quarry-v2"])
def test_exploitability_from_a_batch_agrees_with_enumerating_the_draws(name):
    game, network = Game(load(name).replace(max_rounds=2)), at_random("raw")
    one_by_one = in_python(network)
    one_by_one.by_position = True
    assert game.exploit(network).rewards == pytest.approx(
        game.exploit(one_by_one).rewards, abs=1e-6
    )


def test_a_file_plays_wherever_a_policy_is_named_and_survives_a_copy(tmp_path):
    save(by_names({"flee": 0}), path := tmp_path / "Runner.ONNX")
    for policy in (path, str(path), pickle.loads(pickle.dumps(resolve(path)))):
        assert simulate("duel", 20, {"party": policy, "foes": "coward"}, 0).endings["escape"] == 1


def relabelled(policy, **changes):
    model = onnx.load_from_string(policy.model)
    onnx.helper.set_model_props(
        model, policy.metadata | {f"affray.{k}": v for k, v in changes.items()}
    )
    return model.SerializeToString()


def flipped(model):
    at = len(model) // 2
    return model[:at] + bytes([model[at] ^ 1]) + model[at + 1 :]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: b"", "damaged"),
        (lambda p: b"ruleset = 'raw'", "not an ONNX model"),
        (lambda p: p.model[:-900], "damaged"),
        (lambda p: flipped(p.model), "checksum is wrong"),
        (lambda p: relabelled(p, format=""), "not an Affray policy"),
        (lambda p: relabelled(p, format="3"), "newer than 2"),
        (lambda p: relabelled(p, env="raw_v7"), "trained on 'raw_v7', and this is raw_v0"),
        (lambda p: relabelled(p, ruleset="chess"), "'chess'"),
        (lambda p: relabelled(p, slots="9"), "slots"),
        (lambda p: relabelled(p, action_names="[]"), "action_names are not those of raw_v0"),
        (lambda p: relabelled(p, observation_names="{"), "observation_names are not those"),
        (lambda p: at_random("percentile").model, "plays percentile, and this is a raw scenario"),
        (lambda p: by_names({"hold": 0}, slots=4).model, "takes 4 slots, and this needs 5"),
        (lambda p: by_names({"hold": 3e38}, {("self.active", "hold"): 3e38}).model, "not numbers"),
    ],
)
def test_a_mismatched_or_damaged_file_is_refused_by_name(spoil, message, tmp_path):
    (path := tmp_path / "ogre.onnx").write_bytes(spoil(at_random("raw")))
    with pytest.raises(AffrayError, match=rf"ogre\.onnx.*{message}"):
        simulate("skirmish", 1, path)


def test_a_network_of_the_wrong_shape_is_not_written(tmp_path):
    with pytest.raises(AffrayError, match="does not turn any number of rows"):
        export(linear_model(np.zeros((7, 3)), np.zeros(3)), tmp_path / "odd.onnx", "raw", 8)
    assert not list(tmp_path.iterdir())


def test_a_torch_module_exports_with_its_masked_softmax_and_no_paths(tmp_path):
    import torch

    features, actions = map(len, Contract("raw", 5).names())
    layer, path = torch.nn.Linear(features, actions), tmp_path / "mine.onnx"
    export(layer, path, "raw", 5, lambda network, seen, _: network(seen))
    seen = raw_v0.vector_env("skirmish", fights=2).reset(seed=0)[0]
    weights = seen["action_mask"] * np.exp(
        layer(torch.tensor(seen["observation"])).detach().numpy()
    )
    chances = resolve(path).chances(seen["observation"], seen["action_mask"], 5)
    np.testing.assert_allclose(chances, weights / weights.sum(axis=1, keepdims=True), atol=1e-6)
    assert b".py" not in path.read_bytes()
    assert layer.training
    assert versions(path.read_bytes()) == (8, {"": 18})


def test_a_relabelled_model_can_be_sealed_again():
    model = onnx.load_from_string(relabelled(at_random("raw"), format="3"))
    assert as_policy(model, "raw", 8).metadata["affray.format"] == "1"


def test_the_contract_names_the_envs_of_today():
    assert [version.env().metadata["name"] for version in (raw_v0, percentile_v0)] == [
        *ENVS.values()
    ]


@pytest.mark.parametrize(
    ("ruleset", "scenario"), [("raw", "hoard-heldout-v1"), ("percentile", "rescue")]
)
def test_champion_is_small_and_outscores_tactician_where_the_docs_say(ruleset, scenario):
    assert len((files("affray.policies.champions") / f"{ruleset}.onnx").read_bytes()) < 2_000_000
    rewards = [simulate(scenario, 3000, {s: "Champion"}, 1).rewards[s] for s in ("party", "foes")]
    assert sum(rewards) / 2 > 0.03


@pytest.mark.parametrize("scenario", ["skirmish", "shootout"])
def test_champion_is_stalled_neither_by_itself_nor_by_a_side_that_only_holds(scenario):
    waiting = Plan(name="wait", side="party", orders=[{"do": "hold"}])
    for party in (waiting, "champion"):
        report = simulate(scenario, 200, {"party": party, "foes": "champion"}, 1)
        assert report.endings["timeout"] < 0.05


def test_champion_plays_without_torch_and_without_telemetry():
    code = """
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from affray.experiments.simulate import simulate
simulate("duel", 2, "champion")
assert not {"torch", "onnx"} & set(sys.modules) and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def versions(model):
    model = onnx.ModelProto.FromString(model)
    return model.ir_version, {opset.domain: opset.version for opset in model.opset_import}


def test_policy_files_keep_to_the_versions_of_onnxruntime_1_15():
    # It reads up to IR 9 and opset 19.
    features, actions = map(len, Contract("raw", 8).names())
    newer = linear_model(np.zeros((features, actions)), np.zeros(actions))
    newer.ir_version, newer.opset_import[0].version = 10, 21
    for policy in (as_policy(newer, "raw", 8), champion_of("raw"), champion_of("percentile")):
        assert versions(policy.model) == (8, {"": 18})


def test_a_network_that_gives_no_numbers_is_not_exported(tmp_path):
    features, actions = map(len, Contract("raw", 8).names())
    model = linear_model(np.full((features, actions), np.nan), np.zeros(actions))
    with pytest.raises(AffrayError, match="not numbers"):
        export(model, tmp_path / "diverged.onnx", "raw", 8)
    assert not list(tmp_path.iterdir())
