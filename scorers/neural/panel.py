"""The pretrained judges of one comparison. Each loads at first use, and reads each distinct line once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import regex

from scorers.measurement import Measurement, ratio
from scorers.neural.models import Models, Unavailable

Lines = Sequence[str]
_LATIN, _OTHER = regex.compile(r"\p{Latin}"), regex.compile(r"[^\P{L}\p{Latin}]")


@dataclass
class Panel:
    models: Models = field(default_factory=Models)
    classifier: Callable[[], str] | None = None  # the style judge's name or folder; it may first be trained
    sentiment: bool = False  # a rewrite must reverse the opinion, and keep the rest
    english: bool = False  # the classifier has learnt from English alone
    labels: dict[str, str] = field(default_factory=dict)  # the classifier's for each style, where they differ
    generator: str = ""  # the pretrained model that the outputs' writer started from
    absent: set[str] = field(default_factory=set)  # the scores that have proved out of reach
    _known: dict[tuple[str, ...], float] = field(default_factory=dict)
    _surprise: dict[str, np.ndarray] = field(default_factory=dict)  # each line's nats and tokens

    def style(self, outputs: Lines, wanted: Lines) -> Measurement:
        assert self.classifier
        if self.english:
            self._check_script(outputs, "style_encoder")
        name, wanted = self.classifier(), [self.labels.get(style, style) for style in wanted]
        return self._judged("style", f"judge:{_short(name)}", (outputs, wanted), name)

    def meaning(self, outputs: Lines, inputs: Lines) -> Measurement:
        for side in (inputs, outputs):
            self._check_script(side, "entailment_model", "similarity_model")
        names = self.models.entailment_model, self.models.similarity_model
        claim = "reversed" if self.sentiment else "kept"
        signature = f"nli:{_short(names[0])}|subject:{_short(names[1])}|claim:{claim}"
        return self._judged("meaning", signature, (outputs, inputs), *names, self.sentiment)

    def fluency(self, outputs: Lines) -> Measurement:
        self._check_script(outputs, "fluency_model")
        name = self._language_model()
        return self._judged("fluency", f"lm:{_short(name)}|text:as-written", (outputs,), name)

    def j(self, outputs: Lines, inputs: Lines, wanted: Lines) -> Measurement:
        """The mean of the three's product (Krishna et al. 2020): a line counts only if it has them all."""
        parts = self.meaning(outputs, inputs), self.fluency(outputs), self.style(outputs, wanted)
        return ratio(np.prod([part.statistics[:, 0] for part in parts], 0), 1, "mean(style*meaning*fluency)")

    def perplexity(self, outputs: Lines) -> Measurement:
        """Per token over all lines, each read from a fresh start."""
        from scorers.neural.fluency import surprise

        name = self._language_model()
        if new := [line for line in dict.fromkeys(outputs) if line not in self._surprise]:
            self._surprise.update(zip(new, surprise(new, name), strict=True))
        return Measurement(
            np.array([self._surprise[line] for line in outputs]),
            lambda sums: math.exp(sums[0] / sums[1]),
            f"lm:{name}|mean:token|text:as-given",
            scale=1,
        )

    def _language_model(self) -> str:
        name = self.models.fluency_model
        if self.generator and Path(name).name == Path(self.generator).name:
            raise Unavailable(
                f"{name} wrote these outputs, so it may not judge them. Name another with --fluency-model."
            )
        return name

    def _judged(self, score: str, signature: str, columns: Sequence[Lines], *settings: Any) -> Measurement:
        """The first column holds the outputs. A blank one scores 0."""
        keys = [(score, *row) for row in zip(*columns, strict=True)]
        if new := [key for key in dict.fromkeys(keys) if key[1].strip() and key not in self._known]:
            judge = resolve_name(f"scorers.neural.{score}:{score}")  # imports torch
            self._known.update(zip(new, judge(*list(zip(*new, strict=True))[1:], *settings), strict=True))
        return ratio([self._known.get(key, 0) for key in keys], 1, signature)

    def _check_script(self, lines: Lines, *settings: str) -> None:
        for setting in settings:
            if getattr(self.models, setting) == getattr(Models, setting):
                check_latin(lines, setting)


def check_latin(lines: Lines, setting: str) -> None:
    """An English model gives a score to any text, but in another script that score means nothing."""
    text = "".join(lines)
    if not text.isascii() and len(_OTHER.findall(text)) > len(_LATIN.findall(text)):
        raise Unavailable(
            f"{getattr(Models, setting)} knows only English. Name another with --{setting.replace('_', '-')}."
        )


def _short(name: str) -> str:
    return Path(name).name if Path(name).is_absolute() else name
