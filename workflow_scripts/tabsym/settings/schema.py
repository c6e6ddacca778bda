"""The top level of config.yaml."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from tabsym.settings.models import Imported, ModelDefinition, RowModel
from tabsym.settings.recipes import Backbone, Recipe
from tabsym.settings.section import Section
from tabsym.settings.studies import (
    AuditStudy,
    LengthStudy,
    OrderingStudy,
    PriorStudy,
    RotationStudy,
    SequenceStudy,
    Validation,
)
from tabsym.settings.values import FileName, Folder, Names, as_text


class OpenML(Section):
    server: str | None
    answer_seconds: PositiveFloat
    download_seconds: PositiveFloat


class OwnTable(Section):
    path: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    openml: PositiveInt | None = None
    target: Annotated[str, BeforeValidator(as_text)] | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.openml is None):
            raise ValueError("give a table either a `path` or an `openml` data id")
        if self.path and self.target is None:
            raise ValueError("a file needs `target`, the name of its column of classes")
        return self


class Figures(Section):
    width: Annotated[float, Field(ge=2.5, le=20)]
    models: Names | None
    skip_models: Names
    labels: dict[str, Annotated[str, BeforeValidator(as_text)]]

    def shows(self, model: str) -> bool:
        return (self.models is None or model in self.models) and model not in self.skip_models


class Slurm(Section):
    account: Annotated[str, BeforeValidator(as_text)] | None
    partition: str | None
    gpu_partition: str | None
    has_gpus: bool
    max_minutes: PositiveInt


class Settings(Section):
    preset: FileName
    results: Folder
    data_dir: Folder | None
    cached: bool
    out: Folder | None
    models: Names | None
    skip_models: Names
    tasks: Names | None
    draws_per_job: PositiveInt
    splits_per_job: PositiveInt
    published: Names
    require_cuda: bool
    gpu_models: Names
    pretraining_threads: PositiveInt
    openml: OpenML
    slurm: Slurm
    figures: Figures
    rotation: RotationStudy
    sequence: SequenceStudy
    prior: PriorStudy
    ordering: OrderingStudy
    length: LengthStudy
    audit: AuditStudy
    tables: dict[FileName, OwnTable]
    validation: Validation
    definitions: dict[FileName, ModelDefinition]
    recipes: dict[FileName, Recipe]

    @model_validator(mode="after")
    def _out_is_for_redrawing(self) -> Self:
        if self.out and not self.cached:
            raise ValueError("`out` needs cached=true; other runs write to `results`")
        return self

    def backbone_of(self, model: str) -> Backbone | None:
        definition = self.definitions[model]
        if not isinstance(definition, RowModel):
            return None
        return getattr(self.recipes[definition.recipe].network, "backbone", None)

    def is_own(self, model: str) -> bool:
        """Whether the model runs a user's code."""
        return isinstance(self.definitions[model], Imported) or bool(self.backbone_of(model))

    def portable(self) -> dict[str, Any]:
        """The settings for a provenance header: without what belongs to this machine."""
        local: Any = dict.fromkeys(("results", "data_dir", "out", "slurm"), True) | {
            "definitions": {"__all__": {"weights", "conda"}},
            "tables": {"__all__": {"path"}},
        }
        return self.model_dump(mode="json", exclude_defaults=True, exclude=local)
