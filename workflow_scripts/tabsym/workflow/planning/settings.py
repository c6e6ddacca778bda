"""The whole of config.yaml: the run's own settings, the models, and a section for each study."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt, field_validator, model_validator

from tabsym.errors import require_known
from tabsym.models.catalogue import Catalogue
from tabsym.models.kinds import Pretrained
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.repeats import is_among, seed_of, with_seed
from tabsym.settings.figures import Figures
from tabsym.settings.lineup import Lineup
from tabsym.settings.loading import Config, Layered, validated
from tabsym.settings.recipes import Recipe
from tabsym.settings.section import Section
from tabsym.settings.sources import OpenML, OwnTable
from tabsym.settings.splits import Validation
from tabsym.settings.values import FileName, Folder, Names, as_list, as_text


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
    verify_seed: NonNegativeInt = 0
    draws_per_job: PositiveInt
    splits_per_job: PositiveInt
    published: Names
    retrain_for_snapshots: bool = False
    pretraining_seeds: PositiveInt = 1
    require_cuda: bool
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
    def _out_is_for_redrawing(self) -> Self:
        if self.out and not self.cached:
            raise ValueError("`out` needs cached=true; other runs write to `results`")
        return self

    @classmethod
    def from_layers(cls, layered: Layered) -> Self:
        settings = validated(cls, layered.config)
        if settings.cached:  # a redraw takes its models from the folder
            return settings
        settings = settings._with_published_recipes(layered)._with_further_seeds()
        settings.check_references()
        settings._named_models = _models_named_in(layered.edits)
        return settings

    def check_references(self) -> None:
        super().check_references()
        lineups = [section for _, section in self if isinstance(section, Lineup)]
        require_known(
            "model",
            self.definitions,
            *(self.models or ()),
            *(name for name in self.skip_models if name not in self.recipes),
            *self.gpu_models,
            *(self.figures.models or ()),
            *self.figures.skip_models,
            *(name for lineup in lineups for name in lineup.models_named()),
        )
        named = (name for lineup in lineups for name in lineup.recipes_named())
        require_known("recipe", self.recipes, *self.published, *named)

    def _with_published_recipes(self, layered: Layered) -> Self:
        """A recipe that the preset publishes is the shipped checkpoint's, until the user edits it.

        Then it is trained, as the preset and the edits describe it. If the user's own `published`
        lists it all the same, planning refuses the contradiction.
        """
        recipes, published = dict(self.recipes), list(self.published)
        for name in set(published) & set(as_list(layered.preset.get("published"))) & set(recipes):
            if not published_checkpoint(name).exists():
                continue
            shipped = Recipe.model_validate(load_header(published_checkpoint(name))["recipe"])
            if not _is_edited(name, shipped, layered):
                recipes[name] = shipped
            elif recipes[name] != shipped and "published" not in layered.edits:
                published.remove(name)
        return self.model_copy(update={"recipes": recipes, "published": tuple(published)})

    def _with_further_seeds(self) -> Self:
        """A recipe and a model for each further seed. Those that the settings spell out are kept,
        which is also how a published recipe gets further seeds."""
        recipes, definitions = dict(self.recipes), dict(self.definitions)
        for seed in range(1, self.pretraining_seeds):
            for name, recipe in self.recipes.items():
                if name not in self.published and not seed_of(name):
                    reseeded = recipe.model_copy(update={"seed": recipe.seed + seed})
                    recipes.setdefault(with_seed(name, seed), reseeded)
            for name, model in self.definitions.items():
                if isinstance(model, Pretrained) and with_seed(model.recipe, seed) in recipes:
                    repeat = model.model_copy(update={"recipe": with_seed(model.recipe, seed)})
                    definitions.setdefault(with_seed(name, seed), repeat)
        return self.model_copy(update={"recipes": recipes, "definitions": definitions})

    def asks_for(self, model: str) -> bool:
        """Whether the user's own settings name the model or its weights."""
        return is_among(model, self._named_models) or bool(
            getattr(self.definitions[model], "weights", None)
        )

    def seeds_of(self, model: str) -> list[str]:
        names = (with_seed(model, seed) for seed in range(self.pretraining_seeds))
        return [name for name in names if name in self.definitions]

    def portable(self) -> dict[str, Any]:
        """The settings for a provenance header: without what belongs to this machine."""
        local: Any = dict.fromkeys(("results", "data_dir", "out", "slurm"), True) | {
            "definitions": {"__all__": {"weights", "conda"}},
            "tables": {"__all__": {"path"}},
        }
        return self.model_dump(mode="json", exclude_defaults=True, exclude=local)


def _is_edited(name: str, shipped: Recipe, layered: Layered) -> bool:
    """By the user's settings, or in config.yaml itself."""
    default: Mapping[str, Any] = layered.defaults["recipes"].get(name, {})
    return name in layered.edits.get("recipes", {}) or validated(Recipe, default) != shipped


def _models_named_in(edits: Config) -> frozenset[str]:
    sections = (
        part for key, part in edits.items() if isinstance(part, Mapping) and key != "figures"
    )
    lists = (part.get(key) for part in (edits, *sections) for key in ("models", "more_models"))
    listed = (name for names in lists for name in as_list(names))
    return frozenset([*listed, *edits.get("definitions", ())])
