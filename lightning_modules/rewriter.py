"""Rewriting lines of text without losing what their author wrote."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from datamodules.batches import by_length
from datamodules.sentences import halve, split_sentences
from lightning_modules.config import DecodeConfig
from lightning_modules.guard import Guard, letters_astray, unmask
from lightning_modules.hardware import choose_device, decoding_precision, side_by_side
from lightning_modules.int8 import quantise
from lightning_modules.model_folder import StyleModel
from lightning_modules.search import search
from lightning_modules.shortlist import Shortlist
from restyle_io.errors import UserError

# Source tokens a batch. A CPU gains nothing from more, and loses by the wider range of lengths.
_BATCH_TOKENS = {"cpu": 800}
_GPU_BATCH_TOKENS = 3000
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
        """It takes `model` over, and may quantise it."""
        self.model, self.decode = model, decode
        self._guards = [Guard(set(spans), decode.protect) for spans in model.habits.changeable]
        generator = model.generator.requires_grad_(False)
        precision = decoding_precision(decode.precision, generator.device)
        if precision == "int8":
            quantise(generator)
        elif precision == "bf16":
            generator.bfloat16()
        common = model.common_tokens(decode.shortlist)
        self._shortlist = Shortlist(generator, model.subwords, common, precision == "int8")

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
        conformed = self.model.habits.conform(text)
        if self._tokens(conformed) <= min(self.model.habits.most_tokens, self.model.generator.longest // 2):
            return [Piece(conformed, opens, closes)]
        if len(text.split(maxsplit=1)) == 1:
            return [text]
        first, space, second = halve(text)
        return [*self._parts(first, opens, False), space, *self._parts(second, False, closes)]

    def _tokens(self, text: str) -> int:
        return len(self.model.subwords.encode([text])[0])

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
        """Each text's finished outputs, best first."""
        generator, subwords = self.model.generator, self.model.subwords
        texts = [self.model.habits.calm(text, style) for text in texts]
        sources, lexicon = subwords.encode(texts), self.model.lexicons[style]

        @torch.inference_mode()
        def run(batch: list[int]) -> dict[int, list[str]]:
            layer = self._shortlist.output_layer([texts[i] for i in batch], lexicon, self.decode.fidelity)
            found = search(
                generator, [sources[i] for i in batch], [style] * len(batch), self.decode, layer, self._cost
            )
            return {
                i: [subwords.decode(ids) for ids in hypotheses if ids[-1] == subwords.end]
                for i, hypotheses in zip(batch, found, strict=True)
            }

        budget = _BATCH_TOKENS.get(generator.device.type, _GPU_BATCH_TOKENS)
        batches = by_length([len(ids) for ids in sources], budget)[::-1]  # the slowest start first
        outputs = {
            i: found for part in side_by_side(run, batches, generator.device) for i, found in part.items()
        }
        return [outputs[i] for i in range(len(texts))]

    def _cost(self, source: Sequence[int], written: Sequence[int]) -> float:
        weight, decode = self.decode.coverage, self.model.subwords.decode
        return weight and weight * letters_astray(decode(source), decode(written))


def _fit(piece: Piece, output: str) -> str:
    """The model takes any piece for a sentence. Undo the capital and full stop that it adds at a cut."""
    if not piece.opens and piece.text[0].islower() and not re.match(r"I\b", output):
        output = output[0].lower() + output[1:]
    if not piece.closes and output[-1] in ".?!" and piece.text[-1] not in ".?!":
        output = output.rstrip(".?! ") + (piece.text[-1] if piece.text[-1] in ",;:" else "")
    return output
