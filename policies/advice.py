"""What the tactician would do in another policy's place."""

import numpy as np

from affray.engine.autoplay import decide
from affray.policies.scripted.scripts import Script
from affray.rules.dice import Stream
from affray.rules.dice.rolling import Source
from affray.rules.fight import Fight
from affray.rules.fog import sees_alone
from affray.rules.jit import entry, nth


@entry
def _advise(batch: Fight, who: np.ndarray, script: int, actions: np.ndarray) -> None:
    first = 0
    for row in range(len(who)):
        f, i = who[row, 0], who[row, 1]
        fight = nth(batch, f)
        side, fight.outside[i] = fight.units[i]["side"], False
        more = row + 1 < len(who) and who[row + 1, 0] == f
        if more and fight.units[who[row + 1, 1]]["side"] == side and not sees_alone(fight):
            continue  # those who know the same things plan together
        stream = Stream.POLICY + side
        luck, fight.streams[stream] = fight.streams[stream], np.uint64(fight.head["round"])
        decide(fight, side, script)
        fight.streams[stream] = luck
        for k in range(first, row + 1):
            actions[k], fight.outside[who[k, 1]] = fight.choices[who[k, 1]], True
        first = row + 1


def advice(batch: Fight, who: np.ndarray) -> np.ndarray:
    """An action for each pair of a fight and a combatant, which come in order.

    The round breaks any ties, so a position has one answer, and the solver can know it.
    """
    actions = np.empty(len(who), np.int64)
    outside, source = batch.outside.copy(), batch.dice["source"]
    batch.outside[:], batch.dice["source"] = True, Source.RANDOM
    try:
        _advise(batch, who, int(Script.TACTICIAN), actions)
    finally:
        batch.outside[:], batch.dice["source"] = outside, source
    return actions
