"""The row-token PFN of TabPFN v1, with attention or a state-space model as its mixer.

Shapes: B tasks, N context rows, Q queries, P features, D width, C classes.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from tabsym.networks.blocks import QUIET, Attention, Block, Memory, Mixer, in_spans, mlp
from tabsym.networks.imported import ImportedMixer
from tabsym.settings.recipes import RowNetwork

CLIP_SIGMAS = 4.0


class Scaling(NamedTuple):
    """Column statistics of a context."""

    mean: Tensor  # (B, 1, P)
    precision: Tensor  # (B, 1, P) one over the standard deviation; 0 for a constant column


class ContextMemory(NamedTuple):
    """All that isolated queries need to know of a context."""

    rows: int
    scaling: Scaling
    layers: list[Memory]


class RowPFN(nn.Module):
    def __init__(self, settings: RowNetwork) -> None:
        super().__init__()
        self.settings = settings
        width = settings.width
        self.feature_embedding = nn.Linear(settings.max_features, width)
        self.label_embedding: nn.Embedding | ScalarLabel
        if settings.label_encoding == "scalar":
            self.label_embedding = ScalarLabel(1, width)
        else:
            self.label_embedding = nn.Embedding(settings.max_classes, width)
        blocks = [
            Block(_mixer(settings), width, settings.feed_forward) for _ in range(settings.layers)
        ]
        self.blocks = nn.ModuleList(blocks)
        self.norm = nn.LayerNorm(width)
        self.head = mlp(width, settings.head_hidden, settings.max_classes)
        if settings.in_context_start:
            self._start_in_context(blocks)

    def forward(self, context: Tensor, labels: Tensor, queries: Tensor) -> Tensor:
        """The joint read-out: context (B, N, P) and queries (B, Q, P) pass as one sequence."""
        scaling, rows = _scaling(context), context.shape[1]
        asked = in_spans(lambda span: self._embed(span, scaling), queries)
        tokens = torch.cat([self._embed_context(context, labels, scaling), asked], dim=1)
        return self.logits_of_tokens(tokens, rows)

    def logits_of_tokens(self, tokens: Tensor, rows: int) -> Tensor:
        """The trunk and the head, which never see a feature. The first `rows` are the context."""
        for block in self.blocks:
            if self.settings.recompute and torch.is_grad_enabled():
                tokens, _ = checkpoint(block, tokens, rows, use_reentrant=False)
            else:
                tokens, _ = block(tokens, rows)
        return self._logits(tokens[:, rows:])

    def remember(self, context: Tensor, labels: Tensor) -> ContextMemory:
        """The first half of the isolated read-out: one pass over the context alone."""
        scaling, rows = _scaling(context), context.shape[1]
        tokens, layers = self._embed_context(context, labels, scaling), []
        for block in self.blocks:
            tokens, memory = block(tokens, rows)
            layers.append(memory)
        return ContextMemory(rows, scaling, layers)

    def read(self, memory: ContextMemory, queries: Tensor) -> Tensor:
        """The second half: logits (B, Q, C) of queries that see the context and nothing else."""

        def answer(span: Tensor) -> Tensor:
            tokens = self._embed(span, memory.scaling)
            for block, layer in zip(self.blocks, memory.layers, strict=True):
                tokens = cast(Block, block).read(tokens, layer, memory.rows)
            return self._logits(tokens)

        return in_spans(answer, queries)

    def _embed(self, span: Tensor, scaling: Scaling) -> Tensor:
        used = (scaling.precision > 0).sum(dim=-1, keepdim=True).clamp(min=1)
        gain = self.settings.max_features / used.to(span.dtype)
        if self.settings.feature_scaling == "root":
            gain = gain.sqrt()
        scores = _soft_clip((span - scaling.mean) * scaling.precision) * gain
        # Leaving out the weights of unused columns equals padding the row with zeros.
        weight = self.feature_embedding.weight[:, : span.shape[-1]]
        return functional.linear(scores.to(weight.dtype), weight, self.feature_embedding.bias)

    def _embed_context(self, context: Tensor, labels: Tensor, scaling: Scaling) -> Tensor:
        return in_spans(
            lambda rows, codes: self._embed(rows, scaling) + self.label_embedding(codes),
            context,
            labels,
        )

    def _logits(self, tokens: Tensor) -> Tensor:
        logits: Tensor = self.head(self.norm(tokens))
        return logits

    @torch.no_grad()
    def _start_in_context(self, blocks: list[Block]) -> None:
        """Start as gradient descent on a kernel regression, one step to a layer.

        Features fill the front of a token and each class has one entry at its end. As the mixers
        subtract averages over similar rows, a context row's class entries become its residuals and
        a query's become minus its prediction, which the head reads.
        """
        width, classes = self.settings.width, self.settings.max_classes
        feature_width, most = width - classes, self.settings.max_features
        features = self.feature_embedding.weight
        features.normal_(std=feature_width**-0.5)
        features[:, :feature_width] = torch.eye(width, feature_width)[:, :most]
        features[feature_width:] = 0
        self.feature_embedding.bias.zero_()
        features *= (width / most) ** 0.5
        self.label_embedding.weight.copy_(0.5 * width**0.5 * torch.eye(width)[feature_width:])
        for block in blocks:
            block.start_in_context(feature_width)
        hidden, logits = (cast(nn.Linear, self.head[index]).weight for index in (0, 2))
        hidden[:classes] = -torch.eye(width)[feature_width:]
        logits *= QUIET
        logits[:, :classes] = 2 * torch.eye(classes)


class ScalarLabel(nn.Linear):
    """Feed the class number itself, as TabPFN v1 and the state-space paper's code do."""

    def forward(self, codes: Tensor) -> Tensor:
        return super().forward(codes[..., None].to(self.weight.dtype))


def _mixer(settings: RowNetwork) -> Mixer:
    if settings.mixer == "attention":
        return Attention(settings.width, settings.heads)
    if settings.backbone:
        return ImportedMixer(settings.backbone, settings.width)
    from tabsym.networks.ssm import MIXERS  # here, because attention needs no numba

    return MIXERS[settings.mixer](settings)


def _scaling(context: Tensor) -> Scaling:
    mean = context.mean(dim=1, keepdim=True)
    squares = in_spans(lambda span: (span - mean).square().sum(dim=1, keepdim=True), context)
    spread = (squares.sum(dim=1, keepdim=True) / context.shape[1]).sqrt()
    varies = context.amax(dim=1, keepdim=True) > context.amin(dim=1, keepdim=True)
    return Scaling(mean, torch.where(varies & (spread > 0), 1 / spread, 0))


def _soft_clip(scores: Tensor) -> Tensor:
    """The identity within CLIP_SIGMAS, logarithmic beyond."""
    clipped = scores.clamp(-CLIP_SIGMAS, CLIP_SIGMAS)
    excess = scores - clipped
    return clipped + excess.abs().log1p().copysign(excess)
