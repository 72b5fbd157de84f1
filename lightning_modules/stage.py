"""What the training stages share: the optimiser and its schedule."""

from dataclasses import dataclass
from typing import Any

import torch
from pytorch_lightning import LightningModule

from restyle_io.errors import UserError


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


class Stage(LightningModule):
    """Logs `valid/loss` when it validates. Its batches are lists of ids, which it packs itself."""

    def __init__(self, schedule: Schedule) -> None:
        super().__init__()
        self.schedule = schedule
        self.time_spent = 0.0  # as a share of the stage's time limit, if it has one

    @property
    def progress(self) -> float:
        """From 0 to 1, by steps or by time, whichever is further along."""
        return max((self.global_step + 0.5) / self.trainer.max_steps, self.time_spent)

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
        return torch.optim.AdamW(groups, lr=self.schedule.lr, betas=(0.9, 0.98), fused=True)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        norm = torch.nn.utils.clip_grad_norm_(self.parameters(), self.schedule.clip or torch.inf)
        if not norm.isfinite():
            raise UserError(
                f"The loss or its gradient is not finite at step {self.global_step + 1}. Nothing saved is "
                "affected. Start again in another run.dir with a lower learning rate or train.precision=fp32."
            )
        lr = self.schedule.lr_at(self.progress)
        for group in optimizer.param_groups:
            group["lr"] = lr
        self.log_dict({"train/lr": lr, "train/gradient_norm": norm})
