"""Rewriting lines of text without losing what their author wrote."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.decoder import Decoder
from lightning_modules.decoding.pieces import Piece, Pieces, Ranking, joined
from lightning_modules.decoding.trust.confidence import DOUBTFUL, Caution
from lightning_modules.decoding.vocabulary import Vocabulary
from restyle_io.errors import UserError
from restyle_text.glossary import Glossary

Status = Literal["rewritten", "unchanged", "doubtful", "held"]


@dataclass
class Rewrite:
    input: str
    output: str
    confidence: float
    status: Status
    alternatives: list[str]
    """The next best outputs, if any were asked for."""


class Rewriter:
    def __init__(self, decoder: Decoder) -> None:
        self.decoder, self.model = decoder, decoder.model
        self._vocabularies = [Vocabulary(self.model, style) for style in (0, 1)]
        self._cautions = [Caution(decoder, style) for style in (0, 1)]

    @classmethod
    def load(cls, folder: Path, decode: DecodeConfig, device: str = "auto") -> Self:
        return cls(Decoder.load(folder, decode, device))

    def __reduce__(self) -> tuple[type[Self], tuple[Decoder]]:
        return type(self), (self.decoder,)

    def style_index(self, to: str | None) -> int:
        styles, writes = self.model.styles, self.model.writes
        for style in writes:
            if (to or styles[1]).casefold() == style.casefold():
                return styles.index(style)
        raise UserError(f"This model was trained to write {' and '.join(writes)}, not {to}.")

    def rewrite(
        self,
        lines: Iterable[str],
        to: str | None = None,
        *,
        glossary: Glossary | None = None,
        strength: float | None = None,
    ) -> list[str]:
        """One output for each line, in the style `to`: by default the target style of training."""
        return [line.output for line in self.review(lines, to, glossary=glossary, strength=strength)]

    def review(
        self,
        lines: Iterable[str],
        to: str | None = None,
        *,
        glossary: Glossary | None = None,
        strength: float | None = None,
        nbest: int = 1,
    ) -> list[Rewrite]:
        """The same, each with how far to trust it, and with up to `nbest - 1` other outputs."""
        if isinstance(lines, str):
            raise TypeError("rewrite takes a list of lines, not one string: use rewrite([text])")
        style = self.style_index(to)
        work = Pieces(self.decoder, self._vocabularies[style], self._cautions[style], style, strength, nbest)
        plans = [(line, work.plan(line, glossary)) for line in lines]
        done = work.rewrite([part for _, plan in plans for part in plan if isinstance(part, Piece)])
        return [_reviewed(line, joined(plan, done), self._cautions[style]) for line, plan in plans]


def _reviewed(line: str, ranking: Ranking, caution: Caution) -> Rewrite:
    output, confidence = ranking[0]
    confidence *= caution.fitness(output)
    status: Status
    if confidence < DOUBTFUL:
        status = "held" if output == line and not confidence else "doubtful"
    else:
        status = "unchanged" if output == line else "rewritten"
    return Rewrite(line, output, confidence, status, [other.text for other in ranking[1:]])
