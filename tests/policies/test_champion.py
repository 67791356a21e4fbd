import numpy as np
import pytest

from affray.experiments.simulate import simulate
from affray.policies.advice import advice
from affray.policies.champion import champion_of, out_of_touch
from affray.policies.players import new_match
from affray.policies.trained import Trained
from affray.scenarios import Arena, Plan, Scenario

WAITING = Plan(name="wait", side="party", orders=[{"do": "hold"}])
CREATURES = {"raw": "fighter", "percentile": "brawler"}
WINDING = ["...#.......", "...#..###..", "...#..#....", "...#..#....", "...#..#....", "......#...."]


def duel(ruleset, rows, here, there):
    sides = [
        {"name": name, "members": [{"creature": CREATURES[ruleset], "at": at}]}
        for name, at in (("party", here), ("foes", there))
    ]
    return Scenario(ruleset=ruleset, map={"rows": rows}, sides=sides, max_rounds=60)


@pytest.mark.parametrize(
    ("rows", "there", "lost"),
    [
        (["." * 14], [12, 0], False),
        (["." * 14], [13, 0], True),
        ([".#.", "..."], [2, 0], False),  # a walk of 4, to one who is 2 away
        ([".#.", ".#.", "..."], [2, 0], True),  # and of 6
    ],
)
def test_a_foe_is_out_of_touch_past_twelve_steps_or_a_detour_of_two(rows, there, lost):
    match = new_match(Arena(duel("raw", rows, [0, 0], there)))
    match.reset(0)
    assert out_of_touch(match.arena, *match.observe(0, 2)).tolist() == [lost, lost]


@pytest.mark.parametrize("ruleset", CREATURES)
def test_champion_finds_one_who_hides_at_the_end_of_a_winding_way(ruleset):
    scenario = duel(ruleset, WINDING, [2, 0], [7, 5])
    timeouts = [
        simulate(scenario, 100, {"party": WAITING, "foes": foes}, 1).endings["timeout"]
        for foes in ("champion", Trained(champion_of(ruleset).model, "its network alone"))
    ]
    assert timeouts[0] < 0.02 < timeouts[1]


def test_advice_is_the_same_whatever_the_seed_and_leaves_the_fight_as_it_was():
    answers = set()
    for seed in range(8):
        match = new_match(Arena(duel("raw", ["." * 20] * 5, [0, 2], [19, 2])))
        match.seat([0])
        match.reset(seed)
        before = match.fight.block.copy()
        answers.add(tuple(advice(match.fight, np.array([[0, 0], [0, 1]])).tolist()))
        assert np.array_equal(before, match.fight.block)
        assert match.fight.outside.tolist() == [True, False]
    [(first, second)] = answers
    assert match.arena.action_names[first].startswith("move:2,")
    assert match.arena.action_names[second].startswith("move:-2,")
