"""Whole positions that agree with what a searcher in fog knows.

Each of the unseen gets a sheet from a fresh muster, and an unwatched cell that it could have walked
to from where it was last seen, or from where that muster started it.
"""

from typing import Any

import numpy as np

from affray.rules import play
from affray.rules.bodies import claim, claimant, paint_bodies
from affray.rules.census import track
from affray.rules.conditions import count_down
from affray.rules.dice import Stream, pick, scramble, seed_streams
from affray.rules.endings import set_fate
from affray.rules.extended import ExtendedFight
from affray.rules.fight import Fight, in_turns, is_active
from affray.rules.fog import fill_slots, is_watched, look, sightings_of, viewer_of, viewers_in
from affray.rules.jit import Record, copy, entry, hook, inlined, kernel, nth, part
from affray.rules.percentile import PercentileFight
from affray.rules.raw import RawFight
from affray.rules.routes import ANYWHERE, UNLIMITED, flood
from affray.rules.terms import NOBODY, Fate
from affray.rules.terrain import NO_WAY

GUESSES = 16


def guesses_at(known: Any, i: int) -> Fight:
    """A batch of them, from a fight that holds only what i knows."""
    guesses, musters = known.blank(GUESSES), known.spares(GUESSES)
    guesses.block[:] = musters.block[:] = known.block
    key = scramble(known.streams[Stream.POLICY + int(known.units[i]["side"])], 1)
    play.reseed_all(musters, GUESSES, key)
    for k in range(GUESSES):
        play.start(nth(musters, k))
    _guess_all(guesses, musters, i, key, np.empty(len(known.cells), np.bool_))
    return guesses


@hook
def _join_the_round(fight: Fight, j: int) -> None:
    """Give one who was unseen its place in any order of turns."""


@_join_the_round.register(PercentileFight)
def _join_the_order(fight: PercentileFight, j: int) -> None:
    last = 0
    while fight.order[last] != NOBODY:
        last += 1
    place, unit = pick(fight, Stream.SETUP, last + 1), fight.units[j]
    for k in range(last, place, -1):
        fight.order[k] = fight.order[k - 1]
    has_gone = place <= fight.turn["turn"]
    fight.order[place], unit["to_act"], unit["engaged"] = j, (place + 1) * int(not has_gone), 0
    fight.turn["turn"] += int(has_gone)


@hook
def _has_declared(fight: Fight, j: int) -> bool:
    return False


@_has_declared.register(RawFight)
def _declared_openly(fight: RawFight, j: int) -> bool:
    return fight.units[j]["declared"] != 0


@kernel
def _draw_sheet(fight: ExtendedFight, musters: Fight, k: int, j: int, sighting: Record) -> None:
    """One who has been seen keeps its role and its Health."""
    side, count, met = fight.units[j]["side"], len(fight.conditions), sighting["cell"] != NOBODY
    for turn in range(GUESSES):
        muster = nth(musters, (k + turn) % GUESSES)
        if not met or muster.units[j]["role"] == sighting["role"]:
            fight.units[j], fight.burdens[j] = muster.units[j], muster.burdens[j]
            copy(part(fight.timers, j * count, count), muster.timers, j * count)
            break
    unit = fight.units[j]
    for _ in range(fight.head["round"] - fight.enrolled[j]["arrives"]):
        count_down(fight, j)
    if met:
        unit["cell"], unit["health"] = sighting["cell"], sighting["health"]
        unit["max_health"] = max(unit["max_health"], unit["health"])
    unit["side"], unit["fate"], unit["active"] = side, Fate.UNSEEN, 0


@kernel
def _draw_cell(fight: ExtendedFight, j: int, sighting: Record, watched: np.ndarray) -> int:
    """If it could have got to no unwatched cell, then the least far-fetched."""
    unit, met = fight.units[j], sighting["cell"] != NOBODY
    since = sighting["round"] if met else fight.enrolled[j]["arrives"]
    steps = unit["speed"] * (fight.head["round"] - since + int(in_turns(fight)))
    steps *= int(sighting["fate"] == Fate.ACTIVE)
    base = flood(fight, unit["side"], unit["cell"], ANYWHERE, UNLIMITED, False)
    least, count = 1 << 62, 0
    for cell in range(len(fight.cells)):
        from_start = fight.from_start[unit["side"] * len(fight.cells) + cell]
        if from_start < NO_WAY and not watched[cell] and claimant(fight, cell) == NOBODY:
            walked = fight.trail[cell] - base if fight.trail[cell] >= base else UNLIMITED
            excess = max(walked - steps, 0) + (0 if met else max(from_start - steps, 0) << 20)
            if excess <= least:
                count = count if excess == least else 0
                fight.ties[count] = cell
                least, count = excess, count + 1
    return fight.ties[pick(fight, Stream.SETUP, count)] if count else NOBODY


@inlined
def _place(fight: ExtendedFight, j: int, sighting: Record, watched: np.ndarray) -> None:
    unit = fight.units[j]
    if fight.enrolled[j]["arrives"] > fight.head["round"]:
        unit["fate"] = Fate.COMING
        return
    cell = _draw_cell(fight, j, sighting, watched)
    unit["fate"], unit["active"] = sighting["fate"], sighting["fate"] == Fate.ACTIVE
    if cell == NOBODY:
        set_fate(fight, j, Fate.ESCAPED)  # there is nowhere left for it to be
    else:
        unit["cell"] = cell
        claim(fight, cell, j)
    if is_active(unit):
        _join_the_round(fight, j)
    track(fight, j)


@kernel
def _let_the_others_look(fight: ExtendedFight, i: int) -> None:
    """They are taken to know what they can see from there, and no more."""
    for viewer in range(viewers_in(fight)):
        if viewer != viewer_of(fight, i):
            for j in range(len(fight.units)):
                sighting = sightings_of(fight, viewer)[j]
                if sighting["fate"] == Fate.ACTIVE:
                    sighting["cell"] = NOBODY
    look(fight)
    for j in range(len(fight.units) if len(fight.nearest) else 0):
        if viewer_of(fight, j) != viewer_of(fight, i) and not _has_declared(fight, j):
            fill_slots(fight, j)


@entry
def _guess_all(
    guesses: ExtendedFight, musters: Fight, i: int, key: np.uint64, watched: np.ndarray
) -> None:
    viewer = viewer_of(guesses, i)
    for cell in range(len(watched)):
        walkable = min(guesses.from_start[cell], guesses.from_start[len(watched) + cell]) < NO_WAY
        watched[cell] = walkable and is_watched(guesses, viewer, cell)
    for k in range(GUESSES):
        fight = nth(guesses, k)
        seed_streams(fight, scramble(key, k))
        paint_bodies(fight)
        for j in range(len(fight.units)):
            if fight.units[j]["fate"] == Fate.UNSEEN:
                sighting = sightings_of(fight, viewer)[j]
                _draw_sheet(fight, musters, k, j, sighting)
                _place(fight, j, sighting, watched)
        _let_the_others_look(fight, i)
