"""Self-play with TorchRL's PPO loss, one network for each side. Needs `torchrl`."""

import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

from affray.envs import raw_v0


def learner(side: str, features: int, actions: int) -> tuple[ProbabilisticActor, ClipPPOLoss]:
    def network(output: str, size: int) -> TensorDictModule:
        layers = MLP(features, size, num_cells=[64, 64])
        return TensorDictModule(layers, [(side, "observation", "observation")], [(side, output)])

    actor = ProbabilisticActor(
        network("logits", actions),
        in_keys={"logits": (side, "logits"), "mask": (side, "action_mask")},
        out_keys=[(side, "action")],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
        log_prob_key=(side, "log_prob"),
    )
    loss = ClipPPOLoss(actor, network("value", 1))
    keys = ("action", "reward", "done", "terminated", "value", "advantage", "value_target")
    loss.set_keys(sample_log_prob=(side, "log_prob"), **{key: (side, key) for key in keys})
    loss.make_value_estimator(gamma=0.99, lmbda=0.9, time_dim=0)
    return actor, loss


def train(rollouts: int = 50, steps: int = 256, seed: int = 0) -> TensorDictSequential:
    torch.manual_seed(seed)
    game = raw_v0.parallel_env("skirmish")
    env = PettingZooWrapper(game, seed=seed)  # it groups the agents by side
    sizes = len(game.observation_names), len(game.action_names)
    actors, losses = zip(*(learner(side, *sizes) for side in env.group_map), strict=True)
    policy = TensorDictSequential(*actors)
    optimizer = torch.optim.Adam([p for loss in losses for p in loss.parameters()], 1e-3)
    for _ in range(rollouts):
        with torch.no_grad():
            rollout = env.rollout(steps, policy, break_when_any_done=False)
            for loss in losses:
                loss.value_estimator(rollout)
        for _ in range(4):
            optimizer.zero_grad()
            for loss in losses:
                terms = loss(rollout)
                (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimizer.step()
    return policy


if __name__ == "__main__":
    fight = PettingZooWrapper(raw_v0.parallel_env("skirmish")).rollout(1000, train())
    print(f"In one fight the party earned {fight['next', 'party', 'reward'][:, 0].sum():+.2f}.")
