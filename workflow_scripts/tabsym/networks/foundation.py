"""The networks of the tabpfn and tabicl packages, in the form that our trainer takes.

Shapes: T tasks, N context rows, M queries, P features, K classes.
"""

import importlib
import math
from abc import ABC, abstractmethod
from functools import partial
from types import ModuleType
from typing import Any

import torch
from torch import Tensor, nn

from tabsym.errors import TabsymError
from tabsym.settings.recipes import TabICLNetwork, TabPFNv2Network


class PackageNetwork(nn.Module, ABC):
    """`model` is the package's module, and `config` is what the package builds it from."""

    model: nn.Module
    config: dict[str, Any]
    settings: TabPFNv2Network | TabICLNetwork

    def forward(self, context: Tensor, labels: Tensor, queries: Tensor) -> Tensor:
        """Logits (T, M, K) from context (T, N, P), labels (T, N) and queries (T, M, P)."""
        # Both packages' classifiers number the context's classes without gaps.
        classes = torch.arange(self.settings.max_classes, device=labels.device)
        present = (labels[..., None] == classes).any(dim=1)
        ranks = (present.cumsum(dim=1) - 1).clamp(min=0)
        rows = torch.cat([context, queries], dim=1).float()
        by_rank = self._logits(rows, ranks.gather(1, labels).float())
        logits = by_rank.gather(2, ranks[:, None].expand_as(by_rank))
        absent = ~present[:, None]
        known = logits.masked_fill(absent, -torch.inf).log_softmax(dim=-1)
        return known.masked_fill(absent, -math.log(labels.shape[1]))

    @abstractmethod
    def _logits(self, rows: Tensor, labels: Tensor) -> Tensor: ...


class TabPFNv2(PackageNetwork):
    def __init__(self, settings: TabPFNv2Network) -> None:
        super().__init__()
        architecture = import_package("tabpfn.architectures.tabpfn_v2")
        self.settings = settings
        self.config = {
            "emsize": settings.width,
            "nlayers": settings.layers,
            "nhead": settings.heads,
            "features_per_group": settings.features_per_group,
            "max_num_classes": settings.max_classes,
        }
        self.model = architecture.get_architecture(architecture.TabPFNV2Config(**self.config))
        embedding = self.model.get_submodule("feature_positional_embedding_embeddings")
        embedding.register_forward_pre_hook(partial(_as_drawn_on_a_cpu, self.model.seed))
        if settings.in_context_start:
            self._start_as_a_smoother()

    @torch.no_grad()
    def _start_as_a_smoother(self) -> None:
        """Let each cell attend to similar cells from the first step, which shortens the plateau."""
        for block in self.model.get_submodule("blocks").children():
            cells = block.get_submodule("per_column_attention_between_cells")
            keys = cells.get_parameter("k_projection.weight")
            # Queries read only the first head's keys, so every head starts with those.
            first = keys[: len(keys) // self.settings.heads]
            shared = first.repeat(self.settings.heads, 1)
            keys.copy_(shared)
            cells.get_parameter("q_projection.weight").copy_(shared)
            features = block.get_submodule("per_sample_attention_between_features")
            values = nn.init.orthogonal_(features.get_parameter("v_projection.weight"))
            features.get_parameter("out_projection.weight").copy_(values.T)
        # Small column embeddings leave the similarity to the values.
        for parameter in self.model.get_submodule(
            "feature_positional_embedding_embeddings"
        ).parameters():
            parameter.mul_(0.5)

    def _logits(self, rows: Tensor, labels: Tensor) -> Tensor:
        logits: Tensor = self.model(rows.transpose(0, 1), labels.T.contiguous())
        return logits.transpose(0, 1)


def _as_drawn_on_a_cpu(seed: int, _: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """The package draws the columns' fixed random vectors on their device, and a GPU's generator
    gives other vectors than those that the weights were trained with."""
    (drawn,) = inputs
    return torch.randn(drawn.shape, generator=torch.Generator().manual_seed(seed)).to(drawn)


class TabICL(PackageNetwork):
    def __init__(self, settings: TabICLNetwork) -> None:
        super().__init__()
        self.settings = settings
        self.config = {
            "max_classes": settings.max_classes,
            "embed_dim": settings.width,
            "col_num_blocks": settings.column_layers,
            "col_nhead": settings.heads,
            "col_num_inds": settings.inducing_points,
            "row_num_blocks": settings.row_layers,
            "row_nhead": settings.heads,
            "row_num_cls": settings.row_tokens,
            "icl_num_blocks": settings.layers,
            "icl_nhead": settings.heads,
            # Where the second version differs from the package's defaults.
            "row_rope_interleaved": False,
            "zero_init": False,
        }
        self.model = import_package("tabicl._model.tabicl").TabICL(**self.config)

    @property
    def fused_projections(self) -> list[Tensor]:
        """Matrices for Muon that belong to no linear layer."""
        layers = (layer for layer in self.modules() if isinstance(layer, nn.MultiheadAttention))
        return [layer.in_proj_weight for layer in layers]

    def _logits(self, rows: Tensor, labels: Tensor) -> Tensor:
        # Its evaluation mode wants the same classes in every task. There is no dropout to turn off.
        try:
            logits: Tensor = self.model.train()(rows, labels)
        finally:
            self.model.train(self.training)
        return logits


def import_package(module: str) -> ModuleType:
    """A module of tabpfn or tabicl. Each has an extra of its own name."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        extra = module.partition(".")[0]
        raise TabsymError(
            f"This model needs the package {error.name}. Install tabsym's `{extra}` extra."
        ) from error
