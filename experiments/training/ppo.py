"""Masked multi-agent PPO, from top to bottom.

All combatants share one network. Those who are out are never asked, and give no loss. Beside the
learner, an exploiter is trained against it alone.
"""

import copy
import functools
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from affray.engine.executor import all_cores
from affray.experiments.training.divergence import Diverged
from affray.experiments.training.league import League
from affray.experiments.training.muon import Muon
from affray.experiments.training.network import masked
from affray.experiments.training.rollouts import Collector, Rollout, Targets, Transition
from affray.experiments.training.settings import USUAL_ROWS, Settings

PAST_SELVES = 20  # kept at even steps of the run. With each, the exploiter starts afresh.
_GROWN = 16e6  # the samples after which batches of the usual size are full
_SMALLEST, _FEWEST_STEPS = 1 / 8, 4
_CROWD_STEPS, _CROWD_KEPT = 12, 2**18
_GPU_THREADS = 16
_ANCHOR = 0.05


class Student:
    """A network, and how it learns from a rollout."""

    def __init__(self, network: Any, settings: Settings, precision: torch.dtype) -> None:
        self.network, self.settings = network, settings
        self.anchor: Any = None  # a network to stay near
        self.pull = self.imitation = 0.0
        hidden, others = list[Tensor](), list[Tensor]()
        for name, weights in network.named_parameters():
            (others if name.endswith(("_in.weight", "_out.weight")) else hidden).append(weights)
        self.optimizers = [
            Muon(hidden, settings.hidden_learning_rate, precision),
            torch.optim.Adam(others, settings.learning_rate, betas=(0.9, 0.99), fused=True),
        ]

    @property
    def weights(self) -> Tensor:
        return parameters_to_vector(self.network.parameters()).detach()

    def learn(
        self, rollout: Rollout, minibatch: float, pace: float, progress: float, shuffle: Any
    ) -> dict[str, float]:
        """A minibatch is a few whole steps, whose rows are already from different fights."""
        samples = int(sum(targets.weight.sum() for _, targets in rollout))
        if not samples:
            return {"samples": 0}
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * pace
        mean = sum(targets.advantage.sum() for _, targets in rollout) / samples
        minibatches = min(max(round(samples / minibatch), 1), len(rollout))
        totals = rollout[0][1].weight.new_zeros(2)
        for _ in range(self.settings.epochs):
            for batch in torch.randperm(len(rollout), generator=shuffle).tensor_split(minibatches):
                self.network.zero_grad()
                for step, targets in (rollout[t] for t in batch.tolist()):
                    loss, figures = self._loss(step, targets, targets.advantage - mean, progress)
                    (loss @ targets.weight * (minibatches / samples)).backward()
                    totals += figures @ targets.weight
                for optimizer in self.optimizers:
                    optimizer.step()
        entropy, value_loss = (totals / (samples * self.settings.epochs)).tolist()
        if not self.weights.isfinite().all():
            raise Diverged  # before a checkpoint can keep them
        return {"samples": samples, "entropy": entropy, "value_loss": value_loss}

    def _loss(
        self, step: Transition, targets: Targets, advantage: Tensor, progress: float
    ) -> tuple[Tensor, Tensor]:
        """For each row. Also its entropy and its value loss, for the log."""
        settings = self.settings
        logits, (values, nearby) = self.network(step.sensed)
        log_chances = masked(logits, step.legal).log_softmax(0, torch.float32)
        chances = log_chances.softmax(0)  # `exp` is slow on the masked ones
        ratio = (log_chances.gather(0, step.actions[None])[0] - step.log_chances).exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        loss = -torch.minimum(advantage * ratio, advantage * clipped)
        value_loss = (values - targets.returns).square()
        loss = loss + settings.value_weight * value_loss / targets.scale.clamp(min=1e-3)
        loss = loss + settings.value_weight * targets.in_crowd * (nearby - targets.nearby).square()

        entropy = -(chances * log_chances).sum(0)
        mixing = 1 + (settings.mixing - 1) * targets.guessing
        bonus = mixing * settings.entropy * (1 - progress) + settings.final_entropy * progress
        # Entropy lets a poor action die out, though it may be the best one in a rare state.
        log_barrier = -(log_chances * step.legal.float()).sum(0) / step.legal.sum(0).clamp(min=1)
        loss = (
            loss - bonus * entropy + mixing * settings.curiosity * (1 - progress) ** 2 * log_barrier
        )
        # A label teaches far sooner than a reward. It fades, and the reward has the last word.
        heed = (
            self.imitation * (1 - targets.guessing) * targets.unpaid.clamp(min=(1 - progress) ** 3)
        )
        loss = loss - heed * (log_chances * step.legal).gather(0, step.advice[None])[0]
        if self.anchor:  # self-play circles an equilibrium, and this damps it
            with torch.no_grad():
                earlier = masked(self.anchor(step.sensed)[0], step.legal).log_softmax(
                    0, torch.float32
                )
            loss = loss + mixing * self.pull * (chances * (log_chances - earlier)).sum(0)
        return loss, torch.stack([entropy, value_loss]).detach()


