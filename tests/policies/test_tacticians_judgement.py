from itertools import product

import pytest

from affray.experiments.simulate import simulate
from affray.policies.scripted import teamwork
from affray.rules.jit.lanes import LANES
from affray.rules.terrain import cell_at
from affray.scenarios import load
from tests.policies.test_scripts import choices
from tests.table import Table, scenario


def orc(x, y, **more):
    return {"creature": "orc", "at": [x, y], **more}


@pytest.mark.compiled
@pytest.mark.parametrize("corner", [[0, 0], [0, 6]])
def test_a_lure_gains_next_to_nothing(corner):
    rows = [
        "." * 14,
        "...#....#.....",
        "." * 14,
        "......##......",
        "." * 14,
        ".....#....#...",
        "." * 14,
    ]
    members = [{"count": 2, "creature": "fighter"}, {"count": 2, "creature": "archer"}]
    sides = [
        {"name": "party", "zone": [[0, 0], [1, 6]], "members": members},
        {"name": "foes", "mirror": "half-turn"},
    ]
    orders = [{"do": "hold", "at": corner}, {"do": "fight", "when": {"round": 5}}]
    plans = [{"name": "lure", "side": "party", "orders": orders}]
    waiting = load("duel").replace(map={"rows": rows}, sides=sides, plans=plans)
    report = simulate(waiting, 4000, {"party": "lure"}, 7)
    assert report.intervals["rewards"]["party"][0] < 0.05
    assert report.endings["timeout"] < 0.01


def test_it_waits_for_a_straggler_before_it_walks_into_range():
    def first_step(ally_at):
        foes = [{"creature": "archer", "at": [19, 0]}]
        table = Table(scenario([orc(12, 0), orc(ally_at, 1)], foes, ["." * 20] * 2))
        return choices(table, "tactician")[0]

    assert first_step(9) == "hold"
    assert first_step(12).startswith("move:2,")


@pytest.mark.parametrize("count", range(1, 5))
def test_it_sizes_up_a_row_of_cells_as_it_would_each_alone(count):
    """Out to the corners of a foe's window, and beyond."""
    corners = [[15 + dx, 15 + dy] for dx, dy in ((12, 12), (15, 11), (-13, -14), (3, -2))]
    foes = [{"creature": "archer", "at": at} for at in corners[:count]]
    fight = Table(scenario([{"creature": "archer", "at": [15, 15]}], foes, ["." * 31] * 31)).fight
    assert teamwork._list_foes(fight, 0) == count
    teamwork._size_up_moves(fight, 0, 4, count)
    for row, lane in product(range(9), repeat=2):
        left, strikes, threats = teamwork._size_up(
            fight, 0, cell_at(fight, 11 + lane, 11 + row), count
        )
        at = row * LANES + lane
        assert (fight.approaches[at], fight.dangers[at]) == (0 if strikes else left, threats)


def test_whoever_blocks_the_door_stays_while_the_others_run():
    assert choices(Table(load("doorway"), 3), "tactician") == ["attack:5", "flee", "flee", "flee"]


def test_it_does_not_run_from_one_who_is_sure_to_catch_it():
    def choice(reflex):
        slow = {"health": 4, "at": [0, 0], "melee": "dagger"}
        giant = {"creature": "ogre", "at": [1, 0], "reflex": reflex}
        return choices(Table(scenario([slow], [giant])), "tactician")

    assert (choice(-1), choice(4)) == (["flee"], ["attack:0"])


def declared_openly(party, foes, **actions):
    table = Table(scenario(party, foes, rules={"declare": "open"}))
    table.play(**actions)
    return choices(table, "tactician")


@pytest.mark.parametrize("target", [1, 2])
def test_it_wards_whoever_is_openly_attacked(target):
    priest = {"health": 9, "brawn": -2, "at": [0, 2], "cards": ["aegis"]}
    party = [priest, orc(2, 1, health=4), orc(2, 3, health=4)]
    found = declared_openly(party, [orc(3, 2, health=14)], foes_0=f"attack:{target}")
    assert found[0] == f"card:0:{target}"


def test_it_chases_a_foe_who_says_that_it_will_run():
    party, foes = [orc(0, 0)], [orc(5, 0)]
    assert declared_openly(party, foes, foes_0="flee") == ["chase:0"]
    assert declared_openly(party, foes)[0].startswith("move")


def turn_of(table, agent):
    while table.deciding != [agent]:
        table.play()
    return choices(table, "tactician")


COURIER = {"at": [1, 0], "str": 40, "con": 30, "siz": 50, "dex": 14, "hp": -26}


def test_a_doctor_beside_the_dying_gives_aid_and_does_not_shoot():
    party = [{"creature": "doctor", "at": [0, 0]}, COURIER]
    foes = [{"creature": "gunhand", "at": [4, 0], "hp": 3}]
    assert turn_of(Table(scenario(party, foes, ruleset="percentile")), "party_0") == ["aid:1"]


@pytest.mark.parametrize(("hp", "chases"), [(5, True), (-26, False)])
def test_nobody_gives_chase_while_an_ally_is_dying(hp, chases):
    party = [{"creature": "brawler", "at": [0, 4]}, COURIER | {"hp": hp, "speed": 0}]
    foes = [{"creature": "brawler", "at": [4, 4]}]
    table = Table(scenario(party, foes, ruleset="percentile"))
    turn_of(table, "foes_0")
    table.play(foes_0="flee")
    assert (turn_of(table, "party_0") == ["chase:0"]) == chases
