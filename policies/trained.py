"""A trained policy: one ONNX file, played with onnxruntime."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from affray.policies.contract import INPUTS, OUTPUT, Contract, check_seal, read_contract
from affray.policies.decision import Decision
from affray.policies.layout import Columns
from affray.rules.errors import AffrayError
from affray.rules.fight import Fight
from affray.scenarios import Arena

MAX_BYTES = 256 * 10**6
_ROWS = 256  # at a time, which keeps the layers in the processor's cache


def _session(model: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it reports to its makers by default
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # fights are shared among threads already
    options.log_severity_level = 4  # an error is raised, and need not be printed too
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class Trained:
    """Each combatant draws its action from the chances that the network gives it."""

    by_position = thread_safe = True

    def __init__(self, model: bytes, name: str) -> None:
        self.__name__, self.model = name, model
        try:
            self._session = _session(model)
            self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        except Exception:  # onnxruntime's errors have no narrower base
            raise AffrayError(f"{name}: it is damaged, or is not an ONNX model.") from None
        try:
            self.ruleset, self.slots, self.layout = read_contract(self.metadata)
            check_seal(model, self.metadata)
        except AffrayError as error:
            raise AffrayError(f"{name}: {error}") from None
        self._translations: dict[tuple[int, int], tuple[Columns, Columns, Columns]] = {}
        features, actions = map(len, self.layout)
        self._run(np.zeros((2, features), np.float32), np.ones((2, actions), np.int8))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Trained:
        try:
            if os.path.getsize(path) > MAX_BYTES or not os.path.isfile(path):
                raise AffrayError(f"{path}: a policy is a file of up to {MAX_BYTES // 10**6} MB.")
            return cls(Path(path).read_bytes(), str(path))
        except OSError as error:
            raise AffrayError(f"{path}: {error.strerror}.") from None

    def __reduce__(self) -> Any:
        return Trained, (self.model, self.__name__)

    def fit(self, arena: Arena) -> Trained:
        """The policy that plays there, or a refusal."""
        ruleset, slots = self.ruleset, self.slots
        if arena.scenario.ruleset != ruleset:
            raise AffrayError(
                f"{self.__name__} plays {ruleset}, and this is a {arena.scenario.ruleset} scenario."
            )
        if arena.slots > (slots or arena.slots):
            raise AffrayError(
                f"{self.__name__} takes {slots} slots, and this needs {arena.slots}. Train it with"
                " slots=8 to play any size."
            )
        return self

    def _translation(self, slots: int, extras: int) -> tuple[Columns, Columns, Columns]:
        """Observations and masks from an arena's layout to the file's, and chances back."""
        if (slots, extras) not in self._translations:
            given = Contract(self.ruleset, slots, extras).names()
            own = self.layout.with_slots(self.slots or slots)
            self._translations[slots, extras] = (
                Columns(given.features, own.features),
                Columns(given.actions, own.actions),
                Columns(own.actions, given.actions),
            )
        return self._translations[slots, extras]

    def chances(
        self, observations: np.ndarray, masks: np.ndarray, slots: int, extras: int = 0
    ) -> np.ndarray:
        """For each row of an arena with these `slots` and `features`, the chance of each action.

        A masked one has none, and nor has one that the file does not know.
        """
        features, actions, back = self._translation(slots, extras)
        known = actions(masks)
        chances = back(self._run(features(observations), known))
        chances = np.ascontiguousarray(chances * masks, np.float64)
        if not actions.same:
            at_a_loss = known.sum(axis=1) == masks[:, 0]  # it knows nothing legal but to hold
            chances[at_a_loss] = np.arange(masks.shape[1]) == 0
        sums = chances.sum(axis=1, keepdims=True)
        if not (chances.min() >= 0 and sums.min() > 0 and sums.max() < np.inf):
            raise AffrayError(f"{self.__name__}: its chances are negative, all 0, or not numbers.")
        return chances / sums

    def _run(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        chances = np.empty(masks.shape, np.float32)
        try:
            for start in range(0, len(masks), _ROWS):
                rows = slice(start, start + _ROWS)
                given = dict(zip(INPUTS, (observations[rows], masks[rows]), strict=True))
                chances[rows] = self._session.run([OUTPUT], given)[0].reshape(masks[rows].shape)
        except Exception as error:
            raise AffrayError(
                f"{self.__name__}: it does not turn any number of rows of {' and '.join(INPUTS)}"
                f" into {OUTPUT}: {str(error)!r:.300}"
            ) from None
        return chances

    def chances_in(
        self, arena: Arena, batch: Fight, who: np.ndarray, rows: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray:
        """For pairs of a fight and a member of one side. `rows` are observations and masks."""
        return self.chances(*rows, arena.slots, arena.features)

    def __call__(self, decision: Decision) -> list[int]:
        arena, rows = decision.match.arena, (decision.observations, decision.masks)
        who = np.array([(0, member.index) for member in decision.members])
        chances = self.fit(arena).chances_in(arena, decision.match.fight, who, rows)
        return [decision.choose(range(len(row)), row) for row in chances]
