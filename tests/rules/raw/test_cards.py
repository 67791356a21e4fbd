import pytest

from affray.rules.events import Event
from tests.rules.raw.kit import BOW, HIT, MISS, SWORD, at, fight, kinds, only, run, throw


def card(effect, amount=3, **more):
    return {"name": effect, "effect": effect, "amount": amount, "range": 4, **more}


def healths(table):
    return [view.health for view in table.views]


@pytest.mark.parametrize(
    ("stat", "needed"), [({}, 7), ({"stat": "brawn"}, 9), ({"stat": "reflex"}, 8)]
)
def test_a_strike_rolls_the_cards_stat_against_ac_and_wits_by_default(stat, needed):
    for roll, health in [(needed - 1, 10), (needed, 7)]:
        caster = at(2, brawn=1, reflex=2, wits=3, cards=[card("strike", **stat)])
        table = fight(caster, [at(5, armor=10), at(6)])
        table.play(throw(roll), party_0="card:0:0")
        assert healths(table) == [10, health, 10]


@pytest.mark.parametrize("effect", ["strike", "blast", "heal", "ward"])
def test_a_card_reaches_exactly_its_range_and_needs_sight(effect):
    rows = ["......", "#.....", "......"]
    others, caster = [at(4, 0), at(5, 0), at(0, 2)], at(0, 0, cards=[card(effect)])
    helps = effect in ("heal", "ward")
    table = fight([*others, caster], at(1, 0), rows) if helps else fight(caster, others, rows)
    legal = {a for a in table.may("party_3" if helps else "party_0") if a.startswith("card")}
    assert legal == ({"card:0:0", "card:0:3"} if helps else {"card:0:0"})


def test_each_card_has_its_own_uses_and_a_miss_spends_one():
    table = fight(at(2, cards=[card("strike", uses=2), card("strike", 5)]), at(5))
    for _ in range(2):
        table.play(MISS, party_0="card:0:0")
    assert [a for a in table.may("party_0") if a.startswith("card")] == ["card:1:0"]
    table.play(HIT, party_0="card:1:0")
    assert table["foes_0"].health == 5
    assert "card" not in kinds(table, "party_0")


def test_a_new_fight_deals_the_cards_again():
    table = fight(at(2, cards=[card("strike")]), at(5))
    table.play(MISS, party_0="card:0:0")
    table.reset()
    assert "card:0:0" in table.may("party_0")


def test_a_dropped_caster_still_plays_its_card():
    table = fight(at(2), at(3, health=2, cards=[card("strike")]))
    table.play(HIT * 2, party_0="attack:0", foes_0="card:0:0")
    assert healths(table) == [7, 0]


def test_the_dead_cannot_be_targeted():
    table = fight(
        [at(2, cards=[card("strike"), card("heal")]), at(3, health=2)], [at(4, health=2), at(5)]
    )
    table.play(HIT * 2, party_1="attack:0", foes_0="attack:1")
    assert {a for a in table.may("party_0") if a.startswith("card")} == {"card:0:1", "card:1:0"}


def test_a_blast_rolls_against_everyone_in_its_radius_friend_or_foe():
    party = [at(3, cards=[card("blast", radius=2)]), at(4, 0)]
    table = fight(party, [at(5), at(7, 4, armor=9), at(8)])
    table.play(throw(8) + throw(5) + throw(8) + throw(8), party_0="card:0:0")
    assert healths(table) == [7, 10, 7, 10, 10]


def test_a_blast_passes_low_cover_but_not_a_wall():
    rows = ["......", "...#..", "......", "...o..", "......"]
    table = fight(at(0, cards=[card("blast", radius=2)]), [at(3), at(3, 0), at(3, 4)], rows)
    table.play(HIT * 2, party_0="card:0:0")
    assert healths(table) == [10, 7, 10, 7]


def test_a_blast_goes_by_where_everyone_started():
    table = fight(at(0, cards=[card("blast")]), [at(4), at(5), at(7)])
    moves = {"foes_0": "move:0,2", "foes_1": "move:2,2", "foes_2": "move:-2,1"}
    table.play(HIT * 2, party_0="card:0:0", **moves)
    assert healths(table) == [10, 7, 7, 10]


@pytest.mark.parametrize(("lead", "health"), [(0, 7), (1, 10)])
def test_a_blast_spares_a_bystander_who_is_already_running(lead, health):
    table = fight(at(0, cards=[card("blast")]), [at(4), at(5)])
    run(table, lead, "foes_1")
    table.play(HIT * (2 - lead), party_0="card:0:0", foes_1="flee")
    assert healths(table) == [10, 7, health]


def test_a_ranged_strike_reaches_a_runner():
    table = fight(at(0, cards=[card("strike")]), at(4))
    run(table, 1, "foes_0")
    table.play(HIT, party_0="card:0:0", foes_0="flee")
    assert table["foes_0"].health == 7


def test_a_close_strike_does_not_reach_a_runner_who_is_clear():
    table = fight(at(2, cards=[card("strike", range=1, stat="brawn")]), at(3))
    run(table, 2, "foes_0")
    odds = table.odds(lambda t: t["foes_0"].health, party_0="card:0:0", foes_0="flee")
    assert odds == pytest.approx({10: 1})


@pytest.mark.parametrize(("before", "after"), [(4, 7), (7, 10), (9, 10)])
def test_a_heal_needs_no_roll_and_stops_at_full_health(before, after):
    table = fight([at(2, cards=[card("heal")]), at(4, health=before, max_health=10)], at(8))
    table.play([], party_0="card:0:1")
    assert table["party_1"].health == after


@pytest.mark.parametrize(("before", "after"), [(10, 9), (2, 1), (1, 0)])
def test_healing_and_damage_land_together(before, after):
    table = fight(at(2, health=before, max_health=10, cards=[card("heal")]), at(3, melee=SWORD))
    table.play(HIT, party_0="card:0:0", foes_0="attack:0")
    assert (table["party_0"].health, table["party_0"].active) == (after, after > 0)


def test_a_ward_absorbs_from_the_round_it_is_raised_until_it_is_spent():
    table = fight(at(3, melee=SWORD), at(2, cards=[card("ward", 6)]))
    for action, ward, health in [("card:0:0", 2, 10), ("hold", 0, 8), ("hold", 0, 4)]:
        table.play(HIT, party_0="attack:0", foes_0=action)
        assert (table["foes_0"].ward, table["foes_0"].health) == (ward, health)


@pytest.mark.parametrize("amounts", [(3, 5), (5, 3)])
def test_wards_do_not_stack(amounts):
    party = [at(x, cards=[card("ward", amount)]) for x, amount in enumerate(amounts)]
    table = fight(party, at(8))
    table.play([], party_0="card:0:0", party_1="card:0:0")
    assert [view.ward for view in table.views] == [5, 0, 0]


def test_one_ward_meets_all_of_a_rounds_damage():
    table = fight(at(2, cards=[card("ward", 5)]), [at(3), at(6, ranged=BOW)])
    events = table.play(HIT * 2, party_0="card:0:0", foes_0="attack:0", foes_1="shoot:0")
    assert [(e.health, e.absorbed) for e in only(Event.HEALTH, events)] == [(9, 5)]
