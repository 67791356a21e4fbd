"""Range bands. Each rule set draws a networkx graph, and its chase table is compiled from that.

Node 0 is the grid and the last node is escape. An edge lists the `Run` results that follow it.
"""

import networkx as nx
import numpy as np

from affray.rules.events import Event, emit
from affray.rules.fight import Fight
from affray.rules.jit import Term, hook, inlined, kernel
from affray.rules.terms import NOBODY


class Run(Term):
    """How a round of running went."""

    GAIN = 0
    HOLD = 1
    LOSE = 2
    FUMBLE = 3


RESULTS = len(Run)


def band_graph(names: list[str], edges: list[tuple[int, int, Run]]) -> nx.DiGraph:
    graph = nx.DiGraph()
    for band, name in enumerate(names):
        graph.add_node(band, name=name, position=(band, 0))
    for start, end, result in edges:
        results = graph.get_edge_data(start, end, {"results": ()})["results"]
        graph.add_edge(start, end, results=(*results, result.word))
    return nx.freeze(graph)


def chase_table(graph: nx.DiGraph) -> np.ndarray:
    """The next band, by band and result. With no edge for a result, the runner stays put."""
    table = np.repeat(np.arange(len(graph), dtype=np.int32)[:, None], RESULTS, axis=1)
    for start, end, results in graph.edges(data="results"):
        for result in results:
            table[start, Run[result.upper()]] = end
    return table


@hook
def band_between(fight: Fight, i: int, j: int) -> int:
    """The band that two foes are in from each other. Between runners it is the farther one's."""
    return max(fight.units[i]["band"], fight.units[j]["band"])


@inlined
def is_clear(fight: Fight, band: int) -> bool:
    return (band + 1) * RESULTS == len(fight.bands)


@kernel
def run(fight: Fight, i: int, result: int, chasers: int) -> None:
    unit = fight.units[i]
    before = unit["band"]
    unit["band"] = fight.bands[before * RESULTS + result]
    emit(fight, Event.BAND, i, NOBODY, (before, unit["band"], chasers))
