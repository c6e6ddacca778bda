"""State-space mixers: Mamba, Mamba-2 and Hydra.

Each works through a long sequence span by span and carries its state along. `read` treats a query
as the only row after the context, and one that the context cannot see.

Shapes: B batch, L length, Q queries, D width, I inner width, H heads, P channels of a head,
N state size.
"""

import math
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from tabsym.networks.blocks import QUIET, Memory, Mixer, descent_step, join, start_on_features
from tabsym.networks.convolution import ProjectedConvolution
from tabsym.networks.scans import scan
from tabsym.settings.recipes import RowNetwork

EXPANSION = 2
EPSILON = 1e-5
REACH = 3  # rows to either side: a causal convolution of width 4, a centred one of width 7
DEFAULT_STEPS = (0.001, 0.1)
START_RATE_SCALE = 0.005  # the in-context start forgets almost nothing


class StateSpaceMixer(Mixer):
    """All three mixers have a gate, step sizes, decay rates and the output projection."""

    convolution: ProjectedConvolution
    start_step: ClassVar[float]

    def __init__(self, settings: RowNetwork, *, step_inputs: int, rates: Tensor) -> None:
        super().__init__()
        self.inner = EXPANSION * settings.width
        self.reference_rows = settings.step_reference_rows
        self.gate = nn.Linear(settings.width, self.inner)
        self.to_steps = nn.Linear(step_inputs, len(rates))
        self.log_rates = nn.Parameter(rates.log())
        self.output = nn.Linear(self.inner, settings.width, bias=False)
        low, high = map(math.log, DEFAULT_STEPS)
        self._start_steps_at(torch.empty(len(rates)).uniform_(low, high).exp())

    @property
    def rates(self) -> Tensor:
        return -self.log_rates.exp()

    def steps(self, source: Tensor, context_rows: int) -> Tensor:
        """Scaling steps with the context's length makes the state an average, not a growing sum."""
        steps = functional.softplus(self.to_steps(source))
        return steps * (self.reference_rows / context_rows) if self.reference_rows else steps

    def finish(self, mixed: Tensor, tokens: Tensor) -> Tensor:
        output: Tensor = self.output(mixed * functional.silu(self.gate(tokens)))
        return output

    @torch.no_grad()
    def start_in_context(self, feature_width: int) -> None:
        width = len(self.output.weight)
        self.convolution.start_as_shift(slice(None), 0)
        self.convolution.projection.weight[: self.inner] = _both_signs(width)
        self.output.weight.copy_(descent_step(width, feature_width) @ _both_signs(width).T)
        self.log_rates.add_(math.log(START_RATE_SCALE))
        self._start_steps_at(torch.tensor(self.start_step))
        self.to_steps.weight.mul_(QUIET)
        self.gate.weight.mul_(QUIET)
        self.gate.bias.fill_(1.0)  # a gate around zero would scramble the signs of what was read

    @torch.no_grad()
    def _start_steps_at(self, steps: Tensor) -> None:
        self.to_steps.bias.copy_(steps.expm1().log())


class Mamba(StateSpaceMixer):
    """Mamba-1: causal, with a step size for each channel and a decay for each state entry."""

    start_step = 0.003  # small, because no norm follows its scan

    def __init__(self, settings: RowNetwork) -> None:
        inner, size = EXPANSION * settings.width, settings.state or 0
        rank = math.ceil(settings.width / 16)
        super().__init__(
            settings, step_inputs=rank, rates=torch.arange(1.0, size + 1).repeat(inner, 1)
        )
        self.sizes = [rank, size, size]
        self.convolution = ProjectedConvolution(settings.width, inner, before=REACH, after=0)
        self.selection = nn.Linear(inner, sum(self.sizes), bias=False)
        self.skip = nn.Parameter(torch.ones(inner))

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        state, outputs = None, []
        for span, window in self.convolution.windows(tokens):
            inputs = self.convolution(window)
            steps, writes, reads = self._select(inputs, context_rows)
            scanned, state = scan(inputs, steps, self.rates, writes, reads, state)
            outputs.append(self.finish(scanned + self.skip * inputs, span))
        assert state is not None
        return join(outputs), (state, self.convolution.tail(tokens))

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        state, tail = memory
        inputs = self.convolution.beside(tail, queries)
        steps, writes, reads = self._select(inputs, context_rows)
        kept = (steps[..., None] * self.rates).exp() * state[:, None]
        own = steps * (writes * reads).sum(-1, keepdim=True) + self.skip
        return self.finish(torch.einsum("bqin,bqn->bqi", kept, reads) + own * inputs, queries)

    @torch.no_grad()
    def start_in_context(self, feature_width: int) -> None:
        super().start_in_context(feature_width)
        width = len(self.output.weight)
        _, writes, reads = self.selection.weight.split(self.sizes)
        on_features = start_on_features(reads.new_empty(len(reads), width), feature_width)
        reads.copy_(writes.copy_(on_features @ _both_signs(width).T))
        self.skip.zero_()

    def _select(self, inputs: Tensor, context_rows: int) -> tuple[Tensor, Tensor, Tensor]:
        low_rank, writes, reads = self.selection(inputs).split(self.sizes, dim=-1)
        return self.steps(low_rank, context_rows), writes, reads


