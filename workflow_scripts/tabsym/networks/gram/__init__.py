"""gram_pfn: an in-context classifier that all six symmetries leave unchanged.

Its first layers solve regressions on the context in closed form, in geometries that commute with
rotation. Its last layers see only their predictions, with the same weights for every class, and
learn from the leave-one-out errors how far to trust each. A query reads the context and nothing
else. Shapes: B tasks, N context rows, Q queries, P features, C classes, E solvers.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.blocks import in_spans
from tabsym.networks.gram.classical import (
    DiscriminantFit,
    LogisticFit,
    fit_discriminant,
    fit_logistic,
)
from tabsym.networks.gram.geometry import Frame, Spectrum, landmarks, pull_in, second_moment
from tabsym.networks.gram.kernels import KernelFit, KernelRidge
from tabsym.networks.gram.weighing import Trust, Weighing
from tabsym.settings.recipes import GramNetwork, SolverNetwork

# Where training starts: the power of the covariance, the exponent, the sharpness and the ridge.
PLAIN_KERNELS = (
    (0, 1, 0.3, 0.5),
    (0, 1, 0.5, 0.05),
    (0, 2, 0.25, 0.5),
    (0, 2, 1.0, 0.1),
    (-1, 2, 0.15, 0.03),
)
# These take their power of the first kernel's relevance, and so look where the labels vary.
FOCUSED_KERNELS = ((1, 2, 0.4, 0.3), (1, 1, 0.5, 0.1))
LOGISTIC_RIDGES = (0.3, 10.0)
POOLINGS = (1000.0, 1.0)  # all but linear, and quadratic
OUTLIER_RADIUS = 2.0
# Where the labels give no direction, rounding error must not.
LEAST_RELEVANCE = 1e-4

ClassicalFit = LogisticFit | DiscriminantFit


class GramMemory(NamedTuple):
    frame: Frame
    kernels: list[KernelFit]
    classical: list[ClassicalFit]
    trust: Trust


class Solved(NamedTuple):
    frame: Frame
    kernels: list[KernelFit]
    classical: list[ClassicalFit]


class WeighedSolvers(nn.Module, ABC):
    """The solvers that commute with rotation, and a weighing for them and `more_solvers`."""

    def __init__(
        self, settings: SolverNetwork, more_solvers: int = 0, weighing: type[Weighing] = Weighing
    ) -> None:
        super().__init__()
        self.settings = settings
        self.plain, self.focused = (
            nn.ModuleList(KernelRidge(*start) for start in starts)
            for starts in (PLAIN_KERNELS, FOCUSED_KERNELS)
        )
        solvers = sum(map(len, (PLAIN_KERNELS, FOCUSED_KERNELS, LOGISTIC_RIDGES, POOLINGS)))
        self.weighing = weighing(solvers + more_solvers, settings)

    def forward(self, context: Tensor, labels: Tensor, queries: Tensor) -> Tensor:
        """Log-probabilities (B, Q, C), where C covers the labels of the context."""
        return self.read(self.remember(context, labels), queries)

    def remember(self, context: Tensor, labels: Tensor) -> Any:
        return self.fit(context, labels)[0]

    def read(self, memory: Any, queries: Tensor) -> Tensor:
        return in_spans(
            lambda span: self.weighing.combine(self.predictions(memory, span), memory.trust),
            queries,
        )

    @abstractmethod
    def fit(self, context: Tensor, labels: Tensor) -> tuple[Any, Tensor, Tensor]:
        """Return the memory, the leave-one-out predictions (B, N, C, E) and their true classes."""

    @abstractmethod
    def predictions(self, memory: Any, queries: Tensor) -> Tensor:
        """Return each solver's predictions (B, Q, C, E)."""

    def solve(self, context: Tensor, classes: Tensor) -> tuple[Solved, list[Tensor]]:
        """The fits, and each one's leave-one-out predictions (B, N, C)."""
        frame = Frame.of(context)
        rows, rank = self._cast(frame(context)), self._cast(frame.rank)
        centres = self._landmarks(rows)

        def solve(layers: nn.ModuleList, matrix: Tensor) -> list[tuple[Any, Tensor]]:
            spectrum = Spectrum.of(matrix)
            return [layer(rows, classes, spectrum, centres) for layer in layers]

        kernels = solve(self.plain, second_moment(rows))
        relevance = kernels[0][0].relevance()
        trace = relevance.diagonal(dim1=1, dim2=2).sum(dim=-1)[:, None, None]
        kernels += solve(self.focused, relevance * rank / (trace + LEAST_RELEVANCE))

        tame = pull_in(rows, OUTLIER_RADIUS * rank.sqrt())
        classical: list[tuple[ClassicalFit, Tensor]] = [
            *(fit_logistic(tame, classes, ridge) for ridge in LOGISTIC_RIDGES),
            *(fit_discriminant(tame, classes, rank, pooling) for pooling in POOLINGS),
        ]
        solved = Solved(frame, [fit for fit, _ in kernels], [fit for fit, _ in classical])
        return solved, [predictions for _, predictions in kernels + classical]

    def answers(self, solved: Solved | GramMemory, queries: Tensor) -> list[Tensor]:
        rows = self._cast(solved.frame(queries))
        tame = pull_in(rows, OUTLIER_RADIUS * self._cast(solved.frame.rank).sqrt())
        predictions = [fit.predict(rows) for fit in solved.kernels]
        return predictions + [fit.predict(tame) for fit in solved.classical]

    def _landmarks(self, rows: Tensor) -> Tensor | None:
        is_long = rows.shape[1] > self.settings.exact_rows
        return landmarks(rows, self.settings.landmarks) if is_long else None

    def _cast(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.weighing.keenness.dtype)


class GramPFN(WeighedSolvers):
    def __init__(self, settings: GramNetwork) -> None:
        super().__init__(settings)

    def fit(self, context: Tensor, labels: Tensor) -> tuple[GramMemory, Tensor, Tensor]:
        classes = self._cast(functional.one_hot(labels))
        solved, left_out = self.solve(context, classes)
        evidence = torch.stack(left_out, -1)
        trust = self.weighing.judge(evidence, classes, self._cast(solved.frame.rank))
        return GramMemory(*solved, trust), evidence, classes

    def predictions(self, memory: GramMemory, queries: Tensor) -> Tensor:
        return torch.stack(self.answers(memory, queries), -1)
