"""The libraries' own checks. Any warning from them fails the test."""

import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env

from affray.envs import percentile_v0, raw_v0
from tests.envs.driving import version_of

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # importing them loads games that warn about themselves
    from pettingzoo import test as checks

SCENARIOS = ["duel", "skirmish", "ambush", "relic", "parley", "shootout", "rescue", "pursuit"]
RAW = SCENARIOS[:5]


@pytest.mark.parametrize("remove_fallen", [False, True])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_aec_api(scenario, remove_fallen):
    checks.api_test(version_of(scenario).env(scenario, remove_fallen=remove_fallen), 300)


@pytest.mark.parametrize("remove_fallen", [False, True])
@pytest.mark.parametrize("scenario", RAW)
def test_parallel_api(scenario, remove_fallen):
    checks.parallel_api_test(raw_v0.parallel_env(scenario, remove_fallen=remove_fallen), 300)


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_seeds_and_states(version):
    checks.seed_test(version.env)
    checks.state_test(version.env(), raw_v0.parallel_env())


def test_parallel_seeds_and_max_cycles():
    checks.parallel_seed_test(raw_v0.parallel_env)
    checks.max_cycles_test(raw_v0)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_gymnasium_check_env(scenario):
    check_env(version_of(scenario).single_env(scenario))


def test_the_envs_are_registered():
    assert len(pettingzoo.make("parallel", "affray/raw-v0", scenario="duel").possible_agents) == 2
    assert pettingzoo.make("aec", "affray/percentile-v0", max_cycles=7).unwrapped.max_cycles == 7
    for ruleset, rows in (("raw", 30), ("percentile", 3)):
        env = gymnasium.make(f"affray/{ruleset}-v0")
        assert env.reset(seed=0)[0] in env.observation_space
        assert gymnasium.make_vec(f"affray/{ruleset}-v0", num_envs=3).num_envs == rows


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_gymnasium_vector_wrappers_accept_the_vector_env(version):
    inner = version.vector_env(fights=3, max_cycles=2)
    env = gymnasium.wrappers.vector.RecordEpisodeStatistics(inner)
    env = gymnasium.wrappers.vector.DictInfoToList(env)
    seen, _ = env.reset(seed=0)
    episodes = 0
    for _ in range(80):
        assert seen in env.observation_space
        seen, rewards, terminated, truncated, infos = env.step(env.action_space.sample())
        assert rewards.shape == terminated.shape == truncated.shape == (env.num_envs,)
        episodes += sum("episode" in info for info in infos)
    assert episodes > 0


@pytest.mark.parametrize(("first", "second"), [("duel", "horde"), ("rescue", "battlefield")])
def test_eight_slots_give_every_scenario_the_same_spaces(first, second):
    small, large = (version_of(name).env(name, slots=8) for name in (first, second))
    assert small.observation_space("party_0") == large.observation_space("foes_9")
    assert small.action_names == large.action_names
    assert len(set(small.observation_names)) == len(small.observation_names)
    small.reset(seed=0)
    view = small.observe("party_0")["observation"]
    assert not np.any(view[[name.startswith("foe:7") for name in small.observation_names]])
