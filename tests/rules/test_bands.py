import networkx as nx
import pytest

from affray.rules.bands import Run, band_graph, chase_table, is_clear, run
from affray.rules.raw import RawFight
from tests.rules.raw.kit import at, fight


def test_the_table_follows_the_edges_and_stays_put_without_one():
    edges = [(0, 1, Run.GAIN), (1, 2, Run.GAIN), (1, 0, Run.LOSE), (1, 0, Run.FUMBLE)]
    table = chase_table(band_graph(["grid", "near", "gone"], edges))
    results = [Run.GAIN, Run.HOLD, Run.LOSE, Run.FUMBLE]
    assert table[:, results].tolist() == [[1, 0, 0, 0], [2, 1, 0, 0], [2, 2, 2, 2]]


def test_a_band_graph_cannot_be_changed_once_its_table_may_be_compiled():
    with pytest.raises(nx.NetworkXError):
        band_graph(["grid", "gone"], [(0, 1, Run.GAIN)]).add_edge(1, 0)


def test_the_raw_graph_is_three_lengths_with_resets_and_no_way_back_from_gone():
    assert set(RawFight.band_graph.edges) == {(0, 1), (1, 2), (2, 3), (1, 0), (2, 0)}


@pytest.mark.parametrize("gap", [0, 1, 2])
def test_a_raw_runner_follows_the_graph(gap):
    for result, expected in [(Run.GAIN, gap + 1), (Run.HOLD, gap), (Run.LOSE, 0)]:
        table = fight(at(2), at(3))
        for step in [*[Run.GAIN] * gap, result]:
            run(table.fight, 0, step, 0)
        assert (table["party_0"].gap, table["foes_0"].gap) == (expected, 0)


def test_only_the_last_band_is_clear():
    state = fight(at(2), at(3)).fight
    assert [is_clear(state, gap) for gap in range(4)] == [False, False, False, True]
