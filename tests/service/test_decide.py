import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from affray.experiments.common.setting import Setting
from affray.experiments.decide import decide
from affray.rules.errors import AffrayError
from affray.scenarios import Arena
from affray.scenarios.snapshot import Snapshot, new_stage
from affray.service import commanders
from affray.service.app import create_app
from affray.service.catalogue import Catalogue
from tests.service.serving import TOKEN, client_of


def moments(scenario, steps):
    """Snapshots along one fight, each with a side that it waits for."""
    match, found = Setting(scenario).example(seed=3), []
    while len(found) < steps and not match.over:
        side = match.arena.sides[1 if match.asked(1) else 0]
        found.append((json.loads(Snapshot.of(match.arena, match.fight).text()), side))
        match.step()
    return found


def alone(snapshot, side=None, policy="tactician", seed=None, why=False):
    """The command's answer, from a commander of its own."""
    choices = decide(Snapshot.parse(json.dumps(snapshot)), side, policy, seed, why)
    return json.loads(json.dumps(choices.as_dict()))


def test_sixteen_clients_each_get_the_commands_answer(client):
    questions = [
        {"snapshot": snapshot, "side": side, "policy": policy, "seed": seed}
        for scenario in ("skirmish", "shootout")
        for seed, (snapshot, side) in enumerate(moments(scenario, 4))
        for policy in ("champion", "random", "focus@50%")
    ]
    expected = [alone(**question) for question in questions]
    assert len({json.dumps(answer["actions"]) for answer in expected}) > 12
    with ThreadPoolExecutor(16) as clients:
        answers = clients.map(lambda q: client.post("/decide", json=q).json(), questions * 4)
    assert list(answers) == expected * 4


def test_a_mistake_leaves_nothing_behind_for_the_next_request(client):
    def question(**foe):
        snapshot = {"scenario": "skirmish", "round": 2, "combatants": {"foes_0": foe}}
        return {"snapshot": snapshot, "side": "foes", "policy": "champion", "seed": 1}

    fine = [question(at=[x, 0], health=health) for health in (1, 9) for x in (0, 11)]
    for asked in fine * 2:
        assert client.post("/decide", json=asked).json() == alone(**asked)
        for mistake in ({"at": [4, 1], "health": 1}, {"health": 9, "max_health": 5, "gap": 1}):
            refused = client.post("/decide", json=question(**mistake))
            assert refused.status_code == 422
            assert "combatants.foes_0" in refused.json()["detail"]


def test_a_kept_stage_arranges_each_snapshot_as_a_new_one_does():
    arena = Arena("skirmish")
    stage, found = new_stage(arena), [json.dumps(s) for s, _ in moments("skirmish", 8)]
    for text in found + found[::-1]:
        given = Catalogue().snapshot(json.loads(text))
        assert (given.position(arena, stage=stage) == Snapshot.parse(text).position(arena)).all()


def test_the_side_the_policy_and_the_seed_may_be_left_out(client):
    answer = client.post("/decide", json={"snapshot": {"scenario": "duel"}}).json()
    assert (answer["side"], answer["policy"]) == ("foes", "tactician")
    assert answer == alone({"scenario": "duel"}, seed=answer["seed"])


@pytest.mark.compiled
def test_why_adds_the_options(client):
    question = {"snapshot": {"scenario": "duel"}, "seed": 1, "why": True}
    answer = client.post("/decide", json=question).json()
    assert answer == alone(**question)
    assert sum(option["chance"] for option in answer["options"]["foes_0"]) == pytest.approx(1)


class Once:
    """It holds the first time that it is asked, and then runs."""

    asked = False

    def __call__(self, decision):
        action, self.asked = "flee" if self.asked else "hold", True
        return [action] * len(decision.members)


def broken(decision):
    raise KeyError("morale")


def test_a_policy_remembers_nothing_of_another_request_and_may_fail():
    client = client_of(create_app(Catalogue([], {"once": Once, "broken": broken}), TOKEN))
    ask = {"snapshot": {"scenario": "duel"}, "policy": "once"}
    first, second = (client.post("/decide", json=ask).json() for _ in range(2))
    assert first["actions"]["foes_0"]["action"] == second["actions"]["foes_0"]["action"] == "hold"
    failed = client.post("/decide", json=ask | {"policy": "broken"})
    assert (failed.status_code, failed.json()) == (500, {"detail": "KeyError: 'morale'"})
    assert client.post("/decide", json=ask).status_code == 200


@pytest.mark.parametrize(
    "mistake",
    [
        {"snapshot": {"scenario": "duel", "combatants": {"foes_0": {"at": [90, 0]}}}},
        {"snapshot": {"scenario": "duel", "rund": 2}},
        {"snapshot": {"scenario": {"ruleset": "rew"}}},
        {"snapshot": {"scenario": "duel", "format": 99}},
        {"snapshot": {"round": 2}},
        {"side": "goblins"},
        {"seed": -1},
        {"policy": "search@0"},
        {"policy": "focus@101%"},
    ],
    ids=str,
)
def test_a_mistake_gets_the_commands_message(client, mistake):
    question = {"snapshot": {"scenario": "duel"}, "side": "foes"} | mistake
    with pytest.raises(AffrayError) as expected:
        alone(**question)
    answer = client.post("/decide", json=question)
    assert answer.status_code == 422
    assert answer.json()["detail"] == str(expected.value).removeprefix("duel, side foes: ")


def test_only_so_many_commanders_are_kept(monkeypatch):
    built, build = [], commanders.Commander
    monkeypatch.setattr(commanders, "COMMANDERS_KEPT", 2)
    monkeypatch.setattr(commanders, "Commander", lambda *given: built.append(0) or build(*given))
    catalogue = Catalogue()
    kept, counts = commanders.Commanders(catalogue), []
    for policy in ("focus", "random", "focus", "tactician", "focus", "random"):
        kept.decide(catalogue.snapshot({"scenario": "duel"}), "foes", policy, 1, False)
        counts.append(len(built))
    assert counts == [1, 2, 2, 3, 3, 4]
