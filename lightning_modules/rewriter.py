"""Rewriting lines of text without losing what their author wrote."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import torch

from datamodules.batches import by_length
from datamodules.corpus import tidy
from datamodules.sentences import halve, split_sentences
from datamodules.spans import holds, protected_spans
from lightning_modules.config import DecodeConfig
from lightning_modules.hardware import choose_device
from lightning_modules.model_folder import StyleModel
from lightning_modules.search import search
from restyle_io.errors import UserError

_BATCH_TOKENS = 8000  # source tokens times the beam size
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


class Rewriter:
    def __init__(self, model: StyleModel, decode: DecodeConfig) -> None:
        self.model, self.decode = model, decode
        self._changeable = set(model.habits.changeable)

    @classmethod
    def load(cls, folder: Path, decode: DecodeConfig, device: str = "auto") -> "Rewriter":
        model = StyleModel.load(folder)
        model.generator.to(choose_device(device))
        return cls(model, decode)

    def style_index(self, to: str | None) -> int:
        styles, writes = self.model.styles, self.model.writes
        for style in writes:
            if (to or styles[1]).casefold() == style.casefold():
                return styles.index(style)
        raise UserError(f"This model was trained to write {' and '.join(writes)}, not {to}.")

    def rewrite(self, lines: Iterable[str], to: str | None = None) -> list[str]:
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
        conformed = tidy(self.model.habits.conform(text))
        if self._tokens(conformed) <= min(self.model.habits.most_tokens, self.model.generator.longest // 2):
            return [Piece(conformed, opens, closes)]
        if len(text.split(maxsplit=1)) == 1:
            return [text]
        first, space, second = halve(text)
        return [*self._parts(first, opens, False), space, *self._parts(second, False, closes)]

    def _tokens(self, text: str) -> int:
        return len(self.model.subwords.encode([text])[0])

    def _rewrite_safely(self, texts: Sequence[str], style: int) -> list[str]:
        """Take the best output that keeps every span. If none does, try again with plain numbers standing in
        for the spans, since models copy those well. If that fails too, the text stays as it was."""
        outputs = self._best(texts, style)
        masked = {i: self._mask(texts[i]) for i, output in enumerate(outputs) if output is None}
        masked = {i: (text, spans) for i, (text, spans) in masked.items() if spans}
        retried = self._best([text for text, _ in masked.values()], style)
        for (i, (_, spans)), output in zip(masked.items(), retried, strict=True):
            outputs[i] = output and _unmask(output, spans)
        return [output or text for output, text in zip(outputs, texts, strict=True)]

    def _best(self, texts: Sequence[str], style: int) -> list[str | None]:
        generator, subwords = self.model.generator, self.model.subwords
        sources = subwords.encode(texts)
        best: list[str | None] = [None] * len(texts)
        for batch in by_length([len(ids) for ids in sources], _BATCH_TOKENS / max(2, self.decode.beam)):
            with torch.inference_mode():
                found = search(generator, [sources[i] for i in batch], [style] * len(batch), self.decode)
            for i, hypotheses in zip(batch, found, strict=True):
                finished = (subwords.decode(ids) for ids in hypotheses if ids[-1] == subwords.end)
                best[i] = next((output for output in finished if self._is_sound(texts[i], output)), None)
        return best

    def _is_sound(self, text: str, output: str) -> bool:
        if not output or output.count("\ufffd") > text.count("\ufffd"):  # half of a character's bytes
            return False
        spans = Counter(span[0] for span in self._spans(text))
        return all(holds(output, span) >= min(times, holds(text, span)) for span, times in spans.items())

    def _spans(self, text: str) -> list[re.Match[str]]:
        spans = protected_spans(text) if self.decode.protect else []
        return [span for span in spans if span[0] not in self._changeable]

    def _mask(self, text: str) -> tuple[str, dict[str, str]]:
        """The text with a stand-in for each span, and the span behind each stand-in."""
        free = (str(n) for n in count(171, 47) if str(n) not in text + " ".join(self._changeable))
        parts, behind, start = [], {}, 0
        for span in self._spans(text):
            stand_in = next(free)
            behind[stand_in] = span[0]
            parts += [text[start : span.start()], stand_in]
            start = span.end()
        return "".join([*parts, text[start:]]), behind


def _unmask(output: str, behind: dict[str, str]) -> str | None:
    """None unless each stand-in came through exactly once."""
    stand_ins = re.compile("|".join(sorted(behind, key=len, reverse=True)))
    if sorted(stand_ins.findall(output)) != sorted(behind):
        return None
    return stand_ins.sub(lambda found: behind[found[0]], output)


def _fit(piece: Piece, output: str) -> str:
    """The model takes any piece for a sentence. Undo the capital and full stop that it adds at a cut."""
    if not piece.opens and piece.text[0].islower() and not re.match(r"I\b", output):
        output = output[0].lower() + output[1:]
    if not piece.closes and output[-1] in ".?!" and piece.text[-1] not in ".?!":
        output = output.rstrip(".?! ") + (piece.text[-1] if piece.text[-1] in ",;:" else "")
    return output
