"""After a change that is meant, run `python -m tests.golden.record` and read the diff."""

import pytest

from tests.golden.record import FOLDER, small_scenarios, transcript


@pytest.mark.parametrize("name", small_scenarios())
def test_a_bundled_scenario_plays_as_recorded(name):
    assert transcript(name) == (FOLDER / f"{name}.txt").read_text()


def test_every_recording_is_of_a_bundled_scenario():
    assert {path.stem for path in FOLDER.glob("*.txt")} == set(small_scenarios())
