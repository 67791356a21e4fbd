"""Live fights, over HTTP."""

import json

import pytest

from affray.experiments.fight import Fight
from affray.scenarios import Scenario
from affray.scenarios.snapshot import Snapshot
from affray.service.app import create_app
from affray.service.catalogue import Catalogue
from affray.service.fights import live as live_fights
from affray.service.fights import store
from affray.service.lab.opening import open_with
from affray.service.scenario_text import scenario_text
from affray.viewer.replay_files import parse_replay
from tests.service.live import ANN, ORC, TABLE, Live, answer, gunfight, keys
from tests.service.serving import TOKEN, client_of
from tests.table import Table

AGAINST_FOCUS = {"party": "human", "foes": "focus"}
BLOWS = {"party_0": "attack:0", "foes_0": "attack:0"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFRAY_DATA", str(tmp_path))
    return tmp_path / "fights"


@pytest.mark.parametrize("scenario", [keys(max_rounds=5), gunfight(max_rounds=3)])
def test_a_seed_gives_the_same_fight_as_the_command_line_across_a_restart(client, scenario):
    policies = {"party": "random", "foes": "tactician@50%"}
    fight = Fight(Scenario(**scenario), policies, seed=1, record=True)
    list(fight.narrate())
    live = Live(client, scenario, policies)
    before = live.step()
    live.client = client_of()
    assert live.get() == before
    assert live.post("step", steps=1000)["over"]
    assert live.story() == fight.replay().narration()
    assert live.view["winner"] == fight.match.outcome.winner
    assert "is over" in live.refusal("step")


def test_the_policy_plays_on_until_the_human_must_decide_and_no_farther(client):
    live = Live(client, gunfight(), AGAINST_FOCUS)
    assert list(live.view["asked"]) == ["party_0"]
    assert "Give party_0 an action" in live.refusal("step", steps=9)
    assert "not possible now" in live.refusal("step", actions={"party_0": "reload"})
    assert "nothing to decide" in live.refusal("step", actions={"foes_0": "hold"})
    assert list(live.post("step", actions={"party_0": "hold"}, steps=9)["asked"]) == ["party_0"]
    assert live.view["round"] <= 2


def test_an_action_overrules_a_policy(client):
    live = Live(client, policies=AGAINST_FOCUS)
    live.step(party_0="hold", foes_0="move:1,1")
    assert live["foes_0"]["at"] == [2, 1]


def test_real_dice_are_asked_for_by_name_and_decide_the_round(client):
    live = Live(client, real_dice=True)
    dice = live.step(**BLOWS)["dice"]
    assert dice["words"] == "Ann rolls 2d6 to hit Orc (+2 against AC 8)"
    assert (dice["count"], dice["sides"], dice["agent"]) == (2, 6, "party_0")
    assert "A d6 cannot show 7" in live.refusal("roll", faces=[7, 1])
    assert "1 too many" in live.refusal("roll", faces=[1] * 5)
    assert "waiting for dice" in live.refusal("step", actions=BLOWS)
    live.post("roll", faces=[3, 3])
    live.client = client_of()  # a restart between two rolls
    assert live.get()["dice"]["words"] == "Orc rolls 2d6 to hit Ann (+0 against AC 6)"
    live.post("roll", faces=[2, 3])
    assert (live["party_0"]["health"], live["foes_0"]["health"]) == (6, 4)
    assert live.post("undo")["dice"]["agent"] == "foes_0"
    live.post("roll", faces=[3, 3])
    assert (live["party_0"]["health"], live.view["round"], live.view["dice"]) == (4, 2, None)
    assert "No dice are needed" in live.refusal("roll", faces=[1])


def test_a_step_may_bring_its_own_dice_and_leave_the_rest_to_the_seed(client):
    live = Live(client)
    assert live.step([6, 6], **BLOWS)["dice"]["agent"] == "foes_0"
    assert live.post("roll", faces=[], rest=True)["round"] == 2
    assert live["foes_0"]["health"] == 4


def test_a_percentile_table_rolls_initiative_the_attack_the_defence_and_the_damage(client):
    live, asked = Live(client, gunfight(), real_dice=True), []

    def roll(face):
        asked.append(live.view["dice"]["words"].split(" (")[0])
        live.post("roll", faces=[face])

    assert live.view["beats"][0]["order"] == []
    roll(10)
    roll(90)
    live.step(party_0="attack:0")
    live.step(foes_0="dodge")
    for face in (45, 99, 1):
        roll(face)
    assert asked == [
        "Marshal rolls d100 for initiative",
        "Brawler rolls d100 for initiative",
        "Marshal rolls d100 to hit Brawler",
        "Brawler rolls d100 to dodge",
        "Marshal rolls d8 for damage to Brawler",
    ]
    assert live["foes_0"]["max_health"] - live["foes_0"]["health"] == 2  # a sabre is 1d8+1


def test_corrections_take_effect_and_can_be_undone(client):
    live = Live(client)
    live.step(**BLOWS)
    before, story = live.view["combatants"], live.story()
    live.post("edit", agent="party_0", health=2, at=[2, 1], conditions={"Poisoned": 2})
    assert [live["party_0"][key] for key in ("health", "at")] == [2, [2, 1]]
    assert live.story()[: len(story)] == story
    live.step(party_0="hold", foes_0="hold")
    assert [live["party_0"][key] for key in ("health", "conditions")] == [1, {"poisoned": 1}]
    assert (
        live.post("edit", agent="party_0", conditions={"poisoned": 0})["combatants"][0][
            "conditions"
        ]
        == {}
    )
    assert live.post("edit", agent="party_0", health=0)["winner"] == "foes"
    for _ in range(4):
        live.post("undo")
    assert live.view["combatants"] == before
    live.post("undo")
    assert "nothing to undo" in live.refusal("undo")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"at": [3, 2], "health": 7}, "its health is a whole number from"),
        ({"at": [1, 0]}, "someone is standing on that cell"),
        ({"at": [5, 0]}, "off the map"),
        ({"conditions": {"poisond": 1}}, "poisoned"),
        ({"agent": "party_9"}, "not an agent here"),
    ],
)
def test_a_bad_correction_changes_nothing(client, edit, message):
    assert message in Live(client).refusal("edit", **{"agent": "party_0"} | edit)


