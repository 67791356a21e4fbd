"""Random play through every env, on generated scenarios whose values reach the limits.

    NUMBA_BOUNDSCHECK=1 python -m tests.soak [STEPS [SEED]]

A step is one decision of one fight. Actions are legal, masked, or not actions at all.
"""

import sys
import time
import warnings
from collections import Counter

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from affray.envs import percentile_v0, raw_v0
from affray.policies.names import SCRIPTS
from affray.rules.census import MAX_SIDE
from affray.rules.observations import BOUND
from affray.rules.terms import MAX_ROUNDS
from affray.scenarios import AffrayError
from affray.scenarios.maps import MAX_MAP
from tests.opt_in_strategies import any_scenarios, opting_in
from tests.strategies import RULESETS, mostly, plans, vast_scenarios

VERSIONS = {"raw": raw_v0, "percentile": percentile_v0}
NOT_ACTIONS = [-1, -(2**31), 2**32, 2**70, np.int8(-128), np.uint64(2**63)]
NOT_ACTIONS += [0.5, np.nan, None, "dance", b"\x01", [0, 1], {}]
# A map's size, and each side's count.
LONG = [((MAX_MAP, 1), (1, 9)), ((1, MAX_MAP), (40, 1)), ((MAX_MAP, 3), (70, 70))]
LARGEST = [((MAX_MAP, MAX_MAP), (MAX_SIDE, MAX_SIDE))]
STEPS_A_SCENARIO = 12_500
ROWS = 512


def pick_actions(env, masks, rng):
    """Mostly legal, and mostly not moves, which would be nearly all of an even draw."""
    rows, width = masks.shape
    actions, first = env.sample_actions(), env.action_names.index("flee")
    for lowest in (first, first + 6, first + 6):
        tried = rng.integers(lowest, width, rows)
        actions = np.where(masks[np.arange(rows), tried], tried, actions)
    return np.where(rng.random(rows) < 0.1, rng.integers(width, size=rows), actions)


def pick_action(view, rng):
    legal = np.flatnonzero(view["action_mask"])
    if rng.random() < 0.2:
        return int(rng.integers(len(view["action_mask"])))
    return rng.choice(legal[-6:] if rng.random() < 0.5 else legal)


def not_an_action(env, rng):
    return [len(env.action_names), *NOT_ACTIONS][rng.integers(len(NOT_ACTIONS) + 1)]


def check_refused(env, actions, tally):
    before = env.state()
    with pytest.raises(AffrayError):
        env.step(actions)
    assert (env.state() == before).all()
    tally["refused"] += 1


def check_view(view, reward):
    assert -BOUND <= view["observation"].min() <= view["observation"].max() <= BOUND
    assert view["action_mask"][..., 0].all()
    assert np.isfinite(reward).all()


