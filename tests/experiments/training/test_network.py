import re

import numpy as np
import pytest
import torch

from affray.envs import percentile_v0, raw_v0
from affray.experiments.training.network import Network
from affray.experiments.training.senses import Senses
from affray.scenarios import Scenario


def mid_fight(version, slots):
    env = version.vector_env(fights=4, slots=slots)
    seen = env.reset(seed=0)[0]
    for _ in range(3):
        seen = env.step(np.zeros(env.num_envs, int))[0]
    return env, torch.tensor(seen["observation"]), torch.tensor(seen["action_mask"])


def scrambled(rules, fixed_maps=True):
    torch.manual_seed(0)
    network = Network(rules, 32, 16, fixed_maps)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    if fixed_maps:
        network.landmarks.cell_in.weight.data[0] = 0  # nobody's, which is never trained

    def ask(seen, masks):
        logits, values = network(network.senses(seen.T, masks.T.float()))
        return logits.T, values

    return ask


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_swapping_two_slots_swaps_their_actions(version):
    env, seen, masks = mid_fight(version, None)
    network, swap = scrambled(env.arena.rules), str.maketrans("03", "30")

    def other(name):
        group, dot, feature = name.partition(".")
        slotted = ("ally", "foe", "attack", "shoot", "chase", "aim", "grapple", "shove", "aid")
        if group.startswith(slotted) or (group.startswith("card") and not dot):
            return group[:-1] + group[-1].translate(swap) + dot + feature
        return name

    features = [env.observation_names.index(other(name)) for name in env.observation_names]
    actions = [env.action_names.index(other(name)) for name in env.action_names]
    logits, values = network(seen, masks)
    swapped = network(seen[:, features], masks[:, actions])
    torch.testing.assert_close(swapped, (logits[:, actions], values), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(logits, logits[:, actions], atol=0.01)


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_empty_slots_change_nothing(version):
    (small, *few), (large, *many) = mid_fight(version, None), mid_fight(version, 8)
    network = scrambled(small.arena.rules)
    shared = [large.action_names.index(name) for name in small.action_names]
    torch.testing.assert_close(network(*many)[0][:, shared], network(*few)[0], atol=1e-4, rtol=1e-4)


def standoff(version, turn=lambda x, y: [x, y]):
    """On a square map, which `turn` may flip about its diagonal."""
    ruleset = "raw" if version is raw_v0 else "percentile"
    kinds = ["archer", "fighter"] if version is raw_v0 else ["marshal", "brawler"]
    walls = [turn(4, 2), turn(4, 3)]
    rows = ["".join(".#"[[x, y] in walls] for x in range(9)) for y in range(9)]
    places = {"party": [(1, 1), (2, 6)], "foes": [(7, 3), (5, 6)]}
    sides = [
        {
            "name": name,
            "members": [
                {"creature": k, "at": turn(*at)} for k, at in zip(kinds, cells, strict=True)
            ],
        }
        for name, cells in places.items()
    ]
    env = version.vector_env(Scenario(ruleset=ruleset, map={"rows": rows}, sides=sides), fights=4)
    seen = env.reset(seed=0)[0]
    return env, torch.tensor(seen["observation"]), torch.tensor(seen["action_mask"])


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_flipping_the_map_flips_the_moves_of_a_network_for_any_map(version):
    (env, *plain), (_, *flipped) = standoff(version), standoff(version, lambda x, y: [y, x])
    names = [re.sub(r"move:(.*),(.*)", r"move:\2,\1", name) for name in env.action_names]
    actions = [env.action_names.index(name) for name in names]
    network = scrambled(env.arena.rules, fixed_maps=False)
    logits = network(*plain)[0]
    torch.testing.assert_close(network(*flipped)[0][:, actions], logits, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(logits, logits[:, actions], atol=0.01)


def test_it_senses_which_foes_could_strike_each_cell():
    env, seen, masks = standoff(raw_v0)
    threats = Senses(env.arena.rules, False)(seen.T, masks.T.float()).threats
    # For the party's archer at (1, 1): a bow at (7, 3) carries 6, and a charge from (5, 6) goes 3.
    cells = [(x, y) for y in range(-1, 4) for x in range(-1, 4)]
    assert threats[0, :, 0].tolist() == [x >= 1 for x, _ in cells]
    assert threats[1, :, 0].tolist() == [x >= 2 and y == 3 for x, y in cells]
