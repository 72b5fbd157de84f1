"""Scoring a trained run on its validation and test sets, through the rewriter that users get."""

from collections.abc import Sequence

from datamodules.corpus import Corpus, EvalSet
from experiments.run_folder import Metrics, RunFolder
from experiments.style_config import StyleExperiment
from experiments.tracking import Tracker
from lightning_modules.rewriter import Rewriter
from restyle_io.lines import write_lines
from restyle_io.messages import say
from scorers.bleu import bleu_scores
from scorers.overlap import copy_rate

_SHOWN = 6
_MOST_WITHOUT_REFERENCES = 200  # validation sentences, which then give only a copy rate


def score_run(config: StyleExperiment, corpus: Corpus, folder: RunFolder, tracker: Tracker) -> Metrics:
    """The first set of a split gives `SPLIT/bleu` and so on. A set with a name gives `SPLIT/NAME/bleu`."""
    rewriter = Rewriter.load(folder.model, config.decode, config.device)
    valid = corpus.valid[0]
    if not valid.references:
        valid = EvalSet(valid.inputs[:_MOST_WITHOUT_REFERENCES], [])
    metrics: Metrics = {}
    for split, sets in (("valid", [valid]), ("test", corpus.test)):
        for held in sets:
            style = rewriter.model.styles[not held.reverse]
            if style not in rewriter.model.writes:
                continue
            label = "/".join(filter(None, (split, held.name)))
            say(f"Rewriting {label}: {len(held.inputs):,} sentences.")
            outputs = rewriter.rewrite(held.inputs, style)
            write_lines(folder.outputs / f"{label.replace('/', '.')}.txt", outputs)
            # The references of a tokenised, lower-cased corpus may be raw text, as Yelp's are.
            references = [list(map(rewriter.model.habits.conform, column)) for column in held.references]
            scores = _scores(held.inputs, outputs, references)
            for prefix in {label, split} if held is sets[0] else {label}:
                metrics |= {f"{prefix}/{key}": value for key, value in scores.items()}
            if held is corpus.test[0]:
                _show(held, outputs, tracker)
    return metrics


def _scores(inputs: Sequence[str], outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Metrics:
    scores: Metrics = {"copy_rate": copy_rate(inputs, outputs)}
    if references:
        copied = bleu_scores(inputs, references)
        scores |= bleu_scores(outputs, references) | {
            f"copy_{key}": copied[key] for key in ("bleu", "nltk_bleu")
        }
    return scores


def _show(held: EvalSet, outputs: Sequence[str], tracker: Tracker) -> None:
    references = {"reference": held.references[0]} if held.references else {}
    tracker.log_samples("test/samples", {"input": held.inputs, "output": outputs} | references)
    for before, after in list(zip(held.inputs, outputs, strict=True))[:_SHOWN]:
        say(f"  before: {before}\n  after:  {after}")
