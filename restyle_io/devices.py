"""The device that models run on, and whether it has bf16."""

import torch

from restyle_io.errors import UserError


def choose_device(asked: str) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if asked == "auto":
        return torch.device(next(name for name in present if present[name]))
    if not present[asked]:
        raise UserError(f"device={asked}, but PyTorch finds no such device here.")
    return torch.device(asked)


def computes_in_bf16(device: torch.device) -> bool:
    """Whether bf16 products run in hardware. Emulated ones are slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
