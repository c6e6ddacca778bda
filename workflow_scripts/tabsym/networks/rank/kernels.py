"""Kernel ridge regression in a weighted city-block distance, in which each column counts alone.

Shapes: B tasks, N rows, P features.
"""

import torch
from torch import Tensor, nn

from tabsym.networks.gram.geometry import TINY
from tabsym.networks.gram.kernels import Kernel, KernelFit, fit_kernel


class CityBlockKernel(Kernel):
    """exp(-sharpness x distance). Its `stretch` is (B, 1, P); radius and exponent are unused."""

    def place(self, rows: Tensor) -> Tensor:
        return rows * self.stretch

    def between(self, placed: Tensor, centres: Tensor) -> Tensor:
        return (-self.sharpness * torch.cdist(placed, centres, p=1)).exp()


class CityBlockRidge(nn.Module):
    """The arguments are where training starts from."""

    def __init__(self, sharpness: float, ridge: float) -> None:
        super().__init__()
        self.log_sharpness, self.log_ridge = (
            nn.Parameter(torch.tensor(value).log()) for value in (sharpness, ridge)
        )

    def forward(
        self, rows: Tensor, classes: Tensor, weights: Tensor, landmarks: Tensor | None
    ) -> tuple[KernelFit, Tensor]:
        typical = (rows * weights).abs().sum(dim=-1, keepdim=True).mean(dim=1, keepdim=True)
        one = rows.new_ones(())
        kernel = CityBlockKernel(weights / (typical + TINY), one, self.log_sharpness.exp(), one)
        return fit_kernel(kernel, rows, classes, self.log_ridge.exp(), landmarks)
