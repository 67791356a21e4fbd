import pytest
import torch

pytestmark = pytest.mark.compiled


@pytest.mark.filterwarnings("ignore:.*Overriding environment rllib")
@pytest.mark.parametrize("env", ["skirmish", "shootout"])
def test_ppo_trains_the_masked_module_without_starting_ray(example, env):
    import ray

    train = example("rllib_ppo")["train"]
    untrained, runner = train(env, rollouts=0), train(env, rollouts=2, steps=64)
    pairs = zip(
        untrained.module["shared"].parameters(), runner.module["shared"].parameters(), strict=True
    )
    for before, after in pairs:
        assert torch.isfinite(after).all()
        assert not torch.equal(before, after)

    (fight,) = runner.sample(num_episodes=1)
    for agent in fight.agent_episodes.values():
        actions, masks = agent.get_actions(), agent.get_observations()["action_mask"]
        assert masks[range(len(actions)), actions].all()
    returns = {name: agent.get_return() for name, agent in fight.agent_episodes.items()}
    if env == "skirmish":  # in turn order, RLlib counts a return from the agent's first turn
        assert returns["party_0"] == pytest.approx(returns["party_1"])
        assert returns["party_0"] == pytest.approx(-returns["foes_0"])
    assert not ray.is_initialized()
