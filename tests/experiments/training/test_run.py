import csv
import itertools
import json
import threading
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from affray.experiments.solver import Game
from affray.experiments.training import checkpoint, league, run
from affray.experiments.training.league import Syllabus
from affray.experiments.training.response import trained_response
from affray.experiments.training.run import Practice, train
from affray.experiments.training.settings import Settings
from affray.policies.names import resolve
from affray.rules.errors import AffrayError
from affray.scenarios import load
from affray.scenarios.changes import changed

TINY = Settings(samples=12_000, threads=1, width=16, slot_width=8, rows=128)


def interrupted(folder, monkeypatch):
    def stop(point):
        if point["progress"] > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "_SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("duel", folder / "ogre.onnx", TINY, stop)
    monkeypatch.undo()
    return checkpoint.read_header(folder / "ogre.run" / "checkpoint.npz")


def test_a_stopped_run_resumes_and_leaves_a_policy_a_curve_and_a_log(tmp_path, monkeypatch):
    before, points = interrupted(tmp_path, monkeypatch), []
    assert not (tmp_path / "ogre.onnx").exists()
    done = train("duel", tmp_path / "ogre.onnx", TINY, points.append)
    assert 6000 < before["point"]["samples"] < points[0]["samples"] < 12_000 <= done.samples
    assert done.seed == before["recipe"]["seed"]
    assert json.loads(resolve(done.out).metadata["affray.training"])["scenarios"] == ["duel"]

    samples = [point["samples"] for point in done.curve]
    assert samples == sorted(set(samples))
    assert samples[0] < 1000
    with (tmp_path / "ogre.run" / "curve.csv").open(encoding="utf-8-sig") as file:
        assert [int(row["samples"]) for row in csv.DictReader(file)] == samples
    assert ElementTree.parse(tmp_path / "ogre.run" / "curve.svg").find("{*}polyline").get("points")
    assert [e.step for e in EventAccumulator(done.folder).Reload().Scalars("entropy")] == samples


def test_a_checkpoint_holds_all_that_the_next_update_uses(tmp_path):
    first, second = (Practice(Syllabus("duel"), replace(TINY, seed=1)) for _ in range(2))
    for _ in first:
        pass
    checkpoint.save(tmp_path / "saved.npz", first.learner, {})
    checkpoint.restore(tmp_path / "saved.npz", second.learner)
    second.point = first.point
    for practice in (first, second):
        practice.settings = replace(practice.settings, samples=14_000)
        for _ in practice:
            pass
    weights = (practice.learner.network.state_dict() for practice in (first, second))
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_nothing_is_trained_over(tmp_path, monkeypatch):
    interrupted(tmp_path, monkeypatch)
    out, saved = tmp_path / "ogre.onnx", tmp_path / "ogre.run" / "checkpoint.npz"
    with pytest.raises(AffrayError, match=r"ogre\.run: .* differs in its scenarios"):
        train("rout", out, TINY)
    with pytest.raises(AffrayError, match="differs in its side"):
        train("duel", out, replace(TINY, side="foes"))
    saved.write_bytes(saved.read_bytes()[:-500])
    with pytest.raises(AffrayError, match=r"checkpoint\.npz: it is damaged"):
        train("duel", out, TINY)
    (tmp_path / "mine.onnx").write_text("precious")
    with pytest.raises(AffrayError, match="already exists"):
        train("duel", tmp_path / "mine.onnx", TINY)
    assert (tmp_path / "mine.onnx").read_text() == "precious"


def test_a_second_run_in_the_same_folder_is_refused(tmp_path):
    def rival(_):
        train("brawl", tmp_path / "ogre.onnx", TINY)

    with pytest.raises(AffrayError, match=r"ogre\.run: another run is training there now"):
        train("duel", tmp_path / "ogre.onnx", TINY, rival)


def test_only_its_own_policy_is_replaced(tmp_path, monkeypatch):
    out, short = tmp_path / "ogre.onnx", replace(TINY, samples=500, against="aggressive")
    # An export takes seconds, and here any bytes will do.
    monkeypatch.setattr(
        Practice, "policy", lambda _, notes: SimpleNamespace(model=json.dumps(notes).encode())
    )
    with pytest.raises(AffrayError, match=r"is not this run's\. Move it away"):
        train("duel", out, short, lambda _: out.write_text("precious"))
    with pytest.raises(AffrayError, match="is not this run's"):
        train("duel", out, short)
    assert out.read_text() == "precious"

    out.unlink()
    train("duel", out, replace(short, against="focus"))  # it has finished, so it never meets focus
    assert "aggressive" in out.read_text()
    with pytest.raises(AffrayError, match="holds a run against aggressive"):
        train("duel", out, replace(short, samples=2000, against=None))
    train("duel", out, replace(short, samples=2000, against="focus"))
    assert "focus" in out.read_text()


