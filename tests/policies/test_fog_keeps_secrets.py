"""Two fights that differ only in what a combatant cannot see must be the same to it."""

import random

import numba
import numpy as np
import pytest

from affray.experiments.decide import Commander
from affray.policies.names import SCRIPTS, resolve
from affray.policies.players import new_match, player_of, players_for
from affray.policies.search import Search
from affray.policies.search.guesses import GUESSES, guesses_at
from affray.rules import play
from affray.rules.census import track
from affray.rules.conditions import give
from affray.rules.dice import Stream
from affray.rules.doors import DoorState, refit
from affray.rules.endings import set_fate
from affray.rules.fight import ready
from affray.rules.fog import fill_slots, is_watched, look, sightings_of, viewer_of
from affray.rules.jit import nth
from affray.rules.scores import reckon
from affray.rules.terms import NOBODY, Fate
from affray.scenarios import Arena, Scenario
from affray.scenarios.snapshot import Snapshot
from tests.table import Table, scenario

ROWS = ["...#......", "..........", "...#..#...", "...#..#.^.", "......#..."]
CREATURES = {"raw": ["fighter", "archer"], "percentile": ["brawler", "hunter"]}
CASES = [
    pytest.param(ruleset, sight, size, id=f"{ruleset}-{sight}-{size}")
    for ruleset in CREATURES
    for sight in ("side", "own")
    for size in (3, 9)
]


def cellar(ruleset, sight, size):
    def side(columns):
        zone = [[columns[0], 0], [columns[1], 4]]
        return [{"one_of": CREATURES[ruleset], "count": size, "zone": zone}]

    rules = {"sight": sight, "conditions": ["flanking", "craven"]}
    doors = [{"between": [[x, 1], [x + 1, 1]], "state": "closed"} for x in (3, 5)]
    return Scenario(
        map={"rows": ROWS, "doors": doors},
        sides=[
            {"name": "party", "members": side((0, 2))},
            {"name": "foes", "members": side((7, 9))},
        ],
        ruleset=ruleset,
        max_rounds=12,
        rules=rules | ({"declare": "open"} if ruleset == "raw" and size > 8 else {}),
        ground={"^": "fire"},
        things=[{"name": "cup", "at": [5, 4], "worth": 1}],
        plans=[{"name": "hold", "side": "party", "orders": [{"do": "hold", "at": [4, 1]}]}],
    )


def change_the_hidden(match, viewer, luck):
    """Returns how many combatants it changed."""
    arena, fight = match.arena, match.fight
    floor = [arena.cell(x, y) for y, row in enumerate(ROWS) for x, c in enumerate(row) if c != "#"]
    dark = [cell for cell in floor if not is_watched(fight, viewer, cell)]
    unseen = np.flatnonzero(sightings_of(fight, viewer)["seen"] == 0).tolist()
    hidden = [j for j in unseen if fight.units[j]["fate"] == Fate.ACTIVE]
    for j in hidden:
        unit, side = fight.units[j], int(fight.units[j]["side"])
        free = [cell for cell in dark if cell not in fight.units["cell"]]
        cell = luck.choice(free) if free else int(unit["cell"])
        fight.units[j] = fight.roles[fight.enrolled[j]["first_role"] + luck.randrange(2)]
        ready(fight, unit)
        unit["side"], unit["cell"], unit["health"] = side, cell, luck.randint(1, 5)
        give(fight, j, luck.randrange(len(arena.conditions)), 2)
        fight.burdens[j]["attack"] = fight.burdens[j]["harm"] = luck.randint(1, 9)
        track(fight, j)
    thing, known = fight.things[0], fight.things_seen[viewer]
    if thing["holder"] == known["holder"] == NOBODY and {thing["cell"], known["cell"]} <= {*dark}:
        thing["cell"], thing["holder"] = luck.choice(dark), luck.choice([NOBODY, *hidden])
    for j in hidden[1:]:
        if luck.random() < 0.3 and thing["holder"] != j:
            set_fate(fight, j, luck.choice([Fate.DEAD, Fate.ESCAPED]))
    for door, doorway in enumerate(fight.doorways):
        if doorway["cell"] in dark and doorway["beyond"] in dark:
            before, fight.doors[door] = fight.doors[door], luck.choice(list(DoorState))
            refit(fight)
            if any(is_watched(fight, viewer, cell) for cell in dark):  # past the door's end
                fight.doors[door] = before
    if arena.scenario.ruleset == "percentile":  # the unseen go first in the order
        now, order = fight.order[fight.turn["turn"]], fight.order.tolist()
        fight.order[:] = sorted(order, key=lambda j: j not in unseen)
        fight.turn["turn"] = fight.order.tolist().index(now)
    fight.streams[[Stream.SETUP, Stream.RULES]] += np.uint64(1)
    fight.seed["key"] += np.uint64(1)
    refit(fight)
    reckon(fight)
    look(fight)
    return len(hidden)


def twins(ruleset, sight, size, pairs, by_side=False):
    """A member of the party who must decide, the fight, and the same with its secrets changed."""
    match = new_match(Arena(cellar(ruleset, sight, size)), "aggressive@60%")
    luck = random.Random(size)
    match.reset(size)
    while pairs:
        if match.over:
            match.reset()
        if match.asked(0) and luck.random() < (0.6 if ruleset == "raw" else 0.15):
            i, one, other = luck.choice(match.asked(0)), match.sibling(), match.sibling()
            if change_the_hidden(other, 0 if by_side else viewer_of(match.fight, i), luck):
                for twin in (one, other) if size > 8 else ():
                    fill_slots(twin.fight, i)
                pairs -= 1
                yield i, one, other
        match.step()


