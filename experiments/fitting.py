"""Running one training stage under Lightning: progress, the time limit, checkpoints and model selection."""

import logging
import math
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment

from datamodules.modules import DiscriminatorData, JointData
from experiments.stages import Record
from experiments.style_config import StyleExperiment
from experiments.tracking import Tracker
from lightning_modules.hardware import choose_device, computes_in_bf16
from lightning_modules.stage import Stage
from restyle_io.atomic import atomic_path
from restyle_io.errors import UserError
from restyle_io.messages import say

_SECONDS_BETWEEN_LINES = 30  # of progress, when standard error is not a terminal


def fit(
    name: str,
    stage: Stage,
    data: DiscriminatorData | JointData,
    config: StyleExperiment,
    tracker: Tracker,
    *,
    checkpoint: Path,
    seconds: float,
    keep: Callable[[], None],
    more_metrics: Callable[[], dict[str, float]] = dict,
) -> Record:
    """Train for `data.steps` or `seconds`, from `checkpoint` if it exists. `keep` saves a best model."""
    device = choose_device(config.device)
    bf16 = config.train.precision == "bf16" or (config.train.precision == "auto" and computes_in_bf16(device))
    supervisor = Supervisor(name, stage, config, tracker, checkpoint, seconds, keep, more_metrics)
    resuming = checkpoint.exists()
    say(
        f"{name.capitalize()}: {data.steps:,} steps on {device.type} in {'bf16' if bf16 else 'fp32'}"
        + (", resuming from its checkpoint." if resuming else ".")
    )
    with _quiet_lightning():
        trainer = Trainer(
            accelerator=device.type,
            devices=1,
            plugins=LightningEnvironment(),  # one process, even inside a SLURM job
            precision="bf16-mixed" if bf16 else "32-true",
            max_steps=data.steps,
            val_check_interval=math.ceil(data.steps / config.train.validations),
            num_sanity_val_steps=0,
            callbacks=[supervisor],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(stage, data, ckpt_path=checkpoint if resuming else None, weights_only=True)
        except torch.OutOfMemoryError:
            raise UserError("The GPU ran out of memory. Lower train.batch_tokens.") from None
    return supervisor.record


class Supervisor(Callback):
    def __init__(
        self,
        name: str,
        stage: Stage,
        config: StyleExperiment,
        tracker: Tracker,
        checkpoint: Path,
        seconds: float,
        keep: Callable[[], None],
        more_metrics: Callable[[], dict[str, float]],
    ) -> None:
        self.name, self.stage, self.config, self.tracker = name, stage, config, tracker
        self.checkpoint, self.seconds, self.keep, self.more_metrics = checkpoint, seconds, keep, more_metrics
        self.record = Record()
        self._signal: int | None = None

    def state_dict(self) -> dict[str, Any]:
        return asdict(self.record)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.record = Record(**state_dict)

    def on_train_start(self, trainer: Trainer, _: Any) -> None:
        self._saved = self._shown = time.monotonic()
        self._started = self._saved - self.record.seconds
        for number in (signal.SIGINT, signal.SIGTERM):  # Lightning restores the old handlers after `fit`
            signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        if self._signal:
            raise KeyboardInterrupt
        self._signal = number

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        torch.manual_seed(self.config.seed * 2**24 + trainer.global_step)  # the same dropout after a resume
        trainer.callback_metrics.clear()
        self._step_started = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self.record.steps, self.record.seconds = trainer.global_step, time.monotonic() - self._started
        self.record.step_seconds += time.monotonic() - self._step_started
        self.stage.time_spent = self.record.seconds / self.seconds
        metrics = self._metrics(trainer, "train/")
        self._log(metrics)
        self._show_progress(trainer, metrics["train/loss"])
        if self.stage.progress >= 1:
            trainer.should_stop = True  # which brings on a last validation
        elif trainer.global_step % int(trainer.val_check_interval):
            # Resuming from just before a validation would skip it, so those steps save after it.
            self._save_if_due(trainer)

    def on_validation_end(self, trainer: Trainer, _: Any) -> None:
        metrics = self._metrics(trainer, "valid/") | self.more_metrics()
        self._log(metrics)
        shown = ", ".join(f"{key.removeprefix('valid/')} {value:.2f}" for key, value in metrics.items())
        say(f"{_clear_line()}{self.name} step {trainer.global_step:,}: validation {shown}")
        self.record.stale += 1
        if self.record.best is None or metrics["valid/loss"] < self.record.best["valid/loss"]:
            self.keep()
            self.record.best, self.record.stale = metrics, 0
        self.record.seconds = time.monotonic() - self._started
        trainer.should_stop |= self.record.stale >= self.config.train.patience
        if not trainer.should_stop or self._signal:
            self._save_if_due(trainer)

    def _metrics(self, trainer: Trainer, prefix: str) -> dict[str, float]:
        return {
            key: float(value) for key, value in trainer.callback_metrics.items() if key.startswith(prefix)
        }

    def _log(self, metrics: dict[str, float]) -> None:
        prefix = "" if self.name == "generator" else f"{self.name}/"
        self.tracker.log_step(
            {prefix + key: value for key, value in (metrics | {"step": self.record.steps}).items()}
        )

    def _show_progress(self, trainer: Trainer, loss: float) -> None:
        terminal = sys.stderr.isatty()
        if time.monotonic() - self._shown > (0.5 if terminal else _SECONDS_BETWEEN_LINES):
            self._shown, progress = time.monotonic(), min(1.0, self.stage.progress)
            minutes, seconds = divmod(round(self.record.seconds * (1 / progress - 1)), 60)
            line = (
                f"{self.name} step {trainer.global_step:,}/{trainer.max_steps:,} ({progress:.0%}): "
                f"loss {loss:.2f}, {minutes}:{seconds:02} left"
            )
            print(_clear_line() + line, end="" if terminal else "\n", file=sys.stderr, flush=True)

    def _save_if_due(self, trainer: Trainer) -> None:
        if self._signal or time.monotonic() - self._saved >= 60 * self.config.train.checkpoint_minutes:
            with atomic_path(self.checkpoint) as partial:
                trainer.save_checkpoint(partial, weights_only=False)
            self._saved = time.monotonic()
        if self._signal:
            say(f"{_clear_line()}Stopped at step {trainer.global_step:,}. Run the same command to go on.")
            raise SystemExit(128 + self._signal)


def _clear_line() -> str:
    return "\r\033[K" if sys.stderr.isatty() else ""


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    """Its banners and its advice on loaders and evaluation mode do not apply to these stages."""
    logger = logging.getLogger("pytorch_lightning")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pytorch_lightning")
            yield
    finally:
        logger.setLevel(level)
