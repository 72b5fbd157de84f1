"""Scoring a style run on its validation and test sets, through the rewriter that users get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from datamodules.corpus import Corpus, EvalSet, HeldOut
from experiments.runs.folder import Metrics
from experiments.runs.outputs import Outputs
from experiments.style.baselines import baseline_outputs
from restyle_io.messages import say
from scorers.judge import Judge
from scorers.measurement import flat_scores
from scorers.suite import FLUENCY_MODEL, Task

_MOST_WITHOUT_REFERENCES = 200  # validation sentences a direction


def train_judge(corpus: Corpus, styles: Sequence[str]) -> tuple[Judge, float]:
    """The judge, from the corpus's own two sides, and its accuracy on the validation text."""
    judge = Judge.train(
        styles, (corpus.train.source, corpus.train.target) if corpus.train else corpus.unlabeled
    )
    labeled = [(line, styles[held.reverse]) for held in corpus.valid for line in held.inputs]
    for held in corpus.valid:
        labeled += [(line, styles[not held.reverse]) for line in chain(*held.references[:1])]
    return judge, judge.accuracy(*zip(*labeled, strict=True)).value


@dataclass
class Scoring:
    corpus: HeldOut | Corpus
    styles: Sequence[str]
    writes: Sequence[str]  # the styles that `rewrite` can write
    rewrite: Callable[[Sequence[str], str], list[str]]
    conform: Callable[[str], str]  # puts raw references, such as Yelp's, in the corpus's form
    judge: Judge
    folder: Path  # for the outputs
    thorough: bool = False  # adds fluency, and an interval for every score
    fluency_model: str = FLUENCY_MODEL

    def run(self) -> Metrics:
        """`SPLIT/bleu` and so on are the first set's or, with no parallel text, both directions' together.

        A set with a name also gives `SPLIT/NAME/bleu`, and a test set `.../baselines/copy/bleu`.
        """
        metrics: Metrics = {}
        valid = self.corpus.valid[: 1 if self.corpus.parallel else 2]
        valid = [h if h.references else replace(h, inputs=h.inputs[:_MOST_WITHOUT_REFERENCES]) for h in valid]
        for split, sets in (("valid", valid), ("test", self.corpus.test)):
            done = [(held, self._rewrite(split, held)) for held in sets if self._wanted(held) in self.writes]
            named = [[f"{split}/{held.name}"] if len(done) > 1 else [] for held, _ in done]
            if self.corpus.parallel or len(done) == 1:
                named[0].insert(0, split)
            else:
                metrics |= self._score([split], done)
            for labels, one in zip(named, done, strict=True):
                metrics |= self._score(labels, [one])
        return metrics

    def _wanted(self, held: EvalSet) -> str:
        return self.styles[not held.reverse]

    def _rewrite(self, split: str, held: EvalSet) -> list[str]:
        say(f"Rewriting {len(held.inputs):,} {split} sentences{f' ({held.name})' if held.name else ''}.")
        return self.rewrite(held.inputs, self._wanted(held))

    def _score(self, labels: Sequence[str], parts: Sequence[tuple[EvalSet, list[str]]]) -> Metrics:
        """Score `parts` as one set, and record it under each of `labels`."""
        sets = [held for held, _ in parts]
        inputs = [line for held in sets for line in held.inputs]
        outputs = [line for _, lines in parts for line in lines]
        raw = [list(chain(*columns)) for columns in zip(*(held.references for held in sets), strict=False)]
        references = [list(map(self.conform, column)) for column in raw]
        for label in labels:
            Outputs(inputs, outputs, references).write(self.folder, label.replace("/", "."))

        wanted = [self._wanted(held) for held in sets for _ in held.inputs]
        li_reference = [line for held in sets for line in held.li_reference or chain(*held.references[:1])]
        li = self.corpus.li_words, li_reference
        task = Task(references, inputs, self.judge, wanted, *li, self.fluency_model)
        testing = labels[0].startswith("test")
        names = [name for name in task.possible() if name != "perplexity" or (self.thorough and testing)]
        baselines = baseline_outputs(inputs, references, wanted) if testing else {}
        systems = {"": outputs} | {f"/baselines/{name}": lines for name, lines in baselines.items()}
        return {
            f"{label}{system}/{key}": value
            for system, lines in systems.items()
            for key, value in flat_scores(task.measure(lines, names), self.thorough).items()
            for label in labels
        }
