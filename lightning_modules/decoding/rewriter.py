"""Rewriting lines of text without losing what their author wrote."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.decoder import Decoder
from lightning_modules.decoding.guard import Guard, unmask
from restyle_io.errors import UserError
from restyle_text.glossary import Glossary
from restyle_text.sentences import halve, split_sentences

_LETTER = re.compile(r"[^\W\d_]")
# Tabs and line breaks inside a line are layout, and so are its indentation and list marker.
_BREAK = re.compile(r"([\t\n\r\v\f\x85\u2028\u2029]\s*)")
_MARGIN = re.compile(r"\s*(?:(?:[-*•>]|#+|\d{1,2}[.)])\s+)?")


@dataclass(frozen=True)
class Piece:
    """A part of a line that goes through the model."""

    text: str
    opens: bool = True  # it starts a sentence
    closes: bool = True  # it ends one


@dataclass
class Rewrite:
    input: str
    output: str
    confidence: float
    status: Literal["rewritten", "unchanged", "doubtful", "held"]
    alternatives: list[str]
    """The next best outputs, if any were asked for."""


class Rewriter:
    def __init__(self, decoder: Decoder) -> None:
        self.model, self.decoder = decoder.model, decoder
        self._guards = [Guard(set(spans), decoder.config.protect) for spans in self.model.habits.changeable]

    @classmethod
    def load(cls, folder: Path, decode: DecodeConfig, device: str = "auto") -> "Rewriter":
        return cls(Decoder.load(folder, decode, device))

    def style_index(self, to: str | None) -> int:
        styles, writes = self.model.styles, self.model.writes
        for style in writes:
            if (to or styles[1]).casefold() == style.casefold():
                return styles.index(style)
        raise UserError(f"This model was trained to write {' and '.join(writes)}, not {to}.")

    def review(
        self,
        lines: Iterable[str],
        to: str | None = None,
        *,
        glossary: Glossary | None = None,
        strength: float | None = None,
        nbest: int = 1,
    ) -> list[Rewrite]:
        lines = lines if isinstance(lines, str) else list(lines)
        pairs = zip(lines, self.rewrite(lines, to), strict=True)
        return [Rewrite(old, new, 1.0, "unchanged" if old == new else "rewritten", []) for old, new in pairs]

    def rewrite(
        self,
        lines: Iterable[str],
        to: str | None = None,
        *,
        glossary: Glossary | None = None,
        strength: float | None = None,
    ) -> list[str]:
        """One output for each line, in the style `to`: by default the target style of training."""
        if isinstance(lines, str):
            raise TypeError("rewrite takes a list of lines, not one string: use rewrite([text])")
        style = self.style_index(to)
        plans = [self._plan(line) for line in lines]
        texts = list(dict.fromkeys(part.text for plan in plans for part in plan if isinstance(part, Piece)))
        done = dict(zip(texts, self._rewrite_safely(texts, style), strict=True))
        return ["".join(p if isinstance(p, str) else _fit(p, done[p.text]) for p in plan) for plan in plans]

    def _plan(self, line: str) -> list[str | Piece]:
        """The line as pieces to rewrite, between strings that stay as they are."""
        plan: list[str | Piece] = []
        for cell in _BREAK.split(line):
            body = _MARGIN.sub("", cell, count=1)
            text = body.rstrip()
            sentences = (
                [text] if self._tokens(text) <= self.model.habits.usual_tokens else split_sentences(text)
            )
            plan += [
                cell.removesuffix(body),
                *(p for s in sentences for p in self._parts(s)),
                body[len(text) :],
            ]
        return plan

    def _parts(self, text: str, opens: bool = True, closes: bool = True) -> list[str | Piece]:
        if not _LETTER.search(text):
            return [text]
        conformed = self.model.habits.conform(text)
        if self._tokens(conformed) <= min(self.model.habits.most_tokens, self.model.generator.longest // 2):
            return [Piece(conformed, opens, closes)]
        if len(text.split(maxsplit=1)) == 1:
            return [text]
        first, space, second = halve(text)
        return [*self._parts(first, opens, False), space, *self._parts(second, False, closes)]

    def _tokens(self, text: str) -> int:
        return len(self.decoder.encode(text))

    def _rewrite_safely(self, texts: Sequence[str], style: int) -> list[str]:
        """Where no output is whole, go sentence by sentence. A sentence that still fails stays as it was."""
        outputs = self._rewrite_whole(texts, style)
        failed = {i: split_sentences(texts[i]) for i, output in enumerate(outputs) if not output}
        sentences = [s for parts in failed.values() if len(parts) > 1 for s in parts if _LETTER.search(s)]
        again = dict(zip(sentences, self._rewrite_whole(sentences, style), strict=True))
        return [
            output or "".join(again.get(part) or part for part in failed[i])
            for i, output in enumerate(outputs)
        ]

    def _rewrite_whole(self, texts: Sequence[str], style: int) -> list[str | None]:
        """The best whole output. Lost spans get a second try as plain numbers, which models copy well."""
        guard, found = self._guards[style], self._search(texts, style)
        outputs = list(map(guard.choose, texts, found))
        masked = {
            i: guard.mask(texts[i], found[i][0]) for i, best in enumerate(outputs) if found[i] and not best
        }
        masked = {i: (text, behind) for i, (text, behind) in masked.items() if behind}
        retried = self._search([text for text, _ in masked.values()], style)
        for (i, (_, behind)), candidates in zip(masked.items(), retried, strict=True):
            outputs[i] = guard.choose(texts[i], (unmask(candidate, behind) for candidate in candidates))
        return outputs

    def _search(self, texts: Sequence[str], style: int) -> list[list[str]]:
        return self.decoder.outputs([self.model.habits.calm(text, style) for text in texts], style)


def _fit(piece: Piece, output: str) -> str:
    """The model takes any piece for a sentence. Undo the capital and full stop that it adds at a cut."""
    if not piece.opens and piece.text[0].islower() and not re.match(r"I\b", output):
        output = output[0].lower() + output[1:]
    if not piece.closes and output[-1] in ".?!" and piece.text[-1] not in ".?!":
        output = output.rstrip(".?! ") + (piece.text[-1] if piece.text[-1] in ",;:" else "")
    return output
