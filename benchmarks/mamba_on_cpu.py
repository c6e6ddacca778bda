"""Lets mamba-ssm's real code run without a GPU, its Triton kernels in Triton's interpreter.

`enable` changes torch for the whole process, so call it only in a process of its own.
"""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace

FOLDER = Path(os.environ.get("TABSYM_MAMBA_ON_CPU") or Path(sys.prefix) / "mamba-on-cpu")
HOW_TO_INSTALL = "mamba-ssm for the CPU is not installed: run benchmarks/install-mamba-ssm"


def enable() -> None:
    if not FOLDER.is_dir():
        sys.exit(HOW_TO_INSTALL)
    os.environ.update(TRITON_INTERPRET="1", MAMBA_DETERMINISTIC="1")
    sys.path.append(str(FOLDER))

    # The package's __init__ would import its language models, and those need `transformers`.
    package = ModuleType("mamba_ssm")
    package.__path__ = [str(FOLDER / "mamba_ssm")]
    sys.modules.update(mamba_ssm=package, selective_scan_cuda=ModuleType("selective_scan_cuda"))

    import torch

    vars(torch.cuda).update(
        device=lambda _: nullcontext(),
        get_device_properties=lambda _: SimpleNamespace(multi_processor_count=1),
    )
