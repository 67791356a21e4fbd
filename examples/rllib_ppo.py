"""Self-play with RLlib's PPO and one shared network. Needs the `rllib` extra.

It drives RLlib's runner and learner in this process, so it never starts Ray.
"""

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.tune.registry import register_env

from affray.envs import percentile_v0, raw_v0
from affray.envs.rllib import MaskedModule

register_env("skirmish", lambda _: ParallelPettingZooEnv(raw_v0.parallel_env("skirmish")))
register_env("shootout", lambda _: PettingZooEnv(percentile_v0.env("shootout")))


def train(
    env: str = "skirmish", rollouts: int = 20, steps: int = 256, seed: int = 0
) -> MultiAgentEnvRunner:
    config = (
        PPOConfig()
        .environment(env)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(lr=1e-3)
        .debugging(seed=seed)
    )
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    for _ in range(rollouts):
        runner.module.set_state(learner.module.get_state())
        learner.update(episodes=runner.sample(num_timesteps=steps), num_epochs=4)
    runner.module.set_state(learner.module.get_state())
    return runner


if __name__ == "__main__":
    (fight,) = train().sample(num_episodes=1)
    print(f"In one fight the party earned {fight.agent_episodes['party_0'].get_return():+.2f}.")
