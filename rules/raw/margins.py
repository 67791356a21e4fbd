"""Health that is out of harm's way.

R.A.W reads Health only to see whether it has reached 0 or passed its maximum. So positions that
differ only in Health that the round cannot take to either have the same odds.
"""

import numpy as np

from affray.rules.effects import EFFECTS, Effect
from affray.rules.fight import Fight
from affray.rules.raw.sheet import UNARMED
from affray.rules.terms import MAX_CARDS, Fate
from affray.rules.variants import Feature

_HARMS = [effect for effect, traits in EFFECTS.items() if not traits.helps]
_SPREADS = [effect for effect, traits in EFFECTS.items() if traits.spreads]


def has_margins(fight: Fight) -> bool:
    """Conditions and the ground change Health again, and may ask who is bloodied."""
    others = 1 << Feature.CONDITIONS | 1 << Feature.GROUND
    return fight.ruleset == "raw" and not fight.setup["features"] & others


def safe_health(batch: Fight) -> tuple[np.ndarray, np.ndarray]:
    """By fight and combatant, the least and the most Health that stays clear of both bounds."""
    units = batch.column("units")
    cards = batch.cards.reshape(-1, MAX_CARDS)[units["role"]]
    amounts = batch.rolls["plus"][cards["amount"]] if len(batch.rolls) else 0
    amounts, acts = amounts * (units["uses"] > 0), units["fate"] == Fate.ACTIVE

    def strongest(effects: list[Effect]) -> np.ndarray:
        return (amounts * np.isin(cards["effect"], effects)).max(axis=-1) * acts

    weapons = np.maximum(units["melee"], units["ranged"]).clip(UNARMED) * acts
    allied = units["side"][0] == units["side"][0, :, None]
    harm = np.maximum(weapons, strongest(_HARMS)) @ ~allied + strongest(_SPREADS) @ allied
    return harm + 1, units["max_health"] - strongest([Effect.HEAL]) @ allied
