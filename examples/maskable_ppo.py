"""Train the party with sb3-contrib's MaskablePPO. Needs the `sb3` extra."""

import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from affray.envs import raw_v0
from affray.envs.sb3 import SB3Env


def skirmishes(fights: int) -> VecMonitor:
    batch = raw_v0.vector_env("skirmish", fights=fights, opponents={"foes": "aggressive"})
    return VecMonitor(SB3Env(batch))


def train(samples: int = 2_000_000, seed: int = 0) -> MaskablePPO:
    # A rollout has n_steps rows for each of the 5 members in each of the 512 fights.
    model = MaskablePPO(
        "MlpPolicy",
        skirmishes(512),
        n_steps=4,
        batch_size=2048,
        n_epochs=1,
        learning_rate=1e-2,
        gamma=0.9,
        gae_lambda=0.5,
        ent_coef=0.003,
        policy_kwargs={"activation_fn": torch.nn.ReLU},
        seed=seed,
    )
    return model.learn(samples)


def mean_reward(model: MaskablePPO, fights: int = 200, seed: int = 1000) -> float:
    env = skirmishes(fights)
    env.seed(seed)
    return float(evaluate_policy(model, env, n_eval_episodes=env.num_envs)[0])


def save(model: MaskablePPO, path: str) -> None:
    """As a policy that Affray can name. It needs the `train` extra too."""
    from affray.experiments.training.export import export

    actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    export(actor, path, "raw", slots=5, logits=lambda actor, seen, mask: actor(seen))


if __name__ == "__main__":
    trained = train()
    print(f"Mean reward against aggressive: {mean_reward(trained):+.2f}")
    save(trained, "maskable.onnx")
