"""The whole of config.yaml: the run's own settings, the models, and a section for each study."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt, field_validator, model_validator

from tabsym.errors import require_known
from tabsym.models.catalogue import Catalogue, Model
from tabsym.models.names import ALIASES
from tabsym.networks.checkpoints import published_checkpoint, ships
from tabsym.settings.figures import Figures
from tabsym.settings.lineup import Lineup
from tabsym.settings.loading import Config, Layered, validated
from tabsym.settings.recipes import Recipe
from tabsym.settings.section import Section
from tabsym.settings.sources import OpenML, OwnTable
from tabsym.settings.splits import Validation
from tabsym.settings.values import FileName, Folder, Names, as_list, as_text

LISTS_OF_MODELS = (
    "models",
    "skip_models",
    "more_models",
    "gpu_models",
    "rcp_models",
    "borrow_only",
)


class Slurm(Section):
    account: Annotated[str, BeforeValidator(as_text)] | None
    partition: str | None
    gpu_partition: str | None
    has_gpus: bool
    max_minutes: PositiveInt
    gpu_model: Annotated[str, BeforeValidator(as_text)] | None = None

    @field_validator("gpu_model")
    @classmethod
    def _is_one_name(cls, model: str | None) -> str | None:
        if model and not re.fullmatch(r"[\w.+-]+", model):
            raise ValueError(f"give one name that `sinfo -o %G` lists, as in a100, not {model!r}")
        return model


class Settings(Catalogue):
    """`tabsym.studies.registry` adds the studies' sections."""

    preset: FileName
    results: Folder
    data_dir: Folder | None
    cached: bool
    out: Folder | None
    models: Names | None
    skip_models: Names
    tasks: Names | None
    suite: PositiveInt | None = None
    baselines: Folder | None = None
    mark_borrowed: bool = True
    verify_seed: NonNegativeInt = 0
    draws_per_job: PositiveInt
    splits_per_job: PositiveInt
    retrain_for_snapshots: bool = False
    require_cuda: bool | None
    gpu_models: Names
    pretraining_threads: PositiveInt
    prior_workers: NonNegativeInt = 0
    openml: OpenML
    slurm: Slurm
    figures: Figures
    tables: dict[FileName, OwnTable]
    validation: Validation
    _named_models: frozenset[str] = frozenset()

    @field_validator("openml")
    @classmethod
    def _holds_no_secret(cls, openml: OpenML) -> OpenML:
        if re.search("[@?]", openml.server or ""):
            raise ValueError(
                "`server` must hold no password or key, since logs and tables record the settings. "
                "Put a password in ~/.netrc, and a key in the openml library's configuration."
            )
        return openml

    @model_validator(mode="after")
    def _redraws_or_computes(self) -> Self:
        if self.out and not self.cached:
            raise ValueError("`out` needs cached=true; other runs write to `results`")
        if self.cached and self.baselines:
            raise ValueError(
                "a cached redraw shows the folder as its run left it, with what that borrowed. "
                "Add baselines=null, or leave out cached=true."
            )
        return self

    @classmethod
    def from_layers(cls, layered: Layered) -> Self:
        own = layered.edits.get("definitions") or {}
        aliases = {a: str(name) for a, name in ALIASES.items() if "kind" not in own.get(a, {})}
        settings = validated(cls, _without_aliases(layered.config, aliases))
        if settings.cached:  # a redraw takes its models from the folder
            return settings
        if "published" not in layered.edits:  # a recipe that the user has edited is trained
            edited = [
                name
                for name in settings.published
                if published_checkpoint(name).exists() and not ships(name, settings.recipes[name])
            ]
            published = tuple(name for name in settings.published if name not in edited)
            settings = settings.model_copy(update={"published": published})
        settings.check_definitions()
        settings._check_names()
        settings._named_models = _models_named_in(_without_aliases(layered.edits, aliases))
        return settings

    def _check_names(self) -> None:
        lineups = [section for _, section in self if isinstance(section, Lineup)]
        require_known(
            "model",
            self.generated,
            *(self.models or ()),
            *(name for name in self.skip_models if name not in self.every_recipe),
            *self.gpu_models,
            *(self.figures.models or ()),
            *self.figures.more_models,
            *self.figures.skip_models,
            *(name for lineup in lineups for name in lineup.models_named()),
        )
        named = (name for lineup in lineups for name in lineup.recipes_named())
        require_known("recipe", self.recipes, *self.published, *named)

    @property
    def shown(self) -> Figures:
        """A model that `models` names is shown. In a redraw, that narrows the figures to it."""
        if not self.cached:
            more = self.figures.more_models + (self.models or ())
            return self.figures.model_copy(update={"more_models": more})
        models, skipped = self.figures.models or self.models, self.figures.skip_models
        return self.figures.model_copy(
            update={"models": models, "skip_models": skipped + self.skip_models}
        )

    def own_models(self) -> list[Model]:
        """Return the defined models that run a user's code, or were trained with it."""
        models = map(self.model, self.definitions)
        return [model for model in models if model.runs_own_code and not model.pretraining_seed]

    def transformers(self) -> dict[str, Recipe]:
        """Return the recipes of our Transformer's sizes."""
        base = self.definitions["transformer_pfn"]
        names = base.get("recipe"), *base.get("sizes", {}).values()
        return {name: self.recipes[name] for name in names if name in self.recipes}

    def asks_for(self, model: Model) -> bool:
        """Whether the user's own settings name the model or its weights."""
        return model.is_among(self._named_models) or bool(
            getattr(model.definition, "weights", None)
        )

    def portable(self) -> dict[str, Any]:
        """Return the studies' sections, for the header of their scores."""
        return {name: section.plain() for name, section in self if isinstance(section, Lineup)}


def _without_aliases(section: Config, aliases: Mapping[str, str]) -> Config:
    """Put each model's generated name in place of its other ones, so that it runs once."""
    found = dict(section)
    for key, value in section.items():
        if key == "labels" and isinstance(value, Mapping):
            found[key] = {aliases.get(name, name): label for name, label in value.items()}
        elif key not in ("definitions", "recipes", "tables") and isinstance(value, Mapping):
            found[key] = _without_aliases(value, aliases)
        elif key in LISTS_OF_MODELS and value and isinstance(names := as_list(value), list):
            found[key] = [aliases.get(name, name) for name in names]
    return found


def _models_named_in(edits: Config) -> frozenset[str]:
    sections = (
        part for key, part in edits.items() if isinstance(part, Mapping) and key != "figures"
    )
    lists = (part.get(key) for part in (edits, *sections) for key in ("models", "more_models"))
    listed = (name for names in lists for name in as_list(names))
    return frozenset([*listed, *edits.get("definitions", ())])
