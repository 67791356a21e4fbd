"""Measure the stepping speed of other multi-agent environments (all from PyPI).

    python peers.py NAME [--seconds S] [--repeats R] [--config C] [--batch B]

It imports nothing from Affray, so that it runs in an environment of its own.
Prints one JSON line.  Every peer is driven with uniformly random legal actions;
choosing the actions, building the observations and resetting finished episodes
are all inside the timed region.  An *agent-step* is one decision by a living
agent; an *env-step* is one joint step of one environment (in Connect Four, one
move).  After a warm-up the loop runs R times for S seconds each, and the run
with the most agent-steps per CPU second is reported.  CPU seconds are summed
over all threads of the process.  On Linux, `taskset -c 0 python peers.py ...`
gives single-core figures for smax, which otherwise uses several threads.  With
a large --batch, raise --seconds too, so that a run covers whole episodes.

    NAME           pip install                       --config (default)
    smax           jaxmarl==0.2.0 jax==0.10.2        map name (3m)
    magent2        magent2==0.3.4                    map size (45; smallest 12)
    magent2-large  magent2==0.3.4                    map size (112)
    connect-four   pettingzoo==1.28.0 pygame-ce      -
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any


@dataclass
class Bench:
    """A peer ready to run.  `advance` does some work and returns (agent-steps, env-steps)."""

    package: str
    config: str
    agents: int
    obs_floats: int
    advance: Callable[[], tuple[int, int]]
    extra: dict = field(default_factory=dict)


def smax(args: argparse.Namespace) -> Bench:
    """JaxMARL SMAX with both teams controlled: jit(scan(vmap(step))) on the CPU."""
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    import jax.numpy as jnp
    from jaxmarl.environments.smax import SMAX, map_name_to_scenario

    name = args.config or "3m"
    batch = args.batch
    horizon = max(1, 8192 // batch)  # steps per call: keeps dispatch cost negligible
    env = SMAX(scenario=map_name_to_scenario(name))
    teams = (env.agents[: env.num_allies], env.agents[env.num_allies :])

    def step_one(key: Any, state: Any) -> Any:
        step_key, *team_keys = jax.random.split(key, 3)
        masks = env.get_avail_actions(state)
        actions: dict[str, Any] = {}
        for team, team_key in zip(teams, team_keys, strict=True):
            # Pick the k-th legal action: one random number per agent.
            ranks = jnp.cumsum(jnp.stack([masks[a] for a in team]).astype(jnp.int32), axis=1)
            k = (jax.random.uniform(team_key, (len(team),)) * ranks[:, -1]).astype(jnp.int32)
            actions.update(zip(team, (ranks <= k[:, None]).sum(axis=1), strict=True))
        obs, new_state, rewards, _, _ = env.step(step_key, state, actions)  # auto-resets
        outputs = ([obs[a] for a in env.agents], [rewards[a] for a in env.agents])
        return new_state, outputs, state.unit_alive.sum()

    def rollout(key: Any, states: Any) -> Any:
        # Every step's observations and rewards are returned, as into a rollout
        # buffer, so the compiler cannot discard them.
        def body(states: Any, key: Any) -> Any:
            states, outputs, alive = jax.vmap(step_one)(jax.random.split(key, batch), states)
            return states, (outputs, alive.sum())

        key, sub = jax.random.split(key)
        states, (outputs, alive) = jax.lax.scan(body, states, jax.random.split(sub, horizon))
        return key, states, outputs, alive.sum()

    key = jax.random.PRNGKey(0)
    _, states = jax.jit(jax.vmap(env.reset))(jax.random.split(key, batch))
    states = jax.tree.map(lambda x: jnp.asarray(x, dtype=x.dtype), states)  # drop weak types
    wall, cpu = time.perf_counter(), time.process_time()
    compiled = jax.jit(rollout).lower(key, states).compile()
    extra = {
        "compile_s": round(time.perf_counter() - wall, 1),
        "compile_cpu_s": round(time.process_time() - cpu, 1),
        "jax": jax.__version__,
    }

    def advance() -> tuple[int, int]:
        nonlocal key, states
        key, states, _, alive = jax.block_until_ready(compiled(key, states))
        return int(alive), batch * horizon

    config = f"SMAX {name}, batch {batch}"
    return Bench("jaxmarl", config, env.num_agents, env.obs_size, advance, extra)


def parallel_bench(package: str, config: str, env: Any) -> Bench:
    """Any PettingZoo parallel env whose agents share one unmasked Discrete action space."""
    obs, _ = env.reset(seed=0)
    choices = range(env.action_space(env.agents[0]).n)
    rng = random.Random(0)

    def advance() -> tuple[int, int]:
        if not env.agents:
            env.reset()
        living = len(env.agents)
        env.step(dict(zip(env.agents, rng.choices(choices, k=living), strict=False)))
        return living, 1

    return Bench(package, config, len(env.agents), max(o.size for o in obs.values()), advance)


def magent2(args: argparse.Namespace, default_size: int = 45) -> Bench:
    from magent2.environments import battle_v4

    size = int(args.config or default_size)
    env = battle_v4.parallel_env(map_size=size)
    return parallel_bench("magent2", f"battle_v4, map_size {size}", env)


def magent2_large(args: argparse.Namespace) -> Bench:
    return magent2(args, default_size=112)


def connect_four(args: argparse.Namespace) -> Bench:
    """PettingZoo's Connect Four through the AEC API, with its default wrappers."""
    from pettingzoo.classic import connect_four_v3

    env = connect_four_v3.env()
    rng = random.Random(0)

    def advance() -> tuple[int, int]:
        moves = 0
        env.reset()
        for _ in env.agent_iter():
            obs, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(rng.choice(obs["action_mask"].nonzero()[0].tolist()))
                moves += 1
        return moves, moves

    shape = env.observation_space(env.possible_agents[0])["observation"].shape
    return Bench("pettingzoo", "connect_four_v3 (AEC)", 2, math.prod(shape), advance)


