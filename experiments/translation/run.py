"""A translation run."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from datamodules.corpus import Corpus, HeldOut
from datamodules.readers.translation import read_translation_corpus
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.skeleton import Run
from experiments.translation.config import TranslationSettings
from experiments.translation.data import check_held_out, prepare
from experiments.translation.pipeline import Pipeline
from experiments.translation.scoring import score_split
from restyle_io.errors import UserError

if TYPE_CHECKING:
    from experiments.runs.tracking import Tracker


def train(config: TranslationSettings, callbacks: Sequence[object] = ()) -> RunFolder:
    if callbacks:
        raise UserError("Callbacks are for style transfer. A translation run takes none.")
    return TranslationRun(config).train()


class TranslationRun(Run):
    config: TranslationSettings
    command = "translate"

    def read(self) -> Corpus:
        return read_translation_corpus(self.config.data, self.config.seed)

    def prepare(self, corpus: Corpus) -> None:
        self._prepared = prepare(self.config, corpus)

    def train_and_score(self, corpus: Corpus, tracker: "Tracker") -> Metrics:
        from experiments.translation.training import train_and_score

        metrics = train_and_score(self.config, corpus, self._prepared, self.folder, tracker)
        shutil.rmtree(self.folder.checkpoints)  # all that they held is in the model now
        self.folder.checkpoints.mkdir()
        return metrics

    def score_again(self, held: HeldOut, outputs: Path, judging: object) -> Metrics:
        check_held_out(held)
        pipeline = Pipeline.load(self.folder.model, self.config)
        metrics: Metrics = {"decode/reorder": pipeline.decoding.reorder} if self.config.kind == "fst" else {}
        # A model that was trained on the validation pairs cannot be scored on them.
        for split, sets in (
            ("valid", [] if self.config.train.valid_weight else held.valid),
            ("test", held.test),
        ):
            metrics |= score_split(pipeline, split, sets, outputs, intervals=True)
        return metrics

    def summary(self, metrics: Metrics) -> str:
        scores = [
            f"{split} {metrics[key]:.1f}"
            for split in ("valid", "cross-validation", "test")
            if (key := f"{split}/lowercase_bleu") in metrics
        ]
        mode = f", with decode.reorder={metrics['decode/reorder']}" if "decode/reorder" in metrics else ""
        return f"BLEU, lower-cased{mode}: {', '.join(scores)}."
