"""Several processes training one run, started by `torchrun` or `srun`. They must share the run folder.

The first process does everything that is done once. The others join it for the generator's steps.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from restyle_io.errors import UserError

if TYPE_CHECKING:
    from pytorch_lightning.plugins.environments import ClusterEnvironment

T = TypeVar("T")
_PATIENCE = timedelta(days=1)  # the others wait while the first trains the discriminator


def _launcher() -> tuple[int, int]:
    """This process's rank, and how many there are."""
    if "TORCHELASTIC_RUN_ID" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    # Only `srun` sets the step's size; the shell of a batch job, with the same allocation, is one process.
    size = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))
    return int(os.environ["SLURM_PROCID"]) if size > 1 else 0, size


def is_first() -> bool:
    return _launcher()[0] == 0


def size() -> int:
    return _launcher()[1]


def environment() -> "ClusterEnvironment":
    from pytorch_lightning.plugins.environments import SLURMEnvironment, TorchElasticEnvironment

    if "TORCHELASTIC_RUN_ID" in os.environ:
        return TorchElasticEnvironment()
    if "SLURM_NTASKS_PER_NODE" not in os.environ:
        raise UserError("Give srun --ntasks-per-node, so that each machine runs as many processes.")
    return SLURMEnvironment(auto_requeue=False)


def processes_here() -> int:
    """How many of the processes run on this machine."""
    per_node = os.environ.get("LOCAL_WORLD_SIZE") or os.environ["SLURM_STEP_TASKS_PER_NODE"]  # "4(x2)"
    return int(per_node.partition("(")[0].partition(",")[0])


@contextmanager
def connected() -> Iterator[None]:
    if size() == 1:
        yield
        return
    import torch

    cluster = environment()
    os.environ.update(MASTER_ADDR=cluster.main_address, MASTER_PORT=str(cluster.main_port))
    backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo"
    torch.distributed.init_process_group(backend, rank=_launcher()[0], world_size=size(), timeout=_PATIENCE)
    try:
        yield
    finally:
        torch.distributed.destroy_process_group()


def from_first(value: T) -> T:
    """The first process's `value`. The others wait here until it arrives."""
    if size() == 1:
        return value
    import torch

    values = [value]
    torch.distributed.broadcast_object_list(values, src=0, device=torch.device("cpu"))
    return values[0]


def largest(*values: float) -> list[float]:
    """Each value's maximum over the processes."""
    import torch

    agreed = torch.tensor(values, dtype=torch.float64)
    torch.distributed.all_reduce(agreed, torch.distributed.ReduceOp.MAX)
    return agreed.tolist()
