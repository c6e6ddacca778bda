"""Networks that are trained on one table. Both begin with an affine map of the whole row."""

from itertools import pairwise

from torch import Tensor, nn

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
