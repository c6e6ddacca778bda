"""Lets the `meta` device, whose tensors have shapes and no values, stand in for a GPU."""

import warnings
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from tabpfn.architectures import tabpfn_v2
from torch.nn import functional
from torch.optim import optimizer
from torch.utils import _foreach_utils
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

aten = torch.ops.aten
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class MixedDevicesError(AssertionError):
    pass


class OneDevice(TorchDispatchMode):
    """Fails where CUDA would, on an operation with tensors of two devices.

    Whatever is read back from `meta` is 1, or False.
    """

    operations = copies_to_cpu = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        if not any(tensor.is_meta for tensor in tensors):
            return operator(*args, **kwargs)
        self.operations += 1
        kind = operator.overloadpacket
        if kind is aten._unique2:  # tabpfn counts the classes
            return args[0].new_empty(2), *[args[0].new_empty(0, dtype=torch.long)] * 2
        if kind is aten._local_scalar_dense and args[0].dtype == torch.bool:
            return False  # or tabicl would take every row for padding, and skip its layers
        if kind is aten._local_scalar_dense:
            return 1.0 if args[0].is_floating_point() else 1
        if kind is aten._to_copy and kwargs.get("device") == torch.device("cpu"):
            self.copies_to_cpu += 1
            return torch.ones(args[0].shape, dtype=kwargs.get("dtype", args[0].dtype))
        if kind in INDEXING:  # a tensor on a GPU takes indices from the CPU
            tensors = [args[0], *filter(torch.is_tensor, args[2:])] if args[0].is_meta else tensors
        # A CPU scalar goes with any device, unless the result is written to it.
        target = args[0] if kind.__name__.endswith("_") else None
        strays = [t for t in tensors if not t.is_meta and (t.ndim or t is target)]
        if strays and kind is not aten.copy_:
            raise MixedDevicesError(
                f"{operator} mixes devices: shape {tuple(strays[0].shape)} is on the CPU."
            )
        return operator(*args, **kwargs)


@contextmanager
def meta_as_gpu():
    autocast, one_hot = torch.autocast, functional.one_hot
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(), OneDevice() as mode:
        # `meta` has no autocast and no labels to count, and torch expects no fused kernels there.
        patch.setattr(
            torch,
            "autocast",
            lambda kind, *args, **kwargs: (
                nullcontext() if kind == "meta" else autocast(kind, *args, **kwargs)
            ),
        )
        patch.setattr(
            functional, "one_hot", lambda labels, num_classes=2: one_hot(labels, num_classes)
        )
        # tabpfn asks for the generator of its device, and `meta` has none.
        patch.setattr(
            tabpfn_v2,
            "torch",
            SimpleNamespace(**vars(torch) | {"Generator": lambda device: torch.Generator()}),
        )
        patch.setattr(optimizer, "_get_fused_kernels_supported_devices", lambda: ["meta"])
        patch.setattr(_foreach_utils, "_get_foreach_kernels_supported_devices", lambda: ["meta"])
        warnings.filterwarnings("ignore", ".*copying from a non-meta parameter")
        yield mode
    assert mode.operations, "Nothing ran on the meta device."
