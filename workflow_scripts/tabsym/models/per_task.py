"""Networks that are trained on the table itself and stop early on a part of it."""

from abc import abstractmethod
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.data.encoding import Intake
from tabsym.models.base import Classifier, with_parameters
from tabsym.networks.loading import best_device, default_modes, exclusive_torch, seeded
from tabsym.networks.per_task import MLP, FeatureTransformer, RowAffineTransformer
from tabsym.settings.recipes import Trainer
from tabsym.symmetries import Codes, Table
from tabsym.training.trainer import train

# On a small table one pass is a step or two, too few for patience to mean anything.
MIN_STEPS_PER_EPOCH = 4
PREDICTION_ROWS = 4096
WEIGHT_DECAY = 0.01


@with_parameters
class PerTaskClassifier(Classifier):
    """With `encode=False` it scales nothing, so a rotated table reaches the network as it is."""

    intake = Intake(by_level=True, distinct=True)

    width: int
    layers: int
    learning_rate: float
    batch_size: int
    max_epochs: int
    patience: int
    validation_share: float
    random_state: int | None = 0
    encode: bool = True

    @abstractmethod
    def new_network(self, features: int, classes: int) -> nn.Module: ...

    @default_modes()
    def _fit(self, context: Table, labels: Codes) -> None:
        rng = np.random.default_rng(self.random_state)
        fitting, validation = _hold_out(labels, self.validation_share, rng)
        seed, device = int(rng.integers(2**63)), best_device()
        with exclusive_torch(), seeded(seed):
            network = self.new_network(context.shape[1], len(self.classes_)).to(device)
        if self.encode:  # learning the classes' shares would use up the patience
            *_, output_bias = network.parameters()
            output_bias.data += torch.tensor(np.log(np.bincount(labels)), device=device)
        rows = torch.tensor(np.ascontiguousarray(context), dtype=torch.float32, device=device)
        targets = torch.tensor(labels, device=device)
        batches = -(-len(fitting) // self.batch_size)

        def loss(chosen: Codes) -> Tensor:
            return functional.cross_entropy(network(rows[chosen]), targets[chosen])

        @lru_cache(maxsize=1)
        def batches_of_pass(number: int) -> list[Codes]:
            shuffled = np.random.default_rng([seed, number]).permutation(fitting)
            return np.array_split(shuffled, batches)

        epoch = max(batches, MIN_STEPS_PER_EPOCH)
        settings = Trainer(
            steps=self.max_epochs * epoch,
            batch_size=self.batch_size,
            optimiser="adamw",
            learning_rate=self.learning_rate,
            weight_decay=WEIGHT_DECAY,
            evaluate_every=epoch,
            select="held_out_loss",
            patience=self.patience,
        )
        self.history_ = train(
            network,
            settings,
            loss_of_batch=lambda index: loss(batches_of_pass(index // batches)[index % batches]),
            validate=lambda: {"held_out_loss": loss(validation).item()},
        )
        self.network_ = network

    @default_modes()
    @torch.no_grad()
    def _predict_proba(self, queries: Table) -> Table:
        device = next(self.network_.parameters()).device
        rows = torch.tensor(np.ascontiguousarray(queries), dtype=torch.float32, device=device)
        logits = torch.cat([self.network_(part) for part in rows.split(PREDICTION_ROWS)])
        return logits.double().softmax(dim=-1).cpu().numpy()


class MLPClassifier(PerTaskClassifier):
    def new_network(self, features: int, classes: int) -> nn.Module:
        return MLP(features, classes, width=self.width, layers=self.layers)


@with_parameters
class RowAffineClassifier(PerTaskClassifier):
    tokens: int
    heads: int

    def new_network(self, features: int, classes: int) -> nn.Module:
        return RowAffineTransformer(
            features,
            classes,
            tokens=self.tokens,
            width=self.width,
            heads=self.heads,
            layers=self.layers,
        )


@with_parameters
class FeatureTransformerClassifier(PerTaskClassifier):
    """Its cost grows with the square of the number of features, hence `max_features`."""

    intake = Intake(distinct=True)

    max_features: int | None
    heads: int

    def new_network(self, features: int, classes: int) -> nn.Module:
        self._check_limits(features=(features, self.max_features or features))
        return FeatureTransformer(
            features, classes, width=self.width, heads=self.heads, layers=self.layers
        )


def _hold_out(labels: Codes, share: float, rng: np.random.Generator) -> tuple[Codes, Codes]:
    """Rows to fit and rows to validate on, stratified. Every class keeps a row to fit."""
    held = []
    for code in range(labels.max() + 1):
        rows = rng.permutation(np.flatnonzero(labels == code))
        held.append(rows[: min(int(np.ceil(share * len(rows))), len(rows) - 1)])
    validation = np.concatenate(held)
    fitting = np.setdiff1d(np.arange(len(labels)), validation)
    return fitting, validation if len(validation) else fitting
