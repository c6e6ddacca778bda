"""TabPFN v1's prior of random causal MLPs (its Table 5), drawn in torch on any device.

Whatever decides a shape or a branch is drawn on the host, so nothing waits for the device. The
tasks of a group are padded to one depth and width, and masks switch the rest off. A GPU takes the
batch as one group. A CPU would spend its time on the padding, so it takes the tasks one by one.

Shapes: T tasks, W nodes of a layer, R rows, P features.
"""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from tabsym.priors.batch import sent_to
from tabsym.priors.causal_design import MAX_LEVELS, RELU, TANH, Design, draw_design

LARGEST_VALUE = 1e15  # its square still fits a float32


def causal_mlp(
    rows: int,
    rng: np.random.Generator,
    *,
    tasks: int,
    device: str = "cpu",
    max_features: int,
    max_classes: int,
    narrowness: float = 1.0,
    candidates: float = 1.0,
    normalised_share: float = 0.0,
) -> tuple[Tensor, Tensor]:
    count = math.ceil(tasks * candidates)
    design = draw_design(count, rng, max_features, max_classes, narrowness, normalised_share)
    draws = _Draws(torch.device(device), rng)
    groups = np.arange(count).reshape((-1, 1) if device == "cpu" else (1, -1))
    columns = int(design.features.max())
    with torch.inference_mode(), torch.autocast(draws.device.type, enabled=False):
        drawn = [_tasks(design.of(group), rows, draws, count > tasks) for group in groups]
    features = torch.cat([functional.pad(x.mT, (0, columns - x.shape[1])) for x, _, _ in drawn])
    labels = torch.cat([y for _, y, _ in drawn])
    if count == tasks:
        return features, labels
    kept = torch.cat([signal for _, _, signal in drawn]).topk(tasks).indices
    return features[kept], labels[kept]


class _Draws:
    """Random tensors on one device, which leave torch's own generator alone."""

    def __init__(self, device: torch.device, rng: np.random.Generator) -> None:
        self.device, self.rng = device, rng
        self.generator = torch.Generator(device).manual_seed(int(rng.integers(2**63)))

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self.generator, device=self.device)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def positions(self, count: int) -> Tensor:
        return torch.arange(count, device=self.device)[:, None]

    def of_tasks(self, values: NDArray[Any]) -> Tensor:
        """(T, 1, 1) from (T,), or (T, n, 1) from (T, n)."""
        shaped = values.reshape(len(values), -1, 1)
        shaped = shaped.astype(np.float32) if shaped.dtype.kind == "f" else shaped
        return sent_to(self.device, torch.from_numpy(shaped))


def _tasks(design: Design, rows: int, draws: _Draws, with_signal: bool) -> tuple[Tensor, ...]:
    """Features (T, P, R), of which the unused are zero, labels (T, R), and each task's signal."""
    causes = _draw_causes(design, rows, draws)
    features, target = _observe(design, causes, _propagate(design, causes, draws), draws)
    features, target = _standardise(features), _standardise(target)
    if design.levels.any():
        features = _with_categories(design, features, draws)
    cuts = _values_of(target, int(design.classes.max()) - 1, draws)
    cuts = torch.where(draws.of_tasks(design.is_cut_by_rank), cuts, draws.normal(*cuts.shape))
    labels = _shuffled(_cut(target, cuts, draws.of_tasks(design.classes)), cuts, draws)[:, 0]
    signal = _signal(features, labels, cuts.shape[-1] + 1) if with_signal else labels.new_empty(0)
    return features, labels, signal


def _draw_causes(design: Design, rows: int, draws: _Draws) -> Tensor:
    """(T, causes, R): normal, and in some tasks also discrete or Zipf."""
    tasks, width = len(design.causes), int(design.causes.max())
    means, spreads = draws.normal(2, tasks, width, 1)
    causes: Tensor = means.addcmul((means * spreads).abs(), draws.normal(tasks, width, rows))
    if design.counted_share.any():
        is_counted, is_zipf, levels, exponent = draws.uniform(4, tasks, width, 1)
        uniform = draws.uniform(tasks, width, rows)
        weights = draws.uniform(tasks, width, 10) * (
            2 + (9 * levels).long() > draws.positions(10).T
        )
        discrete = torch.searchsorted(weights.cumsum(-1) / weights.sum(-1, keepdim=True), uniform)
        zipf = (-(-uniform).log1p() / (1 + 2 * exponent)).exp().floor().clamp(max=10)
        counted = torch.where(
            is_zipf < draws.of_tasks(design.zipf_share),
            zipf - zipf.mean(-1, keepdim=True),
            _standardise(discrete.float()),
        )
        causes = torch.where(is_counted < draws.of_tasks(design.counted_share), counted, causes)
    return causes


