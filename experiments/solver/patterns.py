"""Positions that have been played out. Each stands for all with only more Health to spare."""

import numpy as np

from affray.experiments.solver.expanding import Findings
from affray.experiments.solver.frames import Frames
from affray.experiments.solver.pools import Pool, reserve
from affray.rules.jit import Span, entry, inlined, part, record
from affray.rules.jit.lanes import lowest_bit

PATTERN = record("rows columns successors first_entry first_successor", np.int64)


@inlined
def _write_image(key: Span, plain: Span, frames: np.ndarray, orders: np.ndarray) -> None:
    """Among the images of `plain`, that with the earliest frame and then the least Health."""
    key[0], ways, units = frames[plain[0]]["first"], frames[plain[0]]["ways"], orders.shape[1]
    best = lowest_bit(ways)
    while ways := ways & ways - 1:
        other, lead = lowest_bit(ways), 0
        for i in range(units):
            lead = lead or plain[1 + orders[other, i]] - plain[1 + orders[best, i]]
        best = other if lead < 0 else best
    for i in range(units):
        key[1 + i] = plain[1 + orders[best, i]]


@entry
def _list_successors(
    patterns: np.ndarray,
    spare: np.ndarray,
    listed: np.ndarray,
    frames: np.ndarray,
    orders: np.ndarray,
    keys: np.ndarray,
    later: np.ndarray,
) -> None:
    """The last row of `keys` is scratch space."""
    edge, width = 0, keys.shape[1]
    for n in range(len(patterns)):
        first = patterns[n]["first_successor"]
        for k in range(first, first + patterns[n]["successors"]):
            key = part(keys, edge * width, width)
            plain = part(keys, len(later) * width, width) if len(orders) > 1 else key
            plain[0], later[edge] = listed[k, 0] >> 1, listed[k, 0] & 1
            for i in range(1, width):  # one who has left the fight has no Health
                plain[i] = listed[k, i] + spare[n, i] * int(listed[k, i] != 0)
            if len(orders) > 1:
                _write_image(key, plain, frames, orders)
            edge += 1


class Patterns:
    """Each is numbered, then played, then filed, in one order."""

    def __init__(self, frames: Frames, templates: Pool) -> None:
        self._frames, self._templates, self._keys = frames, templates, Pool()
        self.records, self.filed = np.zeros(64, PATTERN), 0
        # The keys of their successors, with the frame doubled, plus 1 if it is in the next round.
        self._listed, self._length = np.zeros((64, 2 * frames.key_words), np.int32), 0

    @property
    def nbytes(self) -> int:
        return self._keys.nbytes + self.records.nbytes + self._listed.nbytes

    def number(self, keys: np.ndarray) -> np.ndarray:
        return self._keys.add_rows(keys.view(np.int64))

    def positions(self, first: int, end: int) -> np.ndarray:
        keys = self._keys.rows(self._frames.key_words)[first:end]
        return self._frames.positions(keys.view(np.int32))

    def file(self, found: Findings, count: int) -> None:
        counts, matrices = found.counts[0], found.matrices[:count]
        successors = found.successors[: counts["successors"]]
        keys = self._frames.keys_of(found.positions[: len(successors)], successors["timeout"])
        keys[:, 0] = 2 * keys[:, 0] + successors["later"]
        templates = self._templates.add(
            found.entries[: counts["entries"]].view(np.int64), np.r_[0, 2 * matrices["entries"]]
        )
        reserve(self.records, self.filed + count)
        new, self.filed = self.records[self.filed :][:count], self.filed + count
        new["rows"], new["columns"] = matrices["rows"], matrices["columns"]
        new["first_entry"] = self._templates.starts[templates] // 2
        new["successors"] = np.diff(matrices["listed"], prepend=0)
        new["first_successor"] = self._length + matrices["listed"] - new["successors"]
        first, self._length = self._length, self._length + int(counts["listed"])
        reserve(self._listed, self._length)
        self._listed[first : self._length] = keys[found.listed[: counts["listed"]]]

    def successors(
        self, patterns: np.ndarray, spare: np.ndarray, merged: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Those of these records with so much more Health: their keys, and 1 if a round later."""
        later = np.empty(patterns["successors"].sum(), np.int32)
        keys = np.zeros((len(later) + 1, spare.shape[1]), np.int32)
        orders = self._frames.orders[: None if merged else 1]
        _list_successors(patterns, spare, self._listed, self._frames.records, orders, keys, later)
        return keys[:-1], later
