"""The test vectors in examples/vectors. After a change to the champions or the observations, run:

    python -m tests.vectors

To add one, give it a `snapshot` and an `agent`.
"""

import json
from pathlib import Path

from affray.experiments.common.setting import Setting
from affray.policies.champion import champion_of
from affray.policies.contract import ENVS, Contract
from affray.policies.layout import Columns
from affray.rules.variants import Feature
from affray.scenarios.snapshot import Snapshot

FOLDER = Path(__file__).parents[1] / "examples" / "vectors"


def layout_of(ruleset):
    """With every opt-in rule that it can have."""
    usable = [f for f in Feature if ruleset == "percentile" or f is not Feature.HIDING]
    return Contract(ruleset, 8, sum(1 << feature for feature in usable)).names()


def shipped(ruleset):
    return json.loads((FOLDER / f"{ruleset}.json").read_text())


def worked_out(ruleset, vector):
    match = Setting(Snapshot.parse(json.dumps(vector["snapshot"]))).example()
    arena, layout = match.arena, layout_of(ruleset)
    i = arena.agent_number(vector["agent"])
    seen, mask = match.as_known_to(i).observe(i, 1)
    chances = champion_of(ruleset).chances(seen, mask, arena.slots, arena.features)
    features = Columns(arena.observation_names, layout.features)
    actions = Columns(arena.action_names, layout.actions)
    return {
        "agent": vector["agent"],
        "snapshot": vector["snapshot"],
        "observation": [float(str(value)) or 0 for value in features(seen)[0]],
        "action_mask": actions(mask)[0].tolist(),
        "chances": [round(chance, 4) or 0 for chance in actions(chances)[0].tolist()],
    }


def _lines(table):
    """A key to a line."""
    compact = json.JSONEncoder(separators=(",", ":")).encode
    return ",\n".join(f'"{key}":{compact(value)}' for key, value in table.items())


def write(ruleset, vectors):
    features, actions = layout_of(ruleset)
    head = {
        "format": 1,
        "env": ENVS[ruleset],
        "observation_names": features,
        "action_names": actions,
    }
    body = ",\n".join(f"{{\n{_lines(worked_out(ruleset, vector))}\n}}" for vector in vectors)
    (FOLDER / f"{ruleset}.json").write_text(f'{{\n{_lines(head)},\n"vectors":[\n{body}\n]\n}}\n')


if __name__ == "__main__":
    for ruleset in ENVS:
        write(ruleset, shipped(ruleset)["vectors"])
