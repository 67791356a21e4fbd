"""Positions as short keys: the number of a frame, which is all but the Health, then each Health."""

import numpy as np

from affray.experiments.solver.graph import PIECE, as_fights, words_of
from affray.experiments.solver.pools import Pool, reserve
from affray.rules.fight import Fight
from affray.rules.jit import record
from affray.rules.raw.margins import has_margins, safe_health
from affray.rules.raw.symmetry import Symmetry, have_images, image_of

# `first` is the earliest frame among its images, and `ways` has a bit for each symmetry that gives
# that. It is 0 until they have been looked at.
FRAME = record("first ways", np.int64, timeout=np.float64)


class Frames:
    def __init__(self, fight: Fight, symmetries: list[Symmetry]) -> None:
        self._fight, self._symmetries, marked = fight, symmetries, fight.blank(1)
        marked.column("units")["health"] = 1
        self._healths = np.flatnonzero(words_of(marked).view(np.int32))
        self._width = -(-words_of(marked).shape[1] // (2 * PIECE))  # each word names two pieces
        self._pieces, self._frames = Pool(), Pool()
        self.words = 2 * PIECE * self._width  # of a position, padded
        self.key_words = 1 + len(self._healths) // 2
        self.orders = np.array([symmetry.units for symmetry in symmetries])
        self.records = np.zeros(64, FRAME)

    @property
    def nbytes(self) -> int:
        return self._pieces.nbytes + self._frames.nbytes + self.records.nbytes

    @property
    def merged(self) -> bool:
        """Whether any position so far may have been swapped for its image."""
        ways, first = self.records["ways"], self.records["first"]
        swaps = (self.orders != self.orders[0]).any(axis=1) @ (1 << np.arange(len(self.orders)))
        return bool((ways & swaps).any() or (first != np.arange(len(first)))[ways != 0].any())

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """The pieces, and by frame their numbers. They last until the next `keys_of`."""
        return self._pieces.rows(PIECE), self._frames.rows(self._width).view(np.int32)

    def _number(self, frames: np.ndarray) -> np.ndarray:
        pieces = self._pieces.add_rows(frames.reshape(-1, PIECE))
        return self._frames.add_rows(pieces.view(np.int64).reshape(-1, self._width))

    def keys_of(self, positions: np.ndarray, timeouts: np.ndarray) -> np.ndarray:
        """It blanks their Health."""
        keys = np.zeros((len(positions), 2 * self.key_words), np.int32)
        numbers = positions.view(np.int32)
        keys[:, 1 : 1 + len(self._healths)] = numbers[:, self._healths]
        numbers[:, self._healths] = 0
        frames = keys[:, 0] = self._number(positions)
        reserve(self.records, self._frames.count)
        self.records["timeout"][frames] = timeouts
        if len(self._symmetries) > 1:
            self._find_images(np.unique(frames[self.records["ways"][frames] == 0]))
        return keys

    def _find_images(self, frames: np.ndarray) -> None:
        if not len(frames):
            return
        batch = as_fights(self._fight, *self.tables(), frames)
        images = np.repeat(frames[:, None], len(self._symmetries), axis=1)
        padded, movable = np.zeros((len(frames), self.words), np.int64), have_images(batch)
        for k, symmetry in enumerate(self._symmetries[1:], 1):
            words = words_of(image_of(batch, symmetry))
            padded[:, : words.shape[1]] = words
            images[movable, k] = self._number(padded[movable])
        ways = (images == images.min(axis=1)[:, None]) @ (1 << np.arange(images.shape[1]))
        self.records["first"][frames] = images.min(axis=1)
        self.records["ways"][frames] = np.where(movable, ways, 1)

    def positions(self, keys: np.ndarray) -> np.ndarray:
        pieces, frames = self.tables()
        positions = pieces[frames[keys[:, 0]]].reshape(len(keys), self.words)
        positions.view(np.int32)[:, self._healths] = keys[:, 1 : 1 + len(self._healths)]
        return positions

    def spare_health(self, keys: np.ndarray) -> np.ndarray:
        """What can be taken off each key, and off all its successors, with no change in odds."""
        spare = np.zeros_like(keys)
        if has_margins(self._fight):
            frames, which = np.unique(keys[:, 0], return_inverse=True)
            least, most = safe_health(as_fights(self._fight, *self.tables(), frames))
            columns = np.s_[:, 1 : 1 + len(self._healths)]
            spare[columns] = (keys[columns] - least[which]).clip(0) * (keys[columns] <= most[which])
        return spare
