"""What the LightningModules share: their settings, the optimiser, and a schedule that fits any Trainer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, TypeVar

import torch
from pytorch_lightning import LightningModule

from datamodules.batches import Steps
from datamodules.modules import StyleDataModule
from restyle_io.errors import UserError

Config = TypeVar("Config")
Settings: TypeAlias = Config | Mapping[str, Any] | None


def as_config(kind: type[Config], settings: Any) -> Config:
    """A config dataclass, from itself, from some of its fields, or from None."""
    return settings if isinstance(settings, kind) else kind(**settings or {})


@dataclass(frozen=True)
class Schedule:
    lr: float
    warmup: float
    weight_decay: float = 0.01
    clip: float | None = 1.0

    def lr_at(self, progress: float) -> float:
        """A linear rise over the first `warmup` of training, then a linear fall to zero."""
        if progress < self.warmup:
            return self.lr * progress / self.warmup
        return self.lr * max(0.0, 1 - progress) / (1 - self.warmup)


class Batches(Protocol):
    steps_per_epoch: float

    def plan(self, steps: int, exactly: bool = False) -> Steps:
        """`steps` batches of the text that an epoch covers, and any others. With `exactly`, all fit in."""


class StyleModule(LightningModule):
    """A module whose layers depend on its data, and so are built when a Trainer first gives it some.

    It logs `valid/loss` when it validates. Its training batches are lists of ids, which it packs itself.
    """

    schedule: Schedule
    batches: Batches
    plan: Steps | None = None  # if set, the whole of training, in place of a plan made to fit the Trainer
    time_spent = 0.0  # as a share of the stage's time limit, if it has one
    # How many steps' losses this one bears. Its gradient may be so many times as long, or they would be lost.
    stands_for = 1
    _prepared_for: StyleDataModule | None = None

    @property
    def built(self) -> bool:
        raise NotImplementedError

    def learn_from(self, data: StyleDataModule) -> None:
        """Build what is not yet built, and set `batches`."""
        raise NotImplementedError

    def save_settings(self, settings: dict[str, Any]) -> None:
        """As hyperparameters, in plain values, so that a checkpoint loads without running code."""
        self.save_hyperparameters(settings)

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if isinstance(data, StyleDataModule):
            if not self.built or (stage == "fit" and self._prepared_for is not data):
                self.learn_from(data)
        elif not self.built:
            raise UserError(
                f"{type(self).__name__} is built from its corpus: give the Trainer a StyleDataModule, "
                "such as GYAFCDataModule(...) + TwitterDataModule(...)."
            )

    def train_batches(self) -> Steps:
        """An epoch's loader, through a plan that ends when the Trainer does."""
        if self.plan:
            return self.plan
        trainer = self.trainer
        epochs = max(1, trainer.max_epochs or 1)
        plan = self.batches.plan(math.ceil(epochs * self.batches.steps_per_epoch))
        each_epoch, most = math.ceil(len(plan) / epochs), trainer.max_steps * trainer.accumulate_grad_batches
        if most > 0 and (trainer.max_epochs == -1 or most < len(plan)):
            plan = self.batches.plan(most, exactly=True)
        # A fit that is resumed between epochs does not get its loader's state back.
        done = trainer.global_step * trainer.accumulate_grad_batches
        return Steps(each_epoch, lambda step: plan.batch_at(step % len(plan)), done)

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by time, whichever is further. Endless training stops at a half."""
        step, steps = self.global_step + 0.5, self.trainer.estimated_stepping_batches
        if not 0 < steps < math.inf:
            return min(1, step / self.trainer.num_training_batches) / 2
        return max(step / steps, self.time_spent)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def on_train_start(self) -> None:
        self.train()  # `fit` leaves the mode as it finds it

    def configure_optimizers(self) -> torch.optim.Optimizer:
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups = [
            {"params": [p for p in trained if p.ndim > 1], "weight_decay": self.schedule.weight_decay},
            {"params": [p for p in trained if p.ndim <= 1], "weight_decay": 0.0},
        ]
        # Lightning will not clip for a fused optimiser under mixed precision.
        fused = not self.trainer.gradient_clip_val
        return torch.optim.AdamW(groups, lr=self.schedule.lr, betas=(0.9, 0.98), fused=fused)

    def optimizer_step(self, epoch: int, batch_idx: int, optimizer: Any, *args: Any, **kwargs: Any) -> None:
        """Lightning would keep the gradients through the next forward pass, when memory is shortest."""
        super().optimizer_step(epoch, batch_idx, optimizer, *args, **kwargs)
        optimizer.zero_grad()

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        lr = self.schedule.lr_at(self.progress)
        for group in optimizer.param_groups:
            group["lr"] = lr
        self.log("train/lr", lr)
        if getattr(self.trainer.precision_plugin, "scaler", None):
            return  # under fp16 the gradients are still scaled, and the scaler skips a step that overflows
        limit = self.stands_for * (self.schedule.clip or torch.inf)
        norm = torch.nn.utils.clip_grad_norm_(self.parameters(), limit)
        if not norm.isfinite():
            raise UserError(
                f"The loss or its gradient is not finite at step {self.global_step + 1}. Nothing saved is "
                "affected. Start again in another run.dir with a lower learning rate or train.precision=fp32."
            )
        self.log("train/gradient_norm", norm)
