"""Looking models and recipes up by their names. This needs none of the workflow's settings."""

from collections.abc import Collection, Mapping
from functools import cache, cached_property
from typing import Any

from pydantic import PositiveInt

from tabsym.errors import TabsymError, require_known
from tabsym.models.kinds import Definition, Imported, ModelDefinition, Pretrained
from tabsym.models.names import ALIASES, Name, variants, with_seed
from tabsym.settings.loading import layered, merge, validated
from tabsym.settings.recipes import Recipe
from tabsym.settings.section import Section
from tabsym.settings.values import FileName, Names


class Model(Section):
    name: str
    base: str
    size: str = ""  # "main", or a word of the base's `sizes`
    pretraining_seed: int = 0
    first_seed: str  # the model that this one repeats with another seed, or else its own name
    is_own: bool = False  # a user defined it
    definition: ModelDefinition
    recipe: Recipe | None = None

    @property
    def recipe_name(self) -> str:
        return getattr(self.definition, "recipe", "")

    @property
    def is_trained(self) -> bool:
        return getattr(self.definition, "trained", True)

    @property
    def runs_own_code(self) -> bool:
        """Whether the model runs a user's code, or was trained with it."""
        return isinstance(self.definition, Imported) or bool(self.recipe and self.recipe.own_code)

    def is_among(self, names: Collection[str]) -> bool:
        """A model's name stands for all its seeds."""
        return self.name in names or self.first_seed in names


class _Definitions(Section):
    """Validating a definition through this makes an error name its place in the settings."""

    definitions: dict[str, ModelDefinition]


class Catalogue(Section):
    # An entry with a `kind` is a base. One without changes the variant of that name.
    definitions: dict[FileName, dict[str, Any]]
    recipes: dict[FileName, Recipe]
    published: Names = ()
    pretraining_seeds: PositiveInt = 1

    @staticmethod
    def of_preset(preset: str) -> "Catalogue":
        config = layered({"preset": preset}).config
        return validated(Catalogue, {key: config[key] for key in Catalogue.model_fields})

    @cached_property
    def every_recipe(self) -> dict[str, Recipe]:
        """With the further seeds. A published recipe has only those that the settings spell out."""
        further = {
            with_seed(name, seed): recipe.model_copy(update={"seed": recipe.seed + seed})
            for seed in range(1, self.pretraining_seeds)
            for name, recipe in self.recipes.items()
            if name not in self.published
        }
        return self.recipes | {name: further[name] for name in further if name not in self.recipes}

    @cached_property
    def generated(self) -> dict[str, tuple[Name, dict[str, Any]]]:
        """Every model's name, with its parts and its definition."""
        bases = {name: entry for name, entry in self.definitions.items() if "kind" in entry}
        found: dict[str, tuple[Name, dict[str, Any]]] = {}
        for base, entry in bases.items():
            for name, definition in variants(base, entry, self.pretraining_seeds):
                if name == Name(base) and definition == found.get(base, (name, None))[1]:
                    continue  # a variant that the settings merely spell out
                if name.seed and definition["recipe"] not in self.every_recipe:
                    continue
                # Where two bases generate a name, the longer one has it: a user's own wins.
                if len(base) >= len(found.get(str(name), (name,))[0].base):
                    found[str(name)] = name, definition
        return {alias: found[str(name)] for alias, name in ALIASES.items()} | found

    def model(self, name: str) -> Model:
        """Return the model of that name. Under an alias, it still has its generated name."""
        require_known("model", self.generated, name)
        parts, entry = self.generated[name]
        first = str(parts._replace(seed=0))
        for changed in dict.fromkeys([first, name, str(parts)]):
            if "kind" not in (changes := self.definitions.get(changed, {})):
                entry = merge(entry, changes)
        if parts.seed:
            entry = entry | {"recipe": with_seed(self.model(first).recipe_name, parts.seed)}
        definition = validated(_Definitions, {"definitions": {name: entry}}).definitions[name]
        recipe = self._recipe_of(name, definition)
        is_repeat = parts.seed and differ_only_in_seed(recipe, self.model(first).recipe)
        ours = built_in().definitions.get(parts.base, {})
        is_own = ours.get("kind") != definition.kind or bool(parts.seed and not is_repeat)
        is_own |= bool(recipe and recipe.own_code)
        return Model(
            name=str(parts),
            base=parts.base,
            size=parts.size or ("main" if entry.get("sizes") else ""),
            pretraining_seed=parts.seed if is_repeat else 0,
            first_seed=first if is_repeat else str(parts),
            is_own=is_own,
            definition=definition,
            recipe=recipe,
        )

    def seeds_of(self, model: Model) -> list[Model]:
        names = (with_seed(model.name, seed) for seed in range(self.pretraining_seeds))
        return [self.model(name) for name in names if name in self.generated]

    def check_definitions(self) -> None:
        for name, entry in self.definitions.items():
            if name not in self.generated:
                validated(_Definitions, {"definitions": {name: entry}})  # it lacks its `kind`
            self.model(name)

    def _recipe_of(self, name: str, definition: Definition) -> Recipe | None:
        if not isinstance(definition, Pretrained):
            return None
        require_known("recipe", self.every_recipe, definition.recipe)
        recipe = self.every_recipe[definition.recipe]
        if not definition.takes(recipe.network):
            raise TabsymError(
                f"The model {name!r} is a {definition.kind}, but its recipe {definition.recipe!r} "
                f"trains a {recipe.network.kind} network. Name another recipe."
            )
        return recipe


@cache
def built_in() -> Catalogue:
    return Catalogue.of_preset("standard")


def differ_only_in_seed(one: Recipe | None, other: Recipe | None) -> bool:
    return bool(one and other and one.model_copy(update={"seed": other.seed}) == other)


def matching_transformer(recipe: Recipe, transformers: Mapping[str, Recipe]) -> str | None:
    """Return the Transformer that a network is compared with: the one with the same prior and
    trainer or, failing that, with one of the two."""
    shared = {
        name: (other.prior == recipe.prior, other.trainer == recipe.trainer)
        for name, other in transformers.items()
    }
    return max((name for name in shared if any(shared[name])), key=shared.__getitem__, default=None)
