"""Logistic regression and discriminant analysis, with their leave-one-out predictions.

Shapes: B tasks, N rows, P features, C classes.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tabsym.networks.gram.geometry import TINY

NEWTON_STEPS = 6
INTERCEPT_RIDGE = 0.01
COVARIANCE_RIDGE = 0.02
TAIL_FREEDOM = 10.0


class LogisticFit(NamedTuple):
    """Each class against the rest."""

    weights: Tensor  # (B, P + 1, C)

    def predict(self, rows: Tensor) -> Tensor:
        return (_with_intercept(rows) @ self.weights).sigmoid()


def fit_logistic(rows: Tensor, classes: Tensor, ridge: float) -> tuple[LogisticFit, Tensor]:
    """Leaving a row out is taken as one Newton step from the whole fit."""
    rows = _with_intercept(rows)
    ridges = functional.pad(
        rows.new_full((rows.shape[-1] - 1,), ridge), (0, 1), value=INTERCEPT_RIDGE
    )
    weights = rows.new_zeros(len(rows), rows.shape[-1], classes.shape[-1])
    for _ in range(NEWTON_STEPS):
        chances = (rows @ weights).sigmoid()
        curvature = chances * (1 - chances)
        hessians = torch.stack([rows.mT @ (rows * c) for c in curvature.split(1, dim=-1)], dim=1)
        factors = torch.linalg.cholesky(hessians + ridges.diag())
        slopes = rows.mT @ (classes - chances) - ridges[:, None] * weights
        weights = weights + torch.cholesky_solve(slopes.mT[..., None], factors)[..., 0].mT
    reach = torch.stack([_whitened(rows, f).square().sum(-1) for f in factors.unbind(1)], dim=-1)
    logits = rows @ weights
    left_out = logits - (classes - logits.sigmoid()) * reach / (1 - curvature * reach).clamp(
        min=0.02
    )
    return LogisticFit(weights), left_out.sigmoid()


class DiscriminantFit(NamedTuple):
    """A Student's t distribution for each class."""

    means: Tensor  # (B, C, P)
    factors: Tensor  # (B, C, P, P), of the covariances
    counts: Tensor  # (B, 1, C)
    rank: Tensor  # (B, 1, 1)

    def predict(self, rows: Tensor) -> Tensor:
        lengths = [self.offsets(rows, code).square().sum(-1) for code in range(self.means.shape[1])]
        return self.chances(torch.stack(lengths, dim=-1), self.counts)

    def offsets(self, rows: Tensor, code: int) -> Tensor:
        return _whitened(rows - self.means[:, code, None], self.factors[:, code])

    def chances(self, squared_lengths: Tensor, counts: Tensor) -> Tensor:
        volumes = self.factors.diagonal(dim1=2, dim2=3).log().sum(-1)[:, None]
        falls = (TAIL_FREEDOM + self.rank) / 2 * (squared_lengths / TAIL_FREEDOM).log1p()
        return ((counts + TINY).log() - volumes - falls).softmax(dim=-1)


def fit_discriminant(
    rows: Tensor, classes: Tensor, rank: Tensor, pooling: float
) -> tuple[DiscriminantFit, Tensor]:
    """A class's covariance takes in the pooled one with the weight of `pooling` x rank rows."""
    counts = classes.sum(dim=1, keepdim=True)
    means = classes.mT @ rows / counts.mT.clamp(min=1)
    residuals = rows - classes @ means
    scatters = torch.stack([residuals.mT @ (residuals * c) for c in classes.split(1, dim=-1)], 1)
    # The weight in a class's covariance of one of its own rows, and of any row through the pool.
    own = 1 / (counts + pooling * rank)
    pooled = pooling * rank * own / rows.shape[1]
    covariances = own.mT[..., None] * scatters + pooled.mT[..., None] * scatters.sum(
        1, keepdim=True
    )
    ridge = COVARIANCE_RIDGE * torch.eye(rows.shape[-1], dtype=rows.dtype, device=rows.device)
    fit = DiscriminantFit(means, torch.linalg.cholesky(covariances + ridge), counts, rank)

    # Sherman and Morrison's formula takes each row out of every covariance.
    growth = 1 / (1 - classes / counts.clamp(min=2))
    weights = (own * classes + pooled) * (classes * growth).sum(-1, keepdim=True)
    lengths, shrinks = [], []
    for code in range(means.shape[1]):
        offsets = fit.offsets(rows, code) * growth[..., code, None]
        removed = _whitened(residuals, fit.factors[:, code])
        shrinks.append((1 - weights[..., code] * removed.square().sum(-1)).clamp(min=1e-3))
        gain = weights[..., code] * (offsets * removed).sum(-1).square() / shrinks[-1]
        lengths.append(offsets.square().sum(-1) + gain)
    others = (counts - classes) / torch.stack(shrinks, dim=-1).sqrt()
    return fit, fit.chances(torch.stack(lengths, dim=-1), others)


def _whitened(rows: Tensor, factor: Tensor) -> Tensor:
    whitened: Tensor = torch.linalg.solve_triangular(factor.mT, rows, upper=True, left=False)
    return whitened


def _with_intercept(rows: Tensor) -> Tensor:
    return functional.pad(rows, (0, 1), value=1.0)
