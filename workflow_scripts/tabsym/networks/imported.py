"""A user's own network, or their backbone as the mixer of a row-token PFN."""

from typing import Any

from torch import Tensor, nn

from tabsym.errors import TabsymError
from tabsym.importing import import_object
from tabsym.networks.blocks import Memory, Mixer
from tabsym.priors.sampling import standardised
from tabsym.settings.recipes import ImportedNetwork, Source


class ImportedMixer(Mixer):
    """Wraps a module that is built with the width, and called with (tokens, context_rows)."""

    def __init__(self, backbone: Source, width: int) -> None:
        super().__init__()
        self.path = backbone.path
        self.module = _built(backbone, width)

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        mixed = self.module(tokens, context_rows)
        if getattr(mixed, "shape", None) != tokens.shape:
            raise TabsymError(
                f"{self.path} must return one tensor of its input's shape, {tuple(tokens.shape)}."
            )
        return mixed, ()

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        raise NotImplementedError("A backbone keeps no memory of its context.")

    def start_in_context(self, feature_width: int) -> None:
        if self.takes_the_start:
            self.module.start_in_context(feature_width)

    @property
    def takes_the_start(self) -> bool:
        return hasattr(self.module, "start_in_context")


class ImportedPFN(nn.Module):
    """Wraps a module that is called with (context, labels, queries), and returns logits."""

    def __init__(self, settings: ImportedNetwork) -> None:
        super().__init__()
        self.settings = settings
        self.module = _built(settings)

    def forward(self, context: Tensor, labels: Tensor, queries: Tensor) -> Tensor:
        try:
            logits = self.module(
                standardised(context, context), labels, standardised(queries, context)
            )
        except Exception as error:
            raise TabsymError(
                f"The network {self.settings.path} failed on a context of the shape "
                f"{tuple(context.shape)}: {type(error).__name__}: {error}"
            ) from error
        if not isinstance(logits, Tensor) or logits.shape[:-1] != queries.shape[:2]:
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise TabsymError(
                f"The network {self.settings.path} returned {found}. It must return logits of the "
                f"shape (tasks, queries, classes), here ({len(queries)}, {queries.shape[1]}, any)."
            )
        return logits


def _built(source: Source, *arguments: int) -> Any:
    build = import_object(source.path)
    try:
        module = build(*arguments, **source.parameters)
    except Exception as error:
        raise TabsymError(
            f"Cannot build {source.path} with the parameters {source.parameters}: "
            f"{type(error).__name__}: {error}"
        ) from error
    if not isinstance(module, nn.Module):
        raise TabsymError(
            f"{source.path} must give a torch.nn.Module, not {type(module).__name__}."
        )
    return module
