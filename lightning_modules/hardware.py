"""The device, the precision and the use of cores, chosen by what the machine has."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from restyle_io.errors import UserError

Job = TypeVar("Job")
Result = TypeVar("Result")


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


def decoding_precision(asked: str, device: torch.device) -> str:
    x86 = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")
    has_int8 = device.type == "cpu" and x86
    if asked == "int8" and not has_int8:
        raise UserError("decode.precision=int8 needs device=cpu, on an x86 processor with AVX2.")
    if asked != "auto":
        return asked
    return "int8" if has_int8 else "bf16" if device.type == "cuda" and computes_in_bf16(device) else "fp32"


def side_by_side(work: Callable[[Job], Result], jobs: Sequence[Job], device: torch.device) -> list[Result]:
    """On a CPU, share the cores out among the jobs: decoding's products are too small to split well."""
    threads = torch.get_num_threads()
    workers = min(threads, len(jobs)) if device.type == "cpu" else 1
    if workers <= 1:
        return list(map(work, jobs))
    try:
        with ThreadPoolExecutor(
            workers, initializer=torch.set_num_threads, initargs=(threads // workers,)
        ) as pool:
            return list(pool.map(work, jobs))
    finally:
        torch.set_num_threads(threads)  # the workers' setting is also the default for later threads
