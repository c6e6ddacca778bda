"""Model definitions. Beyond `kind`, their fields are the arguments of the kind's estimator."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from tabsym.settings.recipes import Parameters, RowCounts, Share, check_heads
from tabsym.settings.section import Section

Ordering = Literal[
    "random", "class_sorted", "class_interleaved", "principal_component", "canonical"
]


class Subcontexts(RowCounts):
    members: PositiveInt


class Definition(Section):
    subcontexts: Subcontexts | None = None
    ordering: Ordering | None = None


class Logistic(Definition):
    kind: Literal["logistic"]
    regularisation: PositiveFloat


class XGBoost(Definition):
    kind: Literal["xgboost"]
    trees: PositiveInt
    learning_rate: PositiveFloat
    max_depth: PositiveInt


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


class PerTaskTransformer(PerTaskNetwork):
    heads: PositiveInt

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        check_heads(self.width, self.heads)
        return self


class RowAffineTransformer(PerTaskTransformer):
    kind: Literal["ft_row_affine"]
    tokens: PositiveInt


class FeatureTransformer(PerTaskTransformer):
    kind: Literal["ft_transformer"]
    max_features: PositiveInt | None = None


class FoundationModel(Definition):
    """Someone else's pretrained model, through its own package."""

    kind: Literal["tabpfn_v2", "tabicl"]
    estimators: PositiveInt
    weights: Path | None = None
    precision: Literal["float32", "package"] = "float32"


class Imported(Definition):
    """A user's classifier, by its import path."""

    kind: Literal["imported"]
    path: str
    parameters: Parameters = Field(default={})
    revision: NonNegativeInt = 0
    gpu: bool = False
    conda: str | None = None


class Pretrained(Definition):
    recipe: str


class ColumnModel(Pretrained):
    kind: Literal["column_pfn"]


class RowModel(Pretrained):
    kind: Literal["row_pfn"]
    readout: Literal["joint", "isolated"]
    tail_rows: PositiveInt | None = None


class GramModel(Pretrained):
    kind: Literal["gram_pfn"]


class SmallFoundationModel(Pretrained):
    """Someone else's architecture and package, with weights that we pretrain."""

    kind: Literal["tabpfn_v2_small", "tabicl_small"]
    estimators: PositiveInt
    context_rows: PositiveInt | None = None


ModelDefinition = Annotated[
    Logistic
    | XGBoost
    | Mlp
    | RowAffineTransformer
    | FeatureTransformer
    | FoundationModel
    | Imported
    | ColumnModel
    | RowModel
    | GramModel
    | SmallFoundationModel,
    Field(discriminator="kind"),
]
