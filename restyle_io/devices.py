"""The device that models run on, and whether it has bf16."""

import re
from functools import cache

import torch

from restyle_io.errors import UserError
from restyle_io.messages import say

_say_once = cache(say)


def choose_device(asked: str) -> torch.device:
    """`auto` passes over MPS, whose memory grows with each new shape of batch and cannot be freed."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked in ("auto", "cuda") and present["cuda"] and not _has_kernels():
        problem = (
            f"This build of PyTorch has no kernels for the {torch.cuda.get_device_name()}. "
            "Install one that has, such as its CUDA 12.6 build, from pytorch.org."
        )
        if asked == "cuda":
            raise UserError(problem)
        _say_once(f"{problem} Until then, restyle runs on the CPU.")
        present["cuda"] = False
    if asked == "auto":
        asked = "cuda" if present["cuda"] else "cpu"
    if not present[asked]:
        raise UserError(f"device={asked}, but PyTorch finds no such device here.")
    avoid_planning()
    return torch.device(asked)


def avoid_planning() -> None:
    """On recent GPUs, attention prefers cuDNN, which plans anew for each shape. Here most shapes are new."""
    torch.backends.cuda.enable_cudnn_sdp(False)


def _has_kernels() -> bool:
    built = [int(found[1]) for name in torch.cuda.get_arch_list() if (found := re.match(r"sm_(\d+)", name))]
    major, minor = torch.cuda.get_device_capability()
    return 10 * major + minor >= min(built, default=0)


def computes_in_bf16(device: torch.device) -> bool:
    """Whether bf16 products run in hardware. Emulated ones are slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
