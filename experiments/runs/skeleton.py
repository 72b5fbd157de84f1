"""A run from start to finish, whatever it trains."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from datamodules.corpus import Corpus, HeldOut
from datamodules.readers.fetch import is_public
from experiments.idle import idle_settings
from experiments.loading import flat_config
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.held_out import keep_held_out
from experiments.runs.outputs import Outputs
from restyle_io.errors import UserError
from restyle_io.integrity import verify
from restyle_io.messages import say

if TYPE_CHECKING:
    from experiments.runs.tracking import Tracker
    from experiments.style.judges import Judging

_SHOWN = 6


class Run(ABC):
    """Heavy imports wait inside the methods, so that a mistake in the input stops the run at once."""

    command: ClassVar[str]  # that uses the trained model
    usable: ClassVar[tuple[str, ...]] = ("decode.", "data.")  # the settings that `evaluate` takes

    def __init__(self, config: Any, folder: RunFolder | None = None, callbacks: Sequence[Any] = ()) -> None:
        self.config, self.callbacks = config, callbacks
        self.folder = folder or RunFolder(config.run.dir, shipped=False)

    @abstractmethod
    def read(self) -> Corpus: ...

    @abstractmethod
    def train_and_score(self, corpus: Corpus, tracker: "Tracker") -> Metrics:
        """Leave the model in `folder.model`, and what it makes of the held-out sets in `folder.outputs`."""

    @abstractmethod
    def score_again(self, held: HeldOut, outputs: Path, judging: "Judging") -> Metrics:
        """With the config's decoding, and an interval for every score."""

    @abstractmethod
    def summary(self, metrics: Metrics) -> str: ...

    def resolve(self, corpus: Corpus) -> Any:
        """The settings as they will run on `corpus`."""
        return self.config

    def prepare(self, corpus: Corpus) -> None:  # noqa: B027 (a kind may have none)
        """Whatever else may find a mistake, and so must come before the folder is made."""

    def claimed(self) -> None:  # noqa: B027
        """This process now holds the folder, whether or not the run is finished."""

    def has_only_public_text(self, corpus: Corpus) -> bool:
        return all(map(is_public, corpus.files))

    def train(self) -> RunFolder:
        folder, given = self.folder, self.config
        corpus = self.settle()
        self.prepare(corpus)
        with folder.claim(self.config, corpus.files, given):
            self.claimed()
            if folder.finished:
                verify(folder.model)
                say(f"{folder.path} is already finished.")
            else:
                self._complete(corpus)
        samples = self._samples()
        for before, after in zip(samples.inputs, samples.outputs[:_SHOWN], strict=False):
            say(f"  before: {before}\n  after:  {after}")
        use = shlex.join(["restyle", self.command, str(folder.path), "FILE"])
        say(f"{self.summary(folder.metrics())}\nTo use it: {use}")
        return folder

    def settle(self) -> Corpus:
        """Read the corpus, and resolve the config."""
        if self.folder.started and "data.split_seed" not in self.config.asked:
            self.config.data.split_seed = self.folder.config().data.split_seed
        corpus = self.read()
        if not self.folder.started:
            self.check_applies(corpus)
        self.config = self.resolve(corpus)
        idle = idle_settings(self.config, corpus)
        if asked := sorted(self.config.asked & idle.keys()):
            say(" ".join(map(idle.__getitem__, asked)))
        return corpus

    def check_applies(self, corpus: Corpus) -> None:
        """`resolve` may overrule a preset, but not the user."""
        given, settled = flat_config(self.config), flat_config(self.resolve(corpus))
        if key := min((key for key in self.config.asked if given[key] != settled[key]), default=None):
            text = "this corpus" if corpus.parallel else "a corpus without pairs"
            raise UserError(
                f"{key}={given[key]} cannot apply: with this model and recipe, on {text}, it is always "
                f"{settled[key]}. Leave it out."
            )

    def _complete(self, corpus: Corpus) -> None:
        from experiments.runs.tracking import track

        with track(self.config, self.folder, self.has_only_public_text(corpus)) as tracker:
            metrics = self.train_and_score(corpus, tracker)
            keep_held_out(self.folder, corpus.for_scoring())
            tracker.log_samples("test/samples", self._samples().columns())
            tracker.log({key: value for key, value in metrics.items() if "/baselines/" not in key})
            self.folder.finish(metrics)

    def _samples(self) -> Outputs:
        outputs = self.folder.outputs
        return Outputs.read(outputs, "test" if (outputs / "test.input.txt").exists() else "valid")
