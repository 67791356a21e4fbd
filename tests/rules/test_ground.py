"""Thin walls, doors, kinds of ground and chase routes."""

from itertools import product
from random import Random

import networkx as nx
import pytest

from affray.rules.bands import node_of
from affray.rules.doors import DoorState, refit
from affray.rules.events import Event
from affray.rules.terrain import FAR, are_joined, leads_out, sees, walk, ways_of
from affray.scenarios import Scenario
from tests.rules.percentile.bout import FAIL, FOE, HARD, HERO, REGULAR, Bout, checks, dummy, gun
from tests.rules.raw.kit import BOW, HIT, LOSE, TIE, WIN, at, fight, kinds, only
from tests.table import Table

WALL = [[[5, 0], [5, 2]], [[5, 3], [5, 5]]]  # between columns 4 and 5, with a gap in row 2


def table_on(drawing, party, foes, ruleset="raw", **top):
    sides = [{"name": "party", "members": party}, {"name": "foes", "members": foes}]
    return Table(Scenario(ruleset=ruleset, map=drawing, sides=sides, **top))


def gate(state, party, foes, ruleset="raw", exits=None):
    door = {"between": [[4, 2], [5, 2]], "state": state}
    drawing = {"size": [9, 5], "walls": WALL, "doors": [door], "exits": exits}
    table = table_on(drawing, party, foes, ruleset)
    if ruleset == "percentile":
        table.restart(range(1, len(party) + len(foes) + 1))
    return table


def state_of(table):
    return DoorState(table.fight.doors[0]).word


def chance(wins):
    return sum(wins(a + b, c + d) for a, b, c, d in product(range(1, 7), repeat=4)) / 6**4


def test_a_thin_wall_stops_steps_reach_and_sight_and_a_window_lets_sight_through():
    line = [[[5, 0], [5, 5]]]
    for key, shoots in (("walls", False), ("windows", True)):
        table = table_on({"size": [9, 5], key: line}, [at(4, ranged=BOW)], [at(5)])
        legal = table.may(HERO)
        assert ("move:1,1" in legal, "attack:0" in legal, "shoot:0" in legal) == (
            False,
            False,
            shoots,
        )


def test_the_end_of_a_wall_parts_the_diagonal_that_touches_it():
    table = table_on({"size": [9, 5], "walls": WALL}, [at(4, speed=1)], [at(8)])
    assert {m for m in table.may(HERO) if m.startswith("move:1")} == {"move:1,0"}


@pytest.mark.parametrize(
    ("state", "actions", "through"),
    [("open", {"shut"}, True), ("closed", {"open", "bar"}, False), ("locked", {"force"}, False)],
)
def test_a_shut_door_is_a_wall_and_is_worked_from_its_edge(state, actions, through):
    table = gate(state, [at(4, ranged=BOW), at(4, 1)], [at(5)])
    at_doors = {"open", "shut", "bar", "force"}
    assert (kinds(table, HERO) & at_doors, kinds(table, FOE) & at_doors) == (actions, actions)
    assert not kinds(table, "party_1") & at_doors
    assert [a in table.may(HERO) for a in ("attack:0", "shoot:0", "move:2,0")] == [through] * 3


def test_a_bar_is_lifted_from_its_own_side_and_forced_from_the_other():
    table = gate("closed", [at(4)], [at(5, brawn=2)])
    table.play([], party_0="bar")
    assert ("open" in table.may(HERO), "open" in table.may(FOE)) == (True, False)
    odds = table.odds(state_of, foes_0="force")
    assert odds["open"] == pytest.approx(chance(lambda own, _: own + 2 >= 10))


def test_two_who_reach_for_one_door_contest_it_with_reflex():
    table = gate("closed", [at(4, reflex=2)], [at(5)])
    odds = table.odds(lambda t: state_of(t)[:4], party_0="bar", foes_0="open")
    expected = {"barr": lambda a, b: a + 2 > b, "open": lambda a, b: a + 2 < b}
    expected["clos"] = lambda a, b: a + 2 == b
    assert odds == pytest.approx({state: chance(wins) for state, wins in expected.items()})


def test_a_round_goes_by_the_doors_as_it_began():
    table = gate("open", [at(4)], [at(7, ranged=BOW)])
    table.play(HIT, party_0="shut", foes_0="shoot:0")
    assert (table[HERO].health, "shoot:0" in table.may(FOE)) == (6, False)


@pytest.mark.parametrize(("ruleset", "sheet"), [("raw", at), ("percentile", dummy)])
def test_a_runners_way_out_counts_doors(ruleset, sheet):
    table = gate("closed", [sheet(4, 2)], [sheet(0, 0)], ruleset, exits=[[8, 2]])
    assert "flee" not in table.may(HERO)
    table.play(party_0="open")
    assert "flee" in table.may(HERO)


