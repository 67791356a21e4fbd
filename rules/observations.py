"""What a combatant sees, as one float32 vector.

In order: the situation, the rule set's own prompt, self, the ally slots, the foe slots, how each
foe relates to self, cards, things, the ground nearby and, where a move and a shot share a
turn, the sightlines. Then comes whatever the scenario opts into. Empty slots are zeros.
"""

import numpy as np

from affray.rules import sightlines
from affray.rules.effects import EFFECTS, card_of
from affray.rules.endings import is_over, still_active
from affray.rules.extra_features import extra_names, write_extras
from affray.rules.fields import PER_CELL, PER_POINT
from affray.rules.fight import Fight, has_body, is_asked, rating_at
from affray.rules.jit import (
    Span,
    clear,
    copy,
    hook,
    inlined,
    kernel,
    named,
    names_in,
    part,
    prefetch,
    record,
    scale,
)
from affray.rules.sightlines import write_sightlines
from affray.rules.slots import slots_of
from affray.rules.terms import MAX_CARDS, MAX_SLOTS, MAX_THINGS, NOBODY, Fate, Phase
from affray.rules.terrain import AROUND, FAR, N_AROUND, NEAR, SEEN, offset, offsets, way_in, ways_of

BOUND = 10_000.0  # no feature of a valid scenario is larger

SITUATION = record(
    "rounds_left clock score foe_score strength foe_strength malice foe_malice worth_escaped"
    " worth_surrendered holds_field unaware foes_unaware",
    np.float32,
)
# From the observer. For self, dx and dy are from the middle of the map.
BEARING = record("dx dy walk seen", np.float32)
CARD = record(f"uses range amount radius skill {' '.join(e.word for e in EFFECTS)}", np.float32)
THING = record("dx dy walk seen carried worth damage range", np.float32)
GROUND = offsets(AROUND)
N_SIGHTLINES = len(sightlines.NAMES)

N_SITUATION, N_BEARING, N_CARD, N_THING = (
    len(names_in(r)) for r in (SITUATION, BEARING, CARD, THING)
)
_BEFORE_EFFECTS = N_CARD - len(EFFECTS)
_LINE = 16  # floats in a cache line
_PER_CELL_TWICE = (np.float32(PER_CELL),) * 2
_WALK_AND_SEEN = np.array(
    [(min(way & FAR, NEAR + 1) * PER_CELL, way >= SEEN) for way in range(256)], np.float32
)


@hook
def write_prompt(fight: Fight, i: int, out: Span) -> None:
    """What the rule set is asking of i."""
    raise NotImplementedError


@hook
def write_relations(fight: Fight, i: int, out: Span) -> None:
    """For each foe slot, what is going on between that foe and i. `out` starts as zeros."""
    raise NotImplementedError


def observation_names(rules: type[Fight], slots: int, features: int = 0) -> list[str]:
    combatant = [*names_in(BEARING), *rules.seen]
    groups = [
        ("fight", [*names_in(SITUATION), *names_in(rules.prompt)]),
        ("self", combatant),
        *((f"{side}:{k}", combatant) for side in ("ally", "foe") for k in range(slots)),
        *((f"foe:{k}", list(names_in(rules.relation))) for k in range(slots)),
        *((f"card:{c}", list(names_in(CARD))) for c in range(MAX_CARDS)),
        *((f"thing:{t}", list(names_in(THING))) for t in range(MAX_THINGS)),
    ]
    names = [f"{group}.{feature}" for group, listed in groups for feature in listed]
    names += [f"ground:{dx},{dy}" for dx, dy in GROUND]
    return names + sightlines.NAMES * rules.SIGHTLINES + extra_names(features, slots)


def state_names(rules: type[Fight], agents: list[str]) -> list[str]:
    combatant = ["x", "y", "deciding", "side", *rules.seen]
    return [
        *(f"fight.{feature}" for feature in names_in(SITUATION)),
        *(f"{agent}.{feature}" for agent in agents for feature in combatant),
        *(f"thing:{t}.{feature}" for t in range(MAX_THINGS) for feature in names_in(THING)),
    ]


@inlined
def _write_situation(fight: Fight, side: int, out: Span) -> None:
    view, head = named(out, 0, SITUATION), fight.head
    team, foes, holder = fight.teams[side], fight.teams[1 - side], fight.setup["holds_field"]
    spent = is_over(fight) or head["phase"] == Phase.REPLY
    left = max(head["max_rounds"] - head["round"] + int(not spent), 0)
    view["rounds_left"], view["clock"] = min(left * (1 / 64), BOUND), left / head["max_rounds"]
    view["score"], view["foe_score"] = fight.sides[side]["score"], fight.sides[1 - side]["score"]
    view["strength"] = still_active(fight, side) / team["count"]
    view["foe_strength"] = still_active(fight, 1 - side) / foes["count"]
    view["malice"], view["foe_malice"] = team["malice"], foes["malice"]
    view["worth_escaped"] = team["worth"][Fate.ESCAPED]
    view["worth_surrendered"] = team["worth"][Fate.SURRENDERED]
    view["holds_field"] = int(holder == side) - int(holder == 1 - side)
    view["unaware"] = fight.sides[side]["unaware"]
    view["foes_unaware"] = fight.sides[1 - side]["unaware"]


