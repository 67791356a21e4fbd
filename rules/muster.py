"""Draw a fresh fight from the scenario: who turns up, with what sheet, and where."""

import numpy as np

from affray.rules.awareness import keep_watch
from affray.rules.bodies import DISPUTED, claim, claimant, new_base
from affray.rules.census import take_census
from affray.rules.conditions import start_conditions
from affray.rules.dice import Stream, pick, scramble, seed_streams
from affray.rules.doors import hang_doors
from affray.rules.fight import Fight, begin, fate_of, members, ready
from affray.rules.fog import first_look
from affray.rules.jit import Record, Span, clear, copy, inlined, kernel, part
from affray.rules.reinforcements import hold_back
from affray.rules.scores import clear_tally, count_in, open_accounts, reckon
from affray.rules.terms import NOBODY, Ending, Fate
from affray.rules.veterans import FRESH, ROLE, bring_over, relapse, veteran


@inlined
def seed_fight(fight: Fight, seed: np.uint64, number: int) -> None:
    """Make this the start of run `number` under a seed. Each `muster` draws its next fight."""
    fight.seed["key"], fight.seed["episode"] = scramble(scramble(seed, 1), number), 0


@inlined
def _draw_sheet(fight: Fight, spawn: Record, kept: Span) -> None:
    role = spawn["first_role"] + pick(fight, Stream.SETUP, spawn["roles"])
    if len(kept) and kept[ROLE] != FRESH:
        role = kept[ROLE]
    fight.units[spawn["unit"]] = fight.roles[role]
    unit = fight.units[spawn["unit"]]
    for s in range(fight.first_spread[role], fight.first_spread[role + 1]):
        spread = fight.spreads[s]
        width = spread["high"] - spread["low"] + 1
        unit["numbers"][spread["number"]] = spread["low"] + pick(fight, Stream.SETUP, width)
    if len(kept):
        bring_over(unit, kept)
    ready(fight, unit)
    if len(kept) and unit["fate"] == Fate.DEAD:  # as all count who sit this fight out
        unit["health"] = unit["active"] = 0


@inlined
def _draw_cell(fight: Fight, spawn: Record) -> int:
    first, size = spawn["first_cell"], spawn["cells"]
    cell = fight.zones[first + pick(fight, Stream.SETUP, size)]
    if claimant(fight, cell) == NOBODY:
        return cell
    # One more draw, among the free cells, is as fair as trying again and always ends.
    free = 0
    for k in range(first, first + size):
        fight.ties[free] = fight.zones[k]
        free += int(claimant(fight, fight.zones[k]) == NOBODY)
    return fight.ties[pick(fight, Stream.SETUP, free)]


@inlined
def call_roll(fight: Fight, side: int) -> None:
    """Enter the members of a side, once each has its fate and its cell."""
    clear_tally(fight, side)
    for i in members(fight, side):
        fight.units[i]["side"] = side
        count_in(fight, i, fate_of(fight.units[i]), 1)
    take_census(fight, side)


@kernel
def take_stock(fight: Fight) -> None:
    """Both rolls and both scores, of a fight that was arranged and not drawn."""
    for side in range(2):
        call_roll(fight, side)
    reckon(fight)


@inlined
def muster_with(fight: Fight, party: Span) -> None:
    """The first side is this `party` of veterans, unless that is empty."""
    fight.seed["episode"] += np.uint64(1)
    seed_streams(fight, scramble(fight.seed["key"], fight.seed["episode"]))
    clear(fight.progress)
    fight.work["painted"] = new_base(fight)
    # Where the sides' zones overlap there are two orders of placing, and a coin picks one.
    count = len(fight.units)
    first = count * pick(fight, Stream.SETUP, len(fight.spawns) // count)
    for s in range(first, first + count):
        spawn = fight.spawns[s]
        i, twin = spawn["unit"], spawn["twin"]
        if twin == NOBODY:
            _draw_sheet(fight, spawn, veteran(fight, party, i))
            fight.units[i]["cell"] = _draw_cell(fight, spawn)
        else:
            fight.units[i] = fight.units[twin]
            fight.units[i]["cell"] = fight.mirror[fight.units[twin]["cell"]]
        claim(fight, fight.units[i]["cell"], DISPUTED)
    hold_back(fight)
    start_conditions(fight)
    relapse(fight, party)
    hang_doors(fight)
    for side in range(2):
        state = fight.sides[side]
        state["unaware"], state["startled"], state["dealt"] = fight.teams[side]["unaware"], 0, 0
        call_roll(fight, side)
    copy(fight.things, fight.placed, 0)
    head = fight.head
    head["round"], head["ending"], head["winner"], head["decider"] = 1, Ending.NONE, NOBODY, NOBODY
    first_look(fight)
    open_accounts(fight)
    keep_watch(fight)
    begin(fight)


@kernel
def muster(fight: Fight) -> None:
    muster_with(fight, part(fight.words, 0, 0))
