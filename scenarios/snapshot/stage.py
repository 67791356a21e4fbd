"""Between a fight's arrays and a snapshot's keys: what both rule sets share."""

import functools
from collections import Counter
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
from affray.rules.muster import call_roll
from affray.rules.scores import open_accounts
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
    """`describe` reads a fight. `arrange` fills a blank one, and refuses what cannot be."""

    moment: ClassVar[type[Moment]]
    standing: ClassVar[type[Standing]]
    fates: ClassVar[tuple[str, ...]]
    # A combatant's keys in format 1, in their order. It never grows: a later field is written
    # after these, and only where it differs from the sheet.
    format_1: ClassVar[tuple[str, ...]]

    def __init__(self, arena: Arena, fight: Any) -> None:
        super().__init__(arena, fight)
        self._kept = _kept(arena.rules)  # type: ignore[arg-type]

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

    def arrange(self, moment: Any) -> None:
        fight, arena = self.fight, self.arena
        fight.head["round"] = self.round = moment.round
        fight.head["winner"] = fight.head["decider"] = NOBODY
        for agent in moment.combatants:
            self.number(agent, "combatants")
        blank = _blank(self.standing)  # type: ignore[arg-type]
        standings = [moment.combatants.get(agent, blank) for agent in arena.agents]
        for i, standing in enumerate(standings):
            self._arrange_combatant(i, standing)
        self._arrange_cells(standings)
        for side, name in enumerate(arena.sides):
            call_roll(fight, side)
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
        open_accounts(fight)

    def arrange_sheet(self, i: int, standing: Any) -> None:
        """Work out what follows from the sheet's numbers, and then set all that is given."""
        unit = self.fight.units[i]
        kept, keys = self._kept, vars(standing)
        values = [(field, keys[key]) for key, field in kept.items() if keys[key] is not None]
        for field, value in values:
            if field.sheet:
                unit[field.name] = value
        ready(self.fight, unit)
        unit["aiming"] = standing.aim is not None
        for field, value in values:
            if field.type == "foe":
                unit[field.name] = self.foe(i, value, self.place(i, field.key))
            elif not field.sheet:
                unit[field.name] = value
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
        spawn = self.spawn(i)
        first, count = int(spawn["first_role"]), int(spawn["roles"])
        names = [sheet.name for sheet in self.arena.sheets[first : first + count]]
        k = given(standing.sheet, names.index(standing.name) if standing.name in names else 0)
        role = self.role(i, k, self.place(i, "sheet"))
        cause = f"its sheet in the scenario is named {names[k]!r}. Rename it there, or remove this."
        require(standing.name in (None, names[k]), self.place(i, "name"), cause)
        return role

    def _arrange_combatant(self, i: int, standing: Any) -> None:
        fight, role = self.fight, self._role(i, standing)
        fight.units["numbers"][i] = fight.roles["numbers"][role]
        unit = fight.units[i]
        if self.arena.conditions:
            arrange_conditions(self, i, standing.conditions)
        self.arrange_sheet(i, standing)
        health, most, fate = int(unit["health"]), int(unit["max_health"]), self.fate(i)
        unit["active"] = int(fate == Fate.ACTIVE)
        require(health <= most, self.place(i, "health"), f"{health} is over its maximum of {most}.")
        cause = f"nobody is {fate.word} at {health} Health. Change `fate` or `health`."
        require(health > 0 or has_fallen(unit), self.place(i, "fate"), cause)
        if unit["band"]:
            place = self.place(i, "gap" if standing.band is None else "band")
            require(fate != Fate.COMING, place, "it has yet to arrive. Leave this out.")
            cause = "whoever is that far ahead has escaped. Bring it nearer, or change `fate`."
            clear = has_body(unit) and is_clear(fight, node_of(fight, i))
            require(not clear or self.may_be_clear(i), place, cause)
        if standing.uses is not None:
            cards = len(self.arena.sheets[role].cards)
            cause = f"give one number for each of its {cards} cards."
            require(len(standing.uses) == cards, self.place(i, "uses"), cause)
            unit["uses"][:cards], unit["cards"] = standing.uses, sum(standing.uses)

    def _first_free(self, i: int, taken: dict[int, int]) -> int:
        spawn = self.spawn(i)
        cells = self.fight.zones[spawn["first_cell"] : spawn["first_cell"] + spawn["cells"]]
        if self.spawns[i]["twin"] != NOBODY:
            cells = self.fight.mirror[cells]
        return next((cell for cell in map(int, cells) if cell not in taken), int(cells[0]))

    def _arrange_cells(self, standings: list[Standing]) -> None:
        units, taken = self.fight.units, dict[int, int]()
        # Those who say where they are come first, and then those with the fewest cells to pick.
        for i in sorted(
            self.spawns, key=lambda i: 0 if standings[i].at else self.spawn(i)["cells"]
        ):
            at, place = standings[i].at, self.place(i, "at")
            cell = units[i]["cell"] = self.cell(at, place) if at else self._first_free(i, taken)
            if fills_cell(units[i]) and taken.setdefault(cell, i) != i:
                raise AffrayError(
                    f"{place}: {list(self.arena.point(cell))} is already taken by"
                    f" {self.agent(taken[cell])}. Move one of them."
                )
        # A runner who stops, or anyone who arrives, needs a free cell that it can walk to.
        regions, (ys, xs) = self.fight.cells["region"], np.nonzero(self.ground == Ground.OPEN)
        room = Counter[int](regions[self.arena.cell(xs, ys)].tolist())
        for i, unit in enumerate(units):
            region = regions.item(unit["cell"])
            room[region] -= has_body(unit) or fate_of(unit) == Fate.COMING
            cause = "that part of the map is closed off, and has no room for it. Move it."
            require(room[region] >= 0, self.place(i, "at"), cause)

    def _arrange_things(self, states: tuple[ThingState, ...] | None) -> None:
        fight = self.fight
        fight.things[:] = fight.placed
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
