"""Playing a league with networks, and working out what each decision was worth.

A side shares its reward, so it has one value, the mean of its deciding members' estimates, and one
advantage. There is no discount, and a timeout ends the game: the rounds left are observed.

The last axis of a tensor is the row, which is one combatant's decision.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from affray.experiments.training.crowds import Crowd, Neighbours
from affray.experiments.training.divergence import Diverged
from affray.experiments.training.league import ROUNDING, League, Rows
from affray.experiments.training.network import masked


class Transition(NamedTuple):
    """One step of all the fights."""

    sensed: Any
    legal: Tensor
    actions: Tensor
    log_chances: Tensor
    advice: Tensor
    values: np.ndarray  # the side's and the neighbourhood's
    teams: np.ndarray  # of the rows that are learnt from, which come first
    crowds: dict[Crowd, Neighbours]


class Targets(NamedTuple):
    """What the loss aims at in a step. A row that is not trained on has a `weight` of 0."""

    weight: Tensor
    advantage: Tensor
    returns: Tensor
    scale: Tensor
    guessing: Tensor
    unpaid: Tensor
    in_crowd: Tensor
    nearby: Tensor  # the neighbourhood's return


type Rollout = list[tuple[Transition, Targets]]


def advantages(
    values: np.ndarray, rewards: np.ndarray, over: np.ndarray, gae_lambda: float | np.ndarray
) -> np.ndarray:
    """By step and team, from one decision to the team's next. `values` has one step more.

    A value is NaN where the team did not decide. So is an advantage, and also where the steps
    ran out before the team's next decision.
    """
    result, target = np.empty_like(rewards), values[-1]
    for step in reversed(range(len(rewards))):
        target = rewards[step] + np.where(over[step], 0.0, target)
        result[step] = target - values[step]
        blend = values[step] + gae_lambda * np.nan_to_num(result[step])
        target = np.where(np.isnan(values[step]), target, blend)
    return result


def advantage_scales(estimates: np.ndarray, group_of: np.ndarray) -> np.ndarray:
    """By team, a usual advantage's size in its env group. A duel's would drown out a crowd's."""
    squares = np.bincount(group_of, np.nansum(estimates**2, 0))
    counts = np.bincount(group_of, np.isfinite(estimates).sum(0))
    overall = squares.sum() / max(counts.sum(), 1)
    own = (squares + 8 * overall) / (counts + 8)  # a few advantages tell little
    return np.sqrt(0.9 * own + 0.1 * overall)[group_of] + 1e-3


def draw(logits: Tensor) -> tuple[Tensor, Tensor]:
    """An action for each row, and the logarithm of its chance."""
    chances = logits.T.contiguous().softmax(1, torch.float32)
    sums = chances.cumsum(1)
    actions = torch.searchsorted(sums, (1 - torch.rand_like(sums[:, :1])) * sums[:, -1:])
    return actions[:, 0], chances.gather(1, actions)[:, 0].log()


def _credit_crowds(league: League, steps: list[Transition], targets: list[np.ndarray]) -> None:
    """Blend each neighbourhood's advantage with as much of the side's as it sees of the side."""
    for crowd in league.crowds:
        fortunes, surprises = crowd.fortunes(), []
        if crowd not in steps[0].crowds:
            continue
        for step, own, fortune in zip(steps, map(Targets._make, targets), fortunes, strict=True):
            rows, combatants, weights = step.crowds[crowd]
            own.in_crowd[rows] = 1
            own.nearby[rows] = returns = (fortune[combatants] * weights).sum(1)
            surprises.append(returns - step.values[1, rows])
        if len(everyone := np.concatenate(surprises)):
            mean, scale = everyone.mean(), everyone.std() + 1e-3
            for step, own, surprise in zip(
                steps, map(Targets._make, targets), surprises, strict=True
            ):
                rows, share = step.crowds[crowd].rows, crowd.share
                blend = share * own.advantage[rows] + (1 - share) * (surprise - mean) / scale
                own.advantage[rows] = blend / math.hypot(share, 1 - share)


