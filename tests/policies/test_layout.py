import json
import math

import numpy as np
import onnx
import pytest

from affray.experiments.training.export import export
from affray.policies.champion import champion_of
from affray.policies.contract import BLANK, CHECKSUM, NAMES, Contract, sealed
from affray.policies.layout import Columns
from affray.policies.names import resolve
from affray.policies.trained import Trained
from affray.rules.errors import AffrayError
from affray.rules.variants import Feature
from affray.scenarios import load
from tests.policies.networks import by_names, linear_model

DOORS, FOG, ROUTES = (1 << feature for feature in (Feature.DOORS, Feature.FOG, Feature.ROUTES))
EVERYTHING = sum(1 << feature for feature in Feature)


def chances(policy, extras, seen, legal, slots=2):
    features, actions = Contract(policy.ruleset, slots, extras).names()
    observation = np.array([[seen.get(name, 0) for name in features]], np.float32)
    mask = np.array([[name in legal for name in actions]], np.int8)
    [row] = policy.chances(observation, mask, slots, extras)
    return {name: chance for name, chance in zip(actions, row, strict=True) if chance > 1e-9}


@pytest.mark.parametrize("ruleset", ["raw", "percentile"])
def test_dropping_the_later_slots_gives_the_layout_of_fewer(ruleset):
    whole = Contract(ruleset, 8, EVERYTHING).names()
    for slots in range(1, 9):
        assert whole.with_slots(slots) == Contract(ruleset, slots, EVERYTHING).names()


@pytest.mark.parametrize("ruleset", ["raw", "percentile"])
def test_a_champion_ignores_what_it_does_not_know(ruleset):
    seen = {"self.active": 1, "self.health": 0.5, "foe:0.max_health": 1, "foe:0.dx": 0.25}
    legal, champion = ["hold", "flee", "move:1,0"], champion_of(ruleset)
    extended = chances(champion, EVERYTHING, seen | {"self.harm": 1}, [*legal, "open", "flee:1"])
    assert extended == pytest.approx(chances(champion, 0, seen, legal))


@pytest.mark.parametrize("legal", [["open"], ["hold", "open"]])
def test_one_that_knows_nothing_legal_holds(legal):
    assert chances(by_names({"flee": 200}), DOORS, {}, legal) == {"hold": 1}


@pytest.mark.parametrize(
    ("extras", "expected"),
    [
        (DOORS | FOG, {"hold": 1 / 7, "open": 2 / 7, "flee": 4 / 7}),
        (FOG | ROUTES, {"hold": 1 / 5, "flee": 4 / 5}),
        (0, {"hold": 1 / 2, "flee": 1 / 2}),
    ],
)
def test_a_file_with_extras_finds_those_that_a_scenario_has(extras, expected):
    weights = {("foe:1.unseen", "flee"): math.log(4), ("door:0.closed", "open"): math.log(2)}
    policy = by_names({"hold": 0, "flee": 0, "open": 0}, weights, extras=DOORS | FOG)
    seen = {"foe:1.unseen": 1, "door:0.closed": 1, "route:0.left": 1}
    assert chances(policy, extras, seen, ["hold", "flee", "open", "flee:1"]) == pytest.approx(
        expected
    )
    assert policy.metadata["affray.format"] == "2"


def test_features_that_share_a_name_are_matched_in_order():
    arrange = Columns(["hazard", "toil", "hazard"], ["hazard", "cover", "hazard", "hazard"])
    assert arrange(np.array([[1, 2, 3]])).tolist() == [[1, 0, 3, 0]]


def test_a_file_plays_on_when_the_rules_gain_a_field():
    names = ["self.health", "self.active"], ["flee", "hold"]
    model = linear_model(np.array([[math.log(3), 0], [0, 0]]), np.zeros(2))
    older = {key: json.dumps(some) for key, some in zip(NAMES, names, strict=True)}
    onnx.helper.set_model_props(model, Contract("raw", 2).metadata() | older | {CHECKSUM: BLANK})
    policy = Trained(sealed(model.SerializeToString()), "older")
    found = chances(policy, 0, {"self.health": 1}, ["hold", "flee", "attack:0"])
    assert found == pytest.approx({"flee": 0.75, "hold": 0.25})


def test_a_network_for_an_extended_env_is_exported_with_its_scenario(tmp_path):
    import torch

    scenario, path = load("duel").replace(rules={"sight": "side"}), tmp_path / "mine.onnx"
    layout = Contract("raw", 1, FOG).names()
    layer = torch.nn.Linear(*map(len, layout))
    with pytest.raises(AffrayError, match="Give the `slots` and the `scenario`"):
        export(layer, path, "raw", 1, lambda network, seen, _: network(seen))
    export(layer, path, "raw", 1, lambda network, seen, _: network(seen), scenario)
    assert resolve(path).layout == layout