def test_a_request_that_is_sent_twice_is_played_once(client):
    live = Live(client)
    sent = [client.post(f"{live.path}/step?revision=0", json={"actions": BLOWS}) for _ in "12"]
    assert [response.status_code for response in sent] == [200, 409]
    assert live.get()["round"] == 2


def test_the_odds_of_each_attack_are_those_of_the_enumerated_rules(client):
    mage = ANN | {"reflex": 1, "wits": 3, "ranged": "sling", "cards": ["firebolt", "mend"]}
    scenario = keys([mage], [ORC, ORC | {"at": [4, 2], "armor": "heavy"}])
    table, chances = Table(Scenario(**scenario)), Live(client, scenario).chances("party_0")

    def struck(table):
        foes = table["foes_0"], table["foes_1"]
        return any(foe.health < 8 or foe.grappled for foe in foes) or foes[0].at != (1, 0)

    rolled = {action: chance for action, chance in chances.items() if chance is not None}
    assert {action.split(":")[0] for action in rolled} == {
        "attack",
        "shoot",
        "card",
        "grapple",
        "shove",
    }
    for action, chance in rolled.items():
        assert chance == pytest.approx(table.odds(struck, party_0=action)[True]), action
    assert (chances["attack:0"], chances["hold"]) == (pytest.approx(26 / 36), None)


def test_an_aim_at_the_unaware_gives_wits_to_a_blow_and_not_to_a_shove(client):
    scenario = keys([ANN | {"brawn": 0, "wits": 3}], [ORC | {"armor": "heavy"}])
    scenario["sides"][1]["unaware"] = True
    snapshot = {"scenario": scenario, "combatants": {"party_0": {"aim": "foes_0"}}}
    live = Live(client, None, snapshot=snapshot)
    chances, ac = live.chances("party_0"), int(live["foes_0"]["stats"]["AC"])
    throws = [first + second for first in range(1, 7) for second in range(1, 7)]
    for action, bonus in {"attack:0": 3, "shove:0": 0, "grapple:0": 0}.items():
        assert chances[action] == pytest.approx(sum(t + bonus >= ac for t in throws) / 36)


def test_percentile_odds_are_the_skills_after_range(client):
    live = Live(client, gunfight(), real_dice=True)
    live.post("roll", faces=[1, 99])
    chances = live.chances("party_0")
    assert (chances["attack:0"], chances["shoot:0"]) == (0.5, 0.7)  # 60%, and 10 at point-blank
    live.step(party_0="attack:0")
    assert f"{live.chances('foes_0')['dodge']:.0%}" == live["foes_0"]["stats"]["Dodge"]


def test_a_sides_view_is_the_same_whatever_the_fog_hides(client):
    foes = [{"one_of": ["orc", "mage"], "zone": [[3, 0], [6, 2]]}]
    scenario = keys(foes=foes, rows=["..#...."] * 3, rules={"sight": "side"})

    def seen(lurker):
        snapshot = {"scenario": scenario, "combatants": {"foes_0": lurker}}
        live = Live(client, None, AGAINST_FOCUS, "party", snapshot=snapshot)
        shown = [live.view, live.step(party_0="move:0,1")]
        shown += [live.get("/options/party_0"), live.get("/replay")]
        assert lurker["name"] in json.dumps(answer(client.get(live.path)))
        return json.dumps(shown).replace(live.view["id"], "")

    assert seen({"name": "Orc", "at": [4, 0]}) == seen({"name": "Mage", "at": [6, 2], "health": 3})


