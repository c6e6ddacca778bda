"""The kinds of model. A class here is all that registers one.

Beyond `kind`, its fields are the arguments of its estimator. It imports that estimator lazily, so
that planning a run loads no model's library.
"""

from pathlib import Path
from pkgutil import resolve_name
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
    ImportedNetwork,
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
from tabsym.settings.values import FileName, Files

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
    estimator: ClassVar[str]  # its import path within the package
    # The extra that the kind needs. It installs a package of the same name.
    extra: ClassVar[str | None] = None
    # The library whose model it wraps. A new version of that library runs it again.
    library: ClassVar[str | None] = None
    # Raise this when the kind's weights come out differently, so that it is trained again.
    training_revision: ClassVar[int] = 1
    # Raise this when the same weights predict differently. The checkpoints are then kept.
    prediction_revision: ClassVar[int] = 1
    uses_torch: ClassVar[bool] = True

    about: str = Field(default="", exclude=True)
    subcontexts: Subcontexts | None = None
    ordering: Ordering | None = None
    ensemble: PositiveInt | None = None  # the most members of TabPFN v1's ensemble
    limits: Limits | None = None

    @classmethod
    def estimator_class(cls) -> Any:
        return resolve_name(f"tabsym.{cls.estimator}")

    @classmethod
    def revisions(cls) -> int | list[int]:
        """Return both revisions in the form that stored results have them."""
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
    library = "scikit-learn"
    uses_torch = False
    kind: Literal["logistic"]
    regularisation: PositiveFloat
    estimator = "models.baselines:LogisticClassifier"


class XGBoost(Definition):
    library = "xgboost"
    uses_torch = False
    kind: Literal["xgboost"]
    trees: PositiveInt
    learning_rate: PositiveFloat
    max_depth: PositiveInt
    estimator = "models.baselines:XGBoostClassifier"


class TunedXGBoost(Definition):
    library = "xgboost"
    uses_torch = False
    kind: Literal["xgboost_tuned"]
    trials: PositiveInt
    folds: Annotated[int, Field(ge=2)]
    max_trees: PositiveInt
    estimator = "models.tuned_xgboost:TunedXGBoostClassifier"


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
    estimator = "models.per_task:MLPClassifier"


class PerTaskTransformer(PerTaskNetwork):
    heads: PositiveInt

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class RowAffineTransformer(PerTaskTransformer):
    kind: Literal["ft_row_affine"]
    tokens: PositiveInt
    estimator = "models.per_task:RowAffineClassifier"


class FeatureTransformer(PerTaskTransformer):
    kind: Literal["ft_transformer"]
    max_features: PositiveInt | None = None
    estimator = "models.per_task:FeatureTransformerClassifier"


class FoundationModel(Definition):
    """Someone else's pretrained model, through its own package."""

    prediction_revision = 2
    estimators: PositiveInt
    weights: Path | None = None
    precision: Literal["float32", "package"] = "float32"

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return super().arguments(weights) | {"weights": weights or self.weights}


class TabPFNv2(FoundationModel):
    extra = library = "tabpfn"
    kind: Literal["tabpfn_v2"]
    estimator = "models.foundation:TabPFNv2Classifier"


class TabICL(FoundationModel):
    extra = library = "tabicl"
    kind: Literal["tabicl"]
    estimator = "models.foundation:TabICLClassifier"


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
    estimator = "models.imported:imported_model"

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return {"name": self.path, "parameters": self.parameters}


class Pretrained(Definition):
    """A network that our trainer pretrains by `recipe`."""

    network_settings: ClassVar[type[Network]]
    # A torch module, built from `network_settings`: (context, labels, queries) to logits.
    network: ClassVar[str]
    recipe: str
    sizes: dict[FileName, str] = Field(default={}, exclude=True)  # the recipe of each other size

    @classmethod
    def network_class(cls) -> Any:
        return resolve_name(f"tabsym.{cls.network}")

    def takes(self, network: Network) -> bool:
        return isinstance(network, self.network_settings)

    def arguments(self, weights: Path | None) -> dict[str, Any]:
        return super().arguments(weights) | {"checkpoint": weights}


class AnyPFN(Pretrained):
    """Any recipe's network, a user's own among them."""

    network_settings = ImportedNetwork
    kind: Literal["pfn"]
    estimator = "models.pfn:AnyPFNClassifier"
    network = "networks.imported:ImportedPFN"

    def takes(self, network: Network) -> bool:
        return True


class ColumnModel(Pretrained):
    network_settings = ColumnNetwork
    kind: Literal["column_pfn"]
    estimator = "models.pfn:ColumnPFNClassifier"
    network = "networks.column_pfn:ColumnPFN"


class RowModel(Pretrained):
    network_settings = RowNetwork
    kind: Literal["row_pfn"]
    readout: Literal["joint", "isolated"]
    tail_rows: PositiveInt | None = None
    trained: bool = True
    estimator = "models.pfn:RowPFNClassifier"
    network = "networks.row_pfn:RowPFN"


class GramModel(Pretrained):
    network_settings = GramNetwork
    kind: Literal["gram_pfn"]
    estimator = "models.pfn:GramPFNClassifier"
    network = "networks.gram:GramPFN"


class RankModel(Pretrained):
    network_settings = RankNetwork
    kind: Literal["rank_pfn"]
    estimator = "models.rank_pfn:RankPFNClassifier"
    network = "networks.rank:RankPFN"


class SmallFoundationModel(Pretrained):
    """Someone else's architecture and package, with weights that we pretrain."""

    estimators: PositiveInt
    context_rows: PositiveInt | None = None


class SmallTabPFNv2(SmallFoundationModel):
    extra = library = "tabpfn"
    network_settings = TabPFNv2Network
    kind: Literal["tabpfn_v2_small"]
    estimator = "models.small_foundation:SmallTabPFNv2Classifier"
    network = "networks.foundation:TabPFNv2"


class SmallTabICL(SmallFoundationModel):
    extra = library = "tabicl"
    network_settings = TabICLNetwork
    kind: Literal["tabicl_small"]
    estimator = "models.small_foundation:SmallTabICLClassifier"
    network = "networks.foundation:TabICL"


def kind_of(network: Network) -> type[Pretrained]:
    return next(k for k in Pretrained.kinds().values() if k.network_settings is type(network))


def build_network(settings: Network, seed: int) -> Any:
    from tabsym.networks.loading import seeded

    network_class = kind_of(settings).network_class()
    with seeded(seed):
        return network_class(settings)
