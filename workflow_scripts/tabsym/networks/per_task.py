"""Networks that are trained on one table."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.blocks import SetTransformer


class MLP(nn.Sequential):
    """`layers` linear layers with ReLUs between them."""

    def __init__(self, features: int, classes: int, *, width: int, layers: int) -> None:
        sizes = [features, *[width] * (layers - 1), classes]
        modules = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
        super().__init__(*modules[:-1])


class RowAffineTransformer(nn.Module):
    """An FT-Transformer whose tokens come from one affine map of the row, not one per feature."""

    def __init__(
        self, features: int, classes: int, *, tokens: int, width: int, heads: int, layers: int
    ) -> None:
        super().__init__()
        self.tokeniser = nn.Sequential(
            nn.Linear(features, tokens * width), nn.Unflatten(-1, (tokens, width))
        )
        self.trunk = SetTransformer(width=width, heads=heads, layers=layers, hidden=2 * width)
        self.head = nn.Linear(width, classes)

    def forward(self, rows: Tensor) -> Tensor:
        logits: Tensor = self.head(self.trunk(self.tokeniser(rows)).mean(dim=1))
        return logits


class FeatureTransformer(nn.Module):
    """The standard FT-Transformer: a token for each feature, and a class token that is read out."""

    def __init__(self, features: int, classes: int, *, width: int, heads: int, layers: int) -> None:
        super().__init__()
        # Position 0 is the class token, a feature whose value is always zero.
        self.slopes, self.offsets = (
            nn.Parameter(torch.empty(1 + features, width).uniform_(-1, 1) / width**0.5)
            for _ in range(2)
        )
        self.trunk = SetTransformer(width=width, heads=heads, layers=layers, hidden=2 * width)
        self.head = nn.Linear(width, classes)

    def forward(self, rows: Tensor) -> Tensor:
        tokens = functional.pad(rows, (1, 0))[..., None] * self.slopes + self.offsets
        logits: Tensor = self.head(self.trunk.first_token(tokens))
        return logits
