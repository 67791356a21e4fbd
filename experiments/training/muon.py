"""The Muon optimizer (Jordan and others, 2024): momentum, made orthogonal before each step.

PyTorch's always works in bfloat16, which takes eight times as long on most laptops' processors.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

_MOMENTUM = 0.9
_POLYNOMIAL, _ROUNDS = (3.4445, -4.7750, 2.0315), 5  # it takes singular values toward 1


def orthogonal(matrices: list[Tensor]) -> list[Tensor]:
    """Roughly, by Newton-Schulz iteration. They are padded to one shape and done at once."""
    rows, columns = (max(sizes) for sizes in zip(*(m.shape for m in matrices), strict=True))
    batch = torch.stack([pad(m, (0, columns - m.shape[1], 0, rows - len(m))) for m in matrices])
    batch = batch / batch.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    first, third, fifth = _POLYNOMIAL
    for _ in range(_ROUNDS):
        square = batch @ batch.mT
        higher = square.baddbmm(square, square, beta=third, alpha=fifth)
        batch = batch.baddbmm(higher, batch, beta=first)
    return [done[: len(m), : m.shape[1]] for m, done in zip(matrices, batch, strict=True)]


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, precision: torch.dtype) -> None:
        super().__init__(matrices, {"lr": lr})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        tallest = max(len(weights) for weights in group["params"])
        for large in (True, False):  # so that the small are not padded out to the large
            alike = [w for w in group["params"] if (2 * len(w) > tallest) == large]
            steps = orthogonal([self._ahead(weights) for weights in alike]) if alike else []
            for weights, step in zip(alike, steps, strict=True):
                scale = max(1, weights.shape[0] / weights.shape[1]) ** 0.5
                weights.sub_(step, alpha=group["lr"] * scale)

    def _ahead(self, weights: Any) -> Tensor:
        mean = self.state[weights].setdefault("momentum_buffer", torch.zeros_like(weights))
        ahead = weights.grad.lerp(mean.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM)
        return ahead.to(self._precision)