def _propagate(design: Design, causes: Tensor, draws: _Draws) -> Tensor:
    """(T, (layers - 1) W, R): the nodes of every layer but the first."""
    tasks, width, rows = len(causes), int(design.nodes.max()), causes.shape[-1]
    depth = int(design.layers.max())
    biases = draws.uniform(depth, tasks, width, 1).mul_(2).sub_(1)
    own_noise = draws.normal(depth, tasks, width, 1).abs()
    noises = torch.where(draws.of_tasks(design.is_noise_per_node), own_noise, 1)
    noises *= draws.of_tasks(design.noise)
    values, inputs, layers = causes, design.causes, []
    for layer in range(depth):
        weights = _draw_weights(design, inputs, draws, is_first=layer == 0)
        bias = biases[layer] * draws.of_tasks(inputs**-0.5)
        values = torch.baddbmm(bias, weights, values).clamp_(-LARGEST_VALUE, LARGEST_VALUE)
        if design.is_normalised.any():
            gain = 0.5 * 8 ** draws.uniform(tasks, 1, 1)
            steep = gain * (_standardise(values) + draws.normal(tasks, width, 1) / 2)
            values = _where(design.is_normalised, steep, values, draws)
        if layer:
            layers.append(values.addcmul_(noises[layer], draws.normal(tasks, width, rows)))
        if (chosen := design.activations[:, layer] == TANH).any():
            values = _where(chosen, values.tanh(), values, draws)
        if (chosen := design.activations[:, layer] == RELU).any():
            values = _where(chosen, values.relu(), values, draws)
        inputs = design.nodes
    return torch.cat(layers, dim=1)


def _draw_weights(design: Design, inputs: NDArray[Any], draws: _Draws, *, is_first: bool) -> Tensor:
    """(T, W, inputs): thinned one by one after the first layer, or kept in diagonal blocks."""
    shape = len(inputs), int(design.nodes.max()), int(inputs.max())
    dropout = np.where(is_first | design.is_in_blocks, 0, design.dropout)
    most_blocks = np.ceil(np.sqrt(np.minimum(design.nodes, inputs))) * design.is_in_blocks
    blocks = 1 + (draws.rng.random(len(inputs)) * most_blocks).astype(int)
    scale = design.scale * np.sqrt(blocks) / (1 - np.sqrt(dropout))
    weights = draws.normal(*shape).mul_(draws.of_tasks(scale))
    if dropout.any():
        weights *= draws.uniform(*shape) >= draws.of_tasks(dropout)
    if blocks.max() > 1 or inputs.min() < inputs.max():  # a padded input is in no block
        of_output = np.arange(shape[1]) * blocks[:, None] // design.nodes[:, None]
        of_input = np.arange(shape[2]) * blocks[:, None] // inputs[:, None]
        weights *= draws.of_tasks(of_output) == draws.of_tasks(of_input).mT
    return weights


def _observe(design: Design, causes: Tensor, nodes: Tensor, draws: _Draws) -> tuple[Tensor, Tensor]:
    """The features (T, P, R) and the target (T, 1, R)."""
    columns = int(design.features.max())
    layer, node = np.divmod(design.observed[:, : columns + 1], design.nodes[:, None])
    picked = draws.of_tasks(layer * design.nodes.max() + node)[..., 0]
    target, features = nodes[draws.positions(len(nodes)), picked].tensor_split([1], dim=1)
    if not design.is_causal.all():
        inputs = functional.pad(causes, (0, 0, 0, columns - causes.shape[1]))
        features = _where(~design.is_causal, inputs, features, draws)
    return features * (draws.positions(columns) < draws.of_tasks(design.features)), target


def _with_categories(design: Design, features: Tensor, draws: _Draws) -> Tensor:
    levels = draws.of_tasks(design.levels[:, : features.shape[1]])
    cuts = _values_of(features, MAX_LEVELS - 1, draws)
    codes = _cut(features, cuts, levels)
    is_ordered = draws.uniform(*levels.shape) < 0.3
    codes = torch.where(is_ordered, codes, _shuffled(codes, cuts, draws))
    return torch.where(levels > 0, _standardise(codes.float()), features)


def _signal(features: Tensor, labels: Tensor, classes: int) -> Tensor:
    """(T,): the largest correlation of a class with a feature or its size, beyond chance."""
    codes = torch.arange(classes, device=labels.device)[:, None]
    members = _standardise((labels[:, None] == codes).float())
    views = torch.cat([features, _standardise(features.abs())], dim=1)
    rows, used = labels.shape[1], (features[..., 0] != 0).sum(-1)
    chance = (2 * (2 + 2 * used * (labels.amax(-1) + 1)).log() / rows).sqrt()
    return (views @ members.mT / rows).abs().amax((1, 2)) - chance


def _values_of(values: Tensor, count: int, draws: _Draws) -> Tensor:
    """Rows are independent, so the first ones are a random sample."""
    return values[..., draws.positions(count)[:, 0] % values.shape[-1]]


def _cut(values: Tensor, cuts: Tensor, levels: Tensor) -> Tensor:
    is_spare = torch.arange(cuts.shape[-1], device=cuts.device) >= levels - 1
    return torch.searchsorted(cuts.masked_fill(is_spare, torch.inf).sort().values, values)


def _shuffled(codes: Tensor, cuts: Tensor, draws: _Draws) -> Tensor:
    """The codes that occur, numbered from 0 in a random order."""
    occurs = codes.new_zeros(*cuts.shape[:-1], cuts.shape[-1] + 1).scatter_(-1, codes, 1)
    return (draws.uniform(*occurs.shape) - occurs).argsort().argsort().gather(-1, codes)


def _standardise(values: Tensor) -> Tensor:
    """Z-score along the rows. Values that are constant, or vary by rounding alone, become zero."""
    mean = values.mean(-1, keepdim=True)
    centred = values - mean
    spread = torch.linalg.vector_norm(centred, dim=-1, keepdim=True) / values.shape[-1] ** 0.5
    return centred.mul_(torch.where(spread > 1e-5 * mean.abs() + 1e-18, 1 / spread, 0))


def _where(chosen: NDArray[np.bool_], these: Tensor, others: Tensor, draws: _Draws) -> Tensor:
    return these if chosen.all() else torch.where(draws.of_tasks(chosen), these, others)
