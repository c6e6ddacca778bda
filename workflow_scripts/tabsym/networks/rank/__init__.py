"""rank_pfn: an in-context classifier that reads each column's ranks and nothing else.

gram_pfn's solvers get normal scores. Kernels that weigh each column, and a forest, get the ranks.
All are weighed by their leave-one-out errors. A monotone warp can only flip a column's sign, and no
solver minds signs or orders. Shapes: B tasks, N context rows, Q queries, P features, C classes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.gram import LEAST_RELEVANCE, Solved, WeighedSolvers
from tabsym.networks.gram.geometry import Spectrum
from tabsym.networks.gram.kernels import KernelFit, KernelRidge
from tabsym.networks.gram.weighing import Trust
from tabsym.networks.rank.forest import SHRINKAGES, Forest, fit_forest
from tabsym.networks.rank.kernels import CityBlockRidge
from tabsym.networks.rank.ranks import Ranking
from tabsym.networks.rank.stacking import Stacking
from tabsym.settings.recipes import RankNetwork

RELEVANCE_ROUNDS = 2
# Where training starts: the sharpness and the ridge. A blunt kernel is all but additive.
CITY_BLOCKS = ((0.1, 0.3), (0.1, 0.3), (0.7, 0.6))
# Of the columns' relevance, for each of those.
RELEVANCE_POWERS = (0.0, 0.5, 0.5)


class RankMemory(NamedTuple):
    ranking: Ranking
    on_scores: Solved
    on_ranks: list[KernelFit]
    forests: list[Forest]
    trust: Trust


class RankPFN(WeighedSolvers):
    def __init__(self, settings: RankNetwork) -> None:
        super().__init__(settings, RELEVANCE_ROUNDS + len(CITY_BLOCKS) + len(SHRINKAGES), Stacking)
        self.trees = settings.trees
        self.rounds = nn.ModuleList(KernelRidge(1, 1, 0.5, 0.5) for _ in range(RELEVANCE_ROUNDS))
        self.city_blocks = nn.ModuleList(CityBlockRidge(*start) for start in CITY_BLOCKS)

    def fit(self, context: Tensor, labels: Tensor) -> tuple[RankMemory, Tensor, Tensor]:
        ranking, classes = Ranking.of(context), self._cast(functional.one_hot(labels))
        ranks = ranking(context)
        forests, samples, votes = zip(
            *(
                fit_forest(table, codes, classes.shape[-1], self.trees)
                for table, codes in zip(ranks.cpu().numpy(), labels.cpu().numpy(), strict=True)
            ),
            strict=True,
        )
        if len(samples[0]) < context.shape[1]:  # so long a task comes alone
            ranks, classes = (rows[:, samples[0]] for rows in (ranks, classes))
        on_scores, left_out = self.solve(ranking.normal(ranks), classes)
        kernels = self._solve_by_column(self._cast(ranking.uniform(ranks)), classes)
        left_out += [predictions for _, predictions in kernels]
        evidence = _side_by_side(left_out, list(votes))
        trust = self.weighing.judge(evidence, classes, self._cast(on_scores.frame.rank))
        on_ranks = [fit for fit, _ in kernels]
        return RankMemory(ranking, on_scores, on_ranks, list(forests), trust), evidence, classes

    def predictions(self, memory: RankMemory, queries: Tensor) -> Tensor:
        ranks = memory.ranking(queries)
        predictions = self.answers(memory.on_scores, memory.ranking.normal(ranks))
        rows = self._cast(memory.ranking.uniform(ranks))
        predictions += [fit.predict(rows) for fit in memory.on_ranks]
        votes = list(map(Forest.predict, memory.forests, ranks.cpu().numpy()))
        return _side_by_side(predictions, votes)

    def _solve_by_column(self, rows: Tensor, classes: Tensor) -> list[tuple[KernelFit, Tensor]]:
        """Each round weighs a column by the mean squared slope of the last round's fit."""
        centres, kernels = self._landmarks(rows), []
        relevance = torch.ones_like(rows[:, :1])
        axes = relevance[:, 0].diag_embed()
        for layer in self.rounds:
            kernels.append(layer(rows, classes, Spectrum(relevance, axes), centres))
            slopes = kernels[-1][0].relevance().diagonal(dim1=1, dim2=2)[:, None] + LEAST_RELEVANCE
            relevance = slopes / slopes.mean(dim=-1, keepdim=True)
        return kernels + [
            layer(rows, classes, relevance**power, centres)
            for layer, power in zip(self.city_blocks, RELEVANCE_POWERS, strict=True)
        ]


def _side_by_side(predictions: list[Tensor], votes: list[np.ndarray]) -> Tensor:
    """(B, rows, C, solvers), from each other solver's predictions and each task's forest."""
    others = torch.stack(predictions, dim=-1)
    return torch.cat([others, torch.from_numpy(np.stack(votes)).to(others)], dim=-1)
