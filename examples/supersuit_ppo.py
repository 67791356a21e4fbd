"""Self-play with Stable-Baselines3's PPO, through SuperSuit. Needs `supersuit` and `sb3`.

This route has no masks, so a masked choice holds. `maskable_ppo.py` learns much sooner.
"""

import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import VecMonitor

from affray.envs import raw_v0


def train(samples: int = 100_000, seed: int = 0) -> PPO:
    rows = supersuit.pettingzoo_env_to_vec_env_v1(raw_v0.parallel_env("skirmish"))
    env = supersuit.concat_vec_envs_v1(rows, 4, base_class="stable_baselines3")
    # SuperSuit's env has no seed(), which PPO(seed=...) would call.
    env.venv.reset(seed=seed)
    set_random_seed(seed)
    model = PPO("MultiInputPolicy", VecMonitor(env), n_steps=64, batch_size=640, n_epochs=4)
    return model.learn(samples)


if __name__ == "__main__":
    episodes = train().ep_info_buffer
    print(f"The latest fights took {sum(e['l'] for e in episodes) / len(episodes):.0f} steps.")
