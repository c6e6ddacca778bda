"""The kinds of model. A class here is all that registers one.

Beyond `kind`, its fields are the arguments of its estimator. It imports that estimator lazily, so
that planning a run loads no model's library.
"""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
    model_validator,
)

from tabsym.errors import BeyondLimitsError
from tabsym.settings.recipes import (
    ColumnNetwork,
    GramNetwork,
    Network,
    Parameters,
    RankNetwork,
    RowCounts,
    RowNetwork,
    Share,
    TabICLNetwork,
    TabPFNv2Network,
    check_heads,
)
from tabsym.settings.section import Section, Variant
from tabsym.settings.values import Files

Ordering = Literal[
    "random", "class_sorted", "class_interleaved", "principal_component", "canonical"
]


class Subcontexts(RowCounts):
    members: PositiveInt


class Limits(Section):
    """The largest table that a model takes. `rows` are those of one fit."""

    rows: PositiveInt | None = None
    features: PositiveInt | None = None
    classes: PositiveInt | None = None


class Definition(Variant):
    # The extra that the kind needs. It installs a package of the same name.
    extra: ClassVar[str | None] = None
    # Raise this when the kind's weights come out differently, so that it is trained again.
    training_revision: ClassVar[int] = 1
    # Raise this when the same weights predict differently. The checkpoints are then kept.
    prediction_revision: ClassVar[int] = 1
    uses_torch: ClassVar[bool] = True

    subcontexts: Subcontexts | None = None
    ordering: Ordering | None = None
    ensemble: PositiveInt | None = None  # the most members of TabPFN v1's ensemble
    limits: Limits | None = None

    @staticmethod
    @abstractmethod
    def estimator_class() -> Any: ...

    @classmethod
    def revisions(cls) -> int | list[int]:
        """Both, for a digest. Released digests hold one number, and they must not change."""
        both = [cls.training_revision, cls.prediction_revision]
        return cls.prediction_revision if cls.training_revision == 1 else both

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return self.model_dump(exclude={*Definition.model_fields, "recipe"})

    def check_limits(self, rows: int, features: int, classes: int) -> None:
        if self.subcontexts:
            rows = min(rows, max(self.subcontexts.sizes))
        found = {"rows": rows, "features": features, "classes": classes}
        for noun, limit in self.limits or ():
            if limit and found[noun] > limit:
                raise BeyondLimitsError(f"The model's `limits` allow at most {limit:,} {noun}.")


ModelDefinition = Annotated[SerializeAsAny[Definition], BeforeValidator(Definition.of_its_kind)]


class Logistic(Definition):
    uses_torch = False
    kind: Literal["logistic"]
    regularisation: PositiveFloat

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.baselines import LogisticClassifier

        return LogisticClassifier


class XGBoost(Definition):
    uses_torch = False
    kind: Literal["xgboost"]
    trees: PositiveInt
    learning_rate: PositiveFloat
    max_depth: PositiveInt

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.baselines import XGBoostClassifier

        return XGBoostClassifier


class TunedXGBoost(Definition):
    uses_torch = False
    kind: Literal["xgboost_tuned"]
    trials: PositiveInt
    folds: Annotated[int, Field(ge=2)]
    max_trees: PositiveInt

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.tuned_xgboost import TunedXGBoostClassifier

        return TunedXGBoostClassifier


class PerTaskNetwork(Definition):
    width: PositiveInt
    layers: PositiveInt
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    max_epochs: PositiveInt
    patience: PositiveInt
    validation_share: Share


