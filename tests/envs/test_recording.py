import numpy as np
import pytest

from affray.envs import percentile_v0, raw_v0
from affray.envs.recording import record_replays
from affray.rules.errors import AffrayError
from affray.viewer.replay_files import load_replay
from tests.envs.driving import episode, habit

both = pytest.mark.parametrize("version", [raw_v0, percentile_v0])


def ending_of(path):
    *_, last = load_replay(path).scenes()
    return last.beat.round, [pose.fate for pose in last.poses]


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@both
def test_the_chosen_episodes_are_saved_and_play_as_they_would_have(version, tmp_path):
    env, plain = record_replays(version.env(max_cycles=6), tmp_path, 2), version.env(max_cycles=6)
    for seed in range(3):
        assert episode(env, seed) == episode(plain, seed)
        assert env.unwrapped.model.match.recording == (seed != 1)
    assert names_in(tmp_path) == ["episode-000000.json", "episode-000002.json"]
    expected = plain.outcome.rounds, list(plain.outcome.fates.values())
    assert ending_of(tmp_path / "episode-000002.json") == expected


def test_an_episode_cut_short_is_kept_and_no_earlier_file_is_replaced(tmp_path):
    for _ in range(2):
        env = record_replays(raw_v0.parallel_env("duel"), tmp_path, lambda n: n == 1, ".html")
        for _ in range(2):
            env.reset()
            env.step({})
        env.close()
    assert names_in(tmp_path) == ["episode-000001-2.html", "episode-000001.html"]


@both
def test_the_single_env_records_everyone(version, tmp_path):
    env = record_replays(version.single_env(), tmp_path)
    (view, _), choose = env.reset(seed=3), habit(env.unwrapped.action_names)
    while not (outcome := env.unwrapped.outcome):
        view = env.step(choose(view))[0]
    expected = outcome.rounds, list(outcome.fates.values())
    assert ending_of(tmp_path / "episode-000000.json") == expected


@both
@pytest.mark.parametrize("opponents", [None, {"party": "random"}, {"foes": "champion"}])
def test_a_vector_envs_first_fight_is_recorded_as_it_was_played(version, opponents, tmp_path):
    inner = version.vector_env(fights=3, opponents=opponents, max_cycles=5, copy=False)
    env, ends = record_replays(inner, tmp_path), []
    env.reset(seed=1)
    while len(ends) < 3:
        _, _, terminated, truncated, _ = env.step(env.sample_actions())
        if terminated[0] or truncated[0]:
            ends.append(inner._batch.column("units")[0][["health", "band"]].tolist())
    for number, expected in enumerate(ends):
        *_, last = load_replay(tmp_path / f"episode-00000{number}.json").scenes()
        assert last.beat.phase == "ending"
        assert [pose[2:4] for pose in last.poses] == expected


def test_stable_baselines_can_train_through_it(tmp_path):
    from affray.envs.sb3 import SB3Env

    env = SB3Env(raw_v0.vector_env("duel", fights=2, max_cycles=1))
    env.env = record_replays(env.env, tmp_path)
    env.reset()
    env.step(np.zeros(4, int))
    assert ending_of(tmp_path / "episode-000000.json") == (1, ["active", "active"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": np}, "an Affray env"),
        ({"every": 0}, "from 1 up"),
        ({"suffix": "html"}, "Did you mean '.html'"),
        ({"folder": __file__}, "cannot be made"),
    ],
)
def test_bad_options_are_refused(options, message, tmp_path):
    with pytest.raises(AffrayError, match=message):
        record_replays(**{"env": raw_v0.env("duel"), "folder": tmp_path} | options)
