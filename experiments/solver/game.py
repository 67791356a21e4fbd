"""A small scenario as a two-team zero-sum Markov game over its `max_rounds`."""

import functools
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from affray.engine.executor import Progress
from affray.engine.match import Match
from affray.experiments.solver.arrays import Arrays, transitions
from affray.experiments.solver.exploring import build_graph
from affray.experiments.solver.graph import first_actions, positions_in
from affray.experiments.solver.induction import Induction, Visit
from affray.experiments.solver.limits import (
    MAX_CELLS_IN_ARRAYS,
    MAX_HELD,
    MAX_STATES,
    Unsolvable,
    check_solvable,
)
from affray.experiments.solver.matrix import solve_with_scipy
from affray.experiments.solver.results import Exploit, Response, Solution, State
from affray.experiments.solver.strategies import enter, prefer_attacks, tabulator_for
from affray.experiments.solver.sweeps import Sweep, mix_of
from affray.experiments.solver.tables import Table, plays_in
from affray.experiments.solver.values import Play, evaluate
from affray.policies.champion import Advised, Champion
from affray.policies.joint import set_choices
from affray.policies.names import PolicyLike, name_of, resolve, sides_played
from affray.policies.players import new_match
from affray.policies.trained import Trained
from affray.rules.errors import AffrayError
from affray.rules.raw.symmetry import symmetries
from affray.scenarios import Arena, ScenarioLike
from affray.viewer.phrases import Phrases

_SHRINK = "Use less Health or fewer rounds, or list fewer kinds under [rules] actions."
_ORDERS = Play.FIRST_DECLARES_FIRST, Play.SECOND_DECLARES_FIRST


