"""The Muon optimizer (Jordan and others, 2024): momentum, made orthogonal before each step.

PyTorch's always works in bfloat16, which takes eight times as long on most laptops' processors.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_POLYNOMIAL, _ROUNDS = (3.4445, -4.7750, 2.0315), 5  # it takes singular values toward 1


def orthogonal(matrix: Tensor) -> Tensor:
    """Roughly, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonal(matrix.T).T
    first, third, fifth = _POLYNOMIAL
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        higher = square.addmm(square, square, beta=third, alpha=fifth)
        matrix = matrix.addmm(higher, matrix, beta=first)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, precision: torch.dtype) -> None:
        super().__init__(matrices, {"lr": lr})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for weights in group["params"]:
            mean = self.state[weights].setdefault("momentum_buffer", torch.zeros_like(weights))
            ahead = weights.grad.lerp(mean.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM)
            scale = max(1, weights.shape[0] / weights.shape[1]) ** 0.5
            weights.sub_(orthogonal(ahead.to(self._precision)), alpha=group["lr"] * scale)