def test_a_fight_is_saved_as_a_snapshot_and_a_replay_and_goes_on_from_the_first(client):
    live = Live(client)
    live.step([6, 6, 1, 1], **BLOWS)
    assert Snapshot.parse(client.get(f"{live.path}/snapshot").text).round == 2
    assert parse_replay(client.get(f"{live.path}/replay").text).narration() == live.story()
    assert '<canvas id="board"' in client.get(f"{live.path}/replay?form=html").text
    again = Live(client, snapshot=live.get("/snapshot"))
    assert (again.view["round"], again["foes_0"]["health"]) == (2, 4)
    assert [fight["id"] for fight in answer(client.get("/fights"))] == [
        again.view["id"],
        live.view["id"],
    ]
    assert client.delete(live.path).status_code == 204
    assert client.get(live.path).status_code == 404


def test_only_the_beats_since_are_sent(client):
    live = Live(client)
    beats = live.step(**BLOWS)["beats"]
    assert live.get(since=2)["beats"] == beats[2:]


def test_a_policy_that_raises_is_reported_and_another_can_take_over():
    client = client_of(create_app(Catalogue(policies={"broken": lambda decision: 1 / 0}), TOKEN))
    live = Live(client, policies={"party": "focus", "foes": "broken"})
    assert "broken failed with ZeroDivisionError" in live.refusal("step")
    live.client = client_of()  # which has no such policy, and still opens the fight
    assert "'broken' is not a policy" in live.refusal("step")
    answer(live.client.patch(live.path, json={"policies": {"foes": "focus"}}))
    assert live.step()["round"] == 2


@pytest.mark.parametrize("policy", ["os:getcwd", "champion.onnx"])
def test_a_fight_can_name_no_module_or_file(client, folder, policy):
    response = client.post("/fights", json={"scenario": "duel", "policies": {"foes": policy}})
    assert "must be named as the service starts" in response.json()["detail"]
    assert not folder.exists()


def test_a_fight_whose_rules_have_changed_opens_at_its_position(client, folder):
    live = Live(client)
    live.step([6, 6, 1, 1], **BLOWS)
    (file,) = folder.iterdir()
    file.write_text(file.read_text().replace('"faces":[6,6,1,1]', '"faces":[6,6]'))
    view = live.get()
    assert (view["round"], view["combatants"][1]["health"], view["can_undo"]) == (2, 4, False)


@pytest.mark.parametrize(
    ("old", "new", "message"), [('"format":1', '"format":2', "format"), ("}", "", "Expecting")]
)
def test_a_newer_or_damaged_file_is_named_and_left_alone(client, folder, old, new, message):
    live = Live(client)
    (file,) = folder.iterdir()
    file.write_text(text := file.read_text().replace(old, new, 1))
    detail = client.post(f"{live.path}/undo").json()["detail"]
    assert str(file) in detail
    assert message in detail
    assert client.get("/fights").is_success
    assert file.read_text() == text


def test_the_limits_are_kept(client, monkeypatch):
    monkeypatch.setattr(store, "MAX_LIVE_FIGHTS", 1)
    monkeypatch.setattr(live_fights, "MAX_FIGHT_STEPS", 1)
    live = Live(client)
    live.step(party_0="hold", foes_0="hold")
    assert "up to 1 steps" in live.refusal("step", actions=BLOWS)
    throng = keys(foes=[{"creature": "rat", "count": 1000}], party=[{"creature": "ogre"}])
    for scenario, message in (keys(), "Delete one"), (throng | {"map": {"apart": 3}}, "has 1,001"):
        response = client.post("/fights", json={"scenario": scenario, "policies": TABLE})
        assert message in response.json()["detail"]


def test_the_lab_resumes_the_latest_fight_unless_its_command_asks_for_another(client, tmp_path):
    (file := tmp_path / "bout.toml").write_text(scenario_text(Scenario(**keys())))

    def resumed(*options):
        catalogue, opening = open_with(*options)
        return opening.fight_to_resume(store.Store(catalogue))

    live = Live(client)
    assert resumed("skirmish", False, {}, None) is None  # nothing has been played
    id = live.post("edit", agent="foes_0", conditions={"burning": 1})["id"]
    assert resumed("skirmish", False, {}, None) == resumed(str(file), True, {}, 1) == id
    assert resumed("skirmish", True, {}, None) is None
    assert resumed(str(file), True, {}, 2) is None
    assert resumed(str(file), True, {"foes": ("focus", "focus")}, None) is None
    file.write_text(file.read_text().replace("Orc", "Ogre"))
    assert resumed(str(file), True, {}, None) is None
