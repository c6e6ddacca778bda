"""Pretraining recipes: a network, a prior and a trainer."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    model_validator,
)

from tabsym.settings.section import Section, Variant

Share = Annotated[float, Field(gt=0, lt=1)]
Chance = Annotated[float, Field(ge=0, le=1)]
Sizes = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


def _with_exponents_read(parameters: dict[str, Any]) -> dict[str, Any]:
    """YAML reads 1e-3 as text."""
    return {
        name: float(value) if re.fullmatch(r"-?[\d.]*\d[eE][-+]?\d+", str(value)) else value
        for name, value in parameters.items()
    }


Parameters = Annotated[dict[str, JsonValue], AfterValidator(_with_exponents_read)]


class RowCounts(Section):
    """A categorical distribution over numbers of rows."""

    sizes: Sizes
    weights: tuple[PositiveFloat, ...]

    @model_validator(mode="after")
    def _one_weight_per_size(self) -> Self:
        if len(self.sizes) != len(self.weights):
            raise ValueError(f"{len(self.sizes)} sizes need as many weights, got {self.weights}")
        return self

    @property
    def probabilities(self) -> list[float]:
        return [weight / sum(self.weights) for weight in self.weights]


class Source(Section):
    """A function or a torch module, by its import path."""

    path: str
    parameters: Parameters = Field(default={})
    revision: NonNegativeInt = 0


class Geometry(Section):
    rows: RowCounts
    context_shares: Annotated[tuple[Share, ...], Field(min_length=1)]

    def sources(self) -> list[tuple[Source, float]]:
        """The functions that draw the tasks, with their shares. Ours are named as their kind."""
        parameters = self.model_dump(mode="json", exclude={*Geometry.model_fields, "standardised"})
        return [(_our_prior(**parameters), 1.0)]


def _our_prior(kind: str, **parameters: Any) -> Source:
    return Source(path=f"tabsym.priors.{kind}:{kind}", parameters=parameters)


class MixturePrior(Geometry):
    kind: Literal["mixture"]
    features: Sizes
    max_classes: ClassVar[int] = 2
    standardised: ClassVar[bool] = False

    @property
    def max_features(self) -> int:
        return max(self.features)


class MlpPrior(Geometry):
    kind: Literal["tabpfn_v1"]
    max_features: PositiveInt
    max_classes: Annotated[int, Field(ge=2)]
    cluster_share: Chance = 0.0
    tree_share: Chance = 0.0
    standardised: bool = False


class CausalPrior(Geometry):
    kind: Literal["causal_mlp"]
    max_features: PositiveInt
    max_classes: Annotated[int, Field(ge=2)]
    narrowness: Annotated[float, Field(ge=1)] = 1.0  # above 1, tasks with few features are likelier
    candidates: Annotated[float, Field(ge=1)] = 1.0  # drawn per task; those with least signal go
    normalised_share: Chance = 0.0  # of tasks whose nodes are z-scored
    mixed_with: dict[Literal["clusters", "rules"], Chance] = Field(default={})
    standardised: bool = False

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if sum(self.mixed_with.values()) > 1:
            raise ValueError("the shares in `mixed_with` add up to more than 1")
        return self

    def sources(self) -> list[tuple[Source, float]]:
        limits = self.model_dump(include={"max_features", "max_classes"})
        own = self.model_dump(include={"narrowness", "candidates", "normalised_share"})
        mixed = [(_our_prior(k, **limits), share) for k, share in sorted(self.mixed_with.items())]
        return [*mixed, (_our_prior(self.kind, **limits, **own), 1 - sum(self.mixed_with.values()))]


class ImportedPrior(Geometry, Source):
    kind: Literal["imported"]
    # Its sizes are known only from its tasks.
    max_features: ClassVar[int] = 0
    max_classes: ClassVar[int] = 0
    standardised: ClassVar[bool] = True

    def sources(self) -> list[tuple[Source, float]]:
        return [(self, 1.0)]


Prior = MixturePrior | MlpPrior | CausalPrior | ImportedPrior


def check_heads(width: int, heads: int) -> None:
    if width % heads:
        raise ValueError(f"a width of {width} cannot be divided among {heads} heads")


class Network(Variant):
    """The sizes of a network. Its costs are rough estimates, for the scheduler."""

    width: PositiveInt

    @property
    def own_code(self) -> Source | None:
        """The part of the network that a user wrote, if any."""
        return None

    def takes(self, features: int, classes: int) -> bool:
        return True

    def parameter_count(self) -> int:
        return 12 * self.width**2 * int(getattr(self, "layers", 1))

    def multiplications(self, rows: int, features: int) -> int:
        """Estimate the multiplications in the forward pass of one task."""
        return self.tokens(rows, features) * self.parameter_count()

    def tokens(self, rows: int, features: int) -> int:
        return rows


AnyNetwork = Annotated[SerializeAsAny[Network], BeforeValidator(Network.of_its_kind)]


class ColumnNetwork(Network):
    kind: Literal["column"]
    heads: PositiveInt
    layers: PositiveInt
    basis: PositiveInt
    readout_width: PositiveInt
    scalar_hidden: PositiveInt | None = None

    def takes(self, features: int, classes: int) -> bool:
        return classes <= 2

    def multiplications(self, rows: int, features: int) -> int:
        return features * (self.parameter_count() + 20 * rows * self.width)

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class ImportedNetwork(Network, Source):
    kind: Literal["imported"]
    width: PositiveInt = 256  # for the scheduler's estimates alone

    @property
    def own_code(self) -> Source | None:
        return self


class RowNetwork(Network):
    kind: Literal["row"]
    mixer: Literal["attention", "mamba", "mamba2", "hydra", "imported"]
    layers: PositiveInt
    feed_forward: NonNegativeInt
    head_hidden: PositiveInt
    max_features: PositiveInt
    max_classes: Annotated[int, Field(ge=2)]
    heads: PositiveInt = 1
    state: PositiveInt | None = None
    step_reference_rows: PositiveInt | None = None
    in_context_start: bool = False
    recompute: bool = False
    backbone: Source | None = None
    label_encoding: Literal["lookup", "scalar"] = "lookup"
    feature_scaling: Literal["root", "linear"] = "root"

    @property
    def own_code(self) -> Source | None:
        return self.backbone

    @property
    def is_state_space(self) -> bool:
        return self.mixer not in ("attention", "imported")

    def takes(self, features: int, classes: int) -> bool:
        return features <= self.max_features and classes <= self.max_classes

    @model_validator(mode="before")
    @classmethod
    def _without_fused(cls, values: Any) -> Any:
        """Ignore `fused`, which recipes of format 2 may set."""
        return {key: value for key, value in values.items() if key != "fused"}

    @model_validator(mode="after")
    def _fits_the_mixer(self) -> Self:
        if (self.mixer == "imported") != (self.backbone is not None):
            raise ValueError("`mixer: imported` and `backbone` go together")
        if self.is_state_space and self.state is None:
            raise ValueError(f"a {self.mixer} mixer needs `state`")
        if self.in_context_start and min(self.width - 1, self.head_hidden) < self.max_classes:
            raise ValueError("`in_context_start` needs a token and a head wider than `max_classes`")
        if self.in_context_start and self.label_encoding == "scalar":
            raise ValueError("`in_context_start` needs the label's lookup: set it to false")
        check_heads(self.width * (2 if self.is_state_space else 1), self.heads)
        return self


class SolverNetwork(Network):
    """Solvers that fit the context, and a network that weighs them."""

    width: Annotated[int, Field(ge=2)]
    heads: PositiveInt
    trained_rows: PositiveInt
    exact_rows: PositiveInt
    landmarks: PositiveInt


class GramNetwork(SolverNetwork):
    kind: Literal["gram"]

    def multiplications(self, rows: int, features: int) -> int:
        return 7 * rows**3  # it solves seven kernels


class RankNetwork(SolverNetwork):
    kind: Literal["rank"]
    trees: PositiveInt

    def multiplications(self, rows: int, features: int) -> int:
        return 12 * rows**3


class FoundationNetwork(Network):
    """The network of someone else's package, at a size of our choice."""

    width: Annotated[int, Field(ge=4)]
    heads: PositiveInt
    layers: PositiveInt
    max_classes: Annotated[int, Field(ge=2)]

    def takes(self, features: int, classes: int) -> bool:
        return classes <= self.max_classes

    def tokens(self, rows: int, features: int) -> int:
        return rows * features

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class TabPFNv2Network(FoundationNetwork):
    kind: Literal["tabpfn_v2"]
    features_per_group: Literal[1, 2]
    in_context_start: bool = False


