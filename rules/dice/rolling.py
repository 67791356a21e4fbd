"""Faces: from a fight's seeded streams, or from a given list."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.rules.jit import Term, inlined, kernel


class Source(Term):
    RANDOM = 0
    GIVEN = 1
    ENUMERATED = 2


class Stream(Term):
    """Separate, so that a policy's coin flips do not shift the dice."""

    SETUP = 0
    RULES = 1
    POLICY = 2  # plus the side


# SplitMix64. The ufuncs wrap round silently in Python too, where the operators would warn.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inlined
def scramble(value: Any, count: Any) -> Any:
    """The `count`th number of the sequence that `value` seeds."""
    z = np.add(value, np.multiply(np.uint64(count), _GOLDEN))
    z = np.multiply(z ^ z >> np.uint64(30), _MIXERS[0])
    z = np.multiply(z ^ z >> np.uint64(27), _MIXERS[1])
    return z ^ z >> np.uint64(31)


@inlined
def seed_streams(fight: Fight, key: Any) -> None:
    for stream in range(len(fight.streams)):
        fight.streams[stream] = scramble(key, stream)


@inlined
def draw(fight: Fight, stream: int, n: int) -> int:
    state = fight.streams[stream]
    fight.streams[stream] = np.add(state, _GOLDEN)
    return int(np.int64(scramble(state, 1) >> np.uint64(32)) * n >> 32)


@kernel
def _given(fight: Fight, sides: int) -> int:
    dice = fight.dice
    if dice["used"] == dice["length"]:
        dice["short"] = 1
        return 1 + draw(fight, Stream.RULES, sides)
    face = fight.script[dice["used"]]
    dice["used"] += 1
    if not 1 <= face <= sides and not dice["misfit"]:
        dice["misfit"], dice["misfit_sides"] = dice["used"], sides
    return min(max(face, 1), sides)


@inlined
def face(fight: Fight, sides: int) -> int:
    if fight.dice["source"] == Source.GIVEN:
        return _given(fight, sides)
    return 1 + draw(fight, Stream.RULES, sides)


@inlined
def two_dice(fight: Fight) -> int:
    return face(fight, 6) + face(fight, 6)


@contextmanager
def answering_from(fight: Fight, source: Source, length: int) -> Iterator[None]:
    dice = fight.dice
    dice["used"] = dice["short"] = dice["misfit"] = 0
    dice["source"], dice["length"], dice["chance"] = source, length, 1.0
    try:
        yield
    finally:
        dice["source"] = Source.RANDOM


@contextmanager
def given(fight: Fight, faces: Sequence[int]) -> Iterator[None]:
    """Use exactly these faces, one for each die. If they do not fit, undo what was played."""
    if len(faces) > len(fight.script):
        raise AffrayError(f"At most {len(fight.script)} rolls can be given at once.")
    if wrong := [face for face in faces if face not in range(1, 101)]:
        raise AffrayError(f"No die shows {wrong[0]!r}. Give each die's face, from 1 up.")
    fight.script[: len(faces)] = faces
    before, dice = fight.block.copy(), fight.dice
    with answering_from(fight, Source.GIVEN, len(faces)):
        yield
    if dice["misfit"]:
        number = dice["misfit"]
        problem = f"Roll {number} is {faces[number - 1]}, but it is a d{dice['misfit_sides']}"
    elif dice["short"]:
        problem = f"This needs more than the {len(faces)} rolls given"
    elif dice["used"] < len(faces):
        problem = f"This needs only {dice['used']} of the {len(faces)} rolls given"
    else:
        return
    fight.block[:] = before
    raise AffrayError(f"{problem}. Nothing was played.")
