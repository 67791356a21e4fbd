import json
import os
import pickle
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from affray.rules import play
from affray.rules.observations import BOUND
from affray.rules.positions import position_of
from affray.scenarios import AffrayError, Arena, load
from affray.scenarios.snapshot import Snapshot
from affray.viewer.saving import save_snapshot
from tests.strategies import RULESETS, entries, scenarios
from tests.table import Table, scenario

# For a longer hunt, set AFFRAY_EXAMPLES, with NUMBA_BOUNDSCHECK=1.
EXAMPLES = int(os.environ.get("AFFRAY_EXAMPLES", 4))
ROWS = ["..#...#.", "..o...##", "........"]
RAW = scenario(
    [{"creature": "knight", "at": [0, 0]}, {"creature": "mage", "at": [0, 1]}],
    [{"count": 2, "one_of": ["goblin", "orc"], "health": [4, 7], "zone": [[3, 0], [5, 1]]}],
    ROWS,
    things=[{"name": "maul", "weapon": "maul", "at": [1, 2], "worth": 0.5}],
    rules={"declare": "open"},
)
PERCENTILE = scenario(
    [{"creature": "marshal", "at": [0, 0]}, {"creature": "witch", "at": [0, 1]}],
    [{"creature": "gunhand", "at": [1, 0]}, {"creature": "hound", "at": [5, 2]}],
    ROWS,
    ruleset="percentile",
)


def written(setting, **keys):
    return json.dumps({"scenario": setting.model_dump(exclude_unset=True), **keys})


def resumed(snapshot):
    table = Table(snapshot.scenario, seed=99)
    position_of(table.fight)[:] = snapshot.position(table.arena)
    return table


def random_actions(table, random, keen=()):
    """The first of the kinds that it is `keen` on, if it may take any."""
    actions = {}
    for agent in table.deciding:
        by_kind = defaultdict(list)
        for action in table.may(agent):
            by_kind[action.split(":")[0]].append(action)
        liked = [by_kind[kind] for kind in keen if kind in by_kind][:1]
        actions[agent] = random.choice(random.choice(liked or list(by_kind.values())))
    return actions


