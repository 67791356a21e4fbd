import json
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from affray.engine import checkpoints, digests, executor
from affray.engine import cluster as clusters
from affray.engine.chunks import Batch, stop_signal
from affray.engine.executor import Executor
from affray.experiments.simulate import simulate
from affray.experiments.sweep import sweep
from affray.experiments.tactics import tactics
from affray.experiments.tournament import tournament
from affray.policies.players import new_match
from affray.scenarios import AffrayError, Arena, load


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two worker processes, on loopback."""
    contact = tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(contact)]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *shared]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        deadline = time.monotonic() + 60
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(cluster):
    address, workers = cluster
    studies = [
        lambda *how: simulate("skirmish", 120_000, "focus", 1, *how),
        lambda *how: tactics("doorway", None, "score", ["rearguard"], (), 200, 1, *how),
        lambda *how: sweep("duel", {"party.health": [4, 8]}, "win", None, None, None, 99, 1, *how),
        lambda pool=None, told=None: tournament("duel", None, 20, 1, pool, False, told),
    ]
    local, done = [study() for study in studies], []

    def kill_one(fights):
        done.append(fights)
        if len(done) == 5:
            workers[0].kill()

    assert [study(Executor(scheduler=address), kill_one) for study in studies] == local
    assert workers[0].poll() is not None
    assert workers[1].poll() is None


def test_an_interrupted_run_resumes_with_its_seed_and_plays_only_the_rest(tmp_path, monkeypatch):
    path, played, real = tmp_path / "run.db", [], executor.play_chunk
    monkeypatch.setattr(executor, "play_chunk", lambda *job: played.append(job[2]) or real(*job))

    def interrupt(fights):
        if sum(played) > fights:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate("skirmish", 20_000, "focus", None, Executor(1, checkpoint=path), interrupt)
    report = simulate("skirmish", 20_000, "focus", None, Executor(1, checkpoint=path))
    assert sum(played) == 20_000
    assert report == simulate("skirmish", 20_000, "focus", report.seed)


def test_a_chunk_is_played_in_slices_and_dropped_once_the_run_stops(monkeypatch):
    batch, real = Batch(new_match(Arena("duel"), "focus"), 0, 500), executor.play_chunk
    stopped, played = threading.Event(), []
    for sliced, whole in zip(
        executor._play_in_slices(batch, 7, 300), real(batch, 7, 300), strict=True
    ):
        assert (sliced == whole).all()

    def stop_after_one(*job):
        played.append(job[2])
        stopped.set()
        return real(*job)

    monkeypatch.setattr(executor, "play_chunk", stop_after_one)
    with stop_signal.set(stopped), pytest.raises(CancelledError):
        executor._play_in_slices(batch, 0, 500)
    assert played == [1]


def test_one_long_fight_hears_that_the_run_has_stopped():
    def play(rounds):
        stalemate = load("brawl").replace(max_rounds=rounds, rules={"actions": ["move"]})
        return Batch(new_match(Arena(stalemate), "random"), 0, 1).play(0, 1).outcomes["rounds"]

    assert play(10_000) == [10_000]
    (stopped := threading.Event()).set()
    with stop_signal.set(stopped):
        assert play(10) == [10]
        with pytest.raises(CancelledError):
            play(10_000)


def test_a_checkpoint_is_not_reused_for_another_scenario_policy_or_seed(tmp_path):
    runs = [("duel", "focus", 1), ("duel", "random", 1), ("duel", "focus", 2)]
    runs.append((load("duel").replace(rules={"declare": "open", "actions": ["flee"]}), "focus", 1))
    for name, policy, seed in runs:
        saving = Executor(checkpoint=tmp_path / "run.db")
        assert simulate(name, 300, policy, seed, saving) == simulate(name, 300, policy, seed)


def test_another_file_is_never_taken_for_a_checkpoint(tmp_path):
    (tmp_path / "notes.txt").write_text("my notes " * 50)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE mine (x)")
    for name in ("notes.txt", "other.db", "missing/run.db"):
        with pytest.raises(AffrayError, match=name):
            simulate("duel", 5, executor=Executor(checkpoint=tmp_path / name))
    assert (tmp_path / "notes.txt").read_text() == "my notes " * 50


def test_bad_settings_are_refused():
    with pytest.raises(AffrayError, match="threads"):
        Executor(0)
    with pytest.raises(AffrayError, match="cannot be reached"):
        simulate("duel", 5, executor=Executor(scheduler="nonsense://127.0.0.1:1"))


def test_a_scheduler_with_no_workers_is_reported_and_waited_for(caplog):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with LocalCluster(n_workers=0, threads_per_worker=1, protocol="tcp://", **options) as local:
        with closing(clusters.Cluster(local.scheduler_address)) as workers:
            assert caplog.text.count("has no workers") == 1
            future = workers.submit(Batch(new_match(Arena("duel"), "focus"), 0, 3), 0, 3)
            local.scale(1)
            assert len(workers.result(future).fates) == 3
        assert caplog.text.count("has no workers") == 1


@pytest.mark.parametrize(
    "name",
    [
        "scenarios/arena.py",
        "scenarios/library/raw.toml",
        "policies/trained.py",
        "policies/champions/raw.onnx",
        "engine/match.py",
        "rules/fight.py",
    ],
)
def test_the_digest_follows_every_file_that_can_change_a_result(name, tmp_path):
    (copy := tmp_path / name).parent.mkdir(parents=True)
    shutil.copy(Path(__file__).parents[2] / name, copy)
    before = digests.digest_of(tmp_path)
    copy.write_bytes(copy.read_bytes() + b" ")
    assert digests.digest_of(tmp_path) != before


def test_chunks_outlive_a_new_description_but_not_new_code(tmp_path, monkeypatch):
    saving, played, real = Executor(1, checkpoint=tmp_path / "run.db"), [], executor.play_chunk
    monkeypatch.setattr(executor, "play_chunk", lambda *job: played.append(job[2]) or real(*job))
    simulate("duel", 5, "focus", 1, saving)
    simulate(load("duel").replace(description="Reworded."), 5, "focus", 1, saving)
    assert sum(played) == 5
    monkeypatch.setattr(checkpoints, "code_digest", lambda: "another")
    simulate("duel", 5, "focus", 1, saving)
    assert sum(played) == 10


def test_a_worker_with_other_code_refuses():
    with pytest.raises(AffrayError, match="another version"):
        clusters._play_remotely("another", Batch(new_match(Arena("duel")), 0, 1), 0, 1)


@pytest.mark.compiled
def test_the_fights_go_on_when_the_checkpoint_fails(tmp_path, caplog):
    def spoil(_):
        with closing(sqlite3.connect(tmp_path / "run.db")) as store:
            store.execute("DROP TABLE IF EXISTS chunks")

    saving = Executor(1, checkpoint=tmp_path / "run.db")
    assert simulate("duel", 9000, "coward@99%", 1, saving, spoil) == simulate(
        "duel", 9000, "coward@99%", 1
    )
    assert caplog.text.count("The work goes on without it") == 1
