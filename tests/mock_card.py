"""A pretended CUDA card.

Every tensor is really on the CPU. Those that would be on the card are marked, say that they are there, and
fail as they would there when they meet a CPU tensor or NumPy. So it tests where tensors go, but no kernel.
"""

from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from torch.utils._pytree import tree_leaves

CARD = torch.device("cuda", 0)
CUDA = {
    "is_available": True,
    "device_count": 1,
    "current_device": 0,
    "get_arch_list": ["sm_80"],
    "get_device_capability": (8, 0),
    "get_device_name": "mock card",
    "get_device_properties": SimpleNamespace(total_memory=11 * 2**30),
    "is_bf16_supported": True,
    "is_current_stream_capturing": False,
    "get_rng_state": torch.zeros(1, dtype=torch.uint8),
    **dict.fromkeys(["set_device", "set_rng_state", "synchronize", "_lazy_init"]),
}
# These take tensors on both devices. Indexing does too, if the indices are on the CPU.
MIXING = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "backward", "_parse_to"}


def is_on_card(tensor):
    return getattr(tensor.untyped_storage(), "on_card", False)


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def placed(value, on_card=True):
    for tensor in tensors_in(value):
        tensor.untyped_storage().on_card = on_card
    return value


class Card(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, dict(kwargs or {})
        if name == "__get__":
            return self.attribute(func, *args)
        if name in ("to", "cpu", "cuda"):
            return self.moved(args[0], *((name,) if name != "to" else args[1:]), **kwargs)
        if name in MIXING:
            return func(*args, **kwargs)
        given = tensors_in((args, kwargs))
        here = [tensor for tensor in given if is_on_card(tensor)]
        if here and (name == "__array__" or (name == "numpy" and not kwargs.get("force"))):
            raise TypeError("NumPy cannot read a tensor on the card")
        if name in ("__getitem__", "__setitem__") and is_on_card(args[0]):
            given = tensors_in(args[2:]) if tensors_in(args[1]) else []
        if here and any(tensor.ndim and not is_on_card(tensor) for tensor in given):
            raise RuntimeError(f"{name} got tensors on both devices")
        on_card = bool(here)
        if kwargs.get("device") is not None and torch.device(kwargs["device"]).type != "meta":
            on_card, kwargs["device"] = torch.device(kwargs["device"]).type == "cuda", "cpu"
        result = func(*args, **kwargs)
        return placed(result) if on_card else result

    def attribute(self, get, tensor):
        name = getattr(get.__self__, "__name__", "")
        if not is_on_card(tensor):
            return get(tensor)
        pretended = {"device": CARD, "is_cpu": False, "is_cuda": True}
        return pretended[name] if name in pretended else placed(get(tensor))

    def moved(self, tensor, *args, copy=False, **kwargs):
        device, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        if device and device.type == "meta":
            return tensor.to(device, dtype)
        if args and isinstance(args[0], torch.Tensor) and is_on_card(args[0]):
            device = CARD
        on_card = device.type == "cuda" if device else is_on_card(tensor)
        return placed(
            tensor.to(dtype=dtype or tensor.dtype, copy=copy or on_card != is_on_card(tensor)), on_card
        )


@contextmanager
def mock_card():
    """For this thread."""
    start = torch.autocast.__init__
    with pytest.MonkeyPatch.context() as patch, Card():
        for name, value in CUDA.items():
            patch.setattr(torch.cuda, name, partial(lambda value, *_, **__: value, value))
        patch.setattr(
            torch.autocast, "__init__", lambda self, device_type, *a, **k: start(self, "cpu", *a, **k)
        )
        yield
