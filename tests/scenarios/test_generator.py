import pytest

from affray.experiments.simulate import simulate
from affray.scenarios import Arena
from affray.scenarios.generator import generate


@pytest.mark.parametrize("ruleset", ["raw", "percentile"])
def test_generated_scenarios_are_varied_valid_and_come_to_an_end(ruleset):
    scenarios = [generate(ruleset, seed) for seed in range(80)]
    assert generate(ruleset, 7) == scenarios[7]
    assert len({scenario.map for scenario in scenarios}) > 75
    assert {len(Arena(scenario).members[0]) for scenario in scenarios} >= {1, 3, 5, 8, 12}
    assert sum(simulate(scenario, 5, seed=0).endings["timeout"] for scenario in scenarios) < 4
