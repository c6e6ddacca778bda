"""Reading config.yaml: defaults, then the preset, then the user's overrides."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tabsym.errors import TabsymError, unknown_name
from tabsym.provenance import PACKAGE
from tabsym.settings.models import Pretrained
from tabsym.settings.schema import Settings
from tabsym.settings.studies import Lineup

Config = Mapping[str, Any]

KEYS_OF_A_COPY = {"preset", "presets", "draws_per_job", "openml", "definitions", "recipes"}
# In a copy of the first release's config.yaml, these are not edits either.
FIRST_DEFAULTS: Config = {
    "gpu_models": ["tabpfn_v2"],
    "rotation": {
        "models": ["mlp", "xgboost", "ft_row_affine", "tabpfn_v2", "column_pfn", "scalar_pfn"],
        "on_request": ["logistic"],
    },
    "recipes": {
        name: {"trainer": {"steps": 6000, "evaluate_every": 250}}
        for name in ("column_pfn", "scalar_pfn")
    },
}


def load_settings(*layers: Config, config_file: Path = PACKAGE / "config.yaml") -> Settings:
    """Each of `layers` overrides what comes before it."""
    defaults = base = yaml.safe_load(config_file.read_text(encoding="utf-8"))
    overrides: dict[str, Any] = {}
    for layer in layers:
        edits = layer
        # In a whole copy of config.yaml, what was not edited must not undo the preset.
        if layer.keys() >= KEYS_OF_A_COPY:
            original = defaults if "prior" in layer else _merge(defaults, FIRST_DEFAULTS)
            base, edits = _merge(base, layer), _changed(layer, original)
        overrides = _merge(overrides, edits)
    presets = _merge(base.pop("presets"), overrides.pop("presets", {}))
    preset = str(overrides.pop("preset", None) or base["preset"])
    if preset not in presets:
        raise unknown_name("preset", preset, presets)

    config: dict[str, Any] = _merge(_merge(base, presets[preset] or {}), overrides) | {
        "preset": preset
    }
    if isinstance(recipes := config["recipes"], Mapping):
        config["recipes"] = {name: _whole(name, recipes) for name in recipes}
    if config["results"] is None:
        config["results"] = f"results/{preset}"
    try:
        settings = Settings.model_validate(config)
    except ValidationError as error:
        raise TabsymError(explain(error)) from None
    if not settings.cached:  # a redraw takes its models from the folder
        _check_references(settings)
    return settings


def typed_parameters(layer: Config, *, inside: bool = False) -> dict[str, Any]:
    """The command line gives every value as text. The schema converts ours, but not a user's."""

    def typed(key: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return typed_parameters(value, inside=inside or key == "parameters")
        if isinstance(value, list):
            return [typed(key, item) for item in value]
        if not (inside and isinstance(value, str)):
            return value
        with suppress(yaml.YAMLError):
            if isinstance(read := yaml.safe_load(value), bool | int | float | None):
                return read
        return value

    return {key: typed(key, value) for key, value in layer.items()}


def explain(error: ValidationError) -> str:
    return "\n".join(dict.fromkeys(_explain(problem) for problem in error.errors()))


def _explain(problem: ErrorDetails) -> str:
    place = ".".join(map(str, problem["loc"])) or "the settings"
    context = problem.get("ctx", {})
    if problem["type"] in ("literal_error", "union_tag_invalid"):
        listed = context.get("expected") or context["expected_tags"]
        given = context.get("tag", problem["input"])
        cause = str(unknown_name("value", given, listed.split("'")[1::2]))
    elif "error" in context:
        cause = str(context["error"])
    elif problem["type"] == "missing":
        cause = "This setting is required."
    else:
        cause = f"{problem['msg']}, got {problem['input']!r}."
    return f"In {place}: {cause}"


def _merge(base: Config, overrides: Config) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        below = base.get(key)
        is_nested = isinstance(value, Mapping) and isinstance(below, Mapping)
        # Another kind has other fields, so it replaces the section.
        if is_nested and value.get("kind", base[key].get("kind")) == base[key].get("kind"):
            value = _merge(base[key], value)  # noqa: PLW2901
        merged[key] = None if value in ("", "null") else value  # the command line gives text
    return merged


def _whole(name: str, recipes: Config) -> Any:
    """A recipe that is `like` another lists only what it changes."""
    recipe = recipes[name]
    if not isinstance(recipe, Mapping) or "like" not in recipe:
        return recipe
    others = {other: value for other, value in recipes.items() if other != name}
    _require("recipe", others, recipe["like"])
    changes = {key: value for key, value in recipe.items() if key != "like"}
    return _merge(_whole(recipe["like"], others), changes)


def _changed(config: Config, defaults: Config) -> dict[str, Any]:
    changed = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and isinstance(defaults.get(key), Mapping):
            same_kind = value.get("kind") == defaults[key].get("kind")
            changed[key] = _changed(value, defaults[key]) if same_kind else value
        elif key not in defaults or value != defaults[key]:
            changed[key] = value
    return changed


def _check_references(settings: Settings) -> None:
    studies = [section for _, section in settings if isinstance(section, Lineup)]
    _require(
        "model",
        settings.definitions,
        *(settings.models or ()),
        *(name for name in settings.skip_models if name not in settings.recipes),
        *settings.gpu_models,
        *(settings.figures.models or ()),
        *settings.figures.skip_models,
        *settings.sequence.rcp_models,
        *(name for study in studies for name in study.models + study.on_request),
    )
    _require(
        "recipe",
        settings.recipes,
        *settings.published,
        *settings.prior.geometries.values(),
        *(recipe for _, recipes in settings.prior.experiments for recipe in recipes),
    )
    for name, definition in settings.definitions.items():
        if isinstance(definition, Pretrained):
            _require("recipe", settings.recipes, definition.recipe)
            network = settings.recipes[definition.recipe].network.kind
            if definition.kind != settings.recipes[definition.recipe].model_kind:
                raise TabsymError(
                    f"The model {name!r} is a {definition.kind}, but its recipe "
                    f"{definition.recipe!r} trains a {network} network. Name another recipe."
                )


def _require(kind: str, known: Iterable[str], *names: str) -> None:
    for name in names:
        if name not in known:
            raise unknown_name(kind, name, known)
