import copy
import pickle
import runpy
from pathlib import Path

import mesa
import pytest
from mesa.discrete_space import CellAgent, Network, OrthogonalMooreGrid

from affray.agents import Battle, Combatant
from affray.envs import raw_v0
from affray.scenarios import AffrayError
from tests.table import scenario

PAIR = scenario([{"at": [0, 0], "health": 4}], [{"at": [3, 1], "health": 2}], ["..#.", "o..."])


class Grudging(Combatant):
    def __init__(self, model, index):
        super().__init__(model, index)
        self.grudge = None

    def declare(self):
        self.grudge = self.grudge or self.random.choice(self.foes)
        return self.random.choice(self.legal_actions()) if self.random.random() < 0.3 else None


def test_combatants_are_cell_agents_on_a_grid_with_the_terrain():
    battle = Battle(PAIR)
    assert isinstance(battle, mesa.Model)
    assert isinstance(battle.grid, OrthogonalMooreGrid)
    assert [isinstance(agent, CellAgent) for agent in battle.agents] == [True, True]
    assert battle["foes_0"].cell.coordinate == (3, 1)
    assert (battle.grid[2, 0].wall, battle.grid[0, 1].cover, battle.grid[1, 1].wall) == (1, 1, 0)


def test_a_runner_moves_to_the_band_network_and_then_off_it():
    battle = Battle(PAIR)
    runner, start = battle["party_0"], battle.grid[0, 0]
    assert isinstance(battle.bands, Network)
    for gap in (1, 2):
        battle.resolve({"party_0": "flee"})
        assert battle.bands[gap].agents == [runner]
        assert start.is_empty
        assert battle.range_graph().edges["foes_0", "party_0"]["band"] == f"gap {gap}"
    battle.resolve({"party_0": "flee"})
    assert runner.cell is None
    assert battle.parties["party"].roster == {"in": [], "down": [], "out": [runner]}
    assert not battle.running


def test_the_percentile_range_graph_names_the_bands():
    foes = [{"creature": "brawler", "at": [x, 0]} for x in (1, 4, 8, 9)]
    fight = scenario(
        [{"creature": "brawler", "at": [0, 0]}], foes, ["." * 10], ruleset="percentile"
    )
    edges = Battle(fight).range_graph()["party_0"].values()
    assert [(edge["band"], edge["distance"]) for edge in edges] == [
        ("Engaged", 1),
        ("Close", 4),
        ("Medium", 8),
        ("Far", 9),
    ]


@pytest.mark.parametrize("name", ["rout", "pursuit"])
def test_the_spaces_follow_every_round(name):
    battle, ran = Battle(name, seed=0), 0
    grid, bands = battle.grid, battle.bands
    for _ in range(5):
        battle.reset()
        while battle.running:
            battle.step()
            on_grid = {agent: cell.coordinate for cell in grid for agent in cell.agents}
            running = {agent: cell.coordinate for cell in bands for agent in cell.agents}
            assert on_grid == {c: c.at for c in battle.combatants if c.on_grid}
            assert running == {c: c.gap for c in battle.combatants if c.running}
            ran += len(running)
    assert ran > 0


def test_an_env_moves_the_mesa_agents():
    env = raw_v0.parallel_env(PAIR)
    env.reset(seed=0)
    cell = env.unwrapped.model.grid[1, 1]
    env.step({"party_0": "move:1,1"})
    assert [agent.agent for agent in cell.agents] == ["party_0"]


@pytest.mark.parametrize("name", ["skirmish", "shootout"])
def test_a_step_is_a_round_and_is_collected(name):
    battle = Battle(name, seed=1)
    battle.run_model()
    table = battle.datacollector.get_model_vars_dataframe()
    assert table["rounds"].tolist() == list(range(1, battle.outcome.rounds + 1))
    assert table["party_score"].iloc[-1] == battle.outcome.scores["party"]


def test_a_combatants_own_declaration_overrides_the_policy():
    class Runner(Combatant):
        def declare(self):
            return "flee" if self.index == 0 else None

    def policy(decision):
        assert "party_0" not in [member.agent for member in decision.members]
        return ["hold"] * len(decision.members)

    battle = Battle("skirmish", policy, combatant={"party": Runner})
    battle.step()
    assert [c.gap for c in battle.combatants] == [1] + [0] * 9


def test_stats_are_views_and_only_the_rules_move_anyone():
    battle = Battle(PAIR)
    hero = battle["party_0"]
    hero.health = 3
    assert (battle.match.fight.units["health"][0], hero.ac, hero.speed) == (3, 6, 2)
    with pytest.raises(AffrayError, match="1-4"):
        hero.health = 0
    with pytest.raises(AffrayError, match="only the rules"):
        hero.cell = battle.grid[1, 0]
    with pytest.raises(AttributeError):
        hero.speed = 9


def test_a_gm_can_supply_the_dice():
    battle = Battle(scenario([{"at": [0, 0], "health": 4}], [{"at": [1, 0], "health": 4}]))
    battle.resolve({"party_0": "attack:0", "foes_0": "attack:0"}, rolls=[3, 3, 2, 3])
    assert [c.health for c in battle.combatants] == [4, 2]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_keeps_what_subclasses_added(clone):
    battle = Battle("skirmish", seed=2, combatant=Grudging)
    battle.step()
    battle.step()
    twin = clone(battle)
    assert twin["party_0"].grudge is twin[battle["party_0"].grudge.agent]
    for model in (battle, twin):
        model.run_model()
    assert (twin.outcome, twin.steps) == (battle.outcome, battle.steps)
    assert twin.datacollector.model_vars == battle.datacollector.model_vars


def test_batch_run_reports_each_fights_end():
    parameters = {"scenario": ["duel", "brawl"], "policies": "aggressive"}
    runs = mesa.batch_run(Battle, parameters, display_progress=False)
    assert [run["ending"] for run in runs] == ["perish", "perish"]


def test_the_example_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/bodyguard.py"), run_name="__main__")
    assert "tactician" in capsys.readouterr().out