class Learner(Student):
    def __init__(self, network: Any, settings: Settings, device: torch.device) -> None:
        self.device, on_cpu = device, device.type == "cpu"
        # Half precision is quicker, but only where the processor has it. Weights stay whole.
        if on_cpu:
            halves = torch.cpu.get_capabilities().get("avx512_bf16")
        else:
            halves = device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        precision = torch.bfloat16 if halves else torch.float32
        super().__init__(network.to(device), settings, precision)
        self.imitation = settings.imitation
        self.past_selves: list[Tensor] = []
        self.pull = _ANCHOR * settings.self_play if settings.anchor is None else settings.anchor
        self.anchor = copy.deepcopy(network) if self.pull else None
        self._exploiter = Student(copy.deepcopy(network), settings, precision)
        self._exploited = 0  # how many past selves there were when it started
        self._collector = Collector([copy.deepcopy(network) for _ in range(3)], device, precision)
        # A second thread gains more by playing the next batch than by sharing each small sum.
        threads = settings.threads or min(all_cores(), 2 if on_cpu else _GPU_THREADS)
        torch.set_num_threads(max(threads // 2, 1) if on_cpu else 1)
        self.env_threads = 1 if on_cpu else max(threads - 2, 1)
        self._ahead = ThreadPoolExecutor(1) if threads > 1 else None
        self._next_rollouts: tuple[Rollout, Rollout] | None = None

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """In memory that the device reads quickly."""
        zeros = torch.from_numpy(np.zeros(shape, dtype))
        return (zeros.pin_memory() if self.device.type == "cuda" else zeros).numpy()

    def _cast_players(self, progress: float) -> None:
        weights, collector = self.weights, self._collector
        if len(self.past_selves) > progress * PAST_SELVES + 2:  # the run has been lengthened
            self.past_selves = self.past_selves[::-2][::-1]
        if len(self.past_selves) <= progress * PAST_SELVES:
            self.past_selves.append(weights)
        if self._exploited != len(self.past_selves):
            self._exploited = len(self.past_selves)
            vector_to_parameters(weights.clone(), self._exploiter.network.parameters())
        chosen = self.past_selves[int(torch.randint(len(self.past_selves), ()))]
        vector_to_parameters(weights, collector.actor.parameters())
        vector_to_parameters(chosen, collector.past.parameters())
        vector_to_parameters(self._exploiter.weights, collector.exploiter.parameters())
        if self.anchor:
            vector_to_parameters(self.past_selves[-1], self.anchor.parameters())

    def update(self, league: League, progress: float, experience: float) -> dict[str, float]:
        """Play, then learn. `progress` runs from 0 to 1, and `experience` counts samples."""
        self._cast_players(progress)
        settings, collector = self.settings, self._collector
        # Early gradients show in a small batch. Later ones are noisier, and need larger batches
        # and smaller steps.
        grown = _GROWN * max(league.rows / USUAL_ROWS, 1)
        growth = min(max(math.sqrt(experience / grown), _SMALLEST), 1)
        pace = math.sqrt(_SMALLEST / growth) * (1 - progress)
        length = max(
            round(settings.steps * growth), _CROWD_STEPS if league.crowds else _FEWEST_STEPS
        )
        kept = max(league.rows * settings.steps * 2, _CROWD_KEPT)  # a crowd overruns `rows`
        length = min(length, max(kept // league.most_rows, 2))
        play = functools.partial(collector.play, league, length, settings.gae_lambda)
        own, exploits = self._next_rollouts or play()
        largest = collector.largest_reward  # before the other thread moves it on
        shuffle = torch.Generator().manual_seed(int(torch.randint(2**62, ())))  # so a seed repeats
        coming = self._ahead.submit(play) if self._ahead else None
        try:
            lesson = settings.minibatch * growth, pace, progress, shuffle
            losses = self.learn(own, *lesson)
            self._exploiter.learn(exploits, *lesson)
            self._next_rollouts = coming.result() if coming else None
        finally:
            league.cancelled = bool(coming and not coming.done())  # or Ctrl-C would wait for it
        if "value_loss" in losses:
            losses["value_error"] = math.sqrt(losses["value_loss"]) / largest
        return losses
