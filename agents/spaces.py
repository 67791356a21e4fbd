"""Mesa's grid and band network, kept in step with a fight's arrays."""

import copyreg
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
from mesa.discrete_space import Network, OrthogonalMooreGrid

from affray.rules.fight import Fight, has_body
from affray.rules.jit import entry
from affray.rules.terms import Ground

if TYPE_CHECKING:
    from affray.agents.battle import Battle

_NOWHERE = -1


@entry
def _who_moved(fight: Fight, shown: np.ndarray, moves: np.ndarray) -> int:
    """A place is a cell's number, or a band's after the last cell's."""
    count = 0
    for i in range(len(fight.units)):
        unit = fight.units[i]
        place = len(fight.cells) + unit["band"] if unit["band"] else unit["cell"]
        place = place if has_body(unit) else _NOWHERE
        if place != shown[i]:
            moves[count, 0], moves[count, 1], shown[i] = i, place, place
            count += 1
    return count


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
        self._moves = np.zeros((len(battle.combatants), 2), np.int64)

    def refresh(self) -> None:
        count = _who_moved(self._battle.match.fight, self._shown, self._moves)
        combatants, places = self._battle.combatants, self._places
        for i, place in self._moves[:count].tolist():
            combatants[i]._stand_on(places.get(place))
