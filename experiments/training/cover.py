"""What the walls nearby hide from each cell that a move may end on.

A R.A.W observation has no sightlines, so they are guessed from the ground that it shows. Walls
further off, and thin ones, are missed. As in `senses`, the last axis is the row.
"""

import torch
from torch import Tensor, nn

from affray.rules.observations import GROUND

_FARTHEST = 9  # a foe further off is judged as if it were this far


def _crossed(cells: Tensor, targets: Tensor) -> Tensor:
    """By target and cell, a bit for each cell of `GROUND` that the line between them goes into."""
    line, ground = (targets[:, None] - cells)[:, :, None], torch.tensor(GROUND) - cells[:, None]
    aside = line[..., 0] * ground[..., 1] - line[..., 1] * ground[..., 0]
    along = (line * ground).sum(3)
    between = (along > 0) & (along < line.square().sum(3))
    return ((between & (2 * aside.abs() < line.abs().sum(3))) << torch.arange(len(GROUND))).sum(2)


class Cover(nn.Module):
    def __init__(self, cells: Tensor) -> None:
        super().__init__()
        span = torch.arange(-_FARTHEST, _FARTHEST + 1)
        self.register_buffer("lines", _crossed(cells, torch.cartesian_prod(span, span)), False)
        self.register_buffer("bits", 1 << torch.arange(len(GROUND))[:, None], False)

    def forward(self, ground: Tensor, offsets: Tensor) -> Tensor:
        """By combatant and cell: 1 if no wall is known to stand between them."""
        walls = (ground.long() * self.get_buffer("bits")).sum(0)  # low cover rounds down to 0
        x, y = offsets.clamp(-_FARTHEST, _FARTHEST).long() + _FARTHEST
        lines = nn.functional.embedding(x * (2 * _FARTHEST + 1) + y, self.get_buffer("lines"))
        return (lines & walls[:, None] == 0).to(ground.dtype).transpose(1, 2)
