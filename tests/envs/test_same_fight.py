"""One seed and one list of actions give one fight, whichever interface plays it."""

import numpy as np
import pytest

from affray.agents import Battle
from affray.envs import raw_v0
from affray.experiments.simulate import simulate
from affray.scenarios import load
from tests.envs.driving import habit, version_of

OPEN = load("skirmish").replace(rules={"declare": "open"})
RAW = ["duel", "skirmish", "relic", "parley", "ambush", OPEN]
ALL = [*RAW, "shootout", "pursuit", "rescue"]


def through_mesa(scenario, seed):
    """Each step's actions, the observations behind them, and the outcome."""
    battle = Battle(scenario, seed=seed)
    choose, steps = habit(battle.arena.action_names), []
    while battle.running:
        rows = zip(battle.combatants, *battle.match.observe(0, len(battle.combatants)), strict=True)
        views = {c.agent: {"observation": o, "action_mask": m} for c, o, m in rows if c.deciding}
        actions = {agent: choose(view) for agent, view in views.items()}
        steps.append((views, actions))
        battle.resolve(actions)
    scores = battle.outcome.scores
    return steps, battle.outcome, scores


@pytest.mark.parametrize("scenario", RAW)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_parallel_env(scenario, seed):
    steps, outcome, _ = through_mesa(scenario, seed)
    env = raw_v0.parallel_env(scenario)
    seen, infos = env.reset(seed=seed)
    for views, actions in steps:
        np.testing.assert_equal({a: seen[a] for a in seen if infos[a]["deciding"]}, views)
        seen, _, _, _, infos = env.step(dict.fromkeys(env.agents, 0) | actions)
    assert env.outcome == outcome


@pytest.mark.parametrize("scenario", ALL)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_aec_env(scenario, seed):
    steps, outcome, _ = through_mesa(scenario, seed)
    env = version_of(scenario).env(scenario)
    env.reset(seed=seed)
    for views, actions in steps:
        for agent in env.agents if env.metadata["is_parallelizable"] else actions:
            assert env.agent_selection == agent
            if agent in views:  # so earlier agents' pending declarations are hidden
                np.testing.assert_equal(env.last()[0], views[agent])
            env.step(actions.get(agent, 0))
    assert env.outcome == outcome


@pytest.mark.parametrize("scenario", ALL)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_vector_env(scenario, seed):
    steps, outcome, _ = through_mesa(scenario, seed)
    env = version_of(scenario).vector_env(scenario, fights=3)
    seen, info = env.reset(seed=seed)
    for views, actions in steps:
        chosen = env.sample_actions()
        chosen[: env.rows_per_fight] = 0
        for row in info["deciding"][: env.rows_per_fight].nonzero()[0]:
            agent = env.arena.agents[info["agent"][row]]
            np.testing.assert_equal({key: seen[key][row] for key in seen}, views[agent])
            chosen[row] = actions[agent]
        seen, _, terminated, truncated, info = env.step(chosen)
    assert (terminated[0], truncated[0]) == (outcome.ending is not None, outcome.ending is None)
    assert (*env.arena.sides, None)[info["winner"][0]] == outcome.winner


@pytest.mark.parametrize("name", ["skirmish", "shootout"])
def test_simulate_and_the_single_env_play_the_fight_that_mesa_does(name):
    battle = Battle(name, {"party": "focus", "foes": "tactician"}, seed=4)
    battle.run_model()
    report = simulate(name, 1, {"party": "focus", "foes": "tactician"}, seed=4)
    assert report.mean_rounds == battle.outcome.rounds
    assert all(report.fates[agent][fate] == 1 for agent, fate in battle.outcome.fates.items())

    def holds(decision):
        return ["hold"] * len(decision.members)

    battle = Battle(name, {"party": holds, "foes": "tactician"}, seed=4)
    battle.run_model()
    env = version_of(name).single_env(name, others={"party": holds, "foes": "tactician"})
    env.reset(seed=4)
    total, over = 0, False
    while not over:
        _, reward, terminated, truncated, _ = env.step(0)
        total, over = total + reward, terminated or truncated
    assert env.outcome == battle.outcome
    assert total == pytest.approx(battle.outcome.scores["party"] - battle.outcome.scores["foes"])


def run(env, steps, rows):
    history = [env.reset(seed=11)[0]["observation"][:rows]]
    for _ in range(steps):
        seen, rewards, *_ = env.step(env.sample_actions())
        history += [seen["observation"][:rows].copy(), rewards[:rows].copy()]
    env.close()
    return history


@pytest.mark.parametrize("name", ["duel", "skirmish", "shootout"])
def test_batch_size_threads_and_copying_change_nothing(name):
    make, options = version_of(name).vector_env, {"opponents": {"foes": "tactician"}}
    rows = make(name, fights=3, **options).num_envs
    expected = run(make(name, fights=3, **options), 150, rows)
    for more in ({"fights": 8}, {"fights": 3, "threads": 2}, {"fights": 3, "copy": False}):
        np.testing.assert_equal(run(make(name, **more, **options), 150, rows)[1:], expected[1:])


@pytest.mark.parametrize("name", ["skirmish", "shootout"])
def test_a_python_opponent_meets_the_same_fights_as_its_compiled_twin(name):
    def at_random(decision):
        return [decision.choose(decision.legal(member)) for member in decision.members]

    compiled, python = (
        version_of(name).vector_env(name, fights=2, opponents={"foes": policy}, max_cycles=9)
        for policy in ("random", at_random)
    )
    np.testing.assert_equal(run(python, 90, None), run(compiled, 90, None))


@pytest.mark.parametrize("name", ["skirmish", "shootout"])
def test_the_single_env_is_the_same_with_and_without_rendering(name):
    results = []
    for render_mode in (None, "ansi"):
        env = version_of(name).single_env(name, agent="foes_1", render_mode=render_mode)
        steps, choose = [(env.reset(seed=2)[0], 0, False, False)], habit(env.action_names)
        while not (steps[-1][2] or steps[-1][3]):
            steps.append(env.step(choose(steps[-1][0])))
        results.append(steps)
    np.testing.assert_equal(*results)
