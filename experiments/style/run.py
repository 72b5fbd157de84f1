"""A style-transfer run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datamodules.corpus import Corpus, HeldOut
from datamodules.readers.files import existing
from datamodules.readers.style import read_corpus
from experiments.runs import cluster
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.held_out import kept_held_out
from experiments.runs.skeleton import Run
from experiments.runs.stages import is_done
from experiments.style.config import StyleExperiment, resolve
from experiments.style.judges import Judging, run_judges, train_judge
from experiments.style.parent import before_and_after, change, parent_of
from experiments.style.summary import summary

if TYPE_CHECKING:
    from experiments.runs.tracking import Tracker


def train(config: StyleExperiment, callbacks: Sequence[Any] = ()) -> RunFolder:
    run = StyleRun(config, callbacks=callbacks)
    with cluster.connected():
        return run.train() if cluster.is_first() else run.help_to_train()


class StyleRun(Run):
    config: StyleExperiment
    command = "rewrite"
    usable = (*Run.usable, "device")

    def read(self) -> Corpus:
        return read_corpus(self.config.data, self.config.seed, self._earlier_sets())

    def resolve(self, corpus: Corpus) -> StyleExperiment:
        return resolve(self.config, corpus)

    def prepare(self, corpus: Corpus) -> None:
        if self.config.discriminator.reuse and not is_done(self.folder.checkpoints, "discriminator"):
            existing(self.config.discriminator.reuse, "discriminator.reuse")

    def claimed(self) -> None:
        cluster.from_first(not self.folder.finished and not is_done(self.folder.checkpoints, "generator"))

    def help_to_train(self) -> RunFolder:
        """What every process but the first does."""
        corpus = self.settle()
        if cluster.from_first(False):  # whether the first process finds the generator untrained
            from experiments.style.training import train_models

            train_models(self.config, corpus, self.folder, None, self.callbacks)
        return self.folder

    def has_only_public_text(self, corpus: Corpus) -> bool:
        """A model on this machine may write what it has learnt from private text."""
        return super().has_only_public_text(corpus) and not Path(self.config.model.name).expanduser().exists()

    def train_and_score(self, corpus: Corpus, tracker: "Tracker") -> Metrics:
        from experiments.style.training import train_models, training_metrics
        from experiments.style.tuning import tune_decoding

        config, folder = self.config, self.folder
        if not is_done(folder.checkpoints, "generator"):
            train_models(config, corpus, folder, tracker, self.callbacks)
        tune_decoding(config, corpus, folder.model)
        metrics = training_metrics(corpus, folder) | {"train/pairs": len(corpus.train)}
        metrics |= before_and_after(config, corpus, folder)
        metrics["judge/accuracy"] = train_judge(corpus, (config.data.source, config.data.target), folder)
        return metrics | self._score(corpus.for_scoring(), folder.outputs)

    def score_again(self, held: HeldOut, outputs: Path, judging: Judging) -> Metrics:
        return self._score(held, outputs, judging)

    def summary(self, metrics: Metrics) -> str:
        return summary(metrics) + change(metrics)

    def _earlier_sets(self) -> HeldOut | None:
        """Those of the model that this run goes on from, if that has the same styles."""
        if not parent_of(self.config):
            return None
        held = kept_held_out(RunFolder(self.config.model.name))
        valid, test = ([one for one in sets if one.references] for sets in (held.valid, held.test))
        return HeldOut(valid, test, parallel=True)

    def _score(self, held: HeldOut, outputs: Path, judging: Judging | None = None) -> Metrics:
        """Only `judging` brings in the pretrained judges, which take minutes."""
        from experiments.style.scoring import Scoring
        from lightning_modules.decoding.rewriter import Rewriter

        rewriter = Rewriter.load(self.folder.model, self.config.decode, self.config.device)
        # A single line takes other kernels, which are so compiled before it is used.
        rewriter.rewrite(["Ready."])
        model, judges = rewriter.model, run_judges(self.folder, judging or Judging())
        return Scoring(
            held,
            model.styles,
            model.writes,
            rewriter.rewrite,
            model.habits.conform,
            judges,
            outputs,
            thorough=judging is not None,
        ).run()