PEERS: dict[str, Callable[[argparse.Namespace], Bench]] = {
    "smax": smax,
    "magent2": magent2,
    "magent2-large": magent2_large,
    "connect-four": connect_four,
}


def timed(advance: Callable[[], tuple[int, int]], seconds: float) -> dict:
    agent_steps = env_steps = 0
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    while True:
        agents, envs = advance()
        agent_steps += agents
        env_steps += envs
        wall = time.perf_counter() - wall_start
        if wall >= seconds:
            break
    cpu = max(time.process_time() - cpu_start, 1e-9)
    return {
        "agent_steps_per_s": round(agent_steps / wall),
        "env_steps_per_s": round(env_steps / wall),
        "agent_steps_per_cpu_s": round(agent_steps / cpu),
        "env_steps_per_cpu_s": round(env_steps / cpu),
        "mean_living_agents": round(agent_steps / env_steps, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=PEERS)
    parser.add_argument("--seconds", type=float, default=3.0, help="length of each timed run")
    parser.add_argument("--repeats", type=int, default=3, help="number of timed runs")
    parser.add_argument("--config", help="map or game; see the table above")
    parser.add_argument("--batch", type=int, default=64, help="parallel envs (smax only)")
    args = parser.parse_args()
    if min(args.seconds, args.repeats, args.batch) <= 0:
        parser.error("--seconds, --repeats and --batch must be positive")

    # Some peers print banners: send those to stderr, and keep stdout for the JSON line.
    stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    try:
        bench = PEERS[args.name](args)
    except ModuleNotFoundError as error:
        sys.exit(f"{error}; --help lists what to install for {args.name}")
    timed(bench.advance, min(args.seconds, 0.5))
    runs = [timed(bench.advance, args.seconds) for _ in range(args.repeats)]

    result = {
        "peer": args.name,
        "version": metadata.version(bench.package),
        "config": bench.config,
        "agents": bench.agents,
        "obs_floats": int(bench.obs_floats),
        **max(runs, key=lambda run: run["agent_steps_per_cpu_s"]),
        **bench.extra,
    }
    print(json.dumps(result), file=stdout, flush=True)


if __name__ == "__main__":
    main()
