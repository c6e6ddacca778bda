"""Maps of the rows that commute with every rotation.

Shapes: B tasks, N rows, P features, M landmarks.
"""

from typing import NamedTuple

import torch
from torch import Tensor

TINY = 1e-12
# An eigenvalue below this share of the largest hardly counts towards the rank.
RANK_SHARE = 1e-3
# Rows whose keys are closer than this count as tied, and share a landmark.
TIE_WIDTH = 1e-5
LANDMARKS_PER_GROUP = 64


class Frame(NamedTuple):
    """Centres rows and gives them one common scale."""

    mean: Tensor  # (B, 1, P), in float64
    scale: Tensor  # (B, 1, 1); 0 for a context without variance
    rank: Tensor  # (B, 1, 1): a soft count, which constant and duplicated columns leave alone

    @classmethod
    def of(cls, context: Tensor) -> "Frame":
        context = context.double()  # in float32, a large offset would eat the differences
        mean = context.mean(dim=1, keepdim=True)
        values = torch.linalg.eigvalsh(second_moment(context - mean)).clamp(min=0)[:, None]
        largest, total = values.amax(-1, keepdim=True), values.sum(-1, keepdim=True)
        # What is left of a constant table is rounding error, which must not be scaled up.
        varies = total > 1e-24 * mean.square().sum(-1, keepdim=True)
        rank = (values / (values + RANK_SHARE * largest)).sum(-1, keepdim=True)
        return cls(mean, (rank / total).sqrt().where(varies, 0), rank.where(varies, 1))

    def __call__(self, rows: Tensor) -> Tensor:
        return (rows.double() - self.mean) * self.scale


class Spectrum(NamedTuple):
    """A symmetric matrix, ready to be raised to any power.

    Eigenvectors are arbitrary where eigenvalues repeat. Only lengths and inner products are taken
    of what `stretch` returns, and those do not depend on the choice.
    """

    values: Tensor  # (B, 1, P)
    vectors: Tensor  # (B, P, P)

    @classmethod
    def of(cls, matrix: Tensor) -> "Spectrum":
        values, vectors = torch.linalg.eigh(matrix.detach().double())
        return cls(values.clamp(min=0)[:, None].to(matrix.dtype), vectors.to(matrix.dtype))

    def stretch(self, power: Tensor | float, floor: float) -> Tensor:
        """The (B, P, P) map under which a variance v along an eigenvector grows by v^power."""
        return self.vectors * (self.values + floor) ** (power / 2)


def second_moment(rows: Tensor) -> Tensor:
    return rows.mT @ rows / rows.shape[1]


def squared_norms(rows: Tensor) -> Tensor:
    return rows.square().sum(dim=-1, keepdim=True)


def squared_distances(rows: Tensor, others: Tensor) -> Tensor:
    """(B, N, P) and (B, M, P) to (B, N, M)."""
    lengths = squared_norms(rows) + squared_norms(others).mT
    return torch.baddbmm(lengths, rows, others.mT, alpha=-2).clamp(min=0)


def pull_in(rows: Tensor, radius: Tensor) -> Tensor:
    """Shorten rows beyond `radius` logarithmically. It stands in for clipping each column."""
    lengths = (squared_norms(rows) / radius.square() + TINY).sqrt()
    return rows * (lengths.asinh() / lengths)


def landmarks(rows: Tensor, count: int) -> Tensor:
    """(B, M, P) rows at evenly spaced ranks of a key that no symmetry changes.

    Tied rows are averaged, so the choice is a continuous function of the set of rows.
    """
    # The second term separates rows of equal length, as the corners of a cube are.
    keys = (squared_norms(rows) + squared_norms(rows @ second_moment(rows)) / torch.pi).log1p()
    ranks = ((torch.arange(count, device=rows.device) + 0.5) * rows.shape[1] / count).long()
    chosen = keys.sort(dim=1).values[:, ranks]
    groups = (
        (-(group - keys.mT).abs() / TIE_WIDTH).softmax(dim=-1) @ rows
        for group in chosen.split(LANDMARKS_PER_GROUP, dim=1)
    )
    return torch.cat(list(groups), dim=1)
