"""ColumnPFN and its scalar ablation: one token per column, then attention across columns.

Shapes: B tasks or sub-contexts, N context rows, Q queries, P features, D width,
K basis functions, R read-out width.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.blocks import SetTransformer, mlp
from tabsym.settings.recipes import ColumnNetwork

# The cell encoder works through the columns in groups whose activations fit the cache.
CPU_CELLS_PER_GROUP = 2048


class ColumnPFN(nn.Module):
    """A binary in-context classifier for any number of features.

    Each query cell is expanded in a small learned basis. A column's token says how much each
    basis function of that column counts, and the sum over columns goes through an MLP.
    """

    def __init__(self, settings: ColumnNetwork) -> None:
        super().__init__()
        width, self.readout_width = settings.width, settings.readout_width
        self.encoder = (
            ScalarEncoder(settings.scalar_hidden, width)
            if settings.scalar_hidden
            else CellEncoder(width)
        )
        self.across_columns = SetTransformer(
            width=width, heads=settings.heads, layers=settings.layers, hidden=4 * width
        )
        self.to_coefficients = nn.Linear(width, settings.basis * self.readout_width)
        self.slopes = nn.Parameter(
            torch.tensor([0.7, 2.5]).repeat(settings.basis)[: settings.basis]
        )
        self.centres = nn.Parameter(torch.linspace(-1.75, 1.75, settings.basis))
        self.head = mlp(self.readout_width, 2 * self.readout_width, 1)

    def forward(self, context: Tensor, labels: Tensor, queries: Tensor) -> Tensor:
        """Logits (B, Q, 2) from a context (B, N, P), its labels (B, N) and queries (B, Q, P)."""
        coefficients = self.coefficients(self.encoder(context, labels))
        return self.logits(self.expand(queries) @ coefficients)

    def coefficients(self, tokens: Tensor) -> Tensor:
        """Column tokens (B, P, D) to the weights (B, P * K, R) of the query expansion."""
        coefficients: Tensor = self.to_coefficients(self.across_columns(tokens))
        return coefficients.reshape(len(tokens), -1, self.readout_width) / len(self.centres)

    def expand(self, queries: Tensor) -> Tensor:
        """(..., P) to (..., P * K). No context enters, so all sub-contexts can share it."""
        return torch.tanh((queries[..., None] - self.centres) * self.slopes).flatten(-2)

    def logits(self, summed: Tensor) -> Tensor:
        """(..., R) to (..., 2). The head gives the log-odds, so class 0 has a logit of zero."""
        return functional.pad(self.head(summed), (1, 0))


class CellEncoder(nn.Module):
    """Lemma 2: an MLP of [c, y, mean(c), var(c), c * y] on every cell, averaged over the rows."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(5, width)
        self.second = nn.Linear(width, width)

    def forward(self, context: Tensor, labels: Tensor) -> Tensor:
        columns, signs = _columns_and_signs(context, labels)
        variance, mean = torch.var_mean(columns, dim=-1, correction=0, keepdim=True)
        parts = (columns, signs, mean, variance, columns * signs)
        cells = torch.stack([part.expand_as(columns) for part in parts], dim=-1).flatten(0, 1)
        group = max(1, CPU_CELLS_PER_GROUP // context.shape[1]) if cells.is_cpu else len(cells)
        pooled = torch.cat(
            [functional.gelu(self.first(part)).mean(dim=1) for part in cells.split(group)]
        )
        # The second layer is linear, so it commutes with the average and can come after it.
        tokens: Tensor = self.second(pooled.unflatten(0, columns.shape[:2]))
        return tokens


class ScalarEncoder(nn.Module):
    """The ablation: a column's statistics are squeezed through one number."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.squeeze = mlp(4, hidden, 1)
        self.lift = nn.Linear(1, width)

    def forward(self, context: Tensor, labels: Tensor) -> Tensor:
        columns, signs = _columns_and_signs(context, labels)
        variance, mean = torch.var_mean(columns, dim=-1, correction=0)
        statistics = (
            signs.mean(dim=-1).expand_as(mean),
            mean,
            variance,
            (columns * signs).mean(-1),
        )
        tokens: Tensor = self.lift(self.squeeze(torch.stack(statistics, dim=-1)))
        return tokens


def _columns_and_signs(context: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The columns (B, P, N), and the labels as -1 or +1 (B, 1, N)."""
    return context.transpose(1, 2).contiguous(), (2 * labels[:, None] - 1).to(context.dtype)