def play_vector(scenario, opponent, steps, rng, tally):
    combatants = len(scenario.labels(0)) + len(scenario.labels(1))
    rows = combatants if scenario.ruleset == "raw" else -(-combatants // 16)
    fights = max(min(ROWS // rows, steps // 50), 1)
    opponents = opponent and {"foes": opponent}
    env = VERSIONS[scenario.ruleset].vector_env(
        scenario, fights=fights, opponents=opponents, copy=False
    )
    view, _ = env.reset(seed=int(rng.integers(2**32)))
    for step in range(steps // fights):
        actions = pick_actions(env, view["action_mask"], rng)
        if step % 100 == 7:
            wrong = actions.tolist()
            wrong[rng.integers(len(wrong))] = not_an_action(env, rng)
            check_refused(env, wrong, tally)
        view, reward, terminated, truncated, info = env.step(actions)
        if step % 8 == 0:  # a look at every observation would take longer than the play
            check_view(view, reward)
        tally["steps"] += fights
        tally["masked"] += int(info["masked_actions"][terminated | truncated].sum())


def play_parallel(scenario, steps, rng, tally):
    env = raw_v0.parallel_env(scenario, remove_fallen=rng.random() < 0.5)
    views, _ = env.reset(seed=int(rng.integers(2**32)))
    for step in range(steps):
        actions = {agent: pick_action(views[agent], rng) for agent in env.agents}
        if step % 4 == 0:
            check_refused(env, actions | {env.agents[-1]: not_an_action(env, rng)}, tally)
        views, rewards, *_ = env.step(actions)
        for agent, view in views.items():
            check_view(view, rewards[agent])
        if not env.agents:
            views, _ = env.reset()
        tally["steps"] += 1


def play_aec(scenario, steps, rng, tally):
    env = VERSIONS[scenario.ruleset].env(scenario, remove_fallen=rng.random() < 0.5)
    env.reset(seed=int(rng.integers(2**32)))
    for step in range(steps):
        view, reward, terminated, truncated, _ = env.last()
        check_view(view, reward)
        if terminated or truncated:
            env.step(None)
        else:
            if step % 4 == 0:
                check_refused(env, not_an_action(env, rng), tally)
            env.step(pick_action(view, rng))
            tally["steps"] += scenario.ruleset == "percentile"  # R.A.W's wait for the last agent
        if not env.agents:
            env.reset()


def play_single(scenario, others, steps, rng, tally):
    env = VERSIONS[scenario.ruleset].single_env(scenario, others=others)
    view, _ = env.reset(seed=int(rng.integers(2**32)))
    for step in range(steps):
        if step % 4 == 0:
            check_refused(env, not_an_action(env, rng), tally)
        view, reward, terminated, truncated, _ = env.step(pick_action(view, rng))
        check_view(view, reward)
        if terminated or truncated:
            view, _ = env.reset()
        tally["steps"] += 1


def soak(ruleset, examples, steps, number=0, shapes=(), others=tuple(SCRIPTS)):
    """Up to `steps` through the vector env on each scenario, and a few through the other envs."""
    tally = Counter()

    @seed(number)
    @settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(data=st.data(), dice=st.integers(0, 2**32))
    def play(data, dice):
        rng, few = np.random.default_rng(dice), min(steps // 4, 24)
        if shapes:
            scenario = data.draw(vast_scenarios(ruleset, *data.draw(st.sampled_from(shapes))))
            scenario = data.draw(st.just(scenario) | opting_in(scenario))
        else:
            scenario = data.draw(any_scenarios(ruleset))
        opponent = data.draw(st.sampled_from(list(SCRIPTS)) | plans(scenario, 1))
        other = data.draw(st.sampled_from(others))
        long = not shapes and data.draw(mostly(st.just(False), st.just(True), 9))
        endless = scenario.replace(max_rounds=MAX_ROUNDS) if long else scenario
        play_vector(endless, None, steps - steps // 5, rng, tally)
        play_vector(scenario, opponent, steps // 5, rng, tally)
        play_aec(scenario, 2 * few, rng, tally)
        if shapes is not LARGEST:  # one of its steps can play a whole fight
            play_single(scenario, other, few, rng, tally)
        if ruleset == "raw":
            play_parallel(scenario, few if shapes is not LARGEST else 2, rng, tally)
        tally["scenarios"] += 1
        tally["with opt-in rules"] += bool(scenario.features())

    play()
    return tally


def main(steps=10_000_000, number=0):
    warnings.simplefilter("error")  # uncompiled, NumPy warns of an overflow
    total, each = Counter(), min(STEPS_A_SCENARIO, steps // 100)
    for ruleset in RULESETS:
        total += soak(ruleset, steps // each // 2, each, number, others=[*SCRIPTS, "search@40"])
        total += soak(ruleset, 12, each // 10, number, LONG)
        if steps >= 10**6:
            total += soak(ruleset, 3, 20 if ruleset == "raw" else 2000, number, LARGEST)
    print(*(f"{count:,} {what}" for what, count in total.items()), sep=", ", end=", ")
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
