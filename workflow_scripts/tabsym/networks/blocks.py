"""The pre-norm residual block that every network here is made of, and its attention mixer.

Shapes: B batch, L tokens, Q queries, D width, H heads.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

# Long sequences are worked through in spans, whose temporaries stay small and in the cache.
CPU_SPAN_ROWS = 2048
GPU_SPAN_ROWS = 2**16

# The in-context start: how far a layer moves a token, and how small its other weights begin.
FEATURE_STEP, LABEL_STEP = 0.1, 0.2
QUIET = 0.1

Memory = tuple[Tensor, ...]


def span_rows(tokens: Tensor) -> int:
    return CPU_SPAN_ROWS if tokens.is_cpu else GPU_SPAN_ROWS


def join(spans: list[Tensor]) -> Tensor:
    return spans[0] if len(spans) == 1 else torch.cat(spans, dim=1)


def in_spans(rowwise: Callable[..., Tensor], *sequences: Tensor) -> Tensor:
    if torch.compiler.is_compiling():  # a loop would tie the graph to one length
        return rowwise(*sequences)
    spans = (sequence.split(span_rows(sequence), dim=1) for sequence in sequences)
    return join([rowwise(*aligned) for aligned in zip(*spans, strict=True)])


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


def start_on_features(weight: Tensor, feature_width: int) -> Tensor:
    """Fill `weight` with a random orthogonal map of the first `feature_width` inputs."""
    weight.zero_()
    weight[:, :feature_width] = nn.init.orthogonal_(weight.new_empty(len(weight), feature_width))
    return weight


def descent_step(width: int, feature_width: int) -> Tensor:
    """The (D, D) map from what a mixer has averaged to the change that it makes to a token."""
    is_feature = torch.arange(width) < feature_width
    return torch.diag(-torch.where(is_feature, FEATURE_STEP, LABEL_STEP))


class Mixer(nn.Module, ABC):
    """The part of a block that moves information between tokens."""

    @abstractmethod
    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        """Mix (B, L, D) tokens, the first `context_rows` of which are context."""

    @abstractmethod
    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        """Let each of (B, Q, D) queries read the memory of a context, and write nothing."""

    @abstractmethod
    def start_in_context(self, feature_width: int) -> None:
        """Initialise to subtract from each token an average of the context rows that resemble it.

        Resemblance is measured on the first `feature_width` entries of a token.
        """


class Attention(Mixer):
    """Every token attends to the context tokens. There are no positions."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # softmax would cancel a bias
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        memory = self.remember(tokens[:, :context_rows])
        return self.read(tokens, memory, context_rows), memory

    def remember(self, context: Tensor) -> Memory:
        return self._split(self.key(context)), self._split(self.value(context))

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        mixed = _attend(self._split(self.query(queries)), *memory)
        output: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return output

    @torch.no_grad()
    def start_in_context(self, feature_width: int) -> None:
        self.key.weight.copy_(start_on_features(self.query.weight, feature_width))
        nn.init.eye_(self.value.weight)
        self.output.weight.copy_(2 * descent_step(len(self.output.weight), feature_width))
        for layer in (self.query, self.value, self.output):
            layer.bias.zero_()

    def _split(self, tokens: Tensor) -> Tensor:
        """(B, L, D) to (B, H, L, D / H)."""
        return tokens.reshape(*tokens.shape[:2], self.heads, -1).transpose(1, 2)


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if queries.is_cpu and queries.dtype == torch.bfloat16:  # the fused kernel is 3 times slower
        return torch.softmax(queries * queries.shape[-1] ** -0.5 @ keys.mT, dim=-1) @ values
    return functional.scaled_dot_product_attention(queries, keys, values)


class Block(nn.Module):
    """A mixer and then a feed-forward layer, which a `hidden` width of 0 leaves out."""

    def __init__(self, mixer: Mixer, width: int, hidden: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mixer = mixer
        self.feed_forward = (
            nn.Sequential(nn.LayerNorm(width), *mlp(width, hidden, width)) if hidden else None
        )

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        mixed, memory = self.mixer(self.norm(tokens), context_rows)
        return in_spans(self._finish, tokens, mixed), memory

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        return self._finish(queries, self.mixer.read(self.norm(queries), memory, context_rows))

    @torch.no_grad()
    def start_in_context(self, feature_width: int) -> None:
        self.mixer.start_in_context(feature_width)
        if self.feed_forward is not None:
            for parameter in self.feed_forward[-1].parameters():
                parameter.mul_(QUIET)

    def _finish(self, tokens: Tensor, mixed: Tensor) -> Tensor:
        tokens = tokens + mixed
        return tokens if self.feed_forward is None else tokens + self.feed_forward(tokens)


class SetTransformer(nn.Module):
    """Self-attention over an unordered set of (B, L, D) tokens."""

    def __init__(self, *, width: int, heads: int, layers: int, hidden: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            Block(Attention(width, heads), width, hidden) for _ in range(layers)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor) -> Tensor:
        for block in self.blocks:
            tokens, _ = block(tokens, tokens.shape[1])
        normed: Tensor = self.norm(tokens)
        return normed

    def first_token(self, tokens: Tensor) -> Tensor:
        """(B, D): the first token of `forward`, without the last layer's work on the others."""
        *blocks, last = cast(list[Block], list(self.blocks))
        for block in blocks:
            tokens, _ = block(tokens, tokens.shape[1])
        memory = cast(Attention, last.mixer).remember(last.norm(tokens))
        normed: Tensor = self.norm(last.read(tokens[:, :1], memory, tokens.shape[1])[:, 0])
        return normed
