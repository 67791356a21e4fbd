from dataclasses import replace

import numpy as np
import pytest

from affray.experiments.simulate import simulate
from affray.experiments.training.crowds import Crowd
from affray.experiments.training.groups import EnvGroup
from affray.experiments.training.league import League, ScenarioMix
from affray.experiments.training.opponents import Matchup, Record, Rival, matchups, passive_plan
from affray.experiments.training.report_card import Unexported
from affray.experiments.training.run import Trainer
from affray.experiments.training.settings import SELF, Settings
from affray.policies.contract import Contract
from affray.policies.names import SCRIPTS
from affray.policies.players import new_match
from affray.scenarios import Arena, Scenario, load

SMALL = Settings(samples=4000, threads=1, width=16, slot_width=8, rows=128, seed=0)


def charges_for_standing_still(opponent, **changes):
    """Over one whole fight, by side. Nobody is in reach, so nothing else is gained."""
    arena = Arena(load("duel").replace(**changes))
    layout = Contract("raw", arena.slots).names()
    group = EnvGroup(arena, Matchup(0, opponent, 1), 1, np.random.default_rng(0), layout, 0.8)
    first = group.env.outlooks[0]
    steps = [group.step() for _ in range(arena.scenario.max_rounds)]
    assert [bool(over[0]) for _, over, _ in steps].index(True) == len(steps) - 1
    return -sum(gains[0] for gains, _, _ in steps) + group.env.outlooks[0] - first


def test_only_the_learner_pays_for_a_timeout_and_less_in_a_short_fight():
    whole = 0.8 * (1 + (4 + 5 * 35) / 40) / 2
    assert charges_for_standing_still(Rival.SELF, max_rounds=40) == pytest.approx([whole, whole])
    assert charges_for_standing_still(Rival.EXPLOITER, max_rounds=40) == pytest.approx([whole, 0])
    short = 0.8 * (10 / 40) ** 2 * (1 + (4 + 5 * 5) / 10) / 2
    assert charges_for_standing_still(Rival.PAST, max_rounds=10) == pytest.approx([short, 0])


def test_a_side_that_holds_the_field_may_wait():
    charges = charges_for_standing_still(Rival.SELF, max_rounds=40, rules={"holds_field": "party"})
    assert charges[0] == pytest.approx(0)
    assert charges[1] > 0.7


def test_an_opponent_comes_half_as_often_for_each_fifth_that_the_learner_leads_by():
    record, arena = Record(10**9), Arena("duel")
    for opponent, reward in {
        Rival.SELF: 0.1,
        SCRIPTS["aggressive"]: 0.5,
        Rival.PASSIVE: -0.1,
    }.items():
        record.add(Matchup(0, opponent, 1), np.array([100, 100 * reward, 0, 0, 0, 0]))
    before, after = (
        {m.name: m.share for m in matchups(arena, Settings(side="party"), SELF, known)}
        for known in (Record(1), record)
    )
    change = {name: after[name] / before[name] * before["self"] / after["self"] for name in before}
    assert change == pytest.approx(dict.fromkeys(before, 1) | {"aggressive": 0.25, "passive": 2})
    assert sum(after.values()) == pytest.approx(1)


def test_a_duel_meets_fixed_opponents_a_tenth_as_often_as_a_battle_does():
    few, many = (
        {m.name: m.share for m in matchups(Arena(s), Settings(side="party"), SELF, Record(1))}
        for s in ("duel", ranks(5))
    )
    change = {name: few[name] / many[name] * many["self"] / few["self"] for name in few}
    fixed = dict.fromkeys(["tactician", "aggressive", "skirmisher", "passive"], 0.1)
    assert change == pytest.approx(dict.fromkeys(few, 1) | fixed)


