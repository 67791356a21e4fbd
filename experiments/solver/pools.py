"""Runs of words, each kept once and numbered in the order that they came."""

import numpy as np

from affray.rules.jit import entry, part, prefetch

_MIXER = 0x2545F4914F6CDD1D
_AHEAD = 16


@entry
def _number(
    given: np.ndarray,
    ends: np.ndarray,
    numbers: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    buckets: np.ndarray,
    count: int,
) -> int:
    """A bucket holds half of a run's hash, above its number + 1. Returns the new count."""
    last = len(buckets) - 1
    for k in range(len(numbers)):  # the hashes come first, so that buckets can be fetched early
        run, mixed = part(given, ends[k], ends[k + 1] - ends[k]), np.int64(0)
        for w in range(len(run)):
            mixed = np.multiply(mixed ^ mixed >> 29 ^ run[w], _MIXER)
        numbers[k] = np.multiply(mixed ^ mixed >> 29, _MIXER) >> 32
    for k in range(len(numbers)):
        ahead = int(numbers[min(k + _AHEAD, len(numbers) - 1)])
        prefetch(part(buckets, 0, last + 1), ahead & last, 1)
        run, tag = part(given, ends[k], ends[k + 1] - ends[k]), np.int64(numbers[k])
        bucket, number = tag & last, count
        while buckets[bucket] and number == count:
            other = (buckets[bucket] & 0xFFFFFFFF) - 1
            if buckets[bucket] >> 32 == tag and starts[other + 1] - starts[other] == len(run):
                kept, differences = part(words, starts[other], len(run)), 0
                for w in range(len(run)):
                    differences |= run[w] ^ kept[w]
                number = count if differences else other
            bucket = bucket + 1 & last
        if number == count:
            kept = part(words, starts[count], len(run))
            for w in range(len(run)):
                kept[w] = run[w]
            starts[count + 1], count = starts[count] + len(run), count + 1
            buckets[bucket] = tag << 32 | count
        numbers[k] = number
    return count


def reserve(array: np.ndarray, length: int) -> None:
    """Lengthen it in place, which leaves any view of it dangling."""
    if len(array) < length:
        array.resize((length + length // 4, *array.shape[1:]), refcheck=False)


class Pool:
    def __init__(self) -> None:
        self.words, self.starts, self._buckets = (np.zeros(64, np.int64) for _ in range(3))
        self.count = 0

    @property
    def size(self) -> int:
        return int(self.starts[self.count])

    @property
    def nbytes(self) -> int:
        return self.words.nbytes + self.starts.nbytes + self._buckets.nbytes

    def add(self, words: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The number of each run. `ends` starts with a 0."""
        most = self.count + len(ends)
        reserve(self.words, self.size + len(words))
        reserve(self.starts, most)
        if 3 * most > 2 * len(self._buckets):
            self._buckets = np.zeros(1 << (2 * most).bit_length(), np.int64)
            known, self.count = self.starts[: self.count + 1], 0
            self._add(self.words, known)
        return self._add(words, ends)

    def _add(self, words: np.ndarray, ends: np.ndarray) -> np.ndarray:
        numbers = np.empty(len(ends) - 1, np.int32)
        self.count = _number(
            words, ends, numbers, self.words, self.starts, self._buckets, self.count
        )
        return numbers

    def add_rows(self, rows: np.ndarray) -> np.ndarray:
        return self.add(rows.ravel(), np.arange(len(rows) + 1) * rows.shape[1])

    def rows(self, width: int) -> np.ndarray:
        """A view, which lasts until the next `add`."""
        return self.words[: self.size].reshape(-1, width)