class Game:
    """Building one explores every state, or raises `Unsolvable`.

    With `symmetry`, positions that are images of each other are one state. A policy can tell them
    apart, so if there are any such, the game gives values and arrays but nothing about policies.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        progress: Progress = None,
        max_states: int = MAX_STATES,
        symmetry: bool = False,
    ):
        self.arena = Arena(scenario)
        check_solvable(self.arena)
        group = symmetries(self.arena.new_fight())[: None if symmetry else 1]
        self._graph, merged = build_graph(self.arena, progress, max_states, group)
        self.symmetries = len(group) if merged else 1
        self._max_states, self._values = max_states, dict[Play, float]()
        self._induction = Induction(self.arena, self._graph)
        self.states, self.rounds = len(self._induction.nodes), len(self._induction.rounds)
        self._simultaneous = self.arena.scenario.ruleset == "raw"

    def _value(self, play: Play, progress: Progress = None) -> float:
        if play not in self._values:
            self._values[play] = self._induction.backward(play, progress=progress)
        return self._values[play]

    @property
    def value(self) -> float:
        return self._value(Play.VALUE)

    @functools.cached_property
    def values_by_first_to_declare(self) -> dict[str, float] | None:
        """By side, the value if that side had to declare first in every round."""
        scenario = self.arena.scenario
        if not self._simultaneous:
            return None
        if scenario.rules.declare == "open":
            rules = scenario.rules.model_dump(exclude_unset=True) | {"declare": "blind"}
            blind = Game(scenario.replace(rules=rules), None, self._max_states, symmetry=True)
            return blind.values_by_first_to_declare
        return dict(zip(self.arena.sides, map(self._value, _ORDERS), strict=True))

    @property
    def guessing_gap(self) -> float | None:
        """The value when the second side declares first, less that when the first does."""
        if self.values_by_first_to_declare is None:
            return None
        first, second = self.values_by_first_to_declare.values()
        return max(second - first, 0.0)

    def solve(self, progress: Callable[[float], object] | None = None) -> Solution:
        """`progress` is told what share more is done. The policy is worked out when first used."""
        scenario, induction = self.arena.scenario, self._induction
        orders = _ORDERS if self._simultaneous and scenario.rules.declare != "open" else ()
        total = max(induction.matrices, 1) * (1 + len(orders))
        advance = (lambda done: progress(done / total)) if progress else None
        opening: dict[str, list[dict[str, Any]]] = {side: [] for side in self.arena.sides}

        def note_opening(sweep: Sweep, number: int) -> None:
            if number == 1 and self.states:
                opening.update(self._opening(sweep))

        self._values[Play.VALUE] = induction.backward(Play.VALUE, None, note_opening, advance)
        for play in orders:
            self._value(play, advance)
        name = f"{scenario.name} solved"
        return Solution(
            scenario=scenario.name,
            value=self.value,
            states=self.states,
            symmetries=self.symmetries,
            guessing_gap=self.guessing_gap,
            values_by_first_to_declare=self.values_by_first_to_declare,
            starts=len(induction.starts),
            opening=opening,
            policy=Table(self.arena, self._graph, self._equilibrium, [*self.arena.sides], name),
        )

    def _check_held(self) -> None:
        if self.states > MAX_HELD:
            raise Unsolvable(
                f"{self.arena.scenario.name} has {self.states:,} states",
                f", and policies and arrays are kept for up to {MAX_HELD:,}. {_SHRINK}",
            )

    def _check_playable(self) -> None:
        if self.symmetries > 1:
            raise Unsolvable(
                f"This game of {self.arena.scenario.name} merges states that are alike",
                ", which a policy can tell apart. Build it without `symmetry`.",
            )
        self._check_held()

    def _prefer_attacks(self, sweep: Sweep, nodes: np.ndarray, number: int) -> None:
        fight, rounds = self.arena.new_fight(), self.arena.scenario.max_rounds
        prefer_attacks(fight, self._graph, sweep, nodes, number, rounds)

    def _equilibrium(self) -> csr_array:
        self._check_playable()
        rounds: list[csr_array] = []

        def keep(sweep: Sweep, number: int) -> None:
            self._prefer_attacks(sweep, self._induction.possible(number), number)
            rounds.insert(0, csr_array(sweep.mix[None]))
            sweep.mix[:] = 0

        self._induction.backward(Play.EQUILIBRIUM, after=keep)
        return vstack(rounds)

    def _table(self, rounds: list[csr_array], sides: list[str], name: str) -> Table:
        return Table(self.arena, self._graph, lambda: vstack(rounds), sides, name)

    def _choices(self, match: Match, side: int, joint: int) -> dict[int, int]:
        set_choices(match.fight, side, self._graph.menus, joint)
        return {i: match.fight.choices.item(i) for i in match.asked(side)}

    def _named(self, choices: dict[int, int]) -> dict[str, str]:
        return {self.arena.agents[i]: self.arena.action_names[a] for i, a in choices.items()}

    def _opening(self, sweep: Sweep) -> dict[str, list[dict[str, Any]]]:
        """From the first round's values."""
        opening: dict[str, list[dict[str, Any]]] = {side: [] for side in self.arena.sides}
        start = int(self._induction.starts[self._induction.start_chances.argmax()])
        evaluate(self._graph, sweep, np.array([start]), Play.EQUILIBRIUM)
        self._prefer_attacks(sweep, np.array([start]), 1)
        match, mix = self.match(start), mix_of(sweep, start)
        phrases, rows = Phrases(self.arena, match.fight), self._graph.nodes[start]["rows"]
        plays = plays_in(np.array([0, rows, len(mix)]), np.flatnonzero(mix), mix[mix > 0])
        likeliest_first = np.sort(plays, order="chance")[::-1]
        for side, joint, chance in likeliest_first[["side", "joint", "chance"]].tolist():
            if chosen := self._choices(match, side, joint):
                words = "; ".join(phrases.intent(match.fight, *c) for c in chosen.items())
                play = {"chance": chance, "actions": self._named(chosen), "words": words}
                opening[self.arena.sides[side]].append(play)
        return opening

    def _follow(self, policies: Mapping[int, PolicyLike]) -> dict[int, Visit]:
        self._check_playable()
        return self._induction.forward(
            {side: tabulator_for(self.arena, self._graph, side, p) for side, p in policies.items()}
        )

    def _against(self, policies: Mapping[int, PolicyLike], play: Play) -> float:
        visits = self._follow(policies)
        return self._induction.backward(play, lambda sweep, r: visits.pop(r).load(sweep))

    def payoff(self, first: PolicyLike, second: PolicyLike) -> float:
        """The first side's expected reward when these two policies meet."""
        return self._against({0: first, 1: second}, Play.BOTH_ARE_FIXED)

    def best_response(self, policy: PolicyLike, side: str) -> float:
        """The reward that a policy earns on this side against an opponent who knows it."""
        fixed = self.arena.side_number(side)
        return self._against({fixed: policy}, Play(fixed)) * (1 - 2 * fixed)

    def respond(self, policy: PolicyLike, side: str) -> Response:
        """The best response, played by `side`, to the policy on the other side.

        It can meet any other policy too: where this one never leads, it answers random play.
        """
        own = self.arena.side_number(side)
        visits, rounds = self._follow({1 - own: policy}), list[csr_array]()
        sizes = np.diff(first_actions(self._graph))
        nodes, sides = np.divmod(np.repeat(np.arange(len(sizes)), sizes), 2)
        at_random = (sides != own) / sizes[2 * nodes + sides]

        def prepare(sweep: Sweep, number: int) -> np.ndarray:
            unvisited = np.ones(self.states, bool)
            unvisited[visits.pop(number).load(sweep)] = False
            sweep.mix[:] += at_random * unvisited[nodes]
            return self._induction.possible(number)

        def keep(sweep: Sweep, number: int) -> None:
            rounds.insert(0, csr_array(sweep.mix[None] * (sides == own)))

        value = self._induction.backward(Play(1 - own), prepare, keep) * (1 - 2 * own)
        side, name = self.arena.sides[own], name_of(resolve(policy, self.arena.scenario.plans))
        return Response(side, value, self._table(rounds, [side], f"response to {name}"))

    def exploit(self, policy: PolicyLike) -> Exploit:
        """Raises `NoOdds` for a policy whose action probabilities cannot be had.

        For one with memory, that is a `HasMemory`.
        """
        resolved = resolve(policy, self.arena.scenario.plans)
        sides = (
            resolved.sides if isinstance(resolved, Table) else sides_played(self.arena, resolved)
        )
        earned = functools.partial(self.best_response, resolved)
        with ThreadPoolExecutor() as pool:  # a network is most of the work, and releases the GIL
            apart = type(resolved) in (Trained, Advised, Champion)
            rewards = dict(zip(sides, (pool.map if apart else map)(earned, sides), strict=True))
        signs = dict(zip(self.arena.sides, (1, -1), strict=True))
        gains = {side: max(signs[side] * self.value - rewards[side], 0.0) for side in sides}
        name, mean = self.arena.scenario.name, sum(gains.values()) / len(gains)
        return Exploit(name, name_of(resolved), self.value, self.states, rewards, gains, mean)

    @functools.cached_property
    def arrays(self) -> Arrays:
        self._check_held()
        if (cells := self._induction.cells) > MAX_CELLS_IN_ARRAYS:
            raise Unsolvable(
                f"{self.arena.scenario.name} has {cells:,} pairs of joint actions",
                f", and arrays are made for up to {MAX_CELLS_IN_ARRAYS:,}. {_SHRINK}",
            )
        return Arrays.of(self._induction)

    @functools.cached_property
    def values(self) -> np.ndarray:
        """`values[round - 1, state]`, then a row for when time is up. NaN if it is too early."""
        self._check_held()
        values = np.full((self.rounds + 1, self.states), np.nan)
        values[-1] = self._induction.nodes["timeout"]

        def keep(sweep: Sweep, number: int) -> None:
            nodes = self._induction.possible(number)
            values[number - 1, nodes] = sweep.values[nodes, 0]

        self._induction.backward(Play.VALUE, after=keep)
        return values

    def positions(self) -> dict[str, np.ndarray]:
        """The rules' own records, with a row for each state."""
        self._check_held()
        batch = positions_in(self.arena.new_fight(), self._graph)
        return {name: batch.column(name) for name in ("head", "units", "things")}

    def _round_of(self, state: int, round: int | None) -> int:
        if not isinstance(state, int | np.integer) or not 0 <= state < self.states:
            raise AffrayError(f"A state is a number from 0 to {self.states - 1}, not {state!r}.")
        earliest = int(self._induction.nodes[state]["earliest"])
        if earliest > self.rounds:
            raise AffrayError(f"State {state} comes up only when time is up, so nobody decides.")
        if round is not None and round not in range(earliest, self.rounds + 1):
            raise AffrayError(
                f"State {state} can be in rounds {earliest} to {self.rounds}, not {round!r}."
            )
        return earliest if round is None else int(round)

    def match(self, state: int, round: int | None = None) -> Match:
        """A fight that stands in a state, by default in the first round that it can."""
        match, number = new_match(self.arena), self._round_of(state, round)
        enter(match.fight, self._graph, int(state), number, self.arena.scenario.max_rounds)
        return match

    def state(self, state: int, round: int | None = None) -> State:
        """A state's matrix game, by default in the first round that it can come up in."""
        number, match = self._round_of(state, round), self.match(state, round)
        rewards, same_round, next_round = transitions(self._graph, np.array([state]))
        now, later = self.values[number - 1 : number + 1]
        shape = self._induction.nodes[state][["rows", "columns"]].item()
        payoffs = (rewards + same_round @ now + next_round @ later).reshape(shape)
        mixes = np.split(solve_with_scipy(payoffs)[1], shape[:1])
        actions = {
            name: [self._named(self._choices(match, side, joint)) for joint in range(shape[side])]
            for side, name in enumerate(self.arena.sides)
        }
        equilibrium = dict(zip(self.arena.sides, mixes, strict=True))
        return State(int(state), number, actions, payoffs, float(now[state]), equilibrium)

    def tabulate(self, policy: PolicyLike, side: str) -> csr_array:
        """By round, the chance of each of the side's joint actions wherever the policy can lead."""
        visits = self._follow({self.arena.side_number(side): policy}).values()
        ends = np.cumsum([0, *(len(visit.places) for visit in visits)])
        _, places, chances = map(np.concatenate, zip(*visits, strict=True))
        return csr_array((chances, places, ends), (self.rounds, first_actions(self._graph)[-1]))

    def policy(self, weights: Any, name: str = "table") -> Table:
        """The policy that picks joint actions in proportion to a table like `tabulate`'s.

        It plays evenly in a state where a side's weights are all 0.
        """
        self._check_playable()
        sizes = np.diff(first_actions(self._graph))
        weights, shape = csr_array(weights, dtype=float), (self.rounds, int(sizes.sum()))
        if weights.shape != shape or not (np.isfinite(weights.data) & (weights.data >= 0)).all():
            raise AffrayError(f"A table here has the shape {shape}, and weights from 0 up.")
        owners, rounds = np.repeat(np.arange(len(sizes)), sizes), []
        for number in range(self.rounds):
            row = weights[[number]].toarray()[0]
            row += np.bincount(owners, row)[owners] == 0
            rounds.append(csr_array(row[None] / np.bincount(owners, row)[owners]))
        return self._table(rounds, [*self.arena.sides], name)
