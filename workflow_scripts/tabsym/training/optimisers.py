"""Optimisers and learning-rate schedules."""

import math
from collections import defaultdict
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
        muon = Muon(matrices, rate, decay, in_bfloat16=uses_bfloat16(settings, matrices[0].device))
        return [torch.optim.AdamW(groups, lr=rate, fused=True), muon]
    groups.append({"params": matrices, "weight_decay": decay})
    return [torch.optim.AdamW(groups, lr=rate, fused=True)]


def uses_bfloat16(settings: Trainer, device: torch.device) -> bool:
    """A CPU without instructions for it would be many times slower than in float32."""
    has_it = device.type != "cpu" or torch.cpu._is_avx512_bf16_supported()
    return settings.mixed_precision and has_it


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

    torch.optim.Muon always iterates in bfloat16, which most CPUs emulate at a fraction of their
    speed, and takes one matrix at a time, which leaves a GPU idle between small kernels.
    """

    def __init__(
        self,
        matrices: list[nn.Parameter],
        rate: float,
        weight_decay: float,
        *,
        in_bfloat16: bool = False,
    ) -> None:
        super().__init__(matrices, {"lr": rate, "weight_decay": weight_decay})
        self.in_bfloat16 = in_bfloat16

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            stacks = defaultdict(list)
            for matrix in group["params"]:
                if matrix.grad is not None:  # as in AdamW, skip a layer that this batch did not use
                    # Stacking changes the rounding, which float32 runs on a CPU must repeat.
                    is_stacked = self.in_bfloat16 or not matrix.is_cpu
                    stacks[matrix.shape if is_stacked else id(matrix)].append(matrix)
            for matrices in stacks.values():
                self._update(matrices, group["lr"], group["weight_decay"])

    def _update(self, matrices: list[Tensor], rate: float, weight_decay: float) -> None:
        for matrix in matrices:
            if "momentum" not in self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        momenta = [self.state[matrix]["momentum"] for matrix in matrices]
        gradients: list[Any] = [matrix.grad for matrix in matrices]
        torch._foreach_lerp_(momenta, gradients, 1 - MUON_MOMENTUM)
        ahead = torch.stack(gradients).lerp(torch.stack(momenta), MUON_MOMENTUM).squeeze(0)
        updates = orthogonalise(ahead.bfloat16() if self.in_bfloat16 else ahead).to(ahead.dtype)
        size = rate * ADAM_UPDATE_RMS * max(matrices[0].shape) ** 0.5
        torch._foreach_mul_(matrices, 1 - rate * weight_decay)
        torch._foreach_sub_(matrices, updates.reshape(-1, *matrices[0].shape).unbind(), alpha=size)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push every singular value of a matrix, or of each in a stack, towards 1."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return orthogonalise(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ
    add_product = torch.addmm if matrices.ndim == 2 else torch.baddbmm
    matrices = matrices / matrices.norm(dim=(-2, -1), keepdim=True).clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        polynomial = add_product(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = add_product(matrices, polynomial, matrices, beta=linear)
    return matrices
