"""Everything that can be set in a training run."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from affray.rules.errors import AffrayError
from affray.scenarios.fields import keyword, look_up

SELF = "self"
USUAL_ROWS, GPU_ROWS = 2048, 32768


def _number(default: float | None, least: float, most: float, kind: type = float) -> Any:
    return field(default=default, metadata={"range": (least, most), "kind": kind})


@dataclass(frozen=True)
class Settings:
    side: str | None = None  # the side to learn; by default both
    against: Any = None  # a policy, or SELF, which is the default for a new run
    minutes: float = _number(10.0, 0.001, 10**6)
    samples: int | None = _number(None, 1, 10**15, int)  # in place of `minutes`: it repeats exactly
    seed: int | None = _number(None, 0, 2**63 - 1, int)
    threads: int | None = _number(None, 1, 1024, int)
    device: str | None = None

    # In self-play, the shares of fights against scripts and past selves, before they are weighted.
    scripts: float = _number(0.2, 0, 1)
    past: float = _number(0.1, 0, 1)

    width: int = _number(128, 8, 2048, int)  # of the layers for the whole situation
    slot_width: int = _number(32, 8, 512, int)  # and of those for each ally and foe
    rows: int | None = _number(None, 16, 2**16, int)  # combatants at once; by default, by device
    steps: int = _number(20, 4, 256, int)  # between updates. This and the minibatch start smaller.
    minibatch: int = _number(4096, 16, 2**16, int)
    epochs: int = _number(1, 1, 100, int)  # fresh fights cost less than a second pass
    learning_rate: float = _number(0.008, 0, 1)  # Adam's, for biases and outputs
    hidden_learning_rate: float = _number(0.02, 0, 1)  # Muon's. Both fall to 0 by the end.
    entropy: float = _number(0.015, 0, 10)  # the bonus at the start
    final_entropy: float = _number(0.002, 0, 10)
    curiosity: float = _number(0.01, 0, 10)  # keeps every legal action in play. It falls to 0.
    anchor: float | None = _number(None, 0, 10)  # the pull to the latest past self, in self-play
    gae_lambda: float = _number(0.7, 0, 1)
    clip: float = _number(0.2, 0, 1)
    value_weight: float = _number(1.5, 0, 100)

    # The shares of the other fights against passive plans and the exploiter. The rest are its own.
    passive: float = _number(0.2, 0, 1)
    exploiters: float = _number(0.15, 0, 1)
    timeout_cost: float = _number(1.0, 0, 100)  # for the learner, unless its side holds the field
    start: str | None = None  # a policy file, or `champion`, whose weights it begins with
    # In self-play, what `entropy`, `curiosity` and `anchor` are multiplied by where few guess.
    mixing: float = _number(6.0, 1, 100)
    imitation: float = _number(0.1, 0, 10)  # the pull to what `tactician` would do. It falls to 0.

    def __post_init__(self) -> None:
        for name, (kind, least, most) in _LIMITS.items():
            value = getattr(self, name)
            if value is None and getattr(Settings, name) is None:
                continue
            if not isinstance(value, kind | int) or not least <= value <= most:
                whole = "whole " * (kind is int)
                raise AffrayError(
                    f"{name} is a {whole}number from {least} to {most:,}, not {value!r}."
                )
        for one, other in (("scripts", "past"), ("passive", "exploiters")):
            if getattr(self, one) + getattr(self, other) > 1:
                raise AffrayError(f"{one} and {other} are shares, so they add up to 1 at most.")
        if (self.rows or USUAL_ROWS) * self.steps > MAX_KEPT:
            raise AffrayError(f"rows times steps may be up to {MAX_KEPT:,}.")

    @property
    def self_play(self) -> bool:
        against = self.against
        return against is None or (isinstance(against, str) and keyword(against) == SELF)

    def changed(self, changes: Iterable[str]) -> Settings:
        """By texts such as `width=256`."""
        values: dict[str, Any] = {}
        for change in changes:
            typed, _, value = change.partition("=")
            name = look_up(typed, _LIMITS, "a setting")
            try:
                values[name] = _LIMITS[name][0](value)
            except ValueError:
                values[name] = value  # which is then refused, with the range
        return replace(self, **values)


MAX_KEPT = 2**20  # decisions in a batch, which take up to 15 KB each
_LIMITS = {
    f.name: (f.metadata["kind"], *f.metadata["range"]) for f in fields(Settings) if f.metadata
}