class Collector:
    """It plays with networks of its own, so that the learner's can change meanwhile."""

    def __init__(self, networks: list[Any], device: torch.device, precision: torch.dtype) -> None:
        self.actor, self.past, self.exploiter = networks
        self._device, self._precision = device, precision
        self.largest_reward = 1.0

    def _decide(self, network: Any, rows: Rows, first: int, last: int, learnt: int) -> Transition:
        padded = slice(first, first + max(math.ceil((last - first) / ROUNDING), 1) * ROUNDING)
        seen, legal = (
            torch.from_numpy(given[padded]).to(self._device).to(self._precision).T.contiguous()
            for given in (rows.observations, rows.masks)
        )
        sensed = network.senses(seen, legal)
        logits, values = network(sensed)
        if not math.isfinite(logits.sum() + values.sum()):
            raise Diverged
        drawn, teams = draw(masked(logits, legal)), rows.teams[first : first + learnt]
        advice = torch.from_numpy(rows.advice[padded]).to(self._device)
        return Transition(sensed, legal, *drawn, advice, values.cpu().numpy(), teams, rows.crowds)

    @torch.no_grad()
    def play(self, league: League, length: int, gae_lambda: float) -> tuple[Rollout, Rollout]:
        """The learner's rollout, and the exploiter's."""
        values = np.full((length + 1, league.teams), np.nan, np.float32)
        rewards, over = np.empty_like(values[1:]), np.empty_like(values[1:], bool)
        own: dict[int, Transition] = {}
        exploits: dict[int, Transition] = {}
        for t in range(length + 1):
            rows = league.observe()
            own[t], last = (
                self._decide(self.actor, rows, 0, rows.own, rows.trained),
                len(rows.teams),
            )
            if rows.past < last:
                exploits[t] = self._decide(self.exploiter, rows, rows.past, last, last - rows.past)
            for step in (steps[t] for steps in (own, exploits) if t in steps):
                sums = np.bincount(step.teams, step.values[0, : len(step.teams)])
                values[t, step.teams] = sums[step.teams] / np.bincount(step.teams)[step.teams]
            if t == length:  # this observation was only for the values
                break
            actions = [own[t].actions[: rows.own]]
            if rows.own < rows.past:
                step = self._decide(self.past, rows, rows.own, rows.past, 0)
                actions.append(step.actions[: rows.past - rows.own])
            if t in exploits:
                actions.append(exploits[t].actions)
            rewards[t], over[t] = league.step(torch.cat(actions).cpu().numpy())

        self.largest_reward = max(self.largest_reward, float(np.abs(rewards).max()))
        # Where few guess, a value is learnt well, and is steadier than the returns.
        estimates = advantages(values, rewards, over, gae_lambda * (1 - 0.4 * league.guessing))
        scale = advantage_scales(estimates, league.group_of)

        def aims(t: int, step: Transition) -> np.ndarray:
            advantage, value, size = (
                estimates[t, step.teams],
                values[t, step.teams],
                scale[step.teams],
            )
            targets = np.zeros((len(Targets._fields), len(step.actions)), np.float32)
            known = (
                np.isfinite(advantage),
                advantage / size,
                advantage + value,
                size,
                league.guessing[step.teams],
                league.unpaid[step.teams],
            )
            targets[: len(known), : len(step.teams)] = np.nan_to_num(known)
            return targets

        played = [{t: s for t, s in steps.items() if t < length} for steps in (own, exploits)]
        targets = [[aims(t, step) for t, step in steps.items()] for steps in played]
        _credit_crowds(league, list(played[0].values()), targets[0])
        first, second = (
            [
                (step, Targets(*torch.from_numpy(aim).to(self._device)))
                for step, aim in zip(steps.values(), aimed, strict=True)
            ]
            for steps, aimed in zip(played, targets, strict=True)
        )
        return first, second
