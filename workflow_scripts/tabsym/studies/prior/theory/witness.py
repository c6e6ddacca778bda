"""The witness pair: two contexts that column tokens cannot tell apart until they are rotated."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from tabsym.networks.column_pfn import ColumnPFN
from tabsym.studies.prior.theory.checks import Check, Checks

PAIR = torch.tensor([[[1, 1], [-1, -1], [0, 0]], [[1, -1], [-1, 1], [0, 0]]]).double()
EIGHTH_TURN = torch.tensor([[1, -1], [1, 1]]).double() / 2**0.5
ROTATED_PAIR = PAIR @ EIGHTH_TURN
CONSTANT_LABELS = torch.ones(2, 3, dtype=torch.long)
# Rotated, the pair's tokens are each other's in the other order. Our networks have no column
# positions, so only a query whose two coordinates differ can separate them.
QUERY, SYMMETRIC_QUERY = (1.0, 0.0), (1.0, 1.0)


def lemma_1() -> Iterator[Check]:
    """The encoder (sum, sum of squares) of each column."""
    checks = Checks("Lemma 1", "sum and sum of squares")
    exact = {
        "X1": (0, 2, 0, 2),
        "X2": (0, 2, 0, 2),
        "X1 g": (0, 4, 0, 0),
        "X2 g": (0, 0, 0, 4),
    }
    for (name, expected), context in zip(exact.items(), [*PAIR, *ROTATED_PAIR], strict=True):
        tokens = torch.stack([context.sum(dim=0), context.square().sum(dim=0)], dim=1).flatten()
        distance = (tokens - torch.tensor(expected)).abs().max().item()
        yield checks.equal(f"distance of T({name}) from {expected}", distance, 0)


def remark_2() -> Iterator[Check]:
    """The family is linear in its parameter, so the value 1 speaks for all of them."""

    def encode(contexts: Tensor) -> Tensor:
        return contexts.sum(dim=-2).square()

    checks = Checks("Remark 2", "square of the sum")
    column = torch.ones(3, 1).double()
    curvature = encode(2 * column) - 2 * encode(column) + encode(0 * column)
    yield checks.nonzero("second difference along a column", curvature.item())
    yield checks.equal("gap between the tokens", _gap(encode(PAIR)), 0)
    yield checks.equal("gap between the tokens, rotated", _gap(encode(ROTATED_PAIR)), 0)


@torch.no_grad()
def lemma_2_and_theorem_3(subject: str, networks: Sequence[ColumnPFN]) -> Iterator[Check]:
    """Of several networks, each check reports the one that is least in its favour."""
    networks = [network.double() for network in networks]

    def gaps(of: Callable[[ColumnPFN], Tensor]) -> list[float]:
        return [_gap(of(network)) for network in networks]

    def tokens(pair: Tensor) -> list[float]:
        return gaps(lambda network: network.encoder(pair, CONSTANT_LABELS))

    def logits(pair: Tensor, query: tuple[float, float]) -> list[float]:
        queries = torch.tensor(query).double().expand(2, 1, 2)
        return gaps(lambda network: network(pair, CONSTANT_LABELS, queries))

    lemma, theorem = Checks("Lemma 2", subject), Checks("Theorem 3", subject)
    yield lemma.equal("gap between the tokens", max(tokens(PAIR)), 0)
    yield lemma.nonzero("gap between the tokens, rotated", min(tokens(ROTATED_PAIR)))
    yield theorem.equal("gap between the logits", max(logits(PAIR, QUERY)), 0)
    yield theorem.nonzero("gap between the logits, rotated", min(logits(ROTATED_PAIR, QUERY)))
    collapsed = max(logits(ROTATED_PAIR, SYMMETRIC_QUERY))
    yield Checks("Proposition 2", subject).equal("the same at a symmetric query", collapsed, 0)


def _gap(of_pair: Tensor) -> float:
    return (of_pair[0] - of_pair[1]).abs().max().item()
