"""Between a fight's arrays and a snapshot's keys: what both rule sets share."""

import functools
from collections import Counter, defaultdict
from typing import Any, ClassVar

import numpy as np

from affray.rules.awareness import keep_watch
from affray.rules.bands import is_clear, node_of
from affray.rules.doors import hang_doors, refit
from affray.rules.endings import still_active
from affray.rules.errors import AffrayError
from affray.rules.fields import Field
from affray.rules.fight import Fight, fate_of, fills_cell, has_body, has_fallen, ready
from affray.rules.fog import first_look
from affray.rules.muster import take_stock
from affray.rules.play import take_stock_at_once
from affray.rules.scores import pay
from affray.rules.terms import NOBODY, Fate, Ground
from affray.rules.things import pick_up
from affray.scenarios.arena import Arena
from affray.scenarios.fields import Table, look_up
from affray.scenarios.snapshot.cast import Cast, given, require
from affray.scenarios.snapshot.conditions import arrange_conditions, describe_conditions
from affray.scenarios.snapshot.furniture import (
    describe_doors,
    describe_things,
    lay_things,
    set_doors,
)
from affray.scenarios.snapshot.memory import arrange_memory, describe_memory
from affray.scenarios.snapshot.routes import arrange_band, describe_routes
from affray.scenarios.snapshot.schema import Moment, SideState, Standing, ThingState


@functools.cache
def _kept(rules: type[Fight]) -> dict[str, Field]:
    return {field.key: field for field in rules.unit_fields if field.kept}


@functools.cache
def _blank(table: type[Table]) -> Any:
    return table()


