import pytest
import torch
from torchrl.envs import PettingZooWrapper, check_env_specs

from affray.envs import percentile_v0, raw_v0

pytestmark = [
    pytest.mark.compiled,
    pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested"),
]


def test_the_example_trains_both_sides_and_respects_the_masks(example):
    train = example("torchrl_ppo")["train"]
    untrained, policy = train(rollouts=0), train(rollouts=2, steps=64)
    for before, after in zip(untrained.parameters(), policy.parameters(), strict=True):
        assert torch.isfinite(after).all()
        assert not torch.equal(before, after)

    game = raw_v0.parallel_env("skirmish", masked="raise")
    fight = PettingZooWrapper(game, seed=1).rollout(1000, policy)
    assert game.outcome is not None  # a death did not end the rollout early
    scores = game.outcome.scores
    earned = fight["next", "party", "reward"].sum(0).flatten()
    assert earned.tolist() == pytest.approx([scores["party"] - scores["foes"]] * 5, abs=1e-5)


def test_turn_order_needs_only_use_mask():
    game = percentile_v0.env("brawl", max_cycles=3)
    env = PettingZooWrapper(game, use_mask=True, seed=0)
    check_env_specs(env)
    assert env.rollout(1000)["next", "done"][-1]
    assert game.outcome is not None
