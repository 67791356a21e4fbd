"""Mesa's grid and band network, kept in step with a fight's arrays."""

import copyreg
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
from mesa.discrete_space import Network, OrthogonalMooreGrid

from affray.rules.terms import Fate, Ground

if TYPE_CHECKING:
    from affray.agents.battle import Battle

_NOWHERE = -1


class Spaces:
    """Grid coordinates are (column, row), and a band's is its node."""

    def __init__(self, battle: "Battle") -> None:
        self._battle = battle
        ground = battle.arena.scenario.map.ground().T
        self.grid = OrthogonalMooreGrid(ground.shape, torus=False, random=battle.random)
        for kind in (Ground.WALL, Ground.COVER):
            layer = self.grid.create_property_layer(kind.word, default_value=False, dtype=bool)
            layer.data[:] = ground == kind
        # Mesa registers each grid's cell class for good, which would keep every grid alive.
        copyreg.dispatch_table.pop(self.grid.cell_klass, None)
        self.bands = Network(nx.DiGraph(battle.arena.rules.band_graph), random=battle.random)
        self._first_band = battle.arena.sizes.cells
        self._places = {battle.arena.cell(*cell.coordinate): cell for cell in self.grid}
        self._places |= {self._first_band + cell.coordinate: cell for cell in self.bands}
        self._shown = np.full(len(battle.combatants), _NOWHERE)

    def refresh(self) -> None:
        units = self._battle.match.fight.units
        places = np.where(units["band"] > 0, self._first_band + units["band"], units["cell"])
        places[units["fate"] > Fate.DYING.value] = _NOWHERE
        moved, self._shown = (places != self._shown).nonzero()[0], places
        for i, place in zip(moved.tolist(), places[moved].tolist(), strict=True):
            self._battle.combatants[i]._stand_on(self._places.get(place))
