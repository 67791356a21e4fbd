"""Masked multi-agent PPO, from top to bottom.

All combatants share one network. A side shares its reward, so it has one value, the mean of its
deciding members' estimates, and one advantage. Those who are out are never asked, and give no loss.
There is no discount, and a timeout ends the game: the rounds left are observed.
"""

import copy
import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from affray.experiments.training.league import League, Rows
from affray.experiments.training.muon import Muon
from affray.experiments.training.network import masked
from affray.experiments.training.settings import Settings

PAST_SELVES = 20  # kept at even steps of the run
_GROWN = 16e6  # the samples after which batches have their full size
_SMALLEST, _FEWEST_STEPS = 1 / 8, 4
_ROUNDING = 64  # rows are padded to a multiple, because each new shape costs a compiled kernel


class Samples(NamedTuple):
    """What came of each row of the memory."""

    actions: Tensor
    log_chances: Tensor
    advantages: Tensor
    returns: Tensor


def advantages(
    values: np.ndarray, rewards: np.ndarray, over: np.ndarray, gae_lambda: float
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


def draw(logits: Tensor) -> tuple[Tensor, Tensor]:
    """An action for each row, and the logarithm of its chance."""
    chances = logits.softmax(1)
    sums = chances.cumsum(1)
    actions = torch.searchsorted(sums, (1 - torch.rand_like(sums[:, :1])) * sums[:, -1:])
    return actions[:, 0], chances.gather(1, actions)[:, 0].log()


class Learner:
    def __init__(self, network: torch.nn.Module, settings: Settings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.network = network.to(device)
        self.past_selves: list[Tensor] = []
        self._memory: list[Tensor] = []  # observations and masks
        self._past = copy.deepcopy(network)
        # Half precision is several times quicker, but only where the processor has it.
        halves = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        self._precision = torch.bfloat16 if halves else torch.float32
        hidden, others = list[Tensor](), list[Tensor]()
        for name, weights in network.named_parameters():
            outer = weights.ndim == 1 or name.endswith(("_in.weight", "_out.weight"))
            (others if outer else hidden).append(weights)
        self.optimizers = [
            Muon(hidden, settings.hidden_learning_rate, self._precision),
            torch.optim.Adam(others, settings.learning_rate, betas=(0.9, 0.99), fused=True),
        ]

    def improve(self, league: League, progress: float, experience: float) -> dict[str, float]:
        """Play, then learn. `progress` runs from 0 to 1, and `experience` counts samples."""
        if len(self.past_selves) <= progress * PAST_SELVES:
            self.past_selves.append(parameters_to_vector(self.network.parameters()).detach())
        chosen = self.past_selves[int(torch.randint(len(self.past_selves), ()))]
        vector_to_parameters(chosen, self._past.parameters())
        # Early lessons show in a small batch. Later ones are fainter, and need larger batches and
        # smaller steps.
        growth = min(max(math.sqrt(experience / _GROWN), _SMALLEST), 1)
        pace = math.sqrt(_SMALLEST / growth) * (1 - progress)
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * pace
        samples = self._play(league, max(round(self.settings.steps * growth), _FEWEST_STEPS))
        vector_to_parameters(self.past_selves[-1], self._past.parameters())
        return self._learn(samples, self.settings.minibatch * growth, progress)

    def _ask(self, network: torch.nn.Module, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Masked logits, and values, for these rows of the memory."""
        spare = -len(rows) % _ROUNDING if len(rows) else _ROUNDING
        padded = torch.nn.functional.pad(rows, (0, spare))
        seen, masks = (column.index_select(0, padded) for column in self._memory)
        with torch.autocast("cpu", enabled=self._precision == torch.bfloat16):
            logits, values = network(seen, masks)
        return masked(logits, masks)[: len(rows)], values[: len(rows)]

    def _remember(self, rows: Rows, start: int, room: int) -> Tensor:
        """Put them in the memory, which is kept because fresh pages are slow. Returns where."""
        given = [torch.from_numpy(rows.observations), torch.from_numpy(rows.masks)]
        if not self._memory or len(self._memory[0]) < room:
            kinds = self._precision, torch.int8
            self._memory = [
                torch.zeros(room * 5 // 4, column.shape[1], dtype=kind, device=self.device)
                for column, kind in zip(given, kinds, strict=True)
            ]
        for kept, column in zip(self._memory, given, strict=True):
            kept[start : start + len(column)] = column
        return torch.arange(start, start + len(rows.teams), device=self.device)

    @torch.no_grad()
    def _play(self, league: League, steps: int) -> Samples:
        values = np.full((steps + 1, league.teams), np.nan, np.float32)
        rewards, over = np.empty_like(values[1:]), np.empty_like(values[1:], bool)
        kept, places, used = [], [], 0
        for step in range(steps + 1):
            rows = league.look()
            where = self._remember(rows, used, (steps + 1) * league.most_rows)
            logits, value = self._ask(self.network, where[: rows.own])
            teams, used = rows.teams[: rows.taught], used + rows.taught
            sums = np.bincount(teams, value[: rows.taught].cpu().numpy())
            values[step, teams] = sums[teams] / np.bincount(teams)[teams]
            if step == steps:  # this look was only for the values
                break
            if rows.own < len(where):
                logits = torch.cat([logits, self._ask(self._past, where[rows.own :])[0]])
            actions, log_chances = draw(logits)
            rewards[step], over[step] = league.step(actions.cpu().numpy())
            kept.append([column[: rows.taught] for column in (actions, log_chances)])
            places.append(step * league.teams + teams)
        place = np.concatenate(places)
        gains = advantages(values, rewards, over, self.settings.gae_lambda).flat[place]
        targets = (torch.from_numpy(x).to(self.device) for x in (gains, gains + values.flat[place]))
        return Samples(*map(torch.cat, zip(*kept, strict=True)), *targets)

    def _learn(self, samples: Samples, minibatch: float, progress: float) -> dict[str, float]:
        settings = self.settings
        bonus = settings.entropy + (settings.final_entropy - settings.entropy) * progress
        curiosity = settings.curiosity * (1 - progress) ** 2
        usable = samples.advantages.isfinite().nonzero()[:, 0]
        if len(usable) < 2:
            return {"samples": 0}
        spread = samples.advantages[usable].std() + 1e-3
        for _ in range(settings.epochs):
            order = usable[torch.randperm(len(usable), device=self.device)]
            for rows in order.tensor_split(max(round(len(order) / minibatch), 1)):
                batch = Samples(*(column.index_select(0, rows) for column in samples))
                logits, values = self._ask(self.network, rows)
                log_chances = logits.log_softmax(1)
                taken = log_chances.gather(1, batch.actions[:, None])[:, 0]
                ratio = (taken - batch.log_chances).exp()
                clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
                gain = (batch.advantages - batch.advantages.mean()) / spread
                policy_loss = -torch.minimum(gain * ratio, gain * clipped).mean()
                value_loss = (values - batch.returns).square().mean()
                entropy = -(logits.softmax(1) * log_chances).sum(1).mean()

                # Entropy lets a poor action die out, though it may be the best one in a rare state.
                legal = self._memory[1].index_select(0, rows).float()
                neglect = -((log_chances * legal).sum(1) / legal.sum(1)).mean()

                loss = policy_loss + settings.value_weight * value_loss / spread
                if settings.anchor:  # self-play circles an equilibrium, and this damps it
                    with torch.no_grad():
                        earlier = self._ask(self._past, rows)[0].log_softmax(1)
                    drift = (logits.softmax(1) * (log_chances - earlier)).sum(1).mean()
                    loss = loss + settings.anchor * drift
                self.network.zero_grad()
                (loss - bonus * entropy + curiosity * neglect).backward()
                for optimizer in self.optimizers:
                    optimizer.step()
        return {"samples": len(usable), "entropy": entropy.item(), "value_loss": value_loss.item()}
