"""Both orders of declaring, for many nodes of one template at once. Most nodes need no more."""

import numpy as np

from affray.experiments.solver.graph import Graph, successors_of, template_of
from affray.experiments.solver.sweeps import Sweep, whole
from affray.rules.jit import Record, Span, entry, inlined, part, prefetch

_FEWEST, _MOST = 3, 64  # nodes at once


@inlined
def _fill(span: Span, value: float) -> None:
    for k in range(len(span)):
        span[k] = value


@inlined
def _bound(graph: Graph, sweep: Sweep, node: Record, lower: Span, upper: Span) -> None:
    """`tableau` holds each successor's value. Each inner loop is over the nodes, so vectorises."""
    template, count, columns = template_of(graph, node), len(lower), int(node["columns"])
    cell, worst = part(sweep.chances, 0, count), part(sweep.chances, count, count)
    _fill(lower, -np.inf)
    _fill(part(sweep.restricted, 0, columns * count), -np.inf)
    for row in range(node["rows"]):
        _fill(worst, np.inf)
        for column in range(columns):
            k, best = row * columns + column, part(sweep.restricted, column * count, count)
            _fill(cell, template[k]["number"])
            for edge in range(template[k]["link"], template[k + 1]["link"]):
                chance = template[edge]["number"]
                onward = part(sweep.tableau, template[edge]["link"] * count, count)
                for n in range(count):
                    cell[n] += chance * onward[n]
            for n in range(count):
                worst[n], best[n] = min(worst[n], cell[n]), max(best[n], cell[n])
        for n in range(count):
            lower[n] = max(lower[n], worst[n])
    _fill(upper, np.inf)
    for column in range(columns):
        best = part(sweep.restricted, column * count, count)
        for n in range(count):
            upper[n] = min(upper[n], best[n])


@entry
def bound(
    graph: Graph, sweep: Sweep, nodes: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> None:
    """No node may lead to another. Nothing is written for one with few alike beside it."""
    start, values, onward = 0, whole(sweep.values), whole(sweep.tableau)
    while start < len(nodes):
        node, count = graph.nodes[nodes[start]], 1
        most = min(_MOST, len(nodes) - start, len(onward) // (node["successors"] + node["columns"]))
        while count < most:
            other = graph.nodes[nodes[start + count]]
            if other["first_entry"] != node["first_entry"] or other["rows"] != node["rows"]:
                break
            prefetch(successors_of(graph, other), 0, other["successors"])
            count += 1
        if count >= _FEWEST:
            for n in range(count):
                successors = successors_of(graph, graph.nodes[nodes[start + n]])
                for k in range(len(successors)):
                    onward[k * count + n] = values[successors[k]]
            _bound(graph, sweep, node, part(lower, start, count), part(upper, start, count))
        start += count
