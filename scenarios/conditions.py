"""Conditions as they are written in a scenario, and as the table that the rules read."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from affray.rules.conditions import LASTING, When
from affray.rules.extended import CONDITION, SORTS
from affray.rules.kinds import HOSTILE, Kind, kinds_of, set_of
from affray.rules.percentile.sheet import FASTEST, PERCENT
from affray.rules.raw.sheet import MAX_DAMAGE, MAX_STAT, PER_STAT, TOP_SPEED
from affray.rules.terms import MAX_ROUNDS
from affray.scenarios.checks import Check
from affray.scenarios.fields import Table, choice, distance, keyword, look_up, whole
from affray.scenarios.notation import Dice, DiceField
from affray.scenarios.sheets import Index

_ALWAYS_ALLOWED = (Kind.HOLD, Kind.ACCEPT, Kind.REFUSE)


def _forbidden(ruleset: str) -> PlainValidator:
    words = [kind.word for kind in kinds_of(ruleset) if kind not in _ALWAYS_ALLOWED]

    def read(value: Any) -> tuple[str, ...]:
        listed = value if isinstance(value, list | tuple) else [value]
        if "hold" in (keyword(str(word)) for word in listed):
            raise ValueError("`hold` is always legal. Leave it out.")
        return tuple(look_up(word, [*words, "all"], "a kind of action here") for word in listed)

    return PlainValidator(read)


def as_dice(amount: int | Dice) -> Dice:
    return Dice((), amount) if isinstance(amount, int) else amount


def roll_number(amount: int | Dice, index: Index) -> int:
    """Its place among the scenario's rolls, or -1 for none."""
    return index.roll(as_dice(amount)) if any(as_dice(amount)) else -1


class RawResist(Check):
    target: Annotated[int, whole(2, 40)] = 8


class PercentileResist(Check):
    modifier: Annotated[int, whole(-200, 200)] = 0


class Condition(Table):
    ruleset: ClassVar[str]
    per_point: ClassVar[float]  # of a roll, as a share of what its bearer achieves
    rounds: Annotated[int, whole(1, MAX_ROUNDS)] | None = None
    armor: Annotated[int, whole(-MAX_DAMAGE, MAX_DAMAGE)] = 0
    compels: Annotated[str, choice("flee", "attack")] | None = None
    when: Annotated[str, choice(*(when.word for when in When if when))] | None = None

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.compels and self.forbidden() >> Kind[self.compels.upper()] & 1:
            raise ValueError(f"it both forbids and compels {self.compels!r}. Keep one.")
        if self.when and not self.does_something():
            raise ValueError(f"it does nothing when {self.when}. Say what it does.")
        if self.resist:
            if not self.resist.stat and not self.resist.skill:
                raise ValueError("`resist` needs the `stat` that is rolled.")
            self.resist.confirm(self.ruleset)
        dice = as_dice(self.damage)
        if dice.terms and dice.mean == 0:
            raise ValueError(f"a `damage` of {dice} neither harms nor heals.")
        return self

    def does_something(self) -> bool:
        numbers = (self.attack, self.defense, self.speed, self.armor, *as_dice(self.damage))
        return any((*numbers, self.forbids, self.compels))

    def forbidden(self) -> int:
        every = [kind for kind in kinds_of(self.ruleset) if kind not in _ALWAYS_ALLOWED]
        return set_of(*(k for k in every if "all" in self.forbids or k.word in self.forbids))

    def hindrance(self) -> float:
        """Roughly, the share of its bearer's use that it takes away. A boon's is negative."""
        forbidden, strikes = self.forbidden(), set_of(Kind.ATTACK, Kind.SHOOT)
        share = (forbidden & strikes).bit_count() / 2 + 0.1 * bool(forbidden & ~HOSTILE)
        share += {"flee": 1.0, "attack": 0.1, None: 0.0}[self.compels]
        share -= (self.attack + self.defense) * self.per_point + self.armor / 5
        return float(np.clip(share - np.clip(self.speed / 8, -0.3, 0.3), -2, 2))

    def row(self, index: Index) -> tuple[Any, ...]:
        resist = self.resist
        return (
            self.rounds or LASTING,
            roll_number(self.damage, index),
            *(self.attack, self.defense, self.speed, self.armor, self.forbidden()),
            1 << Kind[self.compels.upper()] if self.compels else 0,
            When[(self.when or "always").upper()],
            resist.position(self.ruleset, index) if resist else -1,
            getattr(resist, "target", getattr(resist, "modifier", 0)),
            as_dice(self.damage).mean,
            self.hindrance(),
        )


class RawCondition(Condition):
    ruleset, per_point = "raw", PER_STAT * 0.8
    damage: Annotated[int, whole(-MAX_DAMAGE, MAX_DAMAGE)] = 0
    attack: Annotated[int, whole(-MAX_STAT, MAX_STAT)] = 0
    defense: Annotated[int, whole(-MAX_STAT, MAX_STAT)] = 0
    speed: Annotated[int, whole(-FASTEST, TOP_SPEED)] = 0
    forbids: Annotated[tuple[str, ...], _forbidden("raw")] = ()
    resist: RawResist | None = None


class PercentileCondition(Condition):
    ruleset, per_point = "percentile", PERCENT * 1.5
    damage: DiceField = Dice((), 0)
    attack: Annotated[int, whole(-200, 200)] = 0
    defense: Annotated[int, whole(-200, 200)] = 0
    speed: Annotated[int, distance(-FASTEST, FASTEST)] = 0
    forbids: Annotated[tuple[str, ...], _forbidden("percentile")] = ()
    resist: PercentileResist | None = None


def condition_tables(conditions: Mapping[str, Condition], index: Index) -> dict[str, np.ndarray]:
    rows = np.array([condition.row(index) for condition in conditions.values()], CONDITION)
    each, rolls, heals = 1 << np.arange(len(rows)), rows["damage"] >= 0, rows["harm"] < 0
    by_when = [each[rows["when"] == when.value].sum() for when in When]
    sorts = each[rolls & ~heals].sum(), each[rolls & heals].sum(), by_when
    return {"conditions": rows, "sorts": np.array([sorts], SORTS)}


def condition_set(names: Iterable[str], in_play: Iterable[str]) -> int:
    """One that nothing can give has no bit, and an immunity to it or a cure for it is idle."""
    return sum(1 << c for c, name in enumerate(in_play) if name in names)
