"""No compass direction, side or place on the roster is favoured.

Each case is a crowded random fight, played for a few rounds beside its images. Every round must
have the same exact odds in all of them, and goes on from one outcome picked at random.
"""

import random
from dataclasses import dataclass
from operator import attrgetter

import pytest

from tests.rules.raw.kit import branches, fight, resume

CASES, ROUNDS = 40, 3
SIDES = ("party", "foes")
CARDS = [
    {"name": "bolt", "effect": "strike", "amount": 3, "range": 3},
    {"name": "burst", "effect": "blast", "amount": 2, "range": 3},
    {"name": "mend", "effect": "heal", "amount": 3, "range": 3},
    {"name": "aegis", "effect": "ward", "amount": 3, "range": 3},
]
SHOWN = attrgetter(
    "fate", "gap", "deciding", "health", "grappled", "offered", "disarmed", "ward", "cards", "prize"
)
# Weights, which favour the actions that get in each other's way.
KINDS = {"move": 8, "attack": 5, "take": 5, "flee": 3, "chase": 3, "shove": 3}


@dataclass(frozen=True)
class Image:
    flip_x: bool = False
    flip_y: bool = False
    transpose: bool = False
    swap_sides: bool = False
    reverse_roster: bool = False


IMAGES = [Image(**{change: True}) for change in Image.__dataclass_fields__]


def random_case(rng):
    width, height = rng.choice([(3, 3), (4, 3), (5, 2), (4, 4), (5, 3)])
    cells = [(x, y) for x in range(width) for y in range(height)]
    rng.shuffle(cells)
    ground = {cells.pop(): rng.choice("##o") for _ in range(rng.randint(0, 3))}
    things = rng.choices(cells, k=rng.randint(0, 2))

    def member():
        return {
            "at": cells.pop(),
            "health": rng.randint(2, 6),
            # Half never miss, which keeps the number of outcomes down.
            "brawn": rng.choice([0, 4]),
            "reflex": rng.randint(0, 2),
            "wits": 4,
            "chase_stat": "reflex",
            "speed": rng.randint(1, 4),
            "ranged": rng.choice([None, "sling"]),
            "cards": rng.sample(CARDS, rng.randint(0, 1)),
        }

    return (
        width,
        height,
        ground,
        things,
        [[member() for _ in range(rng.randint(2, 3))] for _ in SIDES],
    )


class Imaged:
    """One image of a case. It takes actions and gives results in the terms of the original."""

    def __init__(self, case, image):
        self.width, self.height, ground, things, self.sides = case
        self.image = image
        self.original = {
            self.point((x, y)): (x, y) for x in range(self.width) for y in range(self.height)
        }
        right, bottom = max(self.original)
        rows = [
            "".join(ground.get(self.original[x, y], ".") for x in range(right + 1))
            for y in range(bottom + 1)
        ]
        sides = [[m | {"at": self.point(m["at"])} for m in side] for side in self.sides]
        sides = [side[::-1] if image.reverse_roster else side for side in sides]
        things = [
            {"name": "relic", "at": self.point(cell), "worth": 1 + t}
            for t, cell in enumerate(things)
        ]
        self.table = fight(*(sides[::-1] if image.swap_sides else sides), rows, things=things)
        self.members = [(s, k) for s, side in enumerate(self.sides) for k in range(len(side))]
        self.views = [self.table[self.agent(s, k)] for s, k in self.members]

    def point(self, cell):
        x = self.width - 1 - cell[0] if self.image.flip_x else cell[0]
        y = self.height - 1 - cell[1] if self.image.flip_y else cell[1]
        return (y, x) if self.image.transpose else (x, y)

    def slot(self, s, k):
        return len(self.sides[s]) - 1 - k if self.image.reverse_roster else k

    def agent(self, s, k):
        return f"{SIDES[s ^ self.image.swap_sides]}_{self.slot(s, k)}"

    def action(self, s, k, action):
        kind, *rest = action.split(":")
        if kind == "move":
            (x0, y0), (x, y) = self.point((0, 0)), self.point(tuple(map(int, rest[0].split(","))))
            return f"move:{x - x0},{y - y0}"
        if kind == "take" or not rest:
            return action
        helps = kind == "card" and self.sides[s][k]["cards"][0]["effect"] in ("heal", "ward")
        return ":".join([kind, *rest[:-1], str(self.slot(s if helps else 1 - s, int(rest[-1])))])

    def result(self, table):
        things = tuple(self.original[table.arena.point(c)] for c in table.fight.things["cell"])
        return things, tuple((self.original[view.at], *SHOWN(view)) for view in self.views)

    def branches(self, actions):
        chosen = {self.agent(*who): self.action(*who, action) for who, action in actions.items()}
        return branches(self.table, self.result, **chosen)


def random_action(rng, legal):
    kinds = sorted({action.split(":")[0] for action in legal})
    (kind,) = rng.choices(kinds, [KINDS.get(kind, 1) for kind in kinds])
    return rng.choice([action for action in legal if action.split(":")[0] == kind])


def check_bodies(case, odds):
    for _, combatants in odds:
        standing = [at for at, fate, gap, *_ in combatants if fate == "active" and gap == 0]
        assert len(set(standing)) == len(standing), "two share a cell"
        assert not set(standing) & set(case[2]), "somebody is in a wall"


@pytest.mark.parametrize("seed", range(CASES))
def test_every_image_of_a_fight_has_the_same_masks_and_odds(seed):
    rng = random.Random(seed)
    case = random_case(rng)
    original, *images = (Imaged(case, image) for image in [Image(), *IMAGES])
    for _ in range(ROUNDS):
        legal = {who: original.table.may(original.agent(*who)) for who in original.members}
        actions = {who: random_action(rng, options) for who, options in legal.items()}
        odds, saved = original.branches(actions)
        assert sum(odds.values()) == pytest.approx(1, abs=1e-12)
        check_bodies(case, odds)
        outcome = rng.choice(sorted(odds))
        resume(original.table, saved[outcome])
        for other in images:
            for who, options in legal.items():
                expected = {other.action(*who, action) for action in options}
                assert set(other.table.may(other.agent(*who))) == expected, other.image
            other_odds, other_saved = other.branches(actions)
            assert other_odds == pytest.approx(odds, abs=1e-12), (other.image, actions)
            resume(other.table, other_saved[outcome])