class HeadedMixer(StateSpaceMixer):
    """Mamba-2 and Hydra have heads, a data-dependent diagonal and a norm before the gate."""

    start_step = 0.03

    def __init__(self, settings: RowNetwork, *, directions: int) -> None:
        rates = torch.empty(directions * settings.heads).uniform_(1, 16)
        super().__init__(settings, step_inputs=settings.width, rates=rates)
        self.heads = settings.heads
        # The convolution's channels: x, then B and C of each direction.
        self.sizes = [self.inner] + [settings.state or 0] * (2 * directions)
        self.convolution = ProjectedConvolution(
            settings.width, sum(self.sizes), before=REACH, after=REACH * (directions - 1)
        )
        self.diagonal = nn.Linear(self.inner, self.heads)
        nn.init.ones_(self.diagonal.bias)

    def parts(self, convolved: Tensor) -> list[Tensor]:
        """x as (B, L, H, P), then B and C of each direction as (B, L, N)."""
        inputs, *vectors = convolved.split(self.sizes, dim=-1)
        return [inputs.unflatten(-1, (self.heads, -1)), *vectors]

    def combine(self, scanned: Tensor, inputs: Tensor, tokens: Tensor) -> Tensor:
        mixed = torch.addcmul(scanned, inputs, self.diagonal(inputs.flatten(2))[..., None])
        return self.finish(_rms_norm(mixed.flatten(2)), tokens)

    @torch.no_grad()
    def start_in_context(self, feature_width: int) -> None:
        super().start_in_context(feature_width)
        for parameter in self.diagonal.parameters():
            parameter.mul_(QUIET)
        _, *vectors = self.convolution.projection.weight.split(self.sizes)
        for writes, reads in zip(vectors[::2], vectors[1::2], strict=True):
            reads.copy_(start_on_features(writes, feature_width))


class Mamba2(HeadedMixer):
    """The causal half of Hydra."""

    def __init__(self, settings: RowNetwork) -> None:
        super().__init__(settings, directions=1)

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        state, outputs = None, []
        for span, window in self.convolution.windows(tokens):
            inputs, writes, reads = self.parts(self.convolution(window))
            steps = self.steps(span, context_rows)
            scanned, state = scan(inputs, steps, self.rates, writes, reads, state)
            outputs.append(self.combine(scanned, inputs, span))
        assert state is not None
        return join(outputs), (state, self.convolution.tail(tokens))

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        state, tail = memory
        inputs, writes, reads = self.parts(self.convolution.beside(tail, queries))
        steps = self.steps(queries, context_rows)[..., None]
        kept = (steps * self.rates[:, None]).exp() * _look_up(state, reads)
        own = steps * (writes * reads).sum(-1)[..., None, None] * inputs
        return self.combine(kept + own, inputs, queries)


class Hydra(HeadedMixer):
    """Quasiseparable: a forward and a backward scan, each shifted by one, and a diagonal."""

    def __init__(self, settings: RowNetwork) -> None:
        super().__init__(settings, directions=2)

    def forward(self, tokens: Tensor, context_rows: int) -> tuple[Tensor, Memory]:
        forward, backward = (_ShiftedScan(rates) for rates in self.rates.chunk(2))
        pending = []
        for span, window in self.convolution.windows(tokens):
            inputs, writes, reads, *for_backward = self.parts(self.convolution(window))
            steps, backward_steps = self.steps(span, context_rows).chunk(2, dim=-1)
            from_earlier = forward.advance(inputs, steps, writes, reads)
            pending.append((span, from_earlier, (inputs, backward_steps, *for_backward)))
        outputs = []
        while pending:
            span, from_earlier, arguments = pending.pop()
            from_later = backward.advance(*(part.flip(1) for part in arguments)).flip(1)
            outputs.append(self.combine(from_earlier + from_later, arguments[0], span))
        assert forward.state is not None
        return join(outputs[::-1]), (forward.state, self.convolution.tail(tokens))

    def read(self, queries: Tensor, memory: Memory, context_rows: int) -> Tensor:
        state, tail = memory
        inputs = self.parts(self.convolution.beside(tail, queries))[0]
        reads = self.parts(self.convolution.beside(tail, queries, lag=1))[2]
        return self.combine(_look_up(state, reads), inputs, queries)

    @torch.no_grad()
    def start_in_context(self, feature_width: int) -> None:
        super().start_in_context(feature_width)
        # After the shift, a row receives what its neighbour's C has read. So C must look one row
        # ahead, in the direction of its scan, for a row to look up its own features.
        size = self.sizes[1]
        forward_reads = self.inner + size
        self.convolution.start_as_shift(slice(forward_reads, forward_reads + size), 1)
        self.convolution.start_as_shift(slice(-size, None), -1)


class _ShiftedScan:
    """One direction of Hydra, fed span by span. A row gets the output of the row before it."""

    def __init__(self, rates: Tensor) -> None:
        self.rates = rates
        self.state: Tensor | None = None
        self.last: Tensor | None = None

    def advance(self, inputs: Tensor, steps: Tensor, writes: Tensor, reads: Tensor) -> Tensor:
        scanned, self.state = scan(inputs, steps, self.rates, writes, reads, self.state)
        first = torch.zeros_like(scanned[:, :1]) if self.last is None else self.last
        self.last = scanned[:, -1:]
        return torch.cat([first, scanned[:, :-1]], dim=1)


def _both_signs(width: int) -> Tensor:
    """(2D, D). As silu(u) - silu(-u) = u, the transpose undoes this map through the activation."""
    return torch.cat([torch.eye(width), -torch.eye(width)])


def _rms_norm(rows: Tensor) -> Tensor:
    """Normalise with no learned gain, which the output projection would only duplicate."""
    mean_square = torch.linalg.vector_norm(rows, dim=-1, keepdim=True).square() / rows.shape[-1]
    normed: Tensor = rows * (mean_square + EPSILON).rsqrt()
    return normed


def _look_up(state: Tensor, reads: Tensor) -> Tensor:
    return torch.einsum("bhpn,bqn->bqhp", state, reads)


MIXERS: dict[str, type[Mamba | Mamba2 | Hydra]] = {"mamba": Mamba, "mamba2": Mamba2, "hydra": Hydra}