@inlined
def _write_bearing(fight: Fight, ways: Span, start: int, cell: int, out: Span, at: int) -> None:
    between = way_in(fight, ways, start, cell)
    scale(out, at, offset(fight, start, cell), _PER_CELL_TWICE)
    copy(part(out, at + 2, 2), part(_WALK_AND_SEEN, 0, _WALK_AND_SEEN.size), 2 * between)


@inlined
def _write_cards(fight: Fight, i: int, out: Span) -> None:
    unit = fight.units[i]
    for c in range(MAX_CARDS):
        if unit["uses"][c]:
            view, card = named(out, c * N_CARD, CARD), card_of(fight, unit, c)
            view["uses"], view["radius"] = unit["uses"][c] / 4, card["radius"] * PER_CELL
            view["range"] = card["range"] * PER_CELL
            view["amount"] = fight.rolls[card["amount"]]["mean"] * PER_POINT
            view["skill"] = (
                rating_at(fight, unit, card["skill"]) * fight.PER_SKILL
                if card["skill"] >= 0
                else 1.0
            )
            out[c * N_CARD + _BEFORE_EFFECTS + card["effect"] - 1] = 1


@inlined
def _write_things(fight: Fight, side: int, start: int, out: Span) -> None:
    for t in range(len(fight.things)):
        view, thing = named(out, t * N_THING, THING), fight.things[t]
        cell = thing["cell"]
        if thing["holder"] != NOBODY:
            holder = fight.units[thing["holder"]]
            cell, view["carried"] = holder["cell"], 1 if holder["side"] == side else -1
        _write_bearing(fight, ways_of(fight, start), start, cell, out, t * N_THING)
        view["worth"], view["damage"] = thing["worth"], thing["damage"] * PER_POINT
        view["range"] = thing["range"] * PER_CELL


@kernel
def write_observation(fight: Fight, i: int, out: Span) -> None:
    """Someone who is out of the fight sees only the situation.

    It fetches the row after `out` a piece at a time, since so much at once would hold it up.
    """
    unit, slots, width = fight.units[i], fight.setup["slots"], N_BEARING + len(fight.SCALES)
    side, start = unit["side"], unit["cell"]
    _write_situation(fight, side, out)
    if not has_body(unit):
        prefetch(out, len(out), len(out))
        clear(part(out, N_SITUATION, len(out) - N_SITUATION))
        return
    write_prompt(fight, i, part(out, N_SITUATION, fight.PROMPT_FEATURES))
    at = N_SITUATION + fight.PROMPT_FEATURES
    view, here = named(out, at, BEARING), fight.cells[start]
    view["dx"] = (2 * here["x"] + 1 - fight.board["width"]) * (PER_CELL / 2)
    view["dy"] = (2 * here["y"] + 1 - fight.board["height"]) * (PER_CELL / 2)
    view["walk"], view["seen"] = 0, 1
    scale(out, at + N_BEARING, unit, fight.SCALES)
    at, ways, end = at + width, ways_of(fight, start), at + width * (1 + 2 * slots)
    for foes in range(2):
        listed = slots_of(fight, i, side ^ foes)
        for k in range(slots):
            prefetch(out, len(out) + at, width - _LINE + 1)
            j = listed[k]
            # To spare a branch, an empty slot is written, and a full one clears what comes later.
            other = fight.units[max(j, 0)]
            _write_bearing(fight, ways, start, other["cell"], out, at)
            scale(out, at + N_BEARING, other, fight.SCALES)
            clear(part(out, end if (j != NOBODY) & has_body(other) else at, width))
            at += width
    prefetch(out, len(out) + at, len(out) - at + 2 * _LINE)
    # The blocks that follow leave room for a clear of a fixed size, which needs no library call.
    clear(part(out, at, MAX_SLOTS * fight.RELATION_FEATURES))
    write_relations(fight, i, part(out, at, slots * fight.RELATION_FEATURES))
    at += slots * fight.RELATION_FEATURES
    clear(part(out, at, MAX_CARDS * N_CARD + MAX_THINGS * N_THING))
    if unit["cards"]:
        _write_cards(fight, i, part(out, at, MAX_CARDS * N_CARD))
    at += MAX_CARDS * N_CARD
    _write_things(fight, side, start, part(out, at, MAX_THINGS * N_THING))
    at += MAX_THINGS * N_THING
    copy(part(out, at, N_AROUND), fight.around, here["window"] * N_AROUND)
    if fight.SIGHTLINES:
        write_sightlines(fight, i, part(out, at + N_AROUND, N_SIGHTLINES))
    at += N_AROUND + N_SIGHTLINES * int(fight.SIGHTLINES)
    write_extras(fight, i, part(out, at, len(out) - at))


@kernel
def write_state(fight: Fight, out: Span) -> None:
    """Everyone at once, from the first side's point of view and the map's top left corner."""
    clear(out)
    _write_situation(fight, 0, out)
    at = N_SITUATION
    for i in range(len(fight.units)):
        unit = fight.units[i]
        if has_body(unit):
            cell = fight.cells[unit["cell"]]
            out[at], out[at + 1] = cell["x"] * PER_CELL, cell["y"] * PER_CELL
            out[at + 2], out[at + 3] = is_asked(fight, i), unit["side"]
            scale(out, at + N_BEARING, unit, fight.SCALES)
        at += N_BEARING + len(fight.SCALES)
    _write_things(fight, 0, 0, part(out, at, MAX_THINGS * N_THING))
