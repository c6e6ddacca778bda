"""The top level of config.yaml and the settings of each study."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from tabsym.settings.models import Imported, ModelDefinition, RowModel
from tabsym.settings.recipes import Backbone, Recipe, Share
from tabsym.settings.section import Section


def _as_list(value: Any) -> Any:
    """On the command line a list is one value, or several with commas between them."""
    if value is None:
        return []
    if isinstance(value, str | int):
        value = [part.strip() for part in str(value).split(",") if part.strip()]
    if isinstance(value, list | tuple):
        return list(dict.fromkeys(str(item) for item in value))
    return value


def _as_text(value: Any) -> Any:
    """The command line turns a folder called 2026 into a number."""
    return str(value) if isinstance(value, int | float) else value


def _usable_in_rules(path: Path) -> Path:
    if "{" in str(path) or "}" in str(path):
        raise ValueError("Snakemake reads braces as wildcards; choose a folder without them")
    return path.expanduser()


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Seeds = Annotated[tuple[NonNegativeInt, ...], BeforeValidator(_as_list), Field(min_length=1)]
Counts = Annotated[tuple[PositiveInt, ...], BeforeValidator(_as_list), Field(min_length=1)]
Folder = Annotated[Path, BeforeValidator(_as_text), AfterValidator(_usable_in_rules)]
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class SplitDesign(Section):
    context_share: Share
    stratified: bool
    max_context_rows: PositiveInt
    max_query_rows: PositiveInt
    scaling: Literal["zscore", "quantile"]


class Lineup(Section):
    tasks: Names
    models: Names
    on_request: Names


class Study(Lineup):
    split: SplitDesign


class RotationStudy(Study):
    draws: Annotated[int, Field(ge=2)]
    seeds: Seeds
    crossed_seeds: Annotated[tuple[NonNegativeInt, ...], BeforeValidator(_as_list)] = ()
    subcontext_seed: NonNegativeInt
    sweep: Counts


class Floors(Section):
    tasks: PositiveInt
    resamples: PositiveInt


class StumpRisk(Section):
    tasks: Annotated[int, Field(ge=2)]
    features: PositiveInt
    queries: PositiveInt
    context_rows: Counts


class OrbitCheck(Section):
    tasks: Annotated[int, Field(ge=2)]
    members: Counts


class Experiments(Section):
    """The recipes of each pretraining experiment."""

    small: Names
    scaled: Names
    sweep: Names
    capacity: Names


class PriorStudy(Lineup):
    experiments: Experiments
    geometries: Annotated[dict[str, str], Field(min_length=1)]
    floors: Floors
    stump_risk: StumpRisk
    orbit: OrbitCheck


class Timing(Section):
    columns: PositiveInt
    queries: PositiveInt
    min_log2_rows: PositiveInt
    max_log2_rows: PositiveInt
    repeats: PositiveInt
    min_repeats: PositiveInt
    seconds_per_size: PositiveFloat
    max_seconds: PositiveFloat
    max_memory_mb: PositiveInt
    threads: PositiveInt

    @model_validator(mode="after")
    def _has_a_size(self) -> Self:
        if self.min_log2_rows > self.max_log2_rows:
            raise ValueError("min_log2_rows is above max_log2_rows, which leaves nothing to time")
        return self


class SequenceStudy(Study):
    splits: Annotated[int, Field(ge=2)]
    rcp_models: Names
    rcp_members: Counts
    timing: Timing


class OrderingStudy(Lineup):
    keys: Annotated[int, Field(ge=2)]


class LengthOptions(Section):
    context_rows: Counts
    splits: Annotated[int, Field(ge=2)]
    max_seconds: PositiveFloat
    split: SplitDesign


class LengthStudy(Lineup):
    options: LengthOptions


class AuditOptions(Section):
    """Arguments of `tabsym.audit`."""

    draws: Annotated[int, Field(ge=6)]  # fewer could never reject among six symmetries
    seed: NonNegativeInt
    tolerance: Annotated[float, Field(ge=0, lt=1)]
    max_rows: Annotated[int, Field(ge=4)] | None


class AuditStudy(Lineup):
    options: AuditOptions


class Validation(Section):
    tasks: Annotated[Names, Field(min_length=1)]
    splits: PositiveInt
    split: SplitDesign


class OpenML(Section):
    server: str | None
    answer_seconds: PositiveFloat
    download_seconds: PositiveFloat


class OwnTable(Section):
    path: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    openml: PositiveInt | None = None
    target: Annotated[str, BeforeValidator(_as_text)] | None = None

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
    labels: dict[str, Annotated[str, BeforeValidator(_as_text)]]

    def shows(self, model: str) -> bool:
        return (self.models is None or model in self.models) and model not in self.skip_models


class Slurm(Section):
    account: Annotated[str, BeforeValidator(_as_text)] | None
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
