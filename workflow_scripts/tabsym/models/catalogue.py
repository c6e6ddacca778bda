"""The models and recipes of config.yaml. They load without the workflow's settings."""

from tabsym.errors import TabsymError, require_known
from tabsym.models.kinds import Imported, ModelDefinition, Pretrained
from tabsym.settings.loading import layered, validated
from tabsym.settings.recipes import Recipe
from tabsym.settings.section import Section
from tabsym.settings.values import FileName


class Catalogue(Section):
    definitions: dict[FileName, ModelDefinition]
    recipes: dict[FileName, Recipe]

    @staticmethod
    def of_preset(preset: str) -> "Catalogue":
        config = layered({"preset": preset}).config
        return validated(Catalogue, {key: config[key] for key in Catalogue.model_fields})

    def check_references(self) -> None:
        for name, definition in self.definitions.items():
            if isinstance(definition, Pretrained):
                require_known("recipe", self.recipes, definition.recipe)
                network = self.recipes[definition.recipe].network
                if not definition.takes(network):
                    raise TabsymError(
                        f"The model {name!r} is a {definition.kind}, but its recipe "
                        f"{definition.recipe!r} trains a {network.kind} network. Name another "
                        "recipe."
                    )

    def is_own(self, model: str) -> bool:
        """Whether the model runs a user's code, or was trained with it."""
        if isinstance(definition := self.definitions[model], Pretrained):
            return bool(self.recipes[definition.recipe].own_code)
        return isinstance(definition, Imported)
