"""The callback that watches a training stage: its clock, its log, model selection and checkpoints."""

import signal
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer

from experiments.runs import cluster
from experiments.runs.stages import Record
from experiments.runs.tracking import Tracker
from experiments.style.config import StyleExperiment
from lightning_modules.lifecycle.base import StyleModule
from restyle_io.atomic import atomic_path
from restyle_io.messages import ProgressLine, say


def stopping_signals() -> tuple[int, ...]:
    """Those that this thread can catch: only the main thread gets any."""
    return (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()


@dataclass(eq=False)
class Supervisor(Callback):
    name: str
    stage: StyleModule
    config: StyleExperiment
    tracker: Tracker | None  # None in every process but the first, which alone reports and saves
    checkpoint: Path
    seconds: float  # the time limit
    keep: Callable[[], None]  # saves a model that has validated best so far
    more_metrics: Callable[[], dict[str, float]] = dict
    keeps_last: bool = False  # whatever its validation loss
    record: Record = field(default_factory=Record)

    def state_dict(self) -> dict[str, Any]:
        return asdict(self.record)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.record = Record(**state_dict)

    def on_train_start(self, trainer: Trainer, _: Any) -> None:
        self._started, self._saved_at = time.monotonic() - self.record.seconds, self.record.seconds
        self.stage.time_spent = self.record.seconds / self.seconds
        # A signal may have come just as the stage ended.
        ended = self.stage.time_spent >= 1 or self.record.stale >= self.config.train.patience
        trainer.should_stop = ended and self.record.best is not None
        self._progress = ProgressLine()
        self._received = self._signal = 0  # by this process; by any, as agreed between steps
        for number in stopping_signals():
            signal.signal(number, self._on_signal)

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        if self._received == number == signal.SIGINT and self.stage.trainer.world_size == 1:
            raise KeyboardInterrupt  # a second Ctrl-C does not wait for the checkpoint
        self._received = number

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        torch.manual_seed(self.config.seed * 2**24 + trainer.global_step)  # the same dropout after a resume
        self._step_started = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, *_: Any) -> None:
        self.record.steps = trainer.global_step
        self.record.step_seconds += time.monotonic() - self._step_started
        self._read_clock(trainer)
        terms = {f"train/{name}": float(value) for name, value in outputs.items()}
        logged = _metrics(trainer, "train/")
        metrics = terms | {key: logged[key] for key in ("train/loss", "train/lr", "train/gradient_norm")}
        progress = min(1.0, self.stage.progress)
        if self.tracker:
            self._log(self.tracker, metrics)
            minutes, seconds = divmod(round(self.record.seconds * (1 / progress - 1)), 60)
            self._progress.show(
                f"{self.name} step {trainer.global_step:,}/{trainer.max_steps:,} ({progress:.0%}): "
                f"loss {metrics['train/loss']:.2f}, {minutes}:{seconds:02} left"
            )
        if progress == 1:
            trainer.should_stop = True  # which brings on a last validation
        elif trainer.global_step % int(trainer.val_check_interval):
            # Resuming from just before a validation would skip it, so those steps save after it.
            self._save_if_due(trainer)

    def on_validation_end(self, trainer: Trainer, _: Any) -> None:
        if self.tracker:
            metrics = _metrics(trainer, "valid/") | self.more_metrics()
            self._log(self.tracker, metrics)
            shown = ", ".join(f"{key.removeprefix('valid/')} {value:.2f}" for key, value in metrics.items())
            say(f"{self.name} step {trainer.global_step:,}: validation {shown}")
            self.record.stale += 1
            best = self.record.best
            if self.keeps_last or best is None or metrics["valid/loss"] < best["valid/loss"]:
                self.keep()
                self.record.best, self.record.stale = metrics, 0
        self._read_clock(trainer)
        trainer.should_stop |= trainer.strategy.broadcast(self.record.stale >= self.config.train.patience)
        if self._signal or not trainer.should_stop:
            self._save_if_due(trainer)

    def _read_clock(self, trainer: Trainer) -> None:
        """Every process must act on the same time and the same signal, or they would wait on each other."""
        state = [time.monotonic() - self._started, self._received]
        self.record.seconds, number = cluster.largest(*state) if trainer.world_size > 1 else state
        self._signal, self.stage.time_spent = int(number), self.record.seconds / self.seconds

    def _log(self, tracker: Tracker, metrics: dict[str, float]) -> None:
        prefix = "" if self.name == "generator" else f"{self.name}/"
        tracker.log_step(
            {prefix + key: value for key, value in (metrics | {"step": self.record.steps}).items()}
        )

    def _save_if_due(self, trainer: Trainer) -> None:
        if self._signal or self.record.seconds - self._saved_at >= 60 * self.config.train.checkpoint_minutes:
            self._saved_at = self.record.seconds
            if self.tracker:
                with atomic_path(self.checkpoint) as partial:
                    trainer.save_checkpoint(partial, weights_only=False)
            else:
                trainer.save_checkpoint(self.checkpoint, weights_only=False)  # takes part, but writes nothing
            trainer.strategy.barrier()
        if self._signal:
            if self.tracker:
                say(f"Stopped at step {trainer.global_step:,}. Run the same command to go on.")
            raise SystemExit(128 + self._signal)


def _metrics(trainer: Trainer, prefix: str) -> dict[str, float]:
    return {key: float(value) for key, value in trainer.callback_metrics.items() if key.startswith(prefix)}
