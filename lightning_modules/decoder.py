"""From sentences to their ranked rewrites, with the precision, biases and costs that `decode.*` sets."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

import torch

from datamodules.edits import apply_edits
from lightning_modules.cache import Tokens
from lightning_modules.config import DecodeConfig
from lightning_modules.guard import letters_astray
from lightning_modules.hardware import batches_for, choose_device, decoding_precision, side_by_side
from lightning_modules.int8 import quantise
from lightning_modules.model_folder import StyleModel
from lightning_modules.search import Written, ranked, search
from lightning_modules.shortlist import Shortlist
from restyle_io.errors import UserError

_DOUBT = 4.0  # the weight of -log P(style | output), for each unit of `decode.strength`
_REMEMBERED = 1000  # texts


class Decoder:
    def __init__(self, model: StyleModel, config: DecodeConfig) -> None:
        """It takes `model` over, and may quantise it."""
        if config.strength and not model.leaning.odds:
            raise UserError(
                "This model has no word statistics for decode.strength. Train it again to use that."
            )
        self.model, self.config = model, config
        self.weights = config.weights(model.tuned)
        # A line is measured, then cut up and measured again, before it is rewritten.
        self.encode = lru_cache(_REMEMBERED)(lambda text: model.subwords.encode([text])[0])
        generator = model.generator.requires_grad_(False)
        precision = decoding_precision(config.precision, generator.device)
        if precision == "int8":
            quantise(generator)
        elif precision == "bf16":
            generator.bfloat16()
        common = model.common_tokens(config.shortlist)
        self._shortlist = Shortlist(generator, model.subwords, common, precision == "int8")

    @classmethod
    def load(cls, folder: Path, config: DecodeConfig, device: str) -> Self:
        model = StyleModel.load(folder)
        model.generator.to(choose_device(device))
        return cls(model, config)

    def outputs(self, texts: Sequence[str], style: int) -> list[list[str]]:
        """Each text's finished outputs, best first."""
        subwords, penalty = self.model.subwords, self.weights["length_penalty"]
        return [
            [
                subwords.decode(ids)
                for ids in ranked(found, penalty, partial(self._cost, text, style))
                if ids[-1] == subwords.end
            ]
            for text, found in zip(texts, self.search(texts, style), strict=True)
        ]

    def search(self, texts: Sequence[str], style: int) -> list[list[Written]]:
        model, sources = self.model, list(map(self.encode, texts))

        @torch.inference_mode()
        def run(batch: list[int]) -> list[list[Written]]:
            its = [texts[i] for i in batch]
            pushes = [self._pushes(text, style) for text in its] if self.config.strength else []
            layer = self._shortlist.output_layer(its, model.lexicons[style], self.weights["fidelity"], pushes)
            guides = model.subwords.encode([apply_edits(text, model.edits[style]) for text in its])
            styles = [style] * len(batch)
            return search(model.generator, [sources[i] for i in batch], styles, self.config, layer, guides)

        batches = batches_for([len(ids) for ids in sources], self.config.beam, model.generator.device)
        results = zip(batches, side_by_side(run, batches, model.generator.device), strict=True)
        found = {i: one for batch, many in results for i, one in zip(batch, many, strict=True)}
        return [found[i] for i in range(len(texts))]

    def _pushes(self, text: str, style: int) -> dict[str, float]:
        """What `decode.strength` adds to the logits of the input's words that lean away from the style."""
        against = self.model.leaning.against(text, style)
        return {word: -self.config.strength * odds for word, odds in against.items()}

    def _cost(self, text: str, style: int, written: Tokens) -> float:
        """What a finished hypothesis pays for losing letters, and for lacking the style."""
        output = self.model.subwords.decode(written)
        coverage, strength = self.weights["coverage"], max(0, self.config.strength)
        lost = coverage and coverage * letters_astray(text, output)
        return lost + (strength and _DOUBT * strength * self.model.leaning.doubt(output, style))
