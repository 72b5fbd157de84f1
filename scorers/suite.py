"""Every score of one system's outputs, by name."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from restyle_io.errors import UserError, did_you_mean
from scorers import bleu, overlap
from scorers.bleu import Lines
from scorers.measurement import Measurement, geometric_mean

if TYPE_CHECKING:
    from scorers.judge import Judge

FLUENCY_MODEL = "openai-community/gpt2"


@dataclass
class Task:
    """What outputs are scored against. Any part may be missing."""

    references: Sequence[Lines] = ()
    inputs: Lines = ()
    judge: "Judge | None" = None
    styles: Lines = ()  # the style wanted of each output
    li_words: Collection[str] | None = None
    li_references: Lines = ()  # raw, where `references` were put in the corpus's form
    fluency_model: str = FLUENCY_MODEL

    def possible(self) -> list[str]:
        return [name for name, (needs, _) in SCORERS.items() if all(getattr(self, need) for need in needs)]

    def usual(self) -> list[str]:
        """Both BLEU scores, and whatever the inputs and the judge allow."""
        asked_for = {"lowercase_bleu", "normalised_bleu", "chrf", "perplexity"} | (
            set() if self.judge or self.li_words else {"li_bleu"}
        )
        return [name for name in self.possible() if name not in asked_for]

    def measure(self, outputs: Lines, names: Iterable[str]) -> dict[str, Measurement]:
        names = list(names)
        for name in names:
            if name not in SCORERS:
                raise UserError(f"{name} is not one of {', '.join(SCORERS)}.{did_you_mean(name, SCORERS)}")
            if name not in self.possible():
                raise UserError(f"{name} needs {' and '.join(_NEEDS[need] for need in SCORERS[name][0])}.")
        return {name: SCORERS[name][1](self, outputs) for name in names}


def _li_bleu(task: Task, outputs: Lines) -> Measurement:
    return bleu.li_bleu(outputs, task.li_references or task.references[0], task.li_words)


def _accuracy(task: Task, outputs: Lines) -> Measurement:
    assert task.judge
    return task.judge.accuracy(outputs, task.styles)


def _g_score(task: Task, outputs: Lines) -> Measurement:
    return geometric_mean(_accuracy(task, outputs), _li_bleu(task, outputs), "sqrt(accuracy*li_bleu)")


def _perplexity(task: Task, outputs: Lines) -> Measurement:
    from scorers.fluency import perplexity  # imports torch

    return perplexity(outputs, task.fluency_model)


_NEEDS = {"references": "references", "inputs": "the source lines", "judge": "a judge"}
SCORERS: dict[str, tuple[list[str], Callable[[Task, Lines], Measurement]]] = {
    "bleu": (["references"], lambda task, outputs: bleu.sacre_bleu(outputs, task.references)),
    "nltk_bleu": (["references"], lambda task, outputs: bleu.nltk_bleu(outputs, task.references)),
    "lowercase_bleu": (["references"], lambda task, outputs: bleu.sacre_bleu(outputs, task.references, True)),
    "normalised_bleu": (["references"], lambda task, outputs: bleu.normalised_bleu(outputs, task.references)),
    "chrf": (["references"], lambda task, outputs: bleu.chrf(outputs, task.references)),
    "li_bleu": (["references"], _li_bleu),
    "accuracy": (["judge"], _accuracy),
    "g_score": (["references", "judge"], _g_score),
    "content_kept": (["inputs"], lambda task, outputs: overlap.content_kept(task.inputs, outputs)),
    "copy_rate": (["inputs"], lambda task, outputs: overlap.copy_rate(task.inputs, outputs)),
    "length_ratio": (["inputs"], lambda task, outputs: overlap.length_ratio(task.inputs, outputs)),
    "perplexity": ([], _perplexity),
}