@pytest.mark.parametrize(("seconds", "fights"), [(0, 128), (1, 8)])
def test_an_opponent_in_python_gets_as_many_fights_as_it_can_keep_up_with(
    seconds, fights, monkeypatch
):
    clock = SimpleNamespace(perf_counter=itertools.count(step=seconds).__next__)
    monkeypatch.setattr(league, "time", clock)
    settings = replace(TINY, side="foes", against=lambda d: [0] * len(d.members))
    practice = Practice(Syllabus("duel"), settings)
    list(itertools.islice(practice, 4))
    assert np.bincount(practice.league.table_of)[0] == 2 * fights


def test_a_stop_does_not_wait_for_the_batch_that_is_being_played(monkeypatch):
    practice = Practice(Syllabus("duel"), replace(TINY, threads=2))
    next(updates := iter(practice))
    stopped, steps, step = threading.Event(), [], practice.league.step

    def slow_step(actions):
        stopped.wait()
        steps.append(result := step(actions))
        return result

    monkeypatch.setattr(practice.league, "step", slow_step)
    monkeypatch.setattr(practice.learner, "_learn", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        next(updates)
    stopped.set()
    practice.learner._helper.shutdown()
    assert not steps


def test_a_lengthened_run_keeps_new_past_selves():
    practice = Practice(Syllabus("duel"), TINY)
    list(practice)
    earlier = {id(weights): weights for weights in practice.learner.past_selves}
    practice.settings = replace(TINY, samples=2 * TINY.samples)
    list(practice)
    assert 8 <= sum(id(weights) not in earlier for weights in practice.learner.past_selves) <= 11


def test_a_side_of_ones_own_can_be_trained_beside_generated_scenarios():
    mine = changed(load("duel"), {"foes.name": "mob"})
    practice = Practice(Syllabus([mine, "generated:raw"]), replace(TINY, side="mob"))
    assert next(iter(practice))["samples"] > 0


@pytest.mark.parametrize(
    ("scenarios", "changes", "message"),
    [
        (["duel", "brawl"], {}, "one rule set"),
        ("generated:rav", {}, "Did you mean 'raw'"),
        ("duel", {"side": "foe"}, "Did you mean 'foes'"),
        ("duel", {"against": "human"}, "cannot play thousands"),
        ("duel", {"against": "tactitian"}, "Did you mean 'tactician'"),
        ("duel", {"device": "abacus"}, "'abacus' cannot be used"),
        ("duel", {"device": "meta"}, "'meta' cannot be used"),
        ("duel", {"against": "champion@80"}, "A difficulty is a percentage"),
        (changed(load("brawl"), {"rules.actions": ["aid"]}), {}, "never has a choice"),
        ("duel", {"minutes": float("nan")}, "minutes is a number from"),
        ("duel", {"scripts": 0.9, "past": 0.2}, "add up to 1"),
    ],
)
def test_a_mistake_is_refused_and_leaves_no_files(scenarios, changes, message, tmp_path):
    with pytest.raises(AffrayError, match=message):
        train(scenarios, tmp_path / "ogre.onnx", replace(TINY, **changes))
    assert not list(tmp_path.iterdir())


def test_settings_are_changed_by_text():
    assert Settings().changed(["Width = 256", "entropy=1e-2"]) == Settings(width=256, entropy=0.01)
    for text, message in {"widht=8": "Did you mean 'width'", "width=big": "whole number"}.items():
        with pytest.raises(AffrayError, match=message):
            Settings().changed([text])


def test_a_trained_response_comes_close_to_the_exact_one_from_below():
    exact = Game("standoff-v1").exploit("random").exploitability
    bound = trained_response("standoff-v1", "random", replace(TINY, samples=60_000, seed=0))
    assert bound.lower_bound
    assert bound.interval[0] <= exact < bound.exploitability + 0.08


def test_a_run_on_two_threads_repeats_exactly():
    runs = [Practice(Syllabus("rout"), replace(TINY, seed=2, threads=2)) for _ in range(2)]
    curves = [[point["entropy"] for point in practice] for practice in runs]
    assert curves[0] == curves[1]
    assert len(set(curves[0])) > 5
