"""Optimisers and learning-rate schedules."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from tabsym.settings.recipes import Trainer

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5
MUON_MOMENTUM = 0.95
MUON_MIN_SIDE = 16
ADAM_UPDATE_RMS = 0.2


def build_optimisers(network: nn.Module, settings: Trainer) -> list[torch.optim.Optimizer]:
    """AdamW for everything, or Muon for the weights of linear layers and AdamW for the rest."""
    linear = {id(layer.weight) for layer in network.modules() if isinstance(layer, nn.Linear)}
    linear |= {id(matrix) for matrix in getattr(network, "fused_projections", ())}
    parameters = list(network.parameters())
    matrices = [p for p in parameters if id(p) in linear and min(p.shape) >= MUON_MIN_SIDE]
    decayed = {id(matrix) for matrix in matrices}
    others = [parameter for parameter in parameters if id(parameter) not in decayed]
    rate, decay = settings.learning_rate, settings.weight_decay

    groups: list[dict[str, Any]] = [{"params": others, "weight_decay": 0.0}]
    if settings.optimiser == "muon" and matrices:
        return [torch.optim.AdamW(groups, lr=rate, fused=True), Muon(matrices, rate, decay)]
    groups.append({"params": matrices, "weight_decay": decay})
    return [torch.optim.AdamW(groups, lr=rate, fused=True)]


def learning_rate_at(step: int, settings: Trainer) -> float:
    """The rate of step 1, 2, ... It depends on the step alone, so resuming needs no state."""
    warmup = settings.warmup_steps
    if step <= warmup:
        return settings.learning_rate * step / warmup
    if settings.schedule == "constant":
        return settings.learning_rate
    done = (step - 1 - warmup) / (settings.steps - warmup)
    return settings.learning_rate * (1 + math.cos(math.pi * done)) / 2


class Muon(torch.optim.Optimizer):
    """Nesterov momentum with orthogonalised updates, scaled to the size of AdamW's.

    torch.optim.Muon iterates in bfloat16, which most CPUs emulate at a fraction of their speed.
    """

    def __init__(self, matrices: list[nn.Parameter], rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is None:  # as in AdamW, for a layer that this batch did not use
                    continue
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - MUON_MOMENTUM)
                update = orthogonalise(matrix.grad.lerp(momentum, MUON_MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update, alpha=group["lr"] * ADAM_UPDATE_RMS * max(matrix.shape) ** 0.5)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