def test_a_learner_that_only_imitates_comes_to_choose_as_the_tactician_does():
    def agreement(imitation):
        settings = replace(SMALL, imitation=imitation, samples=10_000, against="aggressive")
        trainer = Trainer(mix := ScenarioMix("shootout"), settings)
        list(trainer)
        rows, policy = trainer.league.observe(), Unexported(trainer.learner.network, mix)
        chances = policy.chances(rows.observations[:100], rows.masks[:100], mix.slots)
        return chances[np.arange(100), rows.advice[:100]].mean()

    assert agreement(10) > agreement(1e-6) + 0.1


@pytest.mark.parametrize("name", ["skirmish", "shootout", "barricade"])
def test_passive_plans_are_varied_and_fit_their_scenario(name):
    arena, random = Arena(name), np.random.default_rng(0)
    plans = [passive_plan(arena, 1, random) for _ in range(30)]
    assert len(set(plans)) > 15
    for plan in plans:
        assert plan.orders[0].do == "hold"
        assert new_match(arena, {arena.sides[1]: plan}).scripted


def test_self_play_meets_the_whole_league_and_the_exploiter_learns_apart():
    trainer = Trainer(ScenarioMix("standoff-v2"), replace(SMALL, samples=8000))
    list(trainer)
    assert all(trainer.league.score(name) for name in (*Rival, "tactician"))
    learner, start = trainer.learner, trainer.learner.past_selves[-1]
    assert not learner._exploiter.weights.equal(start)
    assert not learner._exploiter.weights.equal(learner.weights)


def ranks(count):
    """Two files that face each other, one to a row."""
    members = [{"count": count, "health": 10, "zone": [[0, 0], [0, count - 1]]}]
    sides = [{"name": "party", "members": members}, {"name": "foes", "mirror": "left-right"}]
    return Scenario(ruleset="raw", map={"size": [2, count]}, sides=sides)


def test_one_in_a_crowd_is_credited_with_what_befalls_those_near_it():
    match = new_match(Arena(ranks(30)))
    match.reset(0)
    crowd, units = Crowd(match.fight), match.fight.units
    top, bottom = (int(pick(units["cell"][:30])) for pick in (np.argmin, np.argmax))
    seen = crowd.neighbours(np.arange(2), np.zeros(2, int), np.array([top, bottom]))
    for _ in range(2):
        units["health"][30 + np.argmin(units["cell"][30:])] -= 2
        crowd.note_step(np.array([False]))
    first, _ = crowd.fortunes()
    # Each step takes a fifth of the 0.6 that Health is worth, and 8 foes are in view.
    expected = [0.12 * (1 + 0.85) / 8, 0]
    assert (first[seen.combatants] * seen.weights).sum(1) == pytest.approx(expected)


def test_only_a_side_of_more_than_eight_is_a_crowd():
    leagues = (League(ScenarioMix(ranks(count)), SMALL, 0) for count in (8, 9))
    assert [bool(league.observe().crowds) for league in leagues] == [False, True]


def test_envs_shared_among_threads_play_the_same_fights():
    one, many = (League(ScenarioMix("rout"), SMALL, 0, threads) for threads in (1, 3))
    for _ in range(30):
        rows = one.observe()
        np.testing.assert_equal(rows, many.observe())
        actions = rows.masks.shape[1] - 1 - rows.masks[:, ::-1].argmax(1)
        np.testing.assert_equal(one.step(actions), many.step(actions))


def test_the_report_card_gives_what_simulate_does():
    trainer = Trainer(mix := ScenarioMix("duel"), replace(SMALL, side="foes", samples=600))
    list(trainer)
    card = trainer.report_card(policy := Unexported(trainer.learner.network, mix))
    assert list(card) == [*SCRIPTS, "passive", "exploiter"]
    plain = simulate("duel", 2000, {"party": "focus", "foes": policy}, 0)
    assert card["focus"]["reward"] == pytest.approx(plain.rewards["foes"])
    assert card["focus"]["timeouts"] == pytest.approx(plain.endings["timeout"])
