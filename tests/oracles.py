"""Arguments for the scans, and how their results are compared."""

import torch


def scan_arguments(scan, *, tasks=2, length=37, heads=3, channels=8, size=5, seed=0):
    """Random float64 arguments of `ssd_scan` or `selective_scan`."""
    generator = torch.Generator().manual_seed(seed)

    def normal(*shape):
        return torch.randn(*shape, generator=generator, dtype=torch.float64)

    row = (heads, channels) if scan == "ssd_scan" else (channels,)
    return [
        normal(tasks, length, *row),
        (normal(tasks, length, row[0]) - 2).exp(),
        -(normal(heads) if scan == "ssd_scan" else normal(channels, size)).exp(),
        normal(tasks, length, size),
        normal(tasks, length, size),
        normal(tasks, *row, size),
    ]


def values_and_gradients(scan, arguments, dtype):
    """The outputs, the final state, and the gradients of a fixed random function of both."""
    arguments = [argument.detach().to(dtype).requires_grad_() for argument in arguments]
    results = scan(*arguments)
    generator = torch.Generator().manual_seed(1)
    loss = sum((part * torch.randn(part.shape, generator=generator)).sum() for part in results)
    return [part.detach().double() for part in (*results, *torch.autograd.grad(loss, arguments))]


def worst_relative_error(found, expected):
    pairs = zip(found, expected, strict=True)
    errors = [(a - b).abs().max() / b.abs().max().clamp(min=1e-30) for a, b in pairs]
    return torch.stack(errors).max().item()
