"""From sentences to their ranked rewrites, with the precision, biases and costs that `decode.*` sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import torch

from datamodules.statistics.edits import apply_edits
from datamodules.statistics.style_odds import MILD
from datamodules.subwords import Subwords
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.beam import Written, ranked, search
from lightning_modules.decoding.features import FEATURES, Finished, in_force
from lightning_modules.decoding.kv_cache import Tokens
from lightning_modules.decoding.shortlist import Shortlist
from lightning_modules.decoding.trust.support import Support
from lightning_modules.hardware import batches_for, decoding_precision, side_by_side
from lightning_modules.model_folder import StyleModel
from restyle_io.devices import choose_device
from restyle_io.errors import UserError

_WIDER = 1.0  # what each unit of `decode.strength` adds to `decode.prune`
_PUSH = 1 / 3  # likewise, the share of its log-odds that a word of the input loses for leaning the wrong way
_STRONG = 2.5  # log-odds; words that lean more are drawn in no harder
_EVERYDAY = 1500  # tokens; drawing in rarer words would add content
_SPELT_OUT = 12_000  # common tokens, which an abbreviation may stand for
_REMEMBERED = 1000  # texts


@dataclass
class Candidate:
    """A finished output."""

    text: str
    written: Written
    subwords: Subwords

    @property
    def log_prob(self) -> float:
        return self.written.log_prob

    @cached_property
    def marks(self) -> list[tuple[int, int, float]]:
        """Each token's start and end in `text`, and its log-probability. The end token's span is empty."""
        tokens = self.written.tokens
        ends = [min(len(self.text), len(self.subwords.decode(tokens[:n]))) for n in range(len(tokens) + 1)]
        return [(*span, p) for span, p in zip(pairwise(ends), self.written.log_probs, strict=True)]


class Decoder:
    _source: tuple[Path, DecodeConfig, str]  # what it was loaded from

    def __init__(self, model: StyleModel, config: DecodeConfig, borrowed: bool = False) -> None:
        """It takes `model` over, and may quantise it. One that is `borrowed` from training stays as it is."""
        self.model, self.config = model, config
        self.weights = self._checked(config.weights(model.tuned))
        # A line is measured, then cut up and measured again, before it is rewritten.
        self.encode = lru_cache(_REMEMBERED)(lambda text: model.subwords.encode([text])[0])
        generator = model.generator if borrowed else model.generator.requires_grad_(False)
        precision = "fp32" if borrowed else decoding_precision(config.precision, generator.device)
        if precision == "int8":
            generator.quantise()
        elif precision == "bf16":
            generator.bfloat16()
        common = model.common_tokens(config.shortlist)
        further = model.common_tokens(_SPELT_OUT)[len(common) :]
        self._shortlist = Shortlist(generator, model.subwords, common, precision == "int8", further)
        self.supports = [Support(model, style) for style in (0, 1)]
        self._markers = cache(self._find_markers)

    @classmethod
    def load(cls, folder: Path, config: DecodeConfig, device: str) -> Self:
        model = StyleModel.load(folder)
        model.generator.to(choose_device(device))
        decoder = cls(model, config)
        decoder._source = folder.absolute() if folder.exists() else folder, config, device
        return decoder

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the model for itself, in the form that suits its own hardware."""
        return type(self).load, self._source, {"weights": self.weights}

    def _checked(self, weights: dict[str, float]) -> dict[str, float]:
        if weights["strength"] and not self.model.leaning.odds:
            raise UserError(
                "This model has no word statistics for decode.strength. Train it again to use that."
            )
        return weights

    def candidates(
        self, texts: Sequence[str], style: int, strength: float | None = None
    ) -> list[list[Candidate]]:
        """Each text's finished outputs, best first."""
        if strength is not None:
            # A twin that shares the model, so that threads may differ in strength.
            pressed = object.__new__(type(self))
            vars(pressed).update(vars(self), weights=self._checked(self.weights | {"strength": strength}))
            return pressed.candidates(texts, style)
        subwords, results = self.model.subwords, []
        for text, found in zip(texts, self.search(texts, style), strict=True):
            finished = {written.tokens: written for written in found if written.tokens[-1] == subwords.end}
            order = ranked(
                [*finished.values()], self.weights["length_penalty"], partial(self._cost, text, style)
            )
            results.append([Candidate(subwords.decode(ids), finished[ids], subwords) for ids in order])
        return results

    def search(self, texts: Sequence[str], style: int) -> list[list[Written]]:
        model, sources = self.model, list(map(self.encode, texts))
        # Pressing for the style needs unlikelier hypotheses to choose among.
        prune = self.config.prune and self.config.prune + _WIDER * max(0, self.weights["strength"])
        config = replace(self.config, prune=prune)

        @torch.inference_mode()
        def run(batch: list[int]) -> list[list[Written]]:
            its = [texts[i] for i in batch]
            pushes = [self._pushes(text, style) for text in its]
            layer = self._shortlist.output_layer(its, model.lexicons[style], self.weights["fidelity"], pushes)
            guides = model.subwords.encode([apply_edits(text, model.edits[style]) for text in its])
            styles = [style] * len(batch)
            return search(model.generator, [sources[i] for i in batch], styles, config, layer, guides)

        batches = batches_for([len(ids) for ids in sources], self.config.beam, model.generator.device)
        results = zip(batches, side_by_side(run, batches, model.generator.device), strict=True)
        found = {i: one for batch, many in results for i, one in zip(batch, many, strict=True)}
        return [found[i] for i in range(len(texts))]

    def _pushes(self, text: str, style: int) -> dict[int, float]:
        """What is added to logits: against the input's words of the other style, and for this style's own."""
        strength, leaning = self.weights["strength"], self.model.leaning
        if strength < 0:
            return self._first_tokens(
                {word: -strength * odds for word, odds in leaning.against(text, style).items()}
            )
        if not (away := _PUSH * strength + self.weights["leftover"]):
            return {}
        pulls = {token: strength * odds for token, odds in self._markers(style).items()} if strength else {}
        return pulls | self._first_tokens(
            {word: -away * odds for word, odds in leaning.marks(text, 1 - style).items()}
        )

    def _find_markers(self, style: int) -> dict[int, float]:
        """The everyday tokens that lean to the style, and how far."""
        model = self.model
        words = {token: model.subwords.decode([token]) for token in model.seen[:_EVERYDAY]}
        odds = {token: model.leaning.of_word(word, style) for token, word in words.items() if word.isalpha()}
        return {token: min(value, _STRONG) for token, value in odds.items() if value > MILD}

    def _first_tokens(self, words: dict[str, float]) -> dict[int, float]:
        """In each form of a word, or one pushed out would come back in capitals or joined to another."""
        cases = (str.title, str.upper, str) if self.model.habits.lowercase else (str,)
        forms = {gap + case(word): words[word] for case in cases for word in words for gap in ("", " ")}
        return dict(
            zip([ids[0] for ids in self.model.subwords.encode(list(forms))], forms.values(), strict=True)
        )

    def _cost(self, text: str, style: int, written: Tokens) -> float:
        one = Finished(
            self.model, self.supports[style], style, text, self.model.subwords.decode(written), written
        )
        return sum(
            weight * FEATURES[name](one)
            for name, weight in in_force(self.weights, self.config.protect).items()
        )
