"""A scenario compiled to the tables that the rules read, with the names that go with them."""

import functools
from typing import Any

import numpy as np

from affray.rules.actions import action_names, action_table
from affray.rules.bands import chase_table
from affray.rules.effects import EFFECTS, Effect
from affray.rules.errors import AffrayError, suggestion
from affray.rules.extended import BURDEN, KIT, MEMBER, WORTH_UNITS
from affray.rules.fight import CARD, ROLL, SETUP, SPREAD, TEAM, THING, Fight, Sizes
from affray.rules.kinds import Kind
from affray.rules.observations import observation_names, state_names
from affray.rules.scores import WORTHS
from affray.rules.survey import walks_from
from affray.rules.terms import MAX_CARDS, MAX_SLOTS, NOBODY, SCORED
from affray.scenarios.chase import route_tables
from affray.scenarios.conditions import condition_set, condition_tables
from affray.scenarios.fields import ends, look_up
from affray.scenarios.files import ScenarioLike, load
from affray.scenarios.placement import place
from affray.scenarios.rulesets import RULESETS
from affray.scenarios.sheets import Index
from affray.scenarios.terrain import ground_tables, terrain_tables


def check_rounds(rounds: Any) -> int:
    """For an env's `max_cycles`, which wrappers set far above any scenario's `max_rounds`."""
    if not isinstance(rounds, int | np.integer) or not 1 <= rounds <= 10**9:
        raise AffrayError(f"The number of rounds runs from 1 to 10**9, not {rounds!r}.")
    return int(rounds)


