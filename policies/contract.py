"""What an ONNX policy file says about itself, and the check on that."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from affray.rules.actions import action_names, action_table
from affray.rules.errors import AffrayError
from affray.rules.observations import observation_names
from affray.rules.terms import MAX_SLOTS
from affray.scenarios.fields import look_up
from affray.scenarios.schema import RULESETS

FORMAT = 1
INPUTS, OUTPUT = ("observation", "action_mask"), "chances"
ENVS = {"raw": "raw_v0", "percentile": "percentile_v0"}
ANY = "any"
CHECKSUM, BLANK = "affray.sha256", "0" * 64


class Contract(NamedTuple):
    """`slots` is None for a network that takes any number."""

    ruleset: str
    slots: int | None

    @classmethod
    def of(cls, ruleset: str, slots: int | None) -> "Contract":
        if slots is not None and slots not in range(1, MAX_SLOTS + 1):
            raise AffrayError(f"slots is 1 to {MAX_SLOTS}, or None for any number, not {slots!r}.")
        return cls(look_up(ruleset, list(RULESETS), "a rule set"), slots and int(slots))

    @classmethod
    def read(cls, metadata: Mapping[str, str]) -> "Contract":
        version = metadata.get("affray.format", "")
        if not version.isdecimal():
            raise AffrayError(
                "it is an ONNX model, but not an Affray policy. Write it with `affray train`, or"
                " with `affray.experiments.training.export`."
            )
        if version != str(FORMAT):
            raise AffrayError(f"its format, {version:.9}, is newer than {FORMAT}. Upgrade Affray.")
        slots = metadata.get("affray.slots", "")
        known = {str(number): number for number in range(1, MAX_SLOTS + 1)} | {ANY: None}
        contract = cls.of(metadata.get("affray.ruleset", ""), known.get(slots, 0))
        expected = contract.metadata()
        if (env := metadata.get("affray.env")) != expected["affray.env"]:
            raise AffrayError(
                f"it was trained on {env!r:.40}, and this is {expected['affray.env']}."
            )
        for key in ("affray.observation_names", "affray.action_names"):
            if metadata.get(key) != expected[key]:
                raise AffrayError(f"its {key} are not those of {env}. Train or export it again.")
        return contract

    def names(self) -> tuple[list[str], list[str]]:
        """Of the features and the actions, at the most slots that it takes."""
        rules, slots = RULESETS[self.ruleset].fight, self.slots or MAX_SLOTS
        return observation_names(rules, slots), action_names(rules, action_table(rules, slots, 0))

    def metadata(self) -> dict[str, str]:
        features, actions = self.names()
        return {
            "affray.format": str(FORMAT),
            "affray.ruleset": self.ruleset,
            "affray.env": ENVS[self.ruleset],
            "affray.slots": str(self.slots or ANY),
            "affray.observation_names": json.dumps(features),
            "affray.action_names": json.dumps(actions),
        }


def sealed(model: bytes) -> bytes:
    """With the blank checksum filled in. ONNX has none, and a changed weight would still load."""
    before, blank, after = model.rpartition(BLANK.encode())
    return before + hashlib.sha256(before + blank + after).hexdigest().encode() + after


def check_seal(model: bytes, metadata: Mapping[str, str]) -> None:
    stated = metadata.get(CHECKSUM, BLANK).encode()
    if not stated or sealed(model.replace(stated, BLANK.encode())) != model:
        raise AffrayError("it is damaged, or was changed after export: its checksum is wrong.")
