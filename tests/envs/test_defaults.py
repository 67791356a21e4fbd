"""What the envs do by default, what they observe, and how they meet bad input."""

import numpy as np
import pytest

from affray.envs import percentile_v0, raw_v0
from affray.scenarios import AffrayError
from tests.table import scenario

RAT = {"at": [1, 0], "health": 1, "armor": 2}
HERO = {"at": [0, 0], "health": 8, "brawn": 2, "melee": "sword", "cards": ["firebolt"]}
PAIR = scenario([HERO], [RAT, RAT | {"at": [3, 2], "wits": 3}], ["....", ".#..", "o..."])


def features(env, view):
    return dict(zip(env.observation_names, view["observation"].tolist(), strict=True))


def test_the_fallen_stay_with_a_hold_only_mask_and_the_sides_reward():
    env = raw_v0.parallel_env(PAIR)
    env.reset(seed=0)
    seen, rewards, terminated, _, infos = env.step({"party_0": "attack:0"})
    assert env.agents == env.possible_agents
    assert seen["foes_0"]["action_mask"].nonzero()[0].tolist() == [0]
    assert rewards == {"party_0": 0.25, "foes_0": -0.25, "foes_1": -0.25}
    assert (infos["foes_0"]["active"], terminated["foes_0"]) == (False, False)


def test_the_fallen_can_be_removed():
    env = raw_v0.parallel_env(PAIR, remove_fallen=True)
    env.reset(seed=0)
    assert env.step({"party_0": "attack:0"})[2] == {
        "party_0": False,
        "foes_0": True,
        "foes_1": False,
    }
    assert list(env.step({})[0]) == env.agents == ["party_0", "foes_1"]


def test_the_unconscious_are_never_removed():
    env = percentile_v0.env("rescue", remove_fallen=True)
    env.reset(seed=0)
    env.step(0)
    assert not env.infos["party_0"]["active"]
    assert not env.terminations["party_0"]


def test_an_observation_shows_the_table_from_the_observers_cell():
    env = raw_v0.parallel_env(PAIR)
    shown = features(env, env.reset(seed=0)[0]["party_0"])
    expected = {
        "fight.rounds_left": 60 / 64,
        "self.health": 8 / 16,
        "self.melee": 4 / 16,
        "ally:0.brawn": 2 / 4,
        "ally:1.active": 0,
        "foe:0.dx": 1 / 8,
        "foe:0.seen": 1,
        "foe:1.dx": 3 / 8,
        "foe:1.dy": 2 / 8,
        "foe:1.walk": 4 / 8,  # two along the top, since the wall's corner cannot be cut
        "foe:1.seen": 0,
        "foe:1.wits": 3 / 4,
        "card:0.strike": 1,
        "card:0.range": 5 / 8,
        "ground:1,1": 1,
        "ground:0,2": 0.5,
        "ground:-1,0": 1,
        "ground:1,0": 0,
    }
    assert {name: shown[name] for name in expected} == expected
    state = dict(zip(env.state_names, env.state().tolist(), strict=True))
    assert (state["foes_1.x"], state["foes_1.y"], state["foes_1.side"]) == (3 / 8, 2 / 8, 1)


def test_a_masked_action_holds_and_is_counted():
    parallel, single, aec = raw_v0.parallel_env(PAIR), raw_v0.single_env(PAIR), raw_v0.env(PAIR)
    vector = raw_v0.vector_env(PAIR, fights=1)
    wall = parallel.action_names.index("move:1,1")
    for env in (parallel, single, aec, vector):
        env.reset(seed=0)
    for count in (1, 2):
        assert parallel.step({"party_0": wall})[4]["party_0"]["masked_actions"] == count
        assert single.step(wall)[4]["masked_actions"] == count
        assert vector.step([wall, 0, 0])[4]["masked_actions"].tolist() == [count, 0, 0]
        for action in (wall, 0, 0):
            aec.step(action)
        assert [info["masked_actions"] for info in aec.infos.values()] == [count, 0, 0]
    assert parallel.model["party_0"].at == (0, 0)