class TabICLNetwork(FoundationNetwork):
    kind: Literal["tabicl"]
    column_layers: PositiveInt
    inducing_points: PositiveInt
    row_layers: PositiveInt
    row_tokens: PositiveInt


class Trainer(Section):
    steps: PositiveInt
    batch_size: PositiveInt
    optimiser: Literal["adamw", "muon"]
    learning_rate: PositiveFloat
    evaluate_every: PositiveInt
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None
    warmup_steps: NonNegativeInt = 0
    schedule: Literal["constant", "cosine"] = "constant"
    weight_average: Share | None = None
    snapshots: tuple[PositiveInt, ...] = ()
    micro_batches: PositiveInt = 1
    max_batch_rows: PositiveInt | None = None
    mixed_precision: bool = False
    compile_blocks: bool = False
    store_half: bool = False
    select: Literal["last", "held_out_loss", "validation_auroc"] = "last"
    select_after: Chance = 0.0
    patience: PositiveInt | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.batch_size % self.micro_batches:
            raise ValueError(
                f"a batch of {self.batch_size} cannot be cut into {self.micro_batches} equal parts"
            )
        if self.patience and self.select == "last":
            raise ValueError("`patience` needs a score to watch: set `select`")
        return self


class Recipe(Section):
    network: AnyNetwork
    prior: Annotated[Prior, Field(discriminator="kind")]
    trainer: Trainer
    seed: NonNegativeInt
    held_out_batches: PositiveInt

    @property
    def own_code(self) -> list[Source]:
        parts = self.network.own_code, self.prior
        return [part for part in parts if isinstance(part, Source)]

    def tasks_at_once(self, rows: int) -> int:
        """Return how many tasks of this length one micro-batch holds."""
        tasks = self.trainer.batch_size // self.trainer.micro_batches
        most = self.trainer.max_batch_rows
        return max(1, min(tasks, most // rows)) if most else tasks

    @property
    def rows_seen(self) -> int:
        """The expected number of rows in all the tasks of a whole pretraining."""
        chances = zip(self.prior.rows.sizes, self.prior.rows.probabilities, strict=True)
        at_once = sum(chance * rows * self.tasks_at_once(rows) for rows, chance in chances)
        return round(at_once * self.trainer.micro_batches * self.trainer.steps)

    @model_validator(mode="after")
    def _network_takes_the_prior(self) -> Self:
        features, classes = self.prior.max_features, self.prior.max_classes
        if not self.network.takes(features, classes):
            raise ValueError(
                f"the prior draws up to {features} features and {classes} classes, "
                "which is more than the network takes"
            )
        return self