class Arena:
    """Combatants are numbered from 0, the first side and then the second."""

    def __init__(self, scenario: ScenarioLike, slots: int | None = None) -> None:
        self.scenario = scenario = load(scenario)
        self.features, ruleset = scenario.features(), RULESETS[scenario.ruleset]
        self.rules = rules = ruleset.extended if self.features else ruleset.fight
        self.conditions = scenario.conditions_in_play()  # by name, in the order of their numbers
        chase = scenario.chase
        self.band_graph = chase.band_graph(scenario.ruleset) if chase else rules.band_graph
        self.sides, self.sheets = scenario.side_names, scenario.sheets
        first, second = (sum(member.count for member in side.members) for side in scenario.sides)
        self.members = (range(first), range(first, first + (second or first)))
        self.agents = [
            f"{side}_{k}"
            for side, members in zip(self.sides, self.members, strict=True)
            for k in range(len(members))
        ]
        self.agent_numbers = {agent: i for i, agent in enumerate(self.agents)}
        needed = min(max(first, second), MAX_SLOTS)
        if slots is not None and slots not in range(needed, MAX_SLOTS + 1):
            raise AffrayError(f"slots={slots!r} does not fit. Use {needed} to {MAX_SLOTS}.")
        self.slots = int(slots or needed)

        terrain = terrain_tables(scenario, rules.TOP_SPEED, bool(self.features))
        board = terrain["board"][0]
        self.width, self.height = int(board["width"]), int(board["height"])
        self._pitch = int(board["pitch"])
        actions = action_table(rules, self.slots, self._pitch, self.features)
        index, enrolled = scenario.new_index(), self._enrol()
        self.action_names = action_names(rules, actions)
        self.action_numbers = {name: number for number, name in enumerate(self.action_names)}
        self.observation_names = observation_names(rules, self.slots, self.features)
        self.tables = {
            **terrain,
            **place(scenario),
            "actions": actions,
            "bands": chase_table(self.band_graph),
            "setup": self._setup(actions, enrolled, index),
            "teams": self._teams(enrolled),
            "rosters": np.array(
                [[*side, *[NOBODY] * MAX_SLOTS][:MAX_SLOTS] for side in self.members], np.int16
            ),
            **self._roles(index),
        }
        if self.features:
            self.tables |= self._extended_tables(enrolled, index)
        self.tables["rolls"] = _rolls(index)
        self.tables["from_start"] = np.array(
            [walks_from(terrain, self._starts(side)) for side in range(2)]
        )
        self.skills = index.skills  # by name, its place among a combatant's `skills`
        things = [(self.cell(*t.at), NOBODY, t.damage, t.range, t.worth) for t in scenario.things]
        self.tables["placed"] = np.array(things, THING)
        widest = [abs(count) * sides for dice in index.dice for count, sides in dice.terms]
        units = len(self.agents)
        self.sizes = Sizes(
            cells=len(self.tables["cells"]),
            units=units,
            things=len(things),
            actions=len(actions),
            crowd=units if max(first, second) > MAX_SLOTS else 0,
            outcomes=max(512, 2 * units + 2, *widest),
            conditions=len(self.conditions),
            doors=len(scenario.map.doors),
            rooms=len(self.tables.get("room_exits", ())),
            viewers={"all": 0, "side": 2, "own": 2 + units}[scenario.rules.sight],
        )
        self._models: dict[int, Fight] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Arena:
        return self  # it never changes

    def __reduce__(self) -> Any:
        return Arena, (self.scenario, self.slots)

    @functools.cached_property
    def state_names(self) -> list[str]:
        return state_names(self.rules, self.agents)

    def new_fight(self, rows: int = 1, events: int = 0) -> Fight:
        """Blank state for this many fights. Each needs a seed and a start."""
        if events not in self._models:  # laying a fight out takes far longer than making one
            self._models[events] = self.rules(self.tables, self.sizes._replace(events=events), 0)
        fight = self._models[events].blank(rows)
        fight.column("head")["max_rounds"] = self.scenario.max_rounds
        return fight

    def member_names(self) -> dict[str, str]:
        """By agent, the name or names that it can draw."""
        names = [
            " or ".join(drawn) for side in range(2) for drawn in self.scenario.drawn_names(side)
        ]
        return dict(zip(self.agents, names, strict=True))

    def side_number(self, name: Any) -> int:
        return self.sides.index(look_up(name, self.sides, f"a side of {self.scenario.name}"))

    def agent_number(self, agent: Any) -> int:
        if agent not in self.agent_numbers:
            raise AffrayError(f"{agent!r} is not an agent here. {suggestion(agent, self.agents)}")
        return self.agent_numbers[agent]

    def cell(self, column: int, row: int) -> int:
        return row * self._pitch + column

    def point(self, cell: int) -> tuple[int, int]:
        """A cell's number as (column, row)."""
        row, column = divmod(int(cell), self._pitch)
        return column, row

    def action_number(self, action: Any, agent: str) -> int:
        """An action's index, from its index or its name."""
        if type(action) is int and 0 <= action < len(self.action_names):
            return action
        if isinstance(action, str):
            if (number := self.action_numbers.get("".join(action.lower().split()))) is not None:
                return number
            fix = suggestion(action, self.action_names)
        else:
            plain = action[()] if isinstance(action, np.ndarray) else action
            if isinstance(plain, int | np.integer) and 0 <= plain < len(self.action_names):
                return int(plain)
            fix = f"Use a whole number from 0 to {len(self.action_names) - 1}."
        raise AffrayError(f"{agent}: {action!r:.60} is not an action. {fix}")

    def _starts(self, side: int) -> np.ndarray:
        """Every cell on which a member of the side may start."""
        tables, members = self.tables, self.members[side]
        spawns = tables["spawns"]
        own = spawns[(spawns["unit"] >= members.start) & (spawns["unit"] < members.stop)]
        if own["twin"][0] != NOBODY:
            return tables["mirror"][self._starts(0)]
        areas = set(own[["first_cell", "cells"]].tolist())
        return np.concatenate([tables["zones"][first : first + count] for first, count in areas])

    def _setup(self, actions: np.ndarray, enrolled: np.ndarray, index: Index) -> np.ndarray:
        rules, setup = self.scenario.rules, np.zeros(1, SETUP)
        words = [kind.word for kind in Kind] if rules.actions is None else rules.actions
        offered = set(actions["kind"].tolist())
        setup["allowed"] = sum(1 << kind for kind in offered if Kind(kind).word in words)
        setup["features"] = self.features
        costs = any(side.round_cost for side in self.scenario.sides)
        setup["timed"] = costs or enrolled["arrives"].max() > 1
        setup["whens"] = any(condition.when for condition in self.conditions.values())
        setup["slots"] = self.slots
        setup["holds_field"] = self.side_number(rules.holds_field) if rules.holds_field else NOBODY
        kinds, firsts = np.unique(actions["kind"], return_index=True)
        setup["first"][0, kinds] = firsts
        for name, value in rules.switches(index, self.sheets).items():
            setup[name] = value
        return setup

    def _enrol(self) -> np.ndarray:
        rows, role = [], 0
        for side in self.scenario.sides:
            for member in side.members:
                rows += [(round(member.worth * WORTH_UNITS), member.arrives, role)] * member.count
                role += len(member.sheets)
        return np.array(rows * (2 if self.scenario.sides[1].mirror else 1), MEMBER)

    def _teams(self, enrolled: np.ndarray) -> np.ndarray:
        rows = []
        for side, members in zip(self.scenario.sides, self.members, strict=True):
            worths = enrolled["worth"][members.start : members.stop]
            rows.append(
                (
                    *(members.start, len(members), side.unaware, side.notice, side.quarter),
                    *(worths.max(), worths.sum() / WORTH_UNITS, side.round_cost),
                    *(side.malice, side.damage_reward),
                    [side.worths.get(fate.word, WORTHS[fate]) for fate in SCORED],
                )
            )
        return np.array(rows, TEAM)

    def _extended_tables(self, enrolled: np.ndarray, index: Index) -> dict[str, np.ndarray]:
        scenario, names = self.scenario, list(self.conditions)
        kits = [
            tuple(
                condition_set(listed, names)
                for listed in (
                    *(weapon.inflicts if weapon else () for weapon in (sheet.melee, sheet.ranged)),
                    sheet.immune,
                    sheet.conditions + scenario.rules.conditions,
                )
            )
            for sheet in self.sheets
        ]
        around = self.tables["kinds_around"]
        return {
            "enrolled": enrolled,
            "blank_burden": np.zeros(1, BURDEN),
            "kits": np.array(kits, KIT),
            **condition_tables(self.conditions, index),
            **ground_tables(scenario, around, names, index, self.rules.PER_SKILL),
            **route_tables(self.band_graph, scenario.ruleset, index),
        }

    def _roles(self, index: Index) -> dict[str, np.ndarray]:
        layout: Any = self.rules.fields["roles"].dtype
        roles = np.zeros(len(self.sheets), layout)
        cards = np.zeros((len(self.sheets), MAX_CARDS), CARD)
        spreads, first_spread = [], [0]
        for role, sheet in enumerate(self.sheets):
            for field, value in sheet.numbers(index):
                number = layout.fields[field][1] // 4 if isinstance(field, str) else field
                low, high = ends(value)
                roles["numbers"][role, number] = low
                if high > low:
                    spreads.append((number, low, high))
            first_spread.append(len(spreads))
            for c, card in enumerate(sheet.cards):
                effect = Effect[card.effect.upper()]
                radius = card.radius if EFFECTS[effect].spreads else 0
                amount, skill = index.roll(card.dice()), card.skill_number(index)
                sets = (
                    condition_set(names, self.conditions) for names in (card.inflicts, card.cures)
                )
                cards[role, c] = (effect, card.range, radius, amount, skill, *sets)
                roles["uses"][role, c] = card.uses
        roles["role"], roles["cards"] = np.arange(len(roles)), roles["uses"].sum(axis=1)
        roles["active"] = 1
        return {
            "roles": roles,
            "cards": cards,
            "spreads": np.array(spreads, SPREAD),
            "first_spread": np.array(first_spread, np.int32),
        }


def _rolls(index: Index) -> np.ndarray:
    rolls = np.zeros(len(index.dice), ROLL)
    for roll, dice in zip(rolls, index.dice, strict=True):
        roll["plus"], roll["highest"], roll["mean"] = dice.plus, dice.highest, dice.mean
        for term, (count, sides) in enumerate(dice.terms):
            roll["counts"][term], roll["sides"][term] = count, sides
    return rolls
