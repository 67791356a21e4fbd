"""Every position of a fight, and where each pair of joint actions leads.

A node is a position. It lists its distinct successors, each as `2 * node`, plus 1 if that is in the
next round. Its template gives the odds of each, and is shared by all the nodes that differ only in
what those successors are. A position is kept as each combatant's Health and a frame, which is all
the rest. Frames are shared too, and so are their pieces.

A template has an entry for each cell of the payoff matrix, row by row, then one more, then an entry
for each edge. A cell's `link` is where its edges start, and its `number` sums what the fights that
end there pay. An edge's `link` is a place among the successors, and its `number` is the chance.
"""

from typing import NamedTuple

import numpy as np

from affray.rules.fight import Fight
from affray.rules.jit import Record, Span, entry, inlined, part, record
from affray.rules.positions import position_of

PIECE = 8  # words

# `earliest` is the first round that it can come up in, and `timeout` its payoff if time is up.
NODE = record(
    "rows columns successors earliest",
    first_entry=np.int64,
    first_successor=np.int64,
    timeout=np.float64,
)
ENTRY = record("link", np.int64, number=np.float64)


class Graph(NamedTuple):
    pieces: np.ndarray
    frames: np.ndarray  # by frame, its pieces
    keys: np.ndarray  # by node, its frame and then each Health
    nodes: np.ndarray
    entries: np.ndarray
    successors: np.ndarray
    set_up: np.ndarray  # one more node, with one cell, that leads to the starts
    menus: np.ndarray


@inlined
def load(fight: Fight, graph: Graph, n: int) -> None:
    position = position_of(fight)
    for k in range(len(position)):
        position[k] = graph.pieces[graph.frames[graph.keys[n, 0], k // PIECE], k % PIECE]
    for i in range(len(fight.units)):
        fight.units[i]["health"] = graph.keys[n, 1 + i]


@inlined
def template_of(graph: Graph, node: Record) -> Span:
    return part(graph.entries, node["first_entry"], len(graph.entries) - node["first_entry"])


@inlined
def successors_of(graph: Graph, node: Record) -> Span:
    return part(graph.successors, node["first_successor"], node["successors"])


@entry
def find_levels(graph: Graph, levels: np.ndarray, waiting: np.ndarray, order: np.ndarray) -> None:
    """Each node's level is above that of every node that leads to it within a round."""
    for edge in range(graph.set_up[0]["successors"], len(graph.successors)):
        if graph.successors[edge] & 1 == 0:
            waiting[graph.successors[edge] >> 1] += 1
    found = 0
    for n in range(len(levels)):
        if waiting[n] == 0:
            order[found], found = n, found + 1
    for done in range(len(levels)):
        n = order[done]
        successors = successors_of(graph, graph.nodes[n])
        for k in range(len(successors)):
            if successors[k] & 1 == 0:
                onward = successors[k] >> 1
                levels[onward] = max(levels[onward], levels[n] + 1)
                waiting[onward] -= 1
                if waiting[onward] == 0:
                    order[found], found = onward, found + 1


def first_actions(graph: Graph) -> np.ndarray:
    """At `2 * node + side`, where that side's joint actions start among those of all nodes."""
    return np.r_[0, np.c_[graph.nodes["rows"], graph.nodes["columns"]].cumsum()]


def words_of(batch: Fight) -> np.ndarray:
    """A view of each fight's position."""
    return batch.block.view(np.int64)[:, -len(position_of(batch.spares(1))) :]


def as_fights(fight: Fight, pieces: np.ndarray, frames: np.ndarray, which: np.ndarray) -> Fight:
    """A batch with a fight for each of these frames."""
    batch = fight.blank(len(which))
    words = words_of(batch)
    for piece, start in enumerate(range(0, words.shape[1], PIECE)):
        some = words[:, start : start + PIECE]
        some[:] = pieces[frames[which, piece], : some.shape[1]]
    return batch


def positions_in(fight: Fight, graph: Graph) -> Fight:
    """A batch with a fight for each node."""
    batch = as_fights(fight, graph.pieces, graph.frames, graph.keys[:, 0])
    batch.column("units")["health"] = graph.keys[:, 1 : 1 + len(fight.units)]
    return batch


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each `range(start, start + length)`, end to end."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