class Mlp(PerTaskNetwork):
    kind: Literal["mlp"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.per_task import MLPClassifier

        return MLPClassifier


class PerTaskTransformer(PerTaskNetwork):
    heads: PositiveInt

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class RowAffineTransformer(PerTaskTransformer):
    kind: Literal["ft_row_affine"]
    tokens: PositiveInt

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.per_task import RowAffineClassifier

        return RowAffineClassifier


class FeatureTransformer(PerTaskTransformer):
    kind: Literal["ft_transformer"]
    max_features: PositiveInt | None = None

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.per_task import FeatureTransformerClassifier

        return FeatureTransformerClassifier


class FoundationModel(Definition):
    """Someone else's pretrained model, through its own package."""

    prediction_revision = 2
    estimators: PositiveInt
    weights: Path | None = None
    precision: Literal["float32", "package"] = "float32"

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return super().arguments(weights) | {"weights": weights or self.weights}


class TabPFNv2(FoundationModel):
    extra = "tabpfn"
    kind: Literal["tabpfn_v2"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.foundation import TabPFNv2Classifier

        return TabPFNv2Classifier


class TabICL(FoundationModel):
    extra = "tabicl"
    kind: Literal["tabicl"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.foundation import TabICLClassifier

        return TabICLClassifier


class Imported(Definition):
    """A user's classifier, by its import path."""

    uses_torch = False
    kind: Literal["imported"]
    path: str
    parameters: Parameters = Field(default={})
    files: Files = ()
    revision: NonNegativeInt = 0
    gpu: bool = False
    conda: str | None = None

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.imported import imported_model

        return imported_model

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return {"name": self.path, "parameters": self.parameters}


class Pretrained(Definition):
    """A network that our trainer pretrains by `recipe`."""

    network_settings: ClassVar[type[Network]]
    recipe: str

    @staticmethod
    @abstractmethod
    def network_class() -> Any:
        """A torch module, built from `network_settings`: (context, labels, queries) to logits."""

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return super().arguments(weights) | {"checkpoint": weights}


class ColumnModel(Pretrained):
    network_settings = ColumnNetwork
    kind: Literal["column_pfn"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.pfn import ColumnPFNClassifier

        return ColumnPFNClassifier

    @staticmethod
    def network_class() -> Any:
        from tabsym.networks.column_pfn import ColumnPFN

        return ColumnPFN


class RowModel(Pretrained):
    network_settings = RowNetwork
    kind: Literal["row_pfn"]
    readout: Literal["joint", "isolated"]
    tail_rows: PositiveInt | None = None

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.pfn import RowPFNClassifier

        return RowPFNClassifier

    @staticmethod
    def network_class() -> Any:
        from tabsym.networks.row_pfn import RowPFN

        return RowPFN


class GramModel(Pretrained):
    network_settings = GramNetwork
    kind: Literal["gram_pfn"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.pfn import GramPFNClassifier

        return GramPFNClassifier

    @staticmethod
    def network_class() -> Any:
        from tabsym.networks.gram import GramPFN

        return GramPFN


class RankModel(Pretrained):
    network_settings = RankNetwork
    kind: Literal["rank_pfn"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.rank_pfn import RankPFNClassifier

        return RankPFNClassifier

    @staticmethod
    def network_class() -> Any:
        from tabsym.networks.rank import RankPFN

        return RankPFN


class SmallFoundationModel(Pretrained):
    """Someone else's architecture and package, with weights that we pretrain."""

    estimators: PositiveInt
    context_rows: PositiveInt | None = None


class SmallTabPFNv2(SmallFoundationModel):
    extra = "tabpfn"
    network_settings = TabPFNv2Network
    kind: Literal["tabpfn_v2_small"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.small_foundation import SmallTabPFNv2Classifier

        return SmallTabPFNv2Classifier

    @staticmethod
    def network_class() -> Any:
        from tabsym.networks.foundation import TabPFNv2

        return TabPFNv2


class SmallTabICL(SmallFoundationModel):
    extra = "tabicl"
    network_settings = TabICLNetwork
    kind: Literal["tabicl_small"]

    @staticmethod
    def estimator_class() -> Any:
        from tabsym.models.small_foundation import SmallTabICLClassifier

        return SmallTabICLClassifier

    @staticmethod
    def network_class() -> Any:
        from tabsym.networks.foundation import TabICL

        return TabICL


def kind_of(network: Network) -> type[Pretrained]:
    return next(k for k in Pretrained.kinds().values() if k.network_settings is type(network))


def build_network(settings: Network, seed: int) -> Any:
    from tabsym.networks.loading import seeded

    network_class = kind_of(settings).network_class()
    with seeded(seed):
        return network_class(settings)
