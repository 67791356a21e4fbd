"""The compiled entries that start, step and observe one fight."""

import operator
import secrets

import numpy as np

from affray.rules.actions import look_ahead
from affray.rules.dice import pick, weighted
from affray.rules.endings import is_over
from affray.rules.errors import AffrayError
from affray.rules.fight import Fight, advance, begin, in_turns, is_asked, may_be_asked
from affray.rules.fog import fill_slots, forget_the_unseen, unveil, veil
from affray.rules.jit import Span, entry, inlined, nth, part
from affray.rules.legality import is_legal, write_mask
from affray.rules.muster import muster, seed_fight, take_stock
from affray.rules.observations import write_observation, write_state
from affray.rules.scores import pay


def seed_number(seed: object) -> np.uint64:
    """A user's seed, or a fresh one for None."""
    if seed is None:
        return np.uint64(secrets.randbits(48))
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
        raise AffrayError(f"A seed is a whole number from 0 to 2**64 - 1, not {seed!r}.")
    return np.uint64(operator.index(seed))


def reseed(fight: Fight, seed: int | None, number: int = 0) -> None:
    seed_fight(fight, seed_number(seed), number)


@entry
def reseed_all(batch: Fight, fights: int, seed: np.uint64) -> None:
    for number in range(fights):
        seed_fight(nth(batch, number), seed, number)


@entry
def start(fight: Fight) -> None:
    """Draw the next fight of the seeded run."""
    muster(fight)


@entry
def begin_at_once(fight: Fight) -> None:
    """`begin`, for a crowd that was arranged in Python."""
    begin(fight)


@entry
def take_stock_at_once(fight: Fight) -> None:
    take_stock(fight)


@entry
def step(fight: Fight) -> None:
    """Carry out `choices`. Any that is masked becomes `hold` there."""
    if not is_over(fight):
        advance(fight)


@entry
def collect(fight: Fight) -> tuple[float, float]:
    """Each side's reward since the last call."""
    return pay(fight, 0), pay(fight, 1)


@entry
def allows(fight: Fight, i: int, action: int) -> bool:
    veil(fight, i)
    legal = is_legal(fight, i, action)
    unveil(fight)
    return legal


@entry
def list_asked(fight: Fight, side: int, out: np.ndarray) -> int:
    count = 0
    for i in may_be_asked(fight):
        if is_asked(fight, i) and fight.units[i]["side"] == side:
            out[count] = i
            count += 1
    return count


@entry
def draw(fight: Fight, stream: int, n: int) -> int:
    return pick(fight, stream, n)


@entry
def draw_weighted(fight: Fight, stream: int, n: int) -> int:
    return weighted(fight, stream, n)


@inlined
def write_view(fight: Fight, i: int, observation: Span, mask: Span) -> None:
    """The caller must `unveil` the fight once it has all the views that it wants."""
    if len(fight.nearest) and in_turns(fight) and not is_asked(fight, i):
        fill_slots(fight, i)  # in turn order, only the decider's slots are kept fresh
    if not in_turns(fight):
        look_ahead(fight, i, True)
    veil(fight, i)
    write_observation(fight, i, observation)
    write_mask(fight, i, mask)


@entry
def observe(fight: Fight, first: int, observations: np.ndarray, masks: np.ndarray) -> None:
    """Fill a row of each array for every combatant from `first` on."""
    rows, width = observations.shape
    for row in range(rows):
        mask = part(masks, row * len(fight.actions), len(fight.actions))
        write_view(fight, first + row, part(observations, row * width, width), mask)
    unveil(fight)


@entry
def leave_as_known(fight: Fight, i: int) -> None:
    """Wipe from a copy of a fight all that i does not know."""
    forget_the_unseen(fight, i)


@entry
def observe_all(fight: Fight, out: np.ndarray) -> None:
    write_state(fight, part(out, 0, len(out)))
