"""Whether a kernel really works. A mamba-ssm built without its CUDA extension is still found."""

import torch

from tabsym.networks.scans.pieces import Scan, full_precision
from tabsym.networks.scans.recurrence import recurrence

ROWS, HEADS, CHANNELS, STATE_SIZE = 24, 2, 16, 16
# Triton multiplies float32 matrices in TF32, which keeps three digits.
TOLERANCE = 0.02


def why_it_fails(scan: Scan, device: torch.device, *, has_heads: bool) -> str | None:
    """Run `scan` forward on a tiny input. None means that it agrees with the recurrence."""
    generator = torch.Generator().manual_seed(0)
    row = (HEADS, CHANNELS) if has_heads else (CHANNELS,)
    inputs, steps, rates, writes, reads, state = (
        torch.rand(shape, generator=generator, dtype=torch.float32)
        for shape in (
            (1, ROWS, *row),
            (1, ROWS, row[0]),
            (HEADS,) if has_heads else (CHANNELS, STATE_SIZE),
            (1, ROWS, STATE_SIZE),
            (1, ROWS, STATE_SIZE),
            (1, *row, STATE_SIZE),
        )
    )
    arguments = (inputs - 0.5, steps, -rates, writes - 0.5, reads - 0.5, state)
    try:
        with full_precision(device):
            found = [part.cpu() for part in scan(*(part.to(device) for part in arguments))]
        pairs = zip(found, recurrence(*arguments), strict=True)
        error = torch.stack([(a - b).abs().max() / b.abs().max() for a, b in pairs]).max().item()
    except Exception as failure:  # a broken build fails in the linker, the compiler or the driver
        return f"{type(failure).__name__}: {' '.join(str(failure).split())}"
    return None if error < TOLERANCE else f"its result has a relative error of {error:.2g}"
