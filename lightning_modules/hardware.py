"""The device, the precision and the use of cores, chosen by what the machine has."""

import math
from collections.abc import Callable, Sequence

import torch

from restyle_io.devices import computes_in_bf16
from restyle_io.errors import UserError
from restyle_text.arrays import Result, Task, in_parallel
from restyle_text.batching import by_length

# Source tokens a batch. A CPU gains nothing from more, and the batch's memory would outgrow its caches.
_CPU_BATCH_TOKENS = 1600
_FEWEST_TOKENS = 150  # that are worth a core of their own
# On a GPU, each hypothesis has up to about 0.3 MB of keys and values for each source token, in BART-large.
_GPU_BYTES_A_TOKEN = 2**20
_MPS_BYTES = 8 * 2**30


def decoding_precision(asked: str, device: torch.device) -> str:
    if _takes_int8("decode", asked, device):
        return "int8"
    automatic = "bf16" if device.type == "cuda" and computes_in_bf16(device) else "fp32"
    return automatic if asked == "auto" else asked


def training_precision(asked: str, device: torch.device, adapters: bool) -> str:
    if asked == "int8" and not adapters:
        raise UserError(
            "train.precision=int8 is for frozen matrices: it needs train.rank and train.freeze_embeddings."
        )
    if adapters and _takes_int8("train", asked, device):
        return "int8"
    automatic = "bf16" if computes_in_bf16(device) else "fp32"
    return automatic if asked == "auto" else asked


def _takes_int8(group: str, asked: str, device: torch.device) -> bool:
    possible = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))
    if asked == "int8" and not possible:
        raise UserError(f"{group}.precision=int8 needs device=cpu, on an x86 processor with AVX2.")
    return possible and asked in ("auto", "int8")


def batches_for(lengths: Sequence[int], beam: int, device: torch.device) -> list[list[int]]:
    """The indices of sentences to search together, the slowest batch first."""
    if device.type != "cpu":
        memory = (
            torch.cuda.get_device_properties(device).total_memory if device.type == "cuda" else _MPS_BYTES
        )
        return by_length(lengths, memory / _GPU_BYTES_A_TOKEN / beam)[::-1]
    # With few sentences the weights' traffic is the cost, and one batch shares it.
    workers = max(1, min(torch.get_num_threads(), sum(lengths) // _FEWEST_TOKENS))
    rounds = max(1, math.ceil(sum(lengths) / (workers * _CPU_BATCH_TOKENS / beam**0.5)))
    groups = by_length(lengths, sum(lengths) / rounds + max(lengths, default=0))
    # The batches of a round are alike, so that they end together.
    return [
        batch for group in reversed(groups) for start in range(workers) if (batch := group[start::workers])
    ]


def side_by_side(work: Callable[[Task], Result], jobs: Sequence[Task], device: torch.device) -> list[Result]:
    """On a CPU, share the cores out among the jobs: decoding's products are too small to split well."""
    threads = torch.get_num_threads()
    workers = max(1, min(threads, len(jobs))) if device.type == "cpu" else 1

    def with_its_share(job: Task) -> Result:
        torch.set_num_threads(threads // workers)
        return work(job)

    if workers == 1:
        return list(map(work, jobs))
    try:
        return in_parallel(with_its_share, jobs, workers)
    finally:
        torch.set_num_threads(threads)  # the workers' setting is also the default for later threads
