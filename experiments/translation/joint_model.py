"""Fitting the joint model under Lightning, with its curve in W&B."""

from typing import Any

import numpy as np
from pytorch_lightning import Trainer
from pytorch_lightning.callbacks import LambdaCallback
from pytorch_lightning.plugins.environments import LightningEnvironment

from experiments.runs.fitting import contained
from experiments.runs.tracking import Tracker
from maxent.neural.joint import JointModel
from maxent.neural.training import JointModelTraining
from maxent.word_classes import WordClasses
from restyle_io.messages import ProgressLine
from restyle_text.arrays import Ragged

_LOGGED_EVERY = 20  # steps


def fit_joint_model(
    tracker: Tracker, sources: Ragged, targets: Ragged, weights: np.ndarray, classes: WordClasses, seed: int
) -> JointModel:
    module, progress = JointModelTraining(sources, targets, weights, classes, seed), ProgressLine()

    def report(trainer: Trainer, *_: Any) -> None:
        if (step := trainer.global_step) % _LOGGED_EVERY == 0:
            loss = float(trainer.callback_metrics["train/loss"])
            tracker.log_step({"joint/train/loss": loss, "joint/step": step})
            progress.show(f"joint model step {step:,}/{module.steps:,}: loss {loss:.2f}")

    with contained():
        trainer = Trainer(
            accelerator="cpu",
            plugins=[LightningEnvironment()],
            max_epochs=1,
            callbacks=[LambdaCallback(on_train_batch_end=report)],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        trainer.fit(module)
    return module.model()
