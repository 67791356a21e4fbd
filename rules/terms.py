"""The words that both rule sets use, and the caps that fix the shape of the spaces."""

from affray.rules.jit import Term, inlined

MAX_SLOTS = 8
MAX_CARDS = 4
MAX_THINGS = 4
NOBODY = -1


class Kind(Term):
    """A kind of action."""

    HOLD = 0
    MOVE = 1
    FLEE = 2
    SURRENDER = 3
    REARM = 4
    ACCEPT = 5
    REFUSE = 6
    DODGE = 7
    PARRY = 8
    RELOAD = 9
    DISENGAGE = 10
    BREAK_FREE = 11
    TAKE = 12
    ATTACK = 13
    SHOOT = 14
    CHASE = 15
    AIM = 16
    GRAPPLE = 17
    SHOVE = 18
    AID = 19
    CARD = 20


class Fate(Term):
    """Up to STANDING a combatant is on its feet, and up to DYING its body is in the fight."""

    ACTIVE = 0
    STANDING = 1
    DOWN = 2
    DYING = 3
    ESCAPED = 4
    SURRENDERED = 5
    DEAD = 6


class Ending(Term):
    NONE = 0
    PERISH = 1
    ESCAPE = 2
    SURRENDER = 3
    TIMEOUT = 4


class Phase(Term):
    """What the fight is waiting for."""

    DECLARE = 0
    DECLARE_OPENLY = 1
    REPLY = 2
    TURN = 3
    DEFEND = 4


class Effect(Term):
    NONE = 0
    STRIKE = 1
    BLAST = 2
    HEAL = 3
    WARD = 4


class Ground(Term):
    OPEN = 0
    COVER = 1
    WALL = 2


@inlined
def has(kinds: int, kind: int) -> bool:
    """A set of kinds is an integer, with one bit for each."""
    return kinds >> kind & 1 == 1


@inlined
def when(condition: bool, kind: int) -> int:
    """The set of just this kind if the condition holds, and otherwise the empty set."""
    return int(condition) << kind
