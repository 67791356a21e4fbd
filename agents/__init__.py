"""The Mesa model: a `Battle` between two `Party` objects, made of `Combatant` agents."""

from affray.agents.battle import Battle
from affray.agents.combatant import Combatant
from affray.agents.party import Party

__all__ = ["Battle", "Combatant", "Party"]
