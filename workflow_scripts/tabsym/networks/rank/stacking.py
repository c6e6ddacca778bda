"""A weighing that also asks which solvers err on the same rows.

Shapes: B tasks, N context rows, C classes, E solvers, H heads.
"""

import torch
from torch import Tensor, nn

from tabsym.networks.gram.weighing import LEAST_ERROR, Trust, Weighing
from tabsym.settings.recipes import SolverNetwork


class Stacking(Weighing):
    """Moves each mixture towards the one with the least leave-one-out error.

    That is least squares with a ridge around the first mixture, so more rows move it further.
    """

    def __init__(self, solvers: int, settings: SolverNetwork) -> None:
        super().__init__(solvers, settings)
        self.log_pull = nn.Parameter(torch.linspace(-3, -1, settings.heads))

    def judge(self, left_out: Tensor, classes: Tensor, rank: Tensor) -> Trust:
        trust = super().judge(left_out, classes, rank)
        misses = (left_out.clamp(0, 1) - classes[..., None]).flatten(1, 2)
        products = misses.mT @ misses  # (B, E, E)
        variance = (trust.shares * (1 - trust.shares)).sum(dim=1)
        least = products.diagonal(dim1=1, dim2=2).amin(dim=-1) / trust.rows
        products = products / (least + LEAST_ERROR * variance + 1 / trust.rows)[:, None, None]

        first = trust.weights.mT  # (B, C, H, E)
        freedom = first.diag_embed() - first[..., None] * first[..., None, :]
        pull = self.log_pull.exp()[:, None, None] * freedom @ products[:, None, None]
        identity = torch.eye(first.shape[-1], dtype=first.dtype, device=first.device)
        weights = torch.linalg.solve(identity + pull, first[..., None])[..., 0]
        return trust._replace(weights=weights.mT)