def test_a_percentile_door_takes_the_action_and_a_locked_one_a_str_check():
    t = gate("locked", [dummy(4, 2, str=45)], [dummy(8, 2)], "percentile")
    assert t.odds(state_of, party_0="force") == pytest.approx({"open": 0.45, "locked": 0.55})
    t.play([45], party_0="force")
    assert ("move:2,0" in t.may(HERO), "shut" in t.may(HERO)) == (True, False)


def test_walks_sight_and_rooms_agree_with_a_graph_however_the_doors_change():
    """With each door as a wall or as nothing, the same map must give the same sight."""
    random, width, height = Random(4), 7, 5
    edges = [((x, y), (x + 1, y)) for x in range(width - 1) for y in range(height)]
    edges += [((x, y), (x, y + 1)) for x in range(width) for y in range(height - 1)]
    chosen = random.sample(edges, 30)
    rows = ["".join(random.choice("...~") for _ in range(width)) for _ in range(height)]
    cells, ground = list(product(range(width), range(height))), {"~": {"cost": 3}}

    def line(edge):
        (x, y), far = edge
        return [far, (x + 1, y + 1)]

    def built(walls, doors):
        drawing = {"rows": rows, "walls": [*map(line, walls)], "exits": [[0, 0]], "doors": doors}
        return table_on(drawing, [at(0, 0)], [at(6, 4)], ground=ground)

    table = built(chosen[8:], [{"between": edge} for edge in chosen[:8]])
    for _ in range(3):
        states = [random.choice((0, 1)) for _ in range(8)]
        table.fight.doors[:] = states
        refit(table.fight)
        shut = chosen[8:] + [edge for edge, state in zip(chosen, states, strict=False) if state]
        corners, graph = {end for edge in shut for end in line(edge)}, nx.DiGraph()
        graph.add_nodes_from(cells)
        for a, b in product(cells, cells):
            apart = sorted(abs(p - q) for p, q in zip(a, b, strict=True))
            straight = apart == [0, 1] and tuple(sorted((a, b))) not in shut
            if straight or (apart == [1, 1] and tuple(map(max, a, b, strict=True)) not in corners):
                graph.add_edge(a, b, cost=3 if rows[b[1]][b[0]] == "~" else 1)
        fixed, cell = built(shut, []).fight, table.arena.cell
        for a in random.sample(cells, 8):
            costs = nx.shortest_path_length(graph, a, weight="cost")
            assert leads_out(table.fight, cell(*a)) == ((0, 0) in costs)
            for b in cells:
                last = 2 * (rows[b[1]][b[0]] == "~" and a != b)
                ends = cell(*a), cell(*b)
                assert walk(table.fight, *ends) == (costs[b] - last if b in costs else FAR)
                assert are_joined(table.fight, *ends) == (b in costs)
                assert sees(table.fight, *ends) == sees(fixed, *ends)


def on(row, kind, party, foes, **top):
    return fight(party, foes, [row], ground={"~": kind}, **top)


def test_windows_stay_right_when_there_are_more_than_can_be_kept():
    doors = [{"between": [[x, y], [x + 1, y]]} for x in range(2) for y in range(3)]
    table = table_on({"size": [3, 3], "doors": doors}, [at(0)], [at(2)])
    fight, random = table.fight, Random(0)
    fight.regrow("charted", 32)  # room for 16 windows
    fight.latest_charts[:] = 0
    cells = [table.fight.board["pitch"] * y + x for x in range(3) for y in range(3)]
    for _ in range(40):
        fight.doors[:] = [random.random() < 0.9 for _ in doors]
        refit(fight)
        held = {cell: ways_of(fight, cell) for cell in random.sample(cells, 3)}
        fresh = fight.copy()
        for cell, ways in held.items():
            assert (ways == ways_of(fresh, cell)).all()
    assert fight.atlas["made"] > 3 * 16


def test_slow_ground_costs_steps_to_enter_but_does_not_lengthen_an_arm():
    table = on("..~~.....", {"cost": 2}, at(0, 0, speed=4), at(8, 0))
    assert [m for m in table.may(HERO) if "move" in m] == ["move:1,0", "move:2,0"]
    table = on("..~~.....", {"cost": 9}, at(1, 0), at(2, 0))
    table.play(HIT, party_0="attack:0")
    assert table[FOE].health == 8


def test_a_charge_pays_for_the_ground_that_it_crosses():
    assert "attack:0" in on(".~.......", {"cost": 2}, at(0, 0), at(2, 0)).may(HERO)
    assert "attack:0" not in on(".~.......", {"cost": 2}, at(0, 0), at(3, 0)).may(HERO)