def assert_alike(a, b):
    count = len(a.views)
    for ours, theirs in zip(a.observe(0, count), b.observe(0, count), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    states = np.empty((2, len(a.arena.state_names)), np.float32)
    play.observe_all(a.fight, states[0])
    play.observe_all(b.fight, states[1])
    np.testing.assert_array_equal(*states)
    assert a.outcome == b.outcome


def resume_at_every_step(setting, seed, steps, keen=(), texts=None):
    """One copy is resumed afresh at each step, and another only once. Returns the phases met."""
    table, random, phases = Table(setting, seed), Random(seed), set()
    copies = [Table(setting), Table(setting)]
    for step in range(steps):
        if table.over:
            break
        table.rewards()
        snapshot = Snapshot.parse(text := Snapshot.of(table.arena, table.fight).text())
        if texts is not None:
            texts.append(text)
        for copy in copies[: 2 if step % 10 == 0 else 1]:
            position_of(copy.fight)[:] = snapshot.position(copy.arena)
            copy.fight.streams[:] = table.fight.streams
        assert_alike(table, copies[0])
        phases.add(int(table.fight.head["phase"]))
        actions = random_actions(table, random, keen)
        events, rewards = table.play(**actions), table.rewards()
        for copy in copies:
            assert copy.play(**actions) == events
            assert copy.rewards() == rewards
        assert_alike(table, copies[1])
    return phases


@pytest.mark.parametrize("ruleset", RULESETS)
@settings(max_examples=EXAMPLES)
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_any_fight_resumed_at_any_step_plays_on_identically(ruleset, data, seed):
    resume_at_every_step(data.draw(scenarios(ruleset)), seed, 25)


@pytest.mark.parametrize(("setting", "phases"), [(RAW, 3), (PERCENTILE, 2)], ids=RULESETS)
def test_a_fight_resumes_in_every_phase(setting, phases):
    met = set().union(*(resume_at_every_step(setting, seed, 30) for seed in range(EXAMPLES)))
    assert len(met) == phases


def test_what_is_left_out_is_as_the_scenario_starts():
    edits = {"party_0": {"health": 3}, "foes_0": {"name": "Orc"}, "foes_1": {"health": 0}}
    t = resumed(Snapshot.parse(written(RAW, round=4, combatants=edits)))
    assert (t.round, t.deciding) == (4, ["foes_0"])
    assert [(v.name, v.fate, v.health, v.max_health) for v in t.views] == [
        ("Knight", "active", 3, 14),
        ("Mage", "active", 8, 8),
        ("Orc", "active", 4, 4),
        ("Goblin", "dead", 0, 4),
    ]
    assert [view.at for view in t.views[:3]] == [(0, 0), (0, 1), (3, 0)]
    assert t.fight.sides["score"].tolist() == [0.5, 0.25]
    assert t.rewards() == {"party": 0, "foes": 0}


def test_the_holder_of_a_thing_wields_it_and_scores_it():
    t = resumed(Snapshot.parse(written(RAW, things=[{"holder": "party_1"}])))
    assert (t["party_1"].melee, t.fight.sides["score"][0]) == (6, 1.0)


def test_with_no_order_the_highest_dex_goes_first():
    t = resumed(Snapshot.parse(written(PERCENTILE, combatants={"party_0": {"health": -1}})))
    assert (t.deciding, t["party_0"].fate) == (["foes_0"], "dying")
    assert [view.to_act for view in t.views] == [0, 3, 1, 2]


def test_a_pending_attack_asks_its_target():
    attack = {"kind": "shoot", "target": "party_0"}
    t = resumed(Snapshot.parse(written(PERCENTILE, turn="foes_0", attack=attack)))
    assert (t.deciding, t.may("party_0")) == (["party_0"], ["hold", "dodge"])


def one(agent, **keys):
    return {"combatants": {agent: keys}}


MISTAKES = [
    (RAW, one("party_0", at=[0, 1]), r"party_1.at: \[0, 1\] is already taken by party_0"),
    (RAW, one("party_0", at=[2, 0]), "party_0.at: .* is a wall"),
    (RAW, one("party_0", at=[8, 0]), "party_0.at: .* is off the map"),
    (RAW, one("party_0", fate="active", health=0), "party_0.fate: nobody is active at 0"),
    (RAW, one("party_0", health=15, max_health=14), "party_0.health: 15 is over"),
    (RAW, one("party_0", gap=3), "party_0.gap: .* has escaped"),
    (RAW, one("party_0", helth=3), "Did you mean 'health'"),
    (RAW, one("party_0", aim="party_1"), "party_0.aim: .* own side"),
    (RAW, one("party_0", uses=[1]), "party_0.uses: .* its 0 cards"),
    (RAW, one("party_0", sheet=1), "party_0.sheet: "),
    (RAW, one("party_2"), "'party_2' is not an agent"),
    (RAW, one("party_0", declared="flee") | {"phase": "declare"}, "could not have declared"),
    (RAW, {"combatants": {f"foes_{k}": {"fate": "dead"} for k in (0, 1)}}, "the fight is over"),
    (RAW, {"combatants": {f"foes_{k}": {"at": [7, 0], "gap": k} for k in (0, 1)}}, "no room"),
    (RAW, {"phase": "reply"}, "phase: a reply needs"),
    (RAW, {"round": 61}, "round: 61 is past the last"),
    (RAW, {"format": 3}, "Upgrade Affray"),
    (RAW, {"things": []}, "things: give one entry"),
    (PERCENTILE, one("party_0", running=True), "party_0.running: "),
    (PERCENTILE, one("party_0", chasing=True), "party_0.chasing: "),
    (PERCENTILE, one("party_0", ammo=7), "party_0.ammo: its weapon holds 6"),
    (PERCENTILE, one("party_0", holding="foes_1"), "party_0.holding: .* side by side"),
    (PERCENTILE, one("party_0", fate="dying"), "nobody is dying at 12"),
    (PERCENTILE, one("party_0", fate="down", gap=1), "party_0.gap: "),
    (PERCENTILE, {"order": ["foes_0", "foes_0"]}, "order: someone is listed twice"),
    (PERCENTILE, {"order": ["foes_0"], "turn": "foes_1"}, "turn: foes_1 must be"),
    (PERCENTILE, {"attack": {"kind": "card", "target": "party_0"}}, "attack: foes_0 could not"),
]


@pytest.mark.parametrize(("setting", "keys", "message"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_names_the_file_the_place_and_the_cause(setting, keys, message, tmp_path):
    (tmp_path / "edited.json").write_text(written(setting, **keys))
    with pytest.raises(AffrayError, match=f"edited.json: .*{message}"):
        Snapshot.load(tmp_path / "edited.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"scenario": "duel",}', "not valid JSON.*line 1"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a snapshot"),
        ('{"scenario": "duel", "round": 1, "round": 2}', "'round' is given twice"),
        ('{"scenario": "dual"}', "Did you mean 'duel'"),
        ('{"scenario": {"ruleset": "raw"}}', "scenario: map: this is missing"),
    ],
    ids=range(6),
)
def test_what_is_not_a_snapshot_is_refused(text, message):
    with pytest.raises(AffrayError, match=message):
        Snapshot.parse(text)


AGENTS = ["party_0", "party_1", "foes_0", "foes_1"]
ALIKE = {
    bool: st.booleans(),
    int: st.integers(-2, 7) | st.sampled_from([-999, 200, 10_000, 2**40]),
    str: st.sampled_from(
        [*AGENTS, "active", "down", "dying", "dead", "escaped", "reply", "declare", "card", "flee"]
    ),
    type(None): st.sampled_from([*AGENTS, {"kind": "grapple", "target": "party_0"}]),
}
JUNK = st.sampled_from([None, [], {}, [[]], 1.5, float("nan"), "", -1, True])


@pytest.mark.parametrize("setting", [RAW, PERCENTILE], ids=RULESETS)
@settings(max_examples=15 * EXAMPLES)
@given(data=st.data(), seed=st.integers(0, 99))
def test_an_edit_is_refused_or_plays_soundly(setting, data, seed):
    table, random = Table(setting, seed), Random(seed)
    for _ in range(seed % 7):
        moment = json.loads(Snapshot.of(table.arena, table.fight).text())
        table.play(**random_actions(table, random))
        if table.over:
            break
    else:
        moment = json.loads(Snapshot.of(table.arena, table.fight).text())
    del moment["scenario"]
    for _ in range(data.draw(st.integers(1, 3))):
        owner, key = data.draw(st.sampled_from(list(entries(moment))))
        alike = ALIKE.get(type(owner[key]), JUNK)
        owner[key] = json.loads(json.dumps(data.draw(alike if random.random() < 0.8 else JUNK)))
    try:
        t = resumed(Snapshot.parse(written(setting, **moment)))
    except AffrayError:
        return
    for _ in range(8):
        if t.over:
            break
        cells = [view.at for view in t.views if view.on_grid]
        filled = [view.at for view in t.views if view.on_grid and view.active]
        assert len(set(filled)) == len(filled)  # the fallen can be stood over
        assert all(ROWS[y][x] == "." for x, y in cells)
        assert all(view.health > 0 for view in t.views if view.active)
        assert t.deciding
        assert np.abs(t.observe(0, 4)[0]).max() <= BOUND
        Snapshot.parse(Snapshot.of(t.arena, t.fight).text())
        t.play(**random_actions(t, random))


def test_a_saved_or_pickled_snapshot_is_the_same_position(tmp_path):
    t = Table(load("relic"), 3)
    snapshot = Snapshot.of(t.arena, t.fight)
    save_snapshot(snapshot, tmp_path / "relic.json")
    for copy in (Snapshot.load(tmp_path / "relic.json"), pickle.loads(pickle.dumps(snapshot))):
        np.testing.assert_array_equal(copy.position(Arena("relic")), position_of(t.fight))


def test_a_finished_fight_has_no_snapshot():
    t = Table(PERCENTILE.replace(max_rounds=1))
    while not t.over:
        t.play()
    with pytest.raises(AffrayError, match="is over"):
        Snapshot.of(t.arena, t.fight)
