"""Every score of one system's outputs, by name."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from restyle_io.errors import UserError, did_you_mean
from restyle_io.messages import say
from scorers import bleu, overlap
from scorers.bleu import Lines
from scorers.measurement import Measurement, geometric_mean
from scorers.neural.models import Unavailable
from scorers.neural.panel import Panel
from scorers.tokens import mismatch

if TYPE_CHECKING:
    from scorers.judge import Judge

JUDGED = ("style", "meaning", "fluency", "j")
PRETRAINED = (*JUDGED, "perplexity")


@dataclass
class Task:
    """What outputs are scored against. Any part may be missing."""

    references: Sequence[Lines] = ()
    inputs: Lines = ()
    judge: "Judge | None" = None
    styles: Lines = ()  # the style wanted of each output
    li_words: Collection[str] | None = None
    li_references: Lines = ()  # raw, where `references` were put in the corpus's form
    panel: Panel = field(default_factory=Panel)
    tokenize: str | None = None  # one of sacreBLEU's tokenisers, in place of the usual one for the script

    def __post_init__(self) -> None:
        self.references = list(map(_composed, self.references))
        self.inputs, self.li_references = _composed(self.inputs), _composed(self.li_references)
        if any(self.references) and not any(line.strip() for lines in self.references for line in lines):
            raise UserError("The references are all blank.")

    @property
    def classifier(self) -> bool:
        return self.panel.classifier is not None

    def possible(self) -> list[str]:
        return [name for name, (needs, _) in SCORERS.items() if all(getattr(self, need) for need in needs)]

    def usual(self) -> list[str]:
        """Both BLEU scores, and what else is quick. The pretrained judges come where nothing can stand in."""
        asked_for = {"lowercase_bleu", "normalised_bleu", "chrf", "perplexity"}
        if not (self.judge or self.li_words):
            asked_for.add("li_bleu")
        if self.references and (self.judge or not self.classifier):
            asked_for.update(JUDGED)
        return [name for name in self.possible() if name not in asked_for]

    def measure(self, outputs: Lines, names: Iterable[str]) -> dict[str, Measurement]:
        names, outputs = list(names), _composed(outputs)
        for name in names:
            if name not in SCORERS:
                raise UserError(f"{name} is not one of {', '.join(SCORERS)}.{did_you_mean(name, SCORERS)}")
            if name not in self.possible():
                raise UserError(f"{name} needs {' and '.join(_NEEDS[need] for need in SCORERS[name][0])}.")
        return {name: SCORERS[name][1](self, outputs) for name in names}

    def measure_chosen(
        self, outputs: Lines, metrics: str | Sequence[str] | None, shares: bool = False
    ) -> dict[str, Measurement]:
        """Those that a user names, or `all`, or the usual ones: with `shares`, those that end at 100%."""
        if metrics and metrics != "all":
            return self.measure(
                outputs, metrics.replace(",", " ").split() if isinstance(metrics, str) else metrics
            )
        if self.classifier and not self.judge:
            self.measure(outputs, ["style"])  # the judge was named for this score, so it is not left out
        names = self.possible() if metrics else self.usual()
        names = [name for name in names if not (shares and name in ("length_ratio", "perplexity"))]
        if not (measured := self.measure_in_reach(outputs, names)):
            raise UserError("No score is left to give. BLEU needs references.")
        return measured

    def warn(self, outputs: Lines) -> str | None:
        """Of what lowers BLEU unfairly. Returns any mismatch in case or tokenisation."""
        rows = enumerate(zip(outputs, *self.references, strict=True), 1) if self.references else ()
        if bare := [number for number, (line, *given) in rows if line.strip() and not "".join(given).strip()]:
            say(f"{len(bare):,} lines, from line {bare[0]}, have no reference and count in no BLEU.")
        if warning := mismatch(outputs, self.references):
            say(f"{warning} That lowers every BLEU but normalised_bleu, which ignores it.")
        return warning

    def measure_in_reach(self, outputs: Lines, names: Iterable[str]) -> dict[str, Measurement]:
        """A score whose model cannot be had is left out, which is said once."""
        measured: dict[str, Measurement] = {}
        for name in names:
            if name in self.panel.absent or (name == "j" and self.panel.absent & set(JUDGED)):
                continue
            try:
                measured |= self.measure(outputs, [name])
            except Unavailable as error:
                self.panel.absent.add(name)
                say(f"No {name} score{' and no j' * (name in JUDGED)}. {error}")
        return measured


def _composed(lines: Lines) -> list[str]:
    return [unicodedata.normalize("NFC", line) for line in lines]


def _li_bleu(task: Task, outputs: Lines) -> Measurement:
    first = [next(filter(str.strip, given), "") for given in zip(*task.references, strict=True)]
    return bleu.li_bleu(outputs, task.li_references or first, task.li_words)


def _accuracy(task: Task, outputs: Lines) -> Measurement:
    assert task.judge
    return task.judge.accuracy(outputs, task.styles)


def _g_score(task: Task, outputs: Lines) -> Measurement:
    return geometric_mean(_accuracy(task, outputs), _li_bleu(task, outputs), "sqrt(accuracy*li_bleu)")


_NEEDS = {
    "references": "references",
    "inputs": "the source lines",
    "judge": "the word judge of a run",
    "classifier": "a judge",
}
SCORERS: dict[str, tuple[list[str], Callable[[Task, Lines], Measurement]]] = {
    "bleu": (
        ["references"],
        lambda task, lines: bleu.sacre_bleu(lines, task.references, False, task.tokenize),
    ),
    "nltk_bleu": (["references"], lambda task, lines: bleu.nltk_bleu(lines, task.references)),
    "lowercase_bleu": (
        ["references"],
        lambda task, lines: bleu.sacre_bleu(lines, task.references, True, task.tokenize),
    ),
    "normalised_bleu": (["references"], lambda task, lines: bleu.normalised_bleu(lines, task.references)),
    "chrf": (["references"], lambda task, lines: bleu.chrf(lines, task.references)),
    "li_bleu": (["references"], _li_bleu),
    "accuracy": (["judge"], _accuracy),
    "g_score": (["references", "judge"], _g_score),
    "content_kept": (["inputs"], lambda task, lines: overlap.content_kept(task.inputs, lines)),
    "copy_rate": (["inputs"], lambda task, lines: overlap.copy_rate(task.inputs, lines)),
    "length_ratio": (["inputs"], lambda task, lines: overlap.length_ratio(task.inputs, lines)),
    "style": (["classifier"], lambda task, lines: task.panel.style(lines, task.styles)),
    "meaning": (["inputs"], lambda task, lines: task.panel.meaning(lines, task.inputs)),
    "fluency": ([], lambda task, lines: task.panel.fluency(lines)),
    "j": (["inputs", "classifier"], lambda task, lines: task.panel.j(lines, task.inputs, task.styles)),
    "perplexity": ([], lambda task, lines: task.panel.perplexity(lines)),
}
