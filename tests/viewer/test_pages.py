"""The saved pages, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from affray.agents import Battle
from affray.experiments.tactics import tactics
from affray.viewer.report import study_page
from tests.browser import NAMES, chromium, marked_up, visit
from tests.table import scenario

PIXELS = "document.getElementById('board').toDataURL()"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def saved(tmp_path):
    def save(battle):
        battle.save_replay(tmp_path / "fight.html")
        return (tmp_path / "fight.html").as_uri()

    return save


def fought(name, policies=None, seed=1):
    battle = Battle(name, policies, seed, record=True)
    battle.run_model()
    return battle


def test_a_round_shows_its_declarations_and_then_what_came_of_them(browser, saved):
    party = [
        {"name": "Ann", "at": [0, 0], "health": 6, "brawn": 2},
        {"name": "Bo", "at": [0, 4], "health": 6},
    ]
    battle = Battle(scenario(party, [{"name": "Orc", "at": [1, 0], "health": 8}]), record=True)
    battle.resolve({"party_0": "attack:0", "party_1": "flee"}, rolls=[2, 2])
    with visit(browser, saved(battle)) as page:
        frames = [page.evaluate(PIXELS)]
        page.keyboard.press("ArrowRight")
        expect(page.locator("h2")).to_have_text("Round 1 Declared")
        expect(page.locator("#legend")).to_have_text("attacks")
        expect(page.locator("#rosters .side1 .health")).to_have_text("8/8")
        frames.append(page.evaluate(PIXELS))
        page.get_by_label("Step forward").click()
        expect(page.locator("h2")).to_have_text("Round 1 Resolved")
        expect(page.locator("#rosters .side1 .health")).to_have_text("6/8")
        expect(page.locator("#narration")).to_contain_text("(2d6 4 + Brawn 2 = 6 against AC 6)")
        expect(page.locator("#bands li").nth(1)).to_have_text("gap 1Bo")
        expect(page.get_by_label("Step forward")).to_be_disabled()
        assert len({*frames, page.evaluate(PIXELS)}) == 3
        page.keyboard.press("ArrowLeft")
        assert page.evaluate(PIXELS) == frames[1]
        expect(page.locator("#bands .token")).to_have_count(0)


def test_it_plays_pauses_and_scrubs_to_the_true_ending(browser, saved):
    battle = fought("skirmish")
    with visit(browser, saved(battle)) as page:
        page.clock.install()
        page.get_by_label("Play", exact=True).click()
        page.clock.run_for(3000)
        page.get_by_label("Pause").click()
        paused = page.input_value("#scrubber")
        page.clock.run_for(3000)
        assert int(page.input_value("#scrubber")) == int(paused) >= 3
        page.fill("#scrubber", "2")
        page.keyboard.press("ArrowDown")
        expect(page.locator("h2")).to_have_text("Round 2 Declared")
        page.keyboard.press("End")
        expect(page.locator("h2")).to_contain_text(f"Winner: {battle.outcome.winner}")
        healths = [f"{c.health}/{c.max_health}" for c in battle.combatants]
        expect(page.locator("#rosters .health")).to_have_text(healths)


def test_a_percentile_round_shows_its_order_and_fits_a_phone(browser, saved):
    battle = fought("shootout")
    beats = battle.replay().beats
    k = next(k for k, beat in enumerate(beats) if "tries to" in "".join(beat.lines))
    with visit(browser, saved(battle), viewport={"width": 360, "height": 740}) as page:
        page.fill("#scrubber", "1")
        rolled = re.findall(r"[:,] ([^,:]+) \d+(?=[,.])", page.inner_text("#narration p"))
        assert [t.get_attribute("title") for t in page.locator("#order .token").all()] == rolled
        page.fill("#scrubber", str(k))
        expect(page.locator("#order [aria-current] .token")).to_have_attribute(
            "title", beats[k].title
        )
        expect(page.locator("#narration [aria-current]")).to_contain_text("tries to")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#board").bounding_box()["width"] > 320
        expect(page.get_by_label("Step forward")).to_be_in_viewport()


def test_markup_in_names_is_shown_as_text(browser, saved):
    with visit(browser, saved(fought(marked_up(), "aggressive"))) as page:
        page.keyboard.press("ArrowRight")
        for name in NAMES:
            expect(page.locator("#rosters")).to_contain_text(name)
            expect(page.locator("#narration")).to_contain_text(name)
        assert page.title() == page.inner_text("h1") == "<img src=t>"
        assert page.locator("img").count() == 0


def test_a_horde_scrubs_with_a_small_page(browser, saved):
    battle = fought("horde")
    with visit(browser, saved(battle)) as page:
        for beat in (20, 3, 40):
            page.fill("#scrubber", str(beat))
            expect(page.locator("#round")).to_have_text(f"Round {(beat + 1) // 2}")
            assert page.locator("*").count() < 400  # for a thousand combatants
        page.keyboard.press("End")
        counts = [len(who) for who in battle.parties["foes"].roster.values()]
        expect(page.locator("#rosters .side1 h3 small")).to_have_text(
            "{} in · {} down · {} out".format(*counts)
        )


def test_the_report_opens_each_top_plans_replay(browser, tmp_path):
    study = tactics(marked_up(), fights=40, seed=0)
    (tmp_path / "report.html").write_bytes(study_page(study.as_dict(), study.replay))
    finalists = [plan["name"] for plan in study.plans if plan["finalist"]]
    with visit(browser, (tmp_path / "report.html").as_uri()) as page:
        expect(page.locator(".plays a")).to_have_text(finalists)
        for rank in (1, len(finalists)):
            page.locator(".plays a").nth(rank - 1).click()
            player = page.frame_locator(f"#replay-{rank} iframe")
            expect(player.locator("header")).to_contain_text(f"party ({finalists[rank - 1]})")
            player.get_by_label("Step forward").click()
            expect(player.locator("#narration")).to_contain_text(NAMES[0])
            assert player.locator("#board").bounding_box()["height"] > 300
            assert page.locator("img").count() == player.locator("img").count() == 0
            page.get_by_role("link", name="Back to the report").click()
            expect(page.locator(f"#replay-{rank}")).to_be_hidden()


def test_a_notebook_gets_the_player(browser, tmp_path):
    (tmp_path / "cell.html").write_text(fought("duel")._repr_html_())
    with visit(browser, (tmp_path / "cell.html").as_uri()) as page:
        page.frame_locator("iframe").get_by_label("Step forward").click()
        expect(page.frame_locator("iframe").locator("h2")).to_have_text("Round 1 Declared")
