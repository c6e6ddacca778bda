"""How far to trust each solver on this table, judged by its leave-one-out errors.

Every class goes through the same weights, and classes meet only in averages.
Shapes: B tasks, N context rows, Q queries, C classes, E solvers, H heads, D width.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.blocks import QUIET, mlp
from tabsym.settings.recipes import SolverNetwork

# The least chance that a solver's prediction stands for, and the least error that it can have.
SOFT_ZERO, LEAST_ERROR = 0.02, 0.01
TABLE_FEATURES = 4


class Trust(NamedTuple):
    weights: Tensor  # (B, C, E, H), each head's mixture of the solvers
    summary: Tensor  # (B, C, D)
    shares: Tensor  # (B, C) of the classes; 0 for one that the context lacks
    rows: int


class Weighing(nn.Module):
    def __init__(self, solvers: int, settings: SolverNetwork) -> None:
        super().__init__()
        width, heads = settings.width, settings.heads
        self.longest = settings.trained_rows
        # Heads begin as mixtures that favour the solvers with the least error, some more keenly.
        self.keenness = nn.Parameter(torch.logspace(-0.3, 0.5, heads))
        self.evidence = nn.Sequential(mlp(5 * solvers + TABLE_FEATURES, width, width), nn.GELU())
        self.to_weights = nn.Linear(width, solvers * heads)
        self.to_summary = nn.Linear(width, width // 2)
        self.embed = nn.Linear(2 * heads, width // 2)
        self.across_classes = nn.Linear(width // 2, width // 2, bias=False)
        self.to_gains = nn.Sequential(nn.GELU(), nn.Linear(width // 2, 2 * heads + 1))
        with torch.no_grad():
            for layer in (self.to_weights, self.to_gains[1]):
                for parameter in layer.parameters():
                    parameter.mul_(QUIET)

    def judge(self, left_out: Tensor, classes: Tensor, rank: Tensor) -> Trust:
        """Weigh solvers by leave-one-out predictions (B, N, C, E) of one-hot classes (B, N, C)."""
        truth, shares = classes[..., None], classes.mean(dim=1)
        rows = min(classes.shape[1], self.longest)  # a longer context looks like one it has seen
        variances = (shares * (1 - shares))[..., None] + 1 / rows
        squared = (left_out.clamp(0, 1) - truth).square().mean(dim=1)
        errors = (squared / variances + LEAST_ERROR).log()  # (B, C, E)
        centred = left_out - left_out.mean(dim=1, keepdim=True)
        spreads = (centred.square().mean(dim=1) + LEAST_ERROR * variances) * variances
        correlations = (centred * truth).mean(dim=1) / spreads.sqrt()

        overall, overall_correlations = (
            (value * shares[..., None]).sum(dim=1, keepdim=True).expand_as(value)
            for value in (errors, correlations)
        )
        behind = (overall - overall.amin(dim=-1, keepdim=True)) * math.sqrt(rows)
        table = (
            shares.new_full((1, 1, 1), math.log(rows / 100)),
            rank.log() / 2,
            (shares[..., None] + 1 / rows).log() / 2,
            shares.square().sum(dim=1)[:, None, None].log(),
        )
        hidden = self.evidence(
            torch.cat(
                [
                    *(errors, overall, behind.asinh() / 2),
                    *(_relative(correlations, rows), _relative(overall_correlations, rows)),
                    *(value.expand(*shares.shape, 1) for value in table),
                ],
                dim=-1,
            )
        )
        learned = self.to_weights(hidden).unflatten(-1, (left_out.shape[-1], -1))
        weights = (3 * learned - behind[..., None] * self.keenness).softmax(dim=2)
        return Trust(weights, self.to_summary(hidden), shares, classes.shape[1])

    def combine(self, predictions: Tensor, trust: Trust) -> Tensor:
        """Log-probabilities (B, Q, C) from the solvers' predictions (B, Q, C, E)."""
        shares = trust.shares[:, None, :, None]
        mixed = torch.einsum("bqce,bceh->bqch", predictions, trust.weights)
        logs = (SOFT_ZERO * (functional.softplus(mixed / SOFT_ZERO) + 0.1)).log()
        views = torch.cat([logs / 2, 2 * (mixed - shares)], dim=-1)
        hidden = functional.gelu(self.embed(views) + trust.summary[:, None])
        hidden = hidden + self.across_classes((hidden * shares).sum(dim=2, keepdim=True))
        gains = self.to_gains(hidden)
        logits = logs.mean(dim=-1) + (gains * functional.pad(views, (0, 1), value=1.0)).sum(dim=-1)
        is_absent = trust.shares[:, None] == 0
        known: Tensor = logits.masked_fill(is_absent, -torch.inf).log_softmax(dim=-1)
        return known.masked_fill(is_absent, -math.log(trust.rows))


def _relative(correlations: Tensor, rows: int) -> Tensor:
    """Return the distance from the solvers' mean, roughly in standard errors."""
    return ((correlations - correlations.mean(dim=-1, keepdim=True)) * math.sqrt(rows)).asinh()
