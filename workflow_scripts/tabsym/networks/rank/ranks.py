"""All that rank_pfn knows of a cell: how many of the context's values lie below and above it.

Shapes: B tasks, N rows, P features.
"""

from typing import NamedTuple

import torch
from torch import Tensor


class Ranking(NamedTuple):
    ordered: Tensor  # (B, P, N), with infinity for what is missing
    known: Tensor  # (B, P, 1): how many are not missing
    varies: Tensor  # (B, P, 1)

    @classmethod
    def of(cls, context: Tensor) -> "Ranking":
        columns = context.double().mT.contiguous()
        is_known = columns.isfinite()
        ordered = columns.where(is_known, torch.inf).sort(dim=-1).values
        varies = (is_known & (columns > ordered[..., :1])).any(dim=-1, keepdim=True)
        return cls(ordered, is_known.sum(dim=-1, keepdim=True), varies)

    def __call__(self, rows: Tensor) -> Tensor:
        """(B, N, P): the values below minus those above, so a falling warp only flips the sign.

        A missing cell, and each cell of a constant column, is in the middle.
        """
        columns = rows.double().mT.contiguous()
        below = torch.searchsorted(self.ordered, columns)
        above = self.known - torch.searchsorted(self.ordered, columns, right=True)
        return (below - above).where(columns.isfinite() & self.varies, 0).mT

    def uniform(self, ranks: Tensor) -> Tensor:
        """Scale the ranks to lie between -1 and 1."""
        return ranks.double() / (self.known.mT + 1)

    def normal(self, ranks: Tensor) -> Tensor:
        return self.uniform(ranks).erfinv() * 2**0.5