@pytest.mark.parametrize(
    ("make", "wrap"),
    [
        (raw_v0.parallel_env, lambda action: {"party_0": action, "foes_0": 0, "foes_1": 0}),
        (raw_v0.env, lambda action: action),
        (raw_v0.single_env, lambda action: action),
        (lambda s, **o: raw_v0.vector_env(s, fights=1, **o), lambda action: [action, 0, 0]),
    ],
)
def test_bad_actions_raise_and_play_nothing(make, wrap):
    env = make(PAIR, masked="raise")
    with pytest.raises(AffrayError, match="reset"):
        env.step(wrap(0))
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(AffrayError, match=r"party_0.*move:1,1.*masked"):
        env.step(wrap(env.action_names.index("move:1,1")))
    lenient = make(PAIR)
    lenient.reset(seed=0)
    for action in (-1, len(env.action_names), 2**70, 1.0, None, "atack:0", [1, 2]):
        for each in (env, lenient):
            with pytest.raises(AffrayError):
                each.step(wrap(action))
    np.testing.assert_equal([env.state(), lenient.state()], [before, before])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: raw_v0.env("shootout"), "percentile_v0"),
        (lambda: raw_v0.env("skirmish", slots=3), "Use 5 to 8"),
        (lambda: raw_v0.env(render_mode="ascii"), "ansi"),
        (lambda: raw_v0.env().reset(seed=-1), "seed"),
        (lambda: raw_v0.single_env(agent="party_9"), "not an agent"),
        (lambda: raw_v0.single_env(others="tactican"), "Did you mean 'tactician'"),
        (lambda: raw_v0.vector_env(opponents={"foe": "focus"}), "Did you mean 'foes'"),
        (lambda: raw_v0.vector_env(fights=0), "fights"),
        (lambda: raw_v0.vector_env("horde", fights=10**6), "GiB"),
    ],
)
def test_bad_options_say_what_to_do(call, message):
    with pytest.raises(AffrayError, match=message):
        call()


def test_an_unknown_agent_raises():
    env = raw_v0.parallel_env(PAIR)
    env.reset(seed=0)
    with pytest.raises(AffrayError, match="'foes_2' is not an agent"):
        env.step({"foes_2": 0})


def test_the_vector_env_reports_an_end_and_then_starts_anew():
    env = raw_v0.vector_env(scenario([HERO], [RAT]), fights=2)
    attack = env.action_names.index("attack:0")
    first, _ = env.reset(seed=0)
    _, rewards, terminated, _, info = env.step([attack, 0, 0, 0])
    assert rewards.tolist() == [1, -1, 0, 0]
    assert terminated.tolist() == [True, True, False, False]
    assert info["active"].tolist() == [True, False, True, True]
    assert info["deciding"].tolist() == [False, False, True, True]
    seen, rewards, terminated, _, info = env.step([attack, 0, 0, 0])
    np.testing.assert_equal(seen["observation"][:2], first["observation"][:2])
    assert not rewards.any()
    assert not terminated.any()


@pytest.mark.parametrize("version", [raw_v0, percentile_v0])
def test_sampled_actions_are_legal_and_even(version):
    env = version.vector_env(fights=1, masked="raise")
    masks = env.reset(seed=0)[0]["action_mask"]
    counts = np.bincount([env.sample_actions()[0] for _ in range(6000)], minlength=masks.shape[1])
    expected = 6000 / masks[0].sum()
    assert np.all(abs(counts - expected * masks[0]) <= 4.5 * expected**0.5 * masks[0])


def test_a_fight_that_ends_before_the_agent_is_asked_ends_on_the_first_step():
    statue = {"at": [0, 0], "str": 9, "con": 9, "siz": 9, "dex": 9}
    still = scenario(
        [statue], [statue | {"at": [5, 0]}], ruleset="percentile", rules={"actions": []}
    )
    single, vector, aec = (
        percentile_v0.single_env(still),
        percentile_v0.vector_env(still, fights=1),
        percentile_v0.env(still),
    )
    for env in (single, vector, aec):
        env.reset(seed=0)
    assert single.step(0)[3]
    assert vector.step([0])[3].all()
    for _ in aec.possible_agents:
        aec.step(0)
    assert aec.last()[3]