def choice(match, policy, i):
    """Allies who know other things would draw on the side's dice, so they are left out."""
    match = match.sibling()
    match.players = players_for(match.arena, {"party": policy})
    alone = match.arena.scenario.rules.sight == "own"
    match.seat([j for j in match.arena.members[0] if alone and j != i])
    match.declare(0)
    return match.fight.choices.tolist()


def shown_to_python(match, i):
    """Every byte that the Decision leads to, and what it says."""
    shown = {}

    def snoop(decision):
        known, members = decision.match, decision.members
        for name in known.fight.fields.keys() - known.fight.tables.keys():
            shown[name] = np.asarray(getattr(known.fight, name)).tobytes()
        shown["foes"] = [(foe.name, foe.fate, foe.stats()) for foe in decision.foes]
        assert known.events == []
        assert not {*known.players} & {*match.players}
        row = [member.index for member in members].index(i)
        assert np.array_equal(decision.observations[row], match.observe(i, 1)[0][0])
        assert decision.legal(members[row]) == match.legal(i)
        return [decision.choose(decision.legal(member)) for member in members]

    return {"choices": choice(match, snoop, i), **shown}


@pytest.mark.parametrize(("ruleset", "sight", "size"), CASES)
def test_what_is_hidden_changes_no_view_and_no_choice(ruleset, sight, size):
    policies = [*SCRIPTS, "hold", "tactician@30%", "champion"]
    for i, one, other in twins(ruleset, sight, size, 5):
        assert not np.array_equal(one.fight.units, other.fight.units)
        for first, second in zip(one.observe(i, 1), other.observe(i, 1), strict=True):
            assert np.array_equal(first, second)
        for slot in range(one.arena.slots):
            assert one.target(i, f"attack:{slot}") == other.target(i, f"attack:{slot}")
        first, second = shown_to_python(one, i), shown_to_python(other, i)
        assert [name for name in first if first[name] != second[name]] == []
        for policy in policies:
            action = choice(one, policy, i)
            assert action == choice(other, policy, i), policy
            assert one.arena.action_names[action[i]] in one.legal(i), policy


@pytest.mark.parametrize(("ruleset", "sight", "size"), CASES)
def test_what_is_hidden_from_a_side_changes_no_reward(ruleset, sight, size):
    for _, one, other in twins(ruleset, sight, size, 3, by_side=True):
        assert play.collect(one.fight)[0] == play.collect(other.fight)[0]


@pytest.mark.parametrize(("ruleset", "sight", "size"), CASES)
def test_observing_many_at_once_shows_each_what_it_would_see_alone(ruleset, sight, size):
    for _, match, _ in twins(ruleset, sight, size, 1):
        together = match.observe(0, 2 * size)[0]
        for i in range(2 * size):
            assert np.array_equal(together[i], match.observe(i, 1)[0][0])


@pytest.mark.compiled
@pytest.mark.parametrize(("ruleset", "sight", "size"), CASES)
def test_what_is_hidden_changes_no_search(ruleset, sight, size):
    search = Search(300)
    for i, one, other in twins(ruleset, sight, size, 3):
        assert choice(one, search, i) == choice(other, search, i)
        agent = one.arena.agents[i]
        odds = search.strategy(one, 0)[agent]
        assert odds == search.strategy(other, 0)[agent]
        assert odds.keys() <= {*one.legal(i)}


@pytest.mark.parametrize(("ruleset", "sight", "size"), CASES)
def test_every_guess_looks_just_like_the_real_fight(ruleset, sight, size):
    for i, match, _ in twins(ruleset, sight, size, 1):
        guesses, guess = guesses_at(match.as_known_to(i).fight, i), match.sibling()
        for row in guesses.block:
            guess.fight.block[:] = row
            assert Fate.UNSEEN not in guess.fight.units["fate"]
            assert np.array_equal(guess.observe(i, 1)[0], match.observe(i, 1)[0])


def test_guesses_put_the_unseen_wherever_it_could_have_walked_with_any_of_its_sheets():
    rows = ["." * 12, "#" * 11 + ".", "." * 12]
    foe = {"one_of": ["orc", "guard"], "at": [0, 2], "speed": 2}
    table = Table(
        scenario([{"creature": "orc", "at": [0, 0]}], [foe], rows, rules={"sight": "side"})
    )
    table.play()
    guesses = guesses_at(table.as_known_to(0).fight, 0)
    foes = [nth(guesses, k).units[1] for k in range(GUESSES)]
    assert {table.arena.point(foe["cell"]) for foe in foes} == {(0, 2), (1, 2), (2, 2)}
    assert {int(foe["role"]) for foe in foes} == {1, 2}


@pytest.mark.parametrize("ruleset", CREATURES)
@pytest.mark.parametrize("policy", ["tactician", "champion"])
def test_an_unseen_foe_changes_nothing_that_a_commander_says(ruleset, policy):
    commander = Commander(cellar(ruleset, "side", 3), "party", policy)
    for _, one, other in twins(ruleset, "side", 3, 2):
        why = not numba.config.DISABLE_JIT  # which plays many fights
        said = [commander.decide(Snapshot.of(t.arena, t.fight), 0, why) for t in (one, other)]
        assert said[0] == said[1]


def test_with_its_own_sight_each_member_is_asked_alone():
    match, asked = new_match(Arena(cellar("raw", "own", 3))), []
    match.players[0] = player_of(resolve(lambda d: asked.append(len(d.members)) or ["hold"]))
    match.reset(0)
    match.declare(0)
    assert asked == [1, 1, 1]
