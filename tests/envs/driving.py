"""Ways to play an env through, shared by the env tests."""

import zlib

import numpy as np

from affray.envs import percentile_v0, raw_v0
from affray.scenarios import load


def version_of(scenario):
    return raw_v0 if load(scenario).ruleset == "raw" else percentile_v0


def habit(names):
    """A warlike choice that depends on the observation alone, so every interface can repeat it."""
    keen = np.array([1 if name.startswith("move") else 12 for name in names])

    def choose(view):
        weights = view["action_mask"] * keen
        rng = np.random.default_rng(zlib.crc32(view["observation"].tobytes()))
        return int(rng.choice(len(names), p=weights / weights.sum()))

    return choose


def finish(env, limit=10**6):
    """Play an AEC env on from where it is. Returns what each turn showed."""
    choose, seen = habit(env.unwrapped.action_names), []
    for agent in env.agent_iter(limit):
        view, reward, terminated, truncated, info = env.last()
        seen.append((agent, view["observation"].tobytes(), reward, terminated, truncated, info))
        env.step(None if terminated or truncated else choose(view))
    return seen


def episode(env, seed=None):
    env.reset(seed=seed)
    return finish(env)


def returns(seen):
    totals = {}
    for agent, _, reward, *_ in seen:
        totals[agent] = totals.get(agent, 0) + reward
    return totals
