"""The rotation paper's propositions, lemmas and theorems, run on our own modules."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from scipy.stats import sem
from torch import Tensor, nn

from tabsym.models.kinds import ModelDefinition, build_network
from tabsym.models.orbit import OrbitAverage
from tabsym.models.pfn import ColumnPFNClassifier
from tabsym.models.registry import build_model
from tabsym.networks.checkpoints import load_header
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.loading import load_network, seeded
from tabsym.networks.per_task import MLP
from tabsym.networks.row_pfn import RowPFN
from tabsym.priors.mixture import sample_mixture
from tabsym.settings.recipes import ColumnNetwork, MixturePrior, RowCounts, RowNetwork
from tabsym.studies.prior.floors import cross_entropy
from tabsym.symmetries import Codes, Table, haar

if TYPE_CHECKING:
    from tabsym.studies.prior.study import OrbitCheck

FEATURES, CLASSES, ROWS, CONTEXT_ROWS = 12, 3, 48, 32  # of the closure's tables
RANDOM_NETWORKS = 10
ORBIT_STREAM, ORBIT_FEATURES = 4, 10
ORBIT_PRIOR = MixturePrior(
    kind="mixture",
    rows=RowCounts(sizes=(128,), weights=(1,)),
    context_shares=(0.5,),
    features=(ORBIT_FEATURES,),
)
# The witness pair: two contexts that column tokens cannot tell apart until they are rotated.
PAIR = torch.tensor([[[1, 1], [-1, -1], [0, 0]], [[1, -1], [-1, 1], [0, 0]]]).double()
EIGHTH_TURN = torch.tensor([[1, -1], [1, 1]]).double() / 2**0.5
ROTATED_PAIR = PAIR @ EIGHTH_TURN
CONSTANT_LABELS = torch.ones(2, 3, dtype=torch.long)
# Rotated, the pair's tokens are each other's in the other order. Our networks have no column
# positions, so only a query whose two coordinates differ can separate them.
QUERY, SYMMETRIC_QUERY = (1.0, 0.0), (1.0, 1.0)
# The checks run in float64, where rounding error stays far below this.
ROUNDING = 1e-10


class Check(NamedTuple):
    statement: str
    subject: str
    quantity: str
    value: float
    expected: str
    holds: bool


class Checks(NamedTuple):
    """Makes the checks of one statement about one subject."""

    statement: str
    subject: str

    def equal(self, quantity: str, value: float, expected: float) -> Check:
        return Check(*self, quantity, value, f"= {expected:g}", abs(value - expected) <= ROUNDING)

    def nonzero(self, quantity: str, value: float) -> Check:
        return Check(*self, quantity, value, "> 0", value > ROUNDING)

    def below(self, quantity: str, value: float, limit: float) -> Check:
        return Check(*self, quantity, value, f"< {limit:.2g}", value < limit)


def theory_checks(
    per_task: Mapping[str, ModelDefinition],
    transformer: RowNetwork,
    checkpoints: Mapping[str, Path],
    orbit_check: "OrbitCheck",
) -> Iterator[Check]:
    """Check every statement, in the paper's order. `checkpoints` are trained column networks. The
    closure holds for any weights, so it gets random ones."""
    yield from proposition_1()
    for name, definition in per_task.items():
        with seeded(0):
            network = build_model(definition, None).new_network(FEATURES, CLASSES)
        yield from theorem_1(name, network)
    yield from theorem_1("transformer_pfn", build_network(transformer, seed=0))
    for name, path in checkpoints.items():
        model = ColumnPFNClassifier(checkpoint=path, encode=False)
        yield from orbit_averaging(name, model, orbit_check)

    yield from lemma_1()
    yield from remark_2()
    for name, path in checkpoints.items():
        settings = ColumnNetwork.model_validate(load_header(path)["recipe"]["network"])
        untrained = [build_network(settings, seed) for seed in range(RANDOM_NETWORKS)]
        yield from lemma_2_and_theorem_3(f"{name}, {RANDOM_NETWORKS} random", untrained)
        trained = load_network(path, ColumnPFN, torch.device("cpu"))
        yield from lemma_2_and_theorem_3(f"{name}, trained", [trained])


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
    """A row-affine network absorbs a rotation in its first layer, which is left turned."""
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


def orbit_averaging(name: str, model: Any, settings: "OrbitCheck") -> Iterator[Check]:
    """Theorem 1's second half: averaging over rotations gives invariance and costs no loss. A Haar
    rotation of each task makes the mixture prior isotropic, as the theorem asks."""
    rng = np.random.default_rng(ORBIT_STREAM)
    batch = sample_mixture(ORBIT_PRIOR, settings.tasks, rng)
    split, members = batch.context_rows, sorted({1, *settings.members})

    def predictions(table: Table, labels: Codes, seed: int) -> Table:
        """The plain model's, and then the average's after each number of members."""
        table = table @ haar(ORBIT_FEATURES, rng)
        context, queries = (table[:split], labels[:split]), table[split:]
        average = OrbitAverage(model, "rotation", members[-1], random_state=seed).fit(*context)
        stages = list(average.staged_predict_proba(queries))
        plain = model.fit(*context).predict_proba(queries)
        return np.stack([plain, *(stages[count - 1] for count in members)])[..., 1]

    tasks = list(enumerate(zip(batch.features, batch.labels, strict=True)))
    first, second = (np.stack([predictions(*task, seed) for seed, task in tasks]) for _ in range(2))

    checks = Checks("Theorem 1, orbit average", name)
    changes = np.abs(first - second).mean(axis=(0, 2))[1:].tolist()
    yield checks.nonzero("mean change under rotation, 1 member", changes[0])
    for count, (fewer, change) in zip(members[1:], pairwise(changes), strict=True):
        yield checks.below(f"mean change under rotation, {count} members", change, fewer)
    losses = cross_entropy(batch.probabilities[:, None, split:], first)
    excess = losses[:, -1] - losses[:, 0]
    quantity = f"loss of {members[-1]} members minus the plain model's"
    yield checks.below(quantity, float(excess.mean()), 2 * float(sem(excess)))


def lemma_1() -> Iterator[Check]:
    """The encoder (sum, sum of squares) of each column."""
    checks = Checks("Lemma 1", "sum and sum of squares")
    exact = {"X1": (0, 2, 0, 2), "X2": (0, 2, 0, 2), "X1 g": (0, 4, 0, 0), "X2 g": (0, 0, 0, 4)}
    for (name, expected), context in zip(exact.items(), [*PAIR, *ROTATED_PAIR], strict=True):
        tokens = torch.stack([context.sum(dim=0), context.square().sum(dim=0)], dim=1).flatten()
        distance = _gap(tokens, torch.tensor(expected))
        yield checks.equal(f"distance of T({name}) from {expected}", distance, 0)


def remark_2() -> Iterator[Check]:
    """The family is linear in its parameter, so the value 1 speaks for all of them."""

    def encode(contexts: Tensor) -> Tensor:
        return contexts.sum(dim=-2).square()

    checks = Checks("Remark 2", "square of the sum")
    column = torch.ones(3, 1).double()
    curvature = encode(2 * column) - 2 * encode(column) + encode(0 * column)
    yield checks.nonzero("second difference along a column", curvature.item())
    yield checks.equal("gap between the tokens", _gap(*encode(PAIR)), 0)
    yield checks.equal("gap between the tokens, rotated", _gap(*encode(ROTATED_PAIR)), 0)


@torch.no_grad()
def lemma_2_and_theorem_3(subject: str, networks: Sequence[ColumnPFN]) -> Iterator[Check]:
    """Of several networks, each check reports the one that is least in its favour."""
    networks = [network.double() for network in networks]

    def tokens(pair: Tensor) -> list[float]:
        return [_gap(*network.encoder(pair, CONSTANT_LABELS)) for network in networks]

    def logits(pair: Tensor, query: tuple[float, float]) -> list[float]:
        queries = torch.tensor(query).double().expand(2, 1, 2)
        return [_gap(*network(pair, CONSTANT_LABELS, queries)) for network in networks]

    lemma, theorem = Checks("Lemma 2", subject), Checks("Theorem 3", subject)
    yield lemma.equal("gap between the tokens", max(tokens(PAIR)), 0)
    yield lemma.nonzero("gap between the tokens, rotated", min(tokens(ROTATED_PAIR)))
    yield theorem.equal("gap between the logits", max(logits(PAIR, QUERY)), 0)
    yield theorem.nonzero("gap between the logits, rotated", min(logits(ROTATED_PAIR, QUERY)))
    collapsed = max(logits(ROTATED_PAIR, SYMMETRIC_QUERY))
    yield Checks("Proposition 2", subject).equal("the same at a symmetric query", collapsed, 0)


def _gap(first: Tensor, second: Tensor) -> float:
    return (first - second).abs().max().item()