def test_going_round_a_foe_through_slow_ground_must_be_paid_for():
    table = fight(at(0, 0, speed=2), at(1, 0), ["...", ".~."], ground={"~": {"cost": 2}})
    table.play(party_0="move:2,0")
    assert table[HERO].at == (1, 1)


def test_harmful_ground_tells_on_whoever_ends_a_round_there():
    table = on(".~.......", "fire", at(0, 0), at(8, 0))
    table.play([], party_0="move:1,0")
    assert table[HERO].health == 8
    table.play([], party_0="move:1,0")
    assert table[HERO].health == 6  # it is still burning


def test_cover_counts_against_shots_alone():
    table = on(".~.......", {"defense": 3}, at(0, 0, ranged=BOW), at(1, 0))
    for action, ac in (("shoot:0", 9), ("attack:0", 6)):
        assert only(Event.ATTACKED, table.play([1, 1], party_0=action))[0].ac == ac
    t = Bout([dummy(0, 0, ranged=gun())], [dummy(3, 0)], ["...~"], ground={"~": {"defense": 25}})
    assert checks(t.do(HERO, "shoot:0", FAIL)) == [("shot", 35)]


@pytest.mark.parametrize(("x", "seen"), [(2, True), (3, False), (5, False)])
def test_concealing_ground_hides_what_lies_behind_it(x, seen):
    table = on("..~~.....", {"blocks_sight": True}, at(0, 0, ranged=BOW), at(x, 0, ranged=BOW))
    assert ("shoot:0" in table.may(HERO), "shoot:0" in table.may(FOE)) == (seen, seen)


def fork(**alley):
    routes = [{"from": "inn", "to": "alley", **alley}, ["inn", "crowd"]]
    return {"routes": [*routes, ["alley", "river"], ["crowd", "market"], ["market", "gate"]]}


def band(table, agent=HERO):
    return table.arena.band_graph.nodes[node_of(table.fight, table[agent].index)]["name"]


def test_a_runner_picks_its_route_at_a_fork_and_is_clear_where_none_leads_on():
    table = fight([at(2), at(2, 0)], at(3), chase=fork())
    assert [a for a in table.may(HERO) if "flee" in a] == ["flee", "flee:1"]
    table.play([], party_0="flee", party_1="flee:1")
    assert (band(table), band(table, "party_1"), "flee:1" in table.may(HERO)) == (
        "alley",
        "crowd",
        False,
    )
    table.play([], party_0="flee", party_1="flee")
    assert (table[HERO].fate, table["party_1"].gap) == ("escaped", 2)


def test_both_roll_the_routes_stat_and_the_modifier_is_the_runners():
    table = fight(
        at(2, wits=1, brawn=4), at(3, wits=2, reflex=4), chase=fork(stat="wits", modifier=3)
    )
    odds = table.odds(band, party_0="flee", foes_0="chase:0")
    assert odds["alley"] == pytest.approx(chance(lambda own, theirs: own + 4 > theirs + 2))


@pytest.mark.parametrize(("dice", "where"), [(TIE, "crowd"), (LOSE, "inn"), (WIN, "market")])
def test_on_a_route_a_tie_holds_and_a_loss_goes_back_to_the_grid(dice, where):
    table = fight(at(2), at(3), chase=fork())
    table.play([], party_0="flee:1")
    table.play(dice, party_0="flee", foes_0="chase:0")
    assert band(table) == where


def test_a_chaser_who_takes_one_branch_cannot_turn_to_the_other_without_losing_a_round():
    table = fight([at(2), at(2, 1)], at(3), chase=fork())
    table.play(WIN, party_0="flee", party_1="flee:1", foes_0="chase:1")
    assert [a for a in table.may(FOE) if "chase" in a] == ["chase:1"]


def test_a_percentile_route_with_a_check_is_rolled_even_with_nobody_chasing():
    for roll, where in ((FAIL, "inn"), (HARD, "alley")):
        t = Bout(
            [dummy(0, 0, {"stealth": 70})], [dummy(8, 0)], chase=fork(skill="stealth", modifier=-10)
        )
        assert checks(t.do(HERO, "flee", roll)) == [("run", 60)]
        t.hold_until(2)
        assert band(t) == where


def test_a_percentile_runner_who_fails_drops_back_along_its_route():
    t = Bout([dummy(0, 0)], [dummy(8, 0)], chase=fork())
    for number in (2, 3):
        t.do(HERO, "flee:1" if number == 2 else "flee")
        t.hold_until(number)
    assert band(t) == "market"
    t.do(HERO, "flee")
    t.do(FOE, "chase:0", FAIL, REGULAR)
    assert band(t) == "crowd"
