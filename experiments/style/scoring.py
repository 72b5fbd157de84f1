"""Scoring a style run on its validation and test sets, through the rewriter that users get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from datamodules.corpus import EvalSet, HeldOut
from experiments.runs.folder import Metrics
from experiments.runs.outputs import Outputs
from experiments.runs.scoring import Written, record_split
from experiments.style.baselines import baseline_outputs
from experiments.style.judges import Judges
from restyle_io.messages import say
from scorers.measurement import flat_scores
from scorers.suite import PRETRAINED, Task

_MOST_WITHOUT_REFERENCES = 200  # validation sentences a direction


@dataclass
class Scoring:
    held: HeldOut
    styles: Sequence[str]
    writes: Sequence[str]  # the styles that `rewrite` can write
    rewrite: Callable[[Sequence[str], str], list[str]]
    conform: Callable[[str], str]  # puts raw references, such as Yelp's, in the corpus's form
    judges: Judges
    folder: Path  # for the outputs
    thorough: bool = False  # adds the pretrained judges, and an interval for every score

    def run(self) -> Metrics:
        """With no parallel text, a split's scores are of both directions together.

        A test set also gives `.../baselines/copy/bleu` and so on.
        """
        metrics: Metrics = {}
        valid = self.held.valid[: 1 if self.held.parallel else 2]
        valid = [h if h.references else replace(h, inputs=h.inputs[:_MOST_WITHOUT_REFERENCES]) for h in valid]
        for split, sets in (("valid", valid), ("test", self.held.test)):
            written = [self._rewrite(split, held) for held in sets if self._wanted(held) in self.writes]
            score = partial(self._score, split == "test")
            metrics |= record_split(split, written, score, self.folder, not self.held.parallel, self.conform)
        return metrics

    def _wanted(self, held: EvalSet) -> str:
        return self.styles[not held.reverse]

    def _rewrite(self, split: str, held: EvalSet) -> Written:
        say(f"Rewriting {len(held.inputs):,} {split} sentences{f' ({held.name})' if held.name else ''}.")
        return held, self.rewrite(held.inputs, self._wanted(held))

    def _score(self, testing: bool, sets: Sequence[EvalSet], scored: Outputs) -> Metrics:
        task = style_task(sets, scored, self.styles, self.held, self.judges)
        left_out = PRETRAINED if not self.thorough else () if testing else ("perplexity",)
        names = [name for name in task.possible() if name not in left_out]
        baselines = baseline_outputs(task.inputs, task.references, task.styles) if testing else {}
        systems = {"": scored.outputs} | {f"baselines/{name}/": lines for name, lines in baselines.items()}
        return {
            system + key: value
            for system, lines in systems.items()
            for key, value in flat_scores(task.measure_in_reach(lines, names), self.thorough).items()
        }


def style_task(
    sets: Sequence[EvalSet], scored: Outputs, styles: Sequence[str], held: HeldOut, judges: Judges
) -> Task:
    """For `sets`, taken together as in `scored`."""
    wanted = [styles[not one.reverse] for one in sets for _ in one.inputs]
    raw = [line for one in sets for line in one.li_reference or chain(*one.references[:1])]
    return Task(scored.references, scored.inputs, judges.words, wanted, held.li_words, raw, judges.panel)
