"""A user's own backbone as the mixer of a row-token PFN."""

from torch import Tensor

from tabsym.errors import TabsymError
from tabsym.importing import import_object
from tabsym.networks.blocks import Memory, Mixer
from tabsym.settings.recipes import Backbone


class ImportedMixer(Mixer):
    """Wraps a module that is built with the width, and called with (tokens, context_rows)."""

    def __init__(self, backbone: Backbone, width: int) -> None:
        super().__init__()
        self.path = backbone.path
        self.module = import_object(backbone.path)(width, **backbone.parameters)

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        mixed = self.module(tokens, context_rows)
        if getattr(mixed, "shape", None) != tokens.shape:
            raise TabsymError(
                f"{self.path} must return one tensor of its input's shape, {tuple(tokens.shape)}."
            )
        return mixed, ()

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        raise TabsymError(f"{self.path} has no isolated read-out. Use `readout: joint`.")

    def start_in_context(self, feature_width: int) -> None:
        """The module keeps its own initialisation."""
