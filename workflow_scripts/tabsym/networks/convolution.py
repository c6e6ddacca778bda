"""The projection and short convolution with which every state-space mixer begins.

Shapes: B batch, L length, Q queries, D width, C channels.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.blocks import span_rows


class ProjectedConvolution(nn.Module):
    """SiLU of a depthwise convolution, over `before` earlier and `after` later projected rows."""

    def __init__(self, width: int, channels: int, *, before: int, after: int) -> None:
        super().__init__()
        self.before, self.after = before, after
        # With no bias, padding the tokens with zeros is the same as padding their projections.
        self.projection = nn.Linear(width, channels, bias=False)
        taps = before + 1 + after
        self.taps = nn.Parameter(torch.empty(channels, taps).uniform_(-1, 1) / taps**0.5)
        self.bias = nn.Parameter(torch.zeros(channels))

    def windows(self, tokens: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Each span of `tokens`, and that span with the neighbouring rows that `forward` needs."""
        if torch.compiler.is_compiling():  # a loop would tie the graph to one length
            yield tokens, functional.pad(tokens, (0, 0, self.before, self.after))
            return
        rows, length = span_rows(tokens), tokens.shape[1]
        for start in range(0, length, rows):
            first, last = start - self.before, min(start + rows, length) + self.after
            beyond_the_ends = (0, 0, max(-first, 0), max(last - length, 0))
            window = functional.pad(tokens[:, max(first, 0) : last], beyond_the_ends)
            yield tokens[:, start : start + rows], window

    def forward(self, window: Tensor) -> Tensor:
        """(B, before + L + after, D) to (B, L, C)."""
        return functional.silu(self._convolve(window))

    def tail(self, tokens: Tensor) -> Tensor:
        """The last rows of a context: all that `beside` needs of it."""
        rows = self.before + 1
        return functional.pad(tokens[:, -rows:], (0, 0, rows, 0))[:, -rows:]

    def beside(self, tail: Tensor, queries: Tensor, *, lag: int = 0) -> Tensor:
        """The output (B, Q, C), `lag` rows before each query, if it alone followed the context."""
        alone = functional.pad(tail, (0, 0, 0, 1 + self.after))
        window = alone[:, 1 - lag : alone.shape[1] - lag]
        own_share = self.projection(queries) * self.taps[:, self.before + lag]
        return functional.silu(self._convolve(window) + own_share)

    @torch.no_grad()
    def start_as_shift(self, channels: slice, offset: int) -> None:
        """Make `channels` copy the row that lies `offset` rows later."""
        self.taps[channels] = 0
        self.taps[channels, self.before + offset] = 1

    def _convolve(self, window: Tensor) -> Tensor:
        return depthwise(self.projection(window), self.taps, self.bias)


def depthwise(rows: Tensor, taps: Tensor, bias: Tensor) -> Tensor:
    """Convolve each channel of (B, L, C) with its row of `taps`, without padding."""
    if torch.compiler.is_compiling():  # Inductor fails on conv2d with a dynamic length
        length = rows.shape[1] - taps.shape[1] + 1
        shifted = (rows.narrow(1, tap, length) * taps[:, tap] for tap in range(taps.shape[1]))
        return sum(shifted, bias).to(rows.dtype)
    if not rows.is_cpu:
        return _as_an_image(rows, taps, bias, flat_axis=1)
    # On a CPU, the backward pass is three times as fast for a tall image as for a wide one.
    with torch.autocast("cpu", enabled=False):
        return _as_an_image(rows.to(taps.dtype), taps, bias, flat_axis=2).to(rows.dtype)


def _as_an_image(rows: Tensor, taps: Tensor, bias: Tensor, *, flat_axis: int) -> Tensor:
    """Convolve the rows as an image with the channels last, which needs no transposed copy."""
    image, kernel = rows.unsqueeze(flat_axis), taps.unsqueeze(flat_axis)
    filtered = functional.conv2d(image.permute(0, 3, 1, 2), kernel[:, None], bias, groups=len(taps))
    return filtered.permute(0, 2, 3, 1).select(flat_axis, 0)
