"""Proposition 1 and Theorem 1: a row-affine network absorbs a rotation in its first layer."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from tabsym.networks.per_task import MLP
from tabsym.networks.row_pfn import RowPFN
from tabsym.studies.prior.theory.checks import Check, Checks
from tabsym.symmetries import haar

ROWS, CONTEXT_ROWS = 48, 32


@torch.no_grad()
def proposition_1() -> Iterator[Check]:
    """ReLU(x1) and the quarter turn: one row goes from 1 to 0, another from 0 to 1."""
    network = MLP(2, 1, width=1, layers=2).double()
    for name, parameter in network.named_parameters():
        parameter.copy_(torch.eye(*parameter.shape) if "weight" in name else torch.zeros(1))
    quarter_turn = torch.tensor([[0.0, -1.0], [1.0, 0.0]]).double()
    checks = Checks("Proposition 1", "mlp with one unit")
    for row, before, after in (((1, -1), 1, 0), ((-1, 1), 0, 1)):
        x = torch.tensor(row).double()
        yield checks.equal(f"f(x) at x = {row}", network(x).item(), before)
        yield checks.equal(f"f(xg) at x = {row}", network(x @ quarter_turn).item(), after)


@torch.no_grad()
def theorem_1(name: str, network: nn.Module) -> Iterator[Check]:
    """Turns the first layer of `network`, which is left changed."""
    first = next(layer for layer in network.double().modules() if isinstance(layer, nn.Linear))
    rng = np.random.default_rng(0)
    rows = torch.tensor(rng.standard_normal((ROWS, first.in_features)))
    rotation = torch.tensor(haar(first.in_features, rng))
    predict = _bare(network)

    original, unturned = predict(rows), predict(rows @ rotation)
    first.weight.copy_(first.weight @ rotation)  # Definition 5; torch stores W transposed
    turned = predict(rows @ rotation)

    checks = Checks("Theorem 1, closure", name)
    yield checks.nonzero("change in the logits, weights held", _gap(original, unturned))
    yield checks.equal("change in the logits, first layer turned", _gap(original, turned), 0)


def _bare(network: nn.Module) -> Callable[[Tensor], Tensor]:
    """A row PFN z-scores and clips each column first, which the theorem does not cover."""
    if not isinstance(network, RowPFN):
        return network

    def predict(rows: Tensor) -> Tensor:
        tokens = network.feature_embedding(rows)
        tokens[:CONTEXT_ROWS] += network.label_embedding(torch.arange(CONTEXT_ROWS) % 2)
        return network.logits_of_tokens(tokens[None], CONTEXT_ROWS)

    return predict


def _gap(first: Tensor, second: Tensor) -> float:
    return (first - second).abs().max().item()
