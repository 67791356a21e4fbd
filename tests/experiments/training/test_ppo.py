import numpy as np
import pytest
import torch

from affray.envs import percentile_v0, raw_v0
from affray.experiments.simulate import simulate
from affray.experiments.training.league import League, Syllabus
from affray.experiments.training.muon import Muon
from affray.experiments.training.network import Network
from affray.experiments.training.ppo import advantages, draw
from affray.experiments.training.run import Practice
from affray.experiments.training.settings import Settings
from affray.scenarios import load

NAN = np.nan


def gains(values, rewards, over, gae_lambda=0.5):
    columns = (np.array(column)[:, None] for column in (values, rewards, over))
    return advantages(*columns, gae_lambda)[:, 0]


def test_an_advantage_blends_the_errors_that_follow():
    # The errors are 1 + 2 - 1 = 2 and 3 + 8 - 2 = 9.
    np.testing.assert_equal(gains([1.0, 2, 8], [1.0, 3], [False, False]), [2 + 0.5 * 9, 9])


def test_rewards_between_decisions_go_to_the_one_before():
    np.testing.assert_equal(gains([1, NAN, NAN, 5], [1.0, 2, 4], [False] * 3), [11, NAN, NAN])


def test_nothing_is_bootstrapped_past_the_end_of_a_fight():
    found = gains([1, NAN, 50, 60], [3.0, 0, 0], [True, False, False])
    np.testing.assert_equal(found, [2, NAN, 10])


def test_a_decision_whose_sequel_was_not_played_only_bootstraps():
    np.testing.assert_equal(gains([1, 4, NAN], [1.0, 7], [False, False]), [4, NAN])


def test_draws_follow_the_chances_and_never_fall_on_a_masked_action():
    torch.manual_seed(0)
    actions, logs = draw(torch.tensor([-1e9, 0, -1e9, np.log(3), -1e9]).expand(20_000, 5).float())
    assert (torch.bincount(actions) / 20_000).tolist() == pytest.approx(
        [0, 0.25, 0, 0.75], abs=0.01
    )
    assert logs.exp().tolist() == pytest.approx((actions / 4).tolist())


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
@pytest.mark.parametrize(("precision", "error"), [(torch.bfloat16, 0), (torch.float32, 0.01)])
def test_muon_steps_as_pytorchs_does(shape, precision, error):
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    pair = Muon([ours], 0.1, precision), torch.optim.Muon([theirs], 0.1, 0, momentum=0.9)
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in pair:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=error, rtol=0)


def mid_fight(version, slots):
    env = version.vector_env(fights=4, slots=slots)
    seen = env.reset(seed=0)[0]
    for _ in range(3):
        seen = env.step(np.zeros(env.num_envs, int))[0]
    return env, torch.tensor(seen["observation"]), torch.tensor(seen["action_mask"])


def scrambled(rules):
    torch.manual_seed(0)
    network = Network(rules, 32, 16, True)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    return network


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


@pytest.mark.parametrize("scenario", ["rout", "shootout", "generated:raw"])
def test_only_those_who_are_in_the_fight_are_asked_and_rewards_are_by_team(scenario):
    league = League(Syllabus(scenario), Settings(rows=128), 0)
    names, random = league._tables[0].env.observation_names, np.random.default_rng(0)
    ended = 0
    for _ in range(120):
        rows = league.look()
        assert (rows.observations[:, names.index("self.active")] == 1).all()
        assert 0 < rows.taught <= rows.own <= len(rows.teams)
        assert not set(rows.teams[: rows.own]) & set(rows.teams[rows.own :])
        rewards, over = league.step((random.random(rows.masks.shape) * rows.masks).argmax(axis=1))
        if scenario != "generated:raw":
            np.testing.assert_allclose(rewards[::2], -rewards[1::2], atol=1e-9)
        ended += over.sum()
        league.renew()
    assert ended


def test_it_learns_to_beat_aggressive_and_the_file_plays_other_sizes():
    settings = Settings("party", "aggressive", samples=400_000, seed=0, threads=1)
    practice = Practice(Syllabus("skirmish"), settings)
    for _ in practice:
        pass
    policy = practice.policy()
    report = simulate("skirmish", 2000, {"party": policy, "foes": "aggressive"}, 1)
    assert report.rewards["party"] > 0.05
    for other in ("duel", load("horde").replace(max_rounds=2)):
        assert simulate(other, 1, policy, 1).mean_rounds >= 1


def test_it_learns_in_turn_order_too():
    practice = Practice(
        Syllabus("shootout"), Settings(None, "tactician", samples=300_000, seed=0, threads=1)
    )
    rewards = [point["reward"] for point in practice if "reward" in point]
    assert rewards[0] < -0.7 < -0.5 < rewards[-1]
