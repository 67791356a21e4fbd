import json

import numpy as np
import pytest

from affray.agents import Battle
from affray.envs import percentile_v0, raw_v0
from affray.scenarios import AffrayError, load

SINGLES = [
    (raw_v0.parallel_env, "skirmish"),
    (raw_v0.env, "skirmish"),
    (raw_v0.single_env, "skirmish"),
    (percentile_v0.env, "shootout"),
    (percentile_v0.single_env, "shootout"),
]


def late_in(name, folder):
    keys = {"scenario": name, "round": 7, "combatants": {"foes_0": {"fate": "escaped"}}}
    (folder / "late.json").write_text(json.dumps(keys))
    return {"snapshot": folder / "late.json"}


@pytest.mark.parametrize(("make", "name"), SINGLES)
def test_an_env_starts_from_a_snapshot_once(make, name, tmp_path):
    env = make(name, slots=8, max_cycles=9)
    battle = env.unwrapped.model
    env.reset(seed=1, options=late_in(name, tmp_path))
    assert (battle.round, battle["foes_0"].fate, env.unwrapped.max_cycles) == (7, "escaped", 9)
    env.reset()
    assert (battle.round, battle["foes_0"].fate) == (1, "active")


@pytest.mark.parametrize(("version", "name"), [(raw_v0, "skirmish"), (percentile_v0, "shootout")])
def test_a_batch_starts_every_fight_from_it_with_dice_of_its_own(version, name, tmp_path):
    env = version.vector_env(name, fights=3)
    env.reset(seed=1, options=late_in(name, tmp_path))
    single = version.env(name)
    single.reset(seed=1, options=late_in(name, tmp_path))
    np.testing.assert_array_equal(env.state(), [single.state()] * 3)
    for _ in range(6):
        env.step(env.sample_actions())
    assert len(np.unique(env.state(), axis=0)) == 3


def test_rewards_count_from_the_snapshot(tmp_path):
    env = raw_v0.parallel_env("skirmish")
    env.reset(options=late_in("skirmish", tmp_path))
    assert set(env.step({})[1].values()) == {0}


def test_a_battle_goes_back_to_its_snapshot():
    battle = Battle("skirmish", seed=4)
    battle.step()
    snapshot, drawn = battle.snapshot(), battle.draw()
    battle.run_model()
    battle.reset(5, snapshot)
    assert (battle.draw(), battle.running) == (drawn, True)


def test_a_refused_reset_leaves_the_fight_as_it_was(tmp_path):
    env = raw_v0.parallel_env("skirmish", max_cycles=5)
    env.reset(seed=1)
    before = env.state()
    for options, message in [
        ({"snapshot": Battle("duel").snapshot()}, "its scenario, 'duel', differs"),
        (late_in("skirmish", tmp_path), "7 is past the last, 5"),
        ({"snapshots": "late.json"}, "Did you mean 'snapshot'"),
        ({"snapshot": 3}, "a path or a Snapshot"),
    ]:
        with pytest.raises(AffrayError, match=message):
            env.reset(seed=2, options=options)
    np.testing.assert_array_equal(env.state(), before)


def test_a_battle_resumed_after_an_open_declaration_can_be_narrated():
    scenario = load("skirmish").replace(rules={"declare": "open"})
    first, second = (Battle(scenario, "aggressive", 0, record=True) for _ in range(2))
    first.match.step()
    second.reset(1, first.snapshot())
    second.step()
    assert (
        second.narrate().count("(foes) heads for") == first.narrate().count("(foes) heads for") > 0
    )
