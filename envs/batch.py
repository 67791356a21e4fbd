"""The compiled loops behind the vector env.

`seats` lists the controlled combatants. Where everyone decides at once, a fight has a row for
each seat. In turn order it has one row, and `shown` remembers whose it is.
"""

import numpy as np

from affray.engine.autoplay import play_on, play_step
from affray.policies.scripted.choosing import any_legal
from affray.rules.actions import fetch_window
from affray.rules.endings import is_over
from affray.rules.extended import uses
from affray.rules.fight import Fight, in_turns, is_active, is_asked, may_be_asked
from affray.rules.fog import unveil, veil
from affray.rules.jit import Span, Term, entry, inlined, nth, part, prefetch, record
from affray.rules.legality import is_legal
from affray.rules.muster import muster
from affray.rules.play import write_view
from affray.rules.scores import pay
from affray.rules.terms import Ending
from affray.rules.variants import Feature


class Work(Term):
    PLAY = 0  # and start a new fight where the last step reported the end of one
    REPORT = 1  # Python has played already


_FETCHED = 512  # words of a later fight, which are fetched while this one is played
# What the env remembers of each row. `done` is kept in a fight's first row.
ROW = record("shown masked done fresh")
# What a step says of each row. `rewards` is by side.
REPORT = record(
    "masked_actions agent side ending winner",
    terminated=np.bool_,
    truncated=np.bool_,
    active=np.bool_,
    deciding=np.bool_,
    reward=np.float64,
    rewards=(np.float64, 2),
)


@inlined
def _play(fight: Fight, rows: Span, actions: Span) -> None:
    rows[0]["fresh"] = rows[0]["done"]
    if rows[0]["done"]:
        muster(fight)
    elif not is_over(fight):
        for r in range(len(rows)):
            fight.choices[rows[r]["shown"]] = actions[r]
        play_step(fight)
        for r in range(len(rows)):
            rows[r]["masked"] += int(fight.choices[rows[r]["shown"]] != actions[r])
    play_on(fight)


@inlined
def _fetch_windows(fight: Fight, observing: bool, rows: int) -> None:
    """The observations drive the tables out of the cache. A crowd fetches its own."""
    for i in range(0) if len(fight.nearest) else may_be_asked(fight):
        if is_active(fight.units[i]):
            fetch_window(fight, i, observing, rows)


@inlined
def _plays_both_sides(fight: Fight) -> bool:
    return in_turns(fight) and fight.outside[0] and fight.outside[len(fight.units) - 1]


@entry
def step_fights(
    batch: Fight,
    first: int,
    last: int,
    work: int,
    memory: np.ndarray,
    actions: np.ndarray,
    observations: np.ndarray,
    masks: np.ndarray,
    reports: np.ndarray,
) -> None:
    per_fight, width = memory.shape[1], observations.shape[1]
    for f in range(first, last):
        fight, rows = nth(batch, f), part(memory, f * per_fight, per_fight)
        prefetch(nth(batch, min(f + 2, last - 1)).words, 0, min(len(fight.words), _FETCHED))
        if work == Work.PLAY:
            _fetch_windows(nth(batch, min(f + 1, last - 1)), False, 1)
            _play(fight, rows, part(actions, f * per_fight, per_fight))
            _fetch_windows(fight, True, 6)
        # A fight that is over before anyone outside is asked ends on its first step, not its reset.
        fresh, head = rows[0]["fresh"] == 1, fight.head
        ending = Ending.NONE if fresh else head["ending"]
        earned = (0.0, 0.0) if fresh else (pay(fight, 0), pay(fight, 1))
        rows[0]["done"] = ending != Ending.NONE
        for r in range(per_fight):
            row, at = rows[r], f * per_fight + r
            report = part(reports, at, 1)[0]
            # A row that plays both sides is paid as the first, so that its rewards can be summed.
            paid_as = 0 if in_turns(fight) and fight.outside[0] else row["shown"]
            report["reward"] = earned[1] if fight.units[paid_as]["side"] else earned[0]
            report["rewards"][0], report["rewards"][1] = earned
            if in_turns(fight) and not is_over(fight):
                row["shown"] = head["decider"]
            row["masked"] *= int(not fresh)
            i, unit = row["shown"], fight.units[row["shown"]]
            veil(fight, i)  # the last row's veil may hide this one
            if uses(fight, Feature.FOG) and not _plays_both_sides(fight):
                report["rewards"][1 - unit["side"]] = 0.0  # it would tell what the foes have seen
            report["terminated"] = (ending != Ending.NONE) & (ending != Ending.TIMEOUT)
            report["truncated"] = ending == Ending.TIMEOUT
            report["active"], report["deciding"] = unit["active"] == 1, is_asked(fight, i)
            report["masked_actions"], report["agent"], report["side"] = (
                row["masked"],
                i,
                unit["side"],
            )
            report["ending"], report["winner"] = ending, head["winner"]
            mask = part(masks, at * len(fight.actions), len(fight.actions))
            write_view(fight, i, part(observations, at * width, width), mask)
        unveil(fight)


@entry
def muster_all(batch: Fight, fights: np.ndarray) -> None:
    for f in fights:
        muster(nth(batch, f))


@entry
def first_bad_row(batch: Fight, memory: np.ndarray, actions: np.ndarray, strict: bool) -> int:
    """The first row whose action is outside the space or, if `strict`, masked; otherwise -1."""
    for at in range(len(actions)):
        if not 0 <= actions[at] < len(batch.actions):
            return at
    for at in range(len(actions) if strict else 0):
        f, r = divmod(at, memory.shape[1])
        fight, i = nth(batch, f), memory[f, r]["shown"]
        veil(fight, i)
        legal = is_legal(fight, i, actions[at])
        unveil(fight)
        if not memory[f, 0]["done"] and not legal:
            return at
    return -1


@entry
def sample_legal(
    batch: Fight, first: int, last: int, memory: np.ndarray, masks: np.ndarray, actions: np.ndarray
) -> None:
    per_fight = memory.shape[1]
    for f in range(first, last):
        fight, rows = nth(batch, f), part(memory, f * per_fight, per_fight)
        prefetch(nth(batch, min(f + 2, last - 1)).streams, 0, 1)
        for r in range(per_fight):
            at = f * per_fight + r
            mask = part(masks, at * len(fight.actions), len(fight.actions))
            actions[at] = any_legal(fight, rows[r]["shown"], mask)
