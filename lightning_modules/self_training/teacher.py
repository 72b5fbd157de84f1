"""Proposing rewrites of unlabeled sentences with the generator in training, and keeping the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from datamodules.batches import Examples, Ids
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.decoder import Candidate, Decoder
from lightning_modules.decoding.features import content_dropped
from lightning_modules.decoding.guard import Guard
from lightning_modules.model_folder import StyleModel
from lightning_modules.self_training.guide import Guide
from restyle_text.arrays import leaders

# With `strength`, the search would draw in the style's commonest words, and training would feed on them.
_SEARCH = DecodeConfig(
    beam=6, prune=4, rejoin=3, length_penalty=0, strength=0, leftover=4, dropping=0.5, change_cost=0
)
_PROPOSED, _READ_CLOSELY = 5, 3  # a sentence
_SURPRISE, _DROPPED = 0.4, 0.3  # from the same fit as the guide's weights, for a nat and for a word
_TARGET = 1  # the style that it writes
_KEPT = 0.5  # of the sentences


@dataclass
class Teacher:
    model: StyleModel
    guide: Guide | None

    @torch.no_grad()
    def pairs(self, originals: Sequence[Ids]) -> Examples:
        """Some of these sentences in the source style, with their rewrites."""
        generator = self.model.generator
        was_training, texts = generator.training, list(map(self.model.subwords.decode, originals))
        generator.eval()
        kept = self.chosen(texts, Decoder(self.model, _SEARCH, borrowed=True).candidates(texts, _TARGET))
        generator.train(was_training)
        return Examples(
            [originals[row] for row, _ in kept],
            [one.written.tokens for _, one in kept],
            [_TARGET] * len(kept),
        )

    def chosen(
        self, texts: Sequence[str], found: Sequence[Sequence[Candidate]]
    ) -> list[tuple[int, Candidate]]:
        """The best proposal for each of the texts that have the best ones."""
        leaning, guard = self.model.leaning, Guard(set(self.model.habits.changeable[_TARGET]), protect=True)

        def moves(text: str, output: str) -> bool:
            gain = leaning.of_text(output, _TARGET) - leaning.of_text(text, _TARGET)
            return gain > 0 and guard.is_whole(text, output)

        proposals = [
            (row, one)
            for row, (text, its) in enumerate(zip(texts, found, strict=True))
            for one in [one for one in its if moves(text, one.text)][:_PROPOSED]
        ]
        if not proposals:
            return []
        rows = np.array([row for row, _ in proposals])
        inputs, outputs = [texts[row] for row in rows], [one.text for _, one in proposals]
        costs = np.array(
            [
                _DROPPED * content_dropped(leaning, _TARGET, texts[row], one.text) - _SURPRISE * one.log_prob
                for row, one in proposals
            ]
        )

        def best(among: np.ndarray, count: int) -> np.ndarray:
            return leaders(among[np.lexsort((costs[among], rows[among]))], rows, count)

        close = np.arange(len(rows))
        if self.guide:
            costs += self.guide.sense_costs(inputs, outputs, _TARGET)
            close = best(close, _READ_CLOSELY)
            costs[close] += self.guide.seam_costs([inputs[i] for i in close], [outputs[i] for i in close])
        else:
            costs += [leaning.doubt(output, _TARGET) for output in outputs]
        winners = sorted(best(close, 1), key=costs.__getitem__)
        return [proposals[index] for index in winners[: math.ceil(_KEPT * len(texts))]]
