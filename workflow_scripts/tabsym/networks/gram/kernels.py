"""Kernel ridge regressions of the classes, with their leave-one-out predictions.

Shapes: B tasks, N context rows, M centres, P features, C classes.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from tabsym.networks.blocks import in_spans, span_rows
from tabsym.networks.gram.geometry import (
    TINY,
    Spectrum,
    pull_in,
    squared_distances,
    squared_norms,
)

EIGENVALUE_FLOOR = 0.02
# Added to a squared distance, whose root would otherwise magnify rounding error near zero.
SMOOTHING = 1e-3
LEAST_RIDGE = 1e-3
LANDMARK_JITTER = 1e-3


class Kernel(NamedTuple):
    """exp(-sharpness x distance^exponent), between rows that are stretched and pulled in."""

    stretch: Tensor  # (B, P, P)
    radius: Tensor
    sharpness: Tensor
    exponent: Tensor

    def place(self, rows: Tensor) -> Tensor:
        return pull_in(rows @ self.stretch, self.radius)

    def between(self, placed: Tensor, centres: Tensor) -> Tensor:
        return self.of(squared_distances(placed, centres))

    def of(self, squared: Tensor) -> Tensor:
        powers = ((squared + SMOOTHING).log() * (self.exponent / 2)).exp()
        return (-self.sharpness * powers).exp()


class KernelFit(NamedTuple):
    kernel: Kernel
    centres: Tensor  # (B, M, P), placed
    coefficients: Tensor  # (B, M, C)
    shares: Tensor  # (B, 1, C) of the classes

    def predict(self, rows: Tensor) -> Tensor:
        similarities = self.kernel.between(self.kernel.place(rows), self.centres)
        return self.shares + similarities @ self.coefficients

    @torch.no_grad()
    def relevance(self) -> Tensor:
        """(B, P, P): the mean outer product of the fit's gradients, large where it matters."""
        kernel, centres = self.kernel, self.centres
        squared = squared_distances(centres, centres)
        slopes = kernel.of(squared) * (squared + SMOOTHING) ** (kernel.exponent / 2 - 1)
        total = torch.zeros_like(kernel.stretch)
        for weights in self.coefficients.split(1, dim=-1):
            gradients = (slopes @ weights) * centres - slopes @ (weights * centres)
            total += gradients.mT @ gradients
        return kernel.stretch @ total @ kernel.stretch.mT


class KernelRidge(nn.Module):
    """The arguments are where training starts from. A negative `power` whitens."""

    def __init__(self, power: float, exponent: float, sharpness: float, ridge: float) -> None:
        super().__init__()
        self.power = nn.Parameter(torch.tensor(float(power)))
        self.exponent = nn.Parameter(torch.tensor(exponent / 2).logit(eps=0.02))
        self.log_sharpness, self.log_ridge, self.log_radius = (
            nn.Parameter(torch.tensor(float(value)).log()) for value in (sharpness, ridge, 2)
        )

    def forward(
        self, rows: Tensor, classes: Tensor, spectrum: Spectrum, landmarks: Tensor | None
    ) -> tuple[KernelFit, Tensor]:
        stretch = spectrum.stretch(self.power, EIGENVALUE_FLOOR)
        typical = (squared_norms(rows @ stretch) + TINY).sqrt().mean(dim=1, keepdim=True)
        exponent = 2 * self.exponent.sigmoid()  # beyond 2 it would be no kernel
        kernel = Kernel(
            stretch / typical, self.log_radius.exp(), self.log_sharpness.exp(), exponent
        )
        return fit_kernel(kernel, rows, classes, self.log_ridge.exp(), landmarks)


def fit_kernel(
    kernel: Kernel, rows: Tensor, classes: Tensor, ridge: Tensor, landmarks: Tensor | None
) -> tuple[KernelFit, Tensor]:
    """`classes` is one-hot. With `landmarks`, only they carry coefficients (Nyström)."""
    shares = classes.mean(dim=1, keepdim=True)
    placed, ridge = kernel.place(rows), LEAST_RIDGE + ridge
    if landmarks is None:
        centres = placed
        coefficients, misses = _exactly(kernel, placed, classes - shares, ridge)
    else:
        centres = kernel.place(landmarks)
        coefficients, misses = _on_landmarks(kernel, placed, centres, classes - shares, ridge)
    return KernelFit(kernel, centres, coefficients, shares), classes - misses


def _exactly(kernel: Kernel, rows: Tensor, targets: Tensor, ridge: Tensor) -> tuple[Tensor, Tensor]:
    """The coefficients, and each row's residual when it is left out."""
    inverse = _Inverse.apply(kernel.between(rows, rows) + ridge * _identity(rows))
    coefficients = inverse @ targets
    return coefficients, coefficients / inverse.diagonal(dim1=1, dim2=2)[..., None]


def _on_landmarks(
    kernel: Kernel, rows: Tensor, centres: Tensor, targets: Tensor, ridge: Tensor
) -> tuple[Tensor, Tensor]:
    """The same in memory linear in N. Every row gets the mean leverage, as in generalised
    cross-validation."""
    gram = centres.new_zeros(len(rows), centres.shape[1], centres.shape[1])
    moments = centres.new_zeros(*centres.shape[:2], targets.shape[-1])
    for span, wanted in zip(*(t.split(span_rows(t), dim=1) for t in (rows, targets)), strict=True):
        similarities = kernel.between(span, centres)
        gram, moments = gram + similarities.mT @ similarities, moments + similarities.mT @ wanted
    penalty = kernel.between(centres, centres) + LANDMARK_JITTER * _identity(centres)
    factor = torch.linalg.cholesky(gram + ridge * penalty)
    coefficients = torch.cholesky_solve(moments, factor)
    freedom = torch.cholesky_solve(gram, factor).diagonal(dim1=1, dim2=2).sum(-1)[:, None, None]
    fitted = in_spans(lambda span: kernel.between(span, centres) @ coefficients, rows)
    return coefficients, (targets - fitted) / (1 - freedom / rows.shape[1])


def _identity(rows: Tensor) -> Tensor:
    return torch.eye(rows.shape[1], dtype=rows.dtype, device=rows.device)


class _Inverse(torch.autograd.Function):
    """Invert a positive definite matrix. With torch's own gradient, a step takes 20% longer."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor) -> Tensor:
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(matrix))
        ctx.save_for_backward(inverse)
        return inverse

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        inverse: Tensor = ctx.saved_tensors[0]
        return -inverse @ gradient @ inverse
