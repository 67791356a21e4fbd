"""One vector env of a league: a scenario, the learner's side and an opponent."""

import numpy as np

from affray.experiments.training.crowds import Crowd, has_crowd
from affray.experiments.training.luck import ShapedEnv
from affray.experiments.training.opponents import NETWORKS, Matchup, Rival, passive_plan
from affray.policies.advice import advice
from affray.policies.guessing import guessing
from affray.policies.layout import Columns, Layout
from affray.rules.terms import MAX_SLOTS, NOBODY, Ending
from affray.scenarios import Arena

_CROWD = 50  # combatants. In turn order, more play fewer fights at once, or none would end soon.
_APPROACH, _IDLING = 4, 5  # after so many rounds, one that changes nothing costs so many times more
_LONG = 40  # rounds. In a shorter fight the clock is part of the game, so a timeout costs less.


class EnvGroup:
    """`layout` is the network's."""

    def __init__(
        self,
        arena: Arena,
        matchup: Matchup,
        rows: float,
        random: np.random.Generator,
        layout: Layout,
        timeout_cost: float,
    ) -> None:
        self.columns = {
            "observation": Columns(arena.observation_names, layout.features),
            "action_mask": Columns(arena.action_names, layout.actions),
        }
        side, opponent = matchup.side, matchup.opponent
        if at_once := arena.scenario.ruleset == "raw":
            each = len(arena.agents) if opponent is Rival.SELF else len(arena.members[side])
        else:
            each = max(len(arena.agents) // _CROWD, 1)
        self.fights = max(round(rows / each), 1)
        if opponent is Rival.PASSIVE:
            opponent = passive_plan(arena, 1 - side, random)
        inside = None if opponent in NETWORKS else {arena.sides[1 - side]: opponent}
        self.env = ShapedEnv(
            "training", arena.scenario, self.fights, inside, False, slots=arena.slots
        )
        self.seen, self.info = self.env.reset(seed=int(random.integers(2**63)))
        self.matchup, self.finished, self.steps = matchup, 0, 0
        self.actions = np.zeros(self.env.num_envs, np.int64)
        self.fight_of = np.arange(self.fights).repeat(self.env.rows_per_fight)
        self.crowd = Crowd(self.env.batch) if has_crowd(arena) else None
        self.guessing = guessing(arena)
        # A move pays off a round later, which in such a fight is too many steps away to credit.
        self.unpaid = not at_once and min(map(len, arena.members)) > MAX_SLOTS
        self._action_numbers = Columns(layout.actions, arena.action_names).sources
        self._earned, self._charged = np.zeros((2, self.fights))
        self._stirred = np.zeros(self.fights, bool)  # whether this round has changed anything
        self._heads = self.env.batch.column("head")[:, 0]
        cost = timeout_cost * min(arena.scenario.max_rounds / _LONG, 1) ** 2
        learners = (0, 1) if opponent is Rival.SELF else (side,)
        holder = self.env.batch.setup["holds_field"]
        self._costs = np.array([cost * (s in learners and s != holder) for s in range(2)])

    def deciding(self, learner: bool) -> np.ndarray:
        asked = self.info["deciding"]
        if self.matchup.opponent in (Rival.PAST, Rival.EXPLOITER):
            asked = asked & ((self.info["side"] == self.matchup.side) == learner)
        return asked.nonzero()[0]

    def advice(self, rows: np.ndarray) -> np.ndarray:
        """What the tactician would do, as the network numbers actions."""
        who = np.column_stack([self.fight_of[rows], self.info["agent"][rows]])
        return self._action_numbers[advice(self.env.batch, who)]

    def _time_cost(self, before: np.ndarray) -> np.ndarray:
        """Half of the cost of a timeout falls due round by round, so that its cause is plain."""
        self._stirred |= np.abs(self.env.gains[:, 0]) > 1e-9
        rounds = self._heads["round"] - before
        idle = ~self._stirred & (before > _APPROACH)
        self._stirred &= rounds == 0
        return rounds.clip(0) * np.where(idle, _IDLING, 1) / self._heads["max_rounds"] / 2

    def step(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """By fight, both gains and whether it ended. Also the sums for a `Record`."""
        before = self._heads["round"].copy()
        self.seen, _, _, _, self.info = self.env.step(self.actions)
        each, side = slice(None, None, self.env.rows_per_fight), self.matchup.side
        endings, winners = self.info["ending"][each], self.info["winner"][each]
        over, timeouts = endings != Ending.NONE, endings == Ending.TIMEOUT
        charges = np.outer(self._time_cost(before) + timeouts / 2, self._costs)
        self._earned += self.info["rewards"][each, side]
        self._charged += charges[:, side]
        figures = over, self._earned, winners == side, winners != NOBODY, timeouts, self._charged
        sums = np.array(figures)[:, over].sum(1)
        self._earned[over] = self._charged[over] = 0
        self.finished += int(sums[0])
        self.steps += 1
        return self.env.gains - charges, over, sums
