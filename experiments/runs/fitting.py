"""Running one training stage under Lightning."""

import logging
import math
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pickle import UnpicklingError
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import Checkpoint
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.strategies import DDPStrategy

from datamodules.modules import StyleDataModule
from experiments.runs import cluster
from experiments.runs.stages import Record
from experiments.runs.supervisor import Supervisor, stopping_signals
from lightning_modules.lifecycle.base import StyleModule
from restyle_io.devices import choose_device
from restyle_io.errors import UserError
from restyle_io.memory import enough_memory
from restyle_io.messages import say

_FEWEST_STEPS = 100


def steps_for(epochs: float, stage: StyleModule) -> int:
    return max(_FEWEST_STEPS, math.ceil(epochs * stage.batches.steps_per_epoch))


def fit(
    supervisor: Supervisor, data: StyleDataModule, callbacks: Sequence[Callback] = (), together: bool = False
) -> Record:
    """Train the supervisor's stage, from its checkpoint if there is one. `together` uses every process."""
    steps = len(supervisor.stage.plan or ())
    config, together = supervisor.config, together and cluster.size() > 1
    device = choose_device(config.device)
    precision = config.train.precision  # by now it is settled, and not `auto`
    checkpoint = supervisor.checkpoint if supervisor.checkpoint.exists() else None
    if supervisor.tracker:
        say(
            f"{supervisor.name.capitalize()}: {steps:,} steps on {device.type}"
            + ("" if precision == "int8" and supervisor.name != "generator" else f" in {precision}")
            + (f", in {cluster.size()} processes" if together else "")
            + (", resuming from its checkpoint." if checkpoint else ".")
        )
    devices = cluster.processes_here() if together else 1
    with contained():
        trainer = Trainer(
            accelerator=device.type,
            devices=devices,
            num_nodes=cluster.size() // devices if together else 1,
            strategy=DDPStrategy(broadcast_buffers=False, gradient_as_bucket_view=True)
            if together
            else "auto",
            use_distributed_sampler=False,  # the module takes its own share of each batch
            plugins=[cluster.environment() if together else LightningEnvironment(), _Checkpoints()],
            precision="bf16-mixed" if precision == "bf16" else "32-true",
            max_steps=steps,
            val_check_interval=math.ceil(steps / config.train.validations),
            num_sanity_val_steps=0,
            callbacks=[supervisor, *callbacks],
            logger=False,
            enable_checkpointing=any(isinstance(one, Checkpoint) for one in callbacks),
            default_root_dir=supervisor.checkpoint.parent,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        section = "train" if supervisor.name == "generator" else supervisor.name
        with enough_memory(
            f"Free some on the {device.type} device and run the same command to go on from the last "
            f"checkpoint, or use a new run.dir with lower {section}.batch_tokens or a smaller model."
        ):
            trainer.fit(supervisor.stage, data, ckpt_path=checkpoint)
    return supervisor.record


class _Checkpoints(TorchCheckpointIO):
    """Streams to disk, where Lightning's own first copies the whole checkpoint in memory."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        try:
            torch.save(checkpoint, path)
        except RuntimeError as error:
            raise UserError(
                f"Could not write {path}; is the disk full? The last checkpoint is intact."
            ) from error

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        try:
            with enough_memory(f"Free some to load {path}."):
                return dict(torch.load(path, map_location="cpu", weights_only=True))
        except (RuntimeError, EOFError, OSError, UnpicklingError):
            raise UserError(f"{path} is damaged. Delete it to start that stage again.") from None


@contextmanager
def contained() -> Iterator[None]:
    """Silence Lightning's banners and advice, which do not apply here, and restore the signal handlers."""
    loggers = {
        logger: logger.level for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric"))
    }
    handlers = {number: signal.getsignal(number) for number in stopping_signals()}
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning")
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
        for number, handler in handlers.items():
            signal.signal(number, handler)