class Stage(Cast):
    """`describe` reads a fight. `arrange` fills one anew, and refuses what cannot be.

    A game has one arranged for each decision, so a message is worded only when it is needed.
    """

    moment: ClassVar[type[Moment]]
    standing: ClassVar[type[Standing]]
    fates: ClassVar[tuple[str, ...]]
    # A combatant's keys in format 1, in their order. It never grows: a later field is written
    # after these, and only where it differs from the sheet.
    format_1: ClassVar[tuple[str, ...]]

    def __init__(self, arena: Arena, fight: Any) -> None:
        super().__init__(arena, fight)
        self._kept = _kept(arena.rules)  # type: ignore[arg-type]
        self._reused = False

    @functools.cached_property
    def _units(self) -> list[Any]:
        return list(self.fight.units)

    @functools.cached_property
    def _rows(self) -> tuple[np.ndarray, np.ndarray]:
        return self.fight.units["numbers"], self.fight.roles["numbers"]

    @functools.cached_property
    def _names(self) -> dict[int, list[str]]:
        """Of the sheets that each can draw."""
        names = [sheet.name for sheet in self.arena.sheets]
        return {i: names[s.first_role : s.first_role + s.roles] for i, s in self.spawns.items()}

    @functools.cached_property
    def _room(self) -> Counter[int]:
        """The open cells in each region of the map."""
        regions, (ys, xs) = self.fight.cells["region"], np.nonzero(self.ground == Ground.OPEN)
        return Counter(regions[self.arena.cell(xs, ys)].tolist())

    def describe(self) -> dict[str, Any]:
        fight, arena, doors = self.fight, self.arena, range(self.arena.sizes.doors)
        return {
            "round": int(fight.head["round"]),
            **self.describe_decision(),
            "sides": {
                name: {key: bool(fight.sides[side][key]) for key in ("unaware", "startled")}
                | {"dealt": int(fight.sides[side]["dealt"]), **describe_memory(self, side)}
                for side, name in enumerate(arena.sides)
            },
            "things": describe_things(self, fight.things),
            **({"doors": describe_doors(self, fight.doors, doors)} if doors else {}),
            "combatants": {
                agent: self._in_order(self.describe_combatant(i)) | describe_memory(self, 2 + i)
                for i, agent in enumerate(arena.agents)
            },
        }

    def _in_order(self, keys: dict[str, Any]) -> dict[str, Any]:
        return {key: keys[key] for key in self.format_1 if key in keys} | keys

    def describe_decision(self) -> dict[str, Any]:
        raise NotImplementedError

    def describe_combatant(self, i: int) -> dict[str, Any]:
        unit = self.fight.units[i]
        sheet, start = self.arena.sheets[unit["role"]], self.fight.roles[unit["role"]]
        keys = {
            **({"name": sheet.name} if sheet.name else {}),
            **self.sheet_key(i, unit["role"]),
            "fate": self.fate(i).word,
            "at": self.arena.point(unit["cell"]),
            "uses": unit["uses"][: len(sheet.cards)].tolist(),
        }
        for field in self._kept.values():
            value = unit[field.name].tolist()
            if field.key in self.format_1 or value != start[field.name].tolist():
                keys[field.key] = self._spelt(field, value)
        if self.arena.conditions:
            keys["speed"] -= int(self.fight.burdens[i]["hastened"])
            keys["conditions"] = describe_conditions(self, i)
        if self.arena.scenario.chase:
            del keys["gap"]
            keys |= describe_routes(self, i)
        return keys

    def _spelt(self, field: Field, value: Any) -> Any:
        if field.type == "foe":
            return self.agent(value)
        return bool(value) if field.type == "flag" else value

    def arrange(self, moment: Any, max_rounds: int) -> None:
        fight, arena = self.fight, self.arena
        fight.wipe()
        fight.head["max_rounds"] = max_rounds
        fight.head["round"] = self.round = moment.round
        fight.head["winner"] = fight.head["decider"] = NOBODY
        for agent in moment.combatants:
            self.number(agent, "combatants")
        blank = _blank(self.standing)  # type: ignore[arg-type]
        standings = [moment.combatants.get(agent, blank) for agent in arena.agents]
        for i, standing in enumerate(standings):
            self._arrange_combatant(i, standing)
        self._arrange_cells(standings)
        fight.things[:] = fight.placed
        (take_stock_at_once if self._reused else take_stock)(fight)  # one needs no compiler
        for side, name in enumerate(arena.sides):
            cause = f"nobody of {name} is active, so the fight is over. Make someone active."
            require(still_active(fight, side), "combatants", cause)
        self._arrange_things(moment.things)
        hang_doors(fight)
        if moment.doors:
            require(arena.sizes.doors, "doors", "the map has none. Leave this out.")
            set_doors(self, fight.doors, moment.doors, "doors")
            refit(fight)
        sides = self._arrange_sides(moment.sides)
        first_look(fight)
        for viewer, state in enumerate([*sides, *standings]):
            if state.memory:
                owner = f"sides.{arena.sides[viewer]}.memory" if viewer < 2 else ""
                place = owner or self.place(viewer - 2, "memory")
                arrange_memory(self, viewer, state.memory, self.fates, place)
        self.arrange_decision(moment, standings)
        for side in range(2):
            pay(fight, side)  # so that rewards count from here
        self._reused = True

    def arrange_sheet(self, i: int, standing: Any) -> None:
        """Work out what follows from the sheet's numbers, and then set all that is given."""
        unit, keys, later = self._units[i], vars(standing), []
        for key, field in self._kept.items():
            if (value := keys[key]) is None:
                continue
            if field.sheet:
                unit[field.name] = value
            elif field.type == "foe":
                later.append((field.name, self.foe(i, value, self.place(i, key))))
            else:
                later.append((field.name, value))
        ready(self.fight, unit)
        unit["aiming"] = standing.aim is not None
        for name, value in later:
            unit[name] = value
        if standing.band or standing.following or self.arena.features:
            arrange_band(self, i, standing)

    def read_fate(self, i: int, standing: Any, usual: str) -> Fate:
        arrives, now = self.arrives(i), self.round
        fate = Fate[given(standing.fate, "coming" if arrives > now else usual).upper()]
        if (fate == Fate.COMING) != (arrives > now):
            raise AffrayError(
                f"{self.place(i, 'fate')}: it arrives in round {arrives}, so it is not {fate.word}"
                f" in round {now}. Change `fate`, or `arrives` in the scenario."
            )
        return fate

    def may_be_clear(self, i: int) -> bool:
        """Whether it can be in a band that is clear, and not yet have escaped."""
        return False

    def arrange_decision(self, moment: Any, standings: list[Any]) -> None:
        raise NotImplementedError

    def take(self, i: int, t: int) -> None:
        pick_up(self.fight, i, t)

    def _role(self, i: int, standing: Standing) -> int:
        names, name, k = self._names[self.spawn(i).unit], standing.name, standing.sheet
        if k is None:
            k = names.index(name) if name in names else 0
        role = self.role(i, k, self.place(i, "sheet"))
        if name not in (None, names[k]):
            cause = f"its sheet in the scenario is named {names[k]!r}."
            raise self.mistake(i, "name", f"{cause} Rename it there, or remove this.")
        return role

    def _arrange_combatant(self, i: int, standing: Any) -> None:
        fight, unit, role = self.fight, self._units[i], self._role(i, standing)
        units, roles = self._rows
        units[i] = roles[role]
        if self.arena.conditions:
            arrange_conditions(self, i, standing.conditions)
        self.arrange_sheet(i, standing)
        health, most, fate = int(unit["health"]), int(unit["max_health"]), fate_of(unit)
        unit["active"] = int(fate == Fate.ACTIVE)
        if health > most:
            raise self.mistake(i, "health", f"{health} is over its maximum of {most}.")
        if health <= 0 and not has_fallen(unit):
            cause = f"nobody is {Fate(fate).word} at {health} Health. Change `fate` or `health`."
            raise self.mistake(i, "fate", cause)
        if unit["band"]:
            place = self.place(i, "gap" if standing.band is None else "band")
            require(fate != Fate.COMING, place, "it has yet to arrive. Leave this out.")
            cause = "whoever is that far ahead has escaped. Bring it nearer, or change `fate`."
            clear = has_body(unit) and is_clear(fight, node_of(fight, i))
            require(not clear or self.may_be_clear(i), place, cause)
        if standing.uses is not None:
            cards = len(self.arena.sheets[role].cards)
            if len(standing.uses) != cards:
                raise self.mistake(i, "uses", f"give one number for each of its {cards} cards.")
            if cards:
                unit["uses"][:cards], unit["cards"] = standing.uses, sum(standing.uses)

    def _first_free(self, i: int, taken: dict[int, int]) -> int:
        spawn = self.spawn(i)
        cells = self.fight.zones[spawn.first_cell : spawn.first_cell + spawn.cells]
        if self.spawns[i].twin != NOBODY:
            cells = self.fight.mirror[cells]
        return next((cell for cell in map(int, cells) if cell not in taken), int(cells[0]))

    def _arrange_cells(self, standings: list[Standing]) -> None:
        units, taken = self._units, dict[int, int]()
        # Those who say where they are come first, and then those with the fewest cells to pick.
        for i in sorted(self.spawns, key=lambda i: 0 if standings[i].at else self.spawn(i).cells):
            at, place = standings[i].at, self.place(i, "at")
            cell = units[i]["cell"] = self.cell(at, place) if at else self._first_free(i, taken)
            if fills_cell(units[i]) and taken.setdefault(cell, i) != i:
                raise AffrayError(
                    f"{place}: {list(self.arena.point(cell))} is already taken by"
                    f" {self.agent(taken[cell])}. Move one of them."
                )
        # A runner who stops, or anyone who arrives, needs a free cell that it can walk to.
        regions, used = self.fight.cells["region"], defaultdict[int, int](int)
        for i, unit in enumerate(units):
            region = regions.item(unit["cell"])
            used[region] += has_body(unit) or fate_of(unit) == Fate.COMING
            if used[region] > self._room[region]:
                cause = "that part of the map is closed off, and has no room for it. Move it."
                raise self.mistake(i, "at", cause)

    def _arrange_things(self, states: tuple[ThingState, ...] | None) -> None:
        fight = self.fight
        if states is not None:
            lay_things(self, fight.things, states, "things")
        for t, state in enumerate(states or ()):
            if state.holder is not None:
                i = self.present(state.holder, f"things[{t}].holder")
                fallen = has_fallen(fight.units[i])
                cause = f"{state.holder} has fallen, and so has dropped it. Write null."
                require(not fallen, f"things[{t}].holder", cause)
                self.take(i, t)

    def _arrange_sides(self, states: dict[str, SideState]) -> list[SideState]:
        fight, names = self.fight, self.arena.sides
        named = {look_up(name, names, "a side, under `sides`"): s for name, s in states.items()}
        require(len(named) == len(states), "sides", "a side is given twice. Keep one.")
        both = [named.get(name, _blank(SideState)) for name in names]
        for side, state in enumerate(both):
            unaware = given(state.unaware, fight.teams[side]["unaware"])
            fight.sides[side]["unaware"], fight.sides[side]["dealt"] = unaware, state.dealt
            cause = "only an unaware side can be startled. Write false."
            require(unaware or not state.startled, f"sides.{names[side]}.startled", cause)
        keep_watch(fight)
        for side, state in enumerate(both):
            fight.sides[side]["startled"] = given(state.startled, fight.sides[side]["startled"])
        return both
