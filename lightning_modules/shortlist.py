"""A small output layer for rewriting: the common tokens, and for each sentence its own."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from datamodules.subwords import Subwords
from lightning_modules.generator import Generator, OutputLayer
from lightning_modules.int8 import Int8Linear


class Shortlist:
    def __init__(self, generator: Generator, subwords: Subwords, common: Sequence[int], int8: bool) -> None:
        self._generator, self._subwords = generator, subwords
        self._common = set(common)
        self._ids = torch.tensor(sorted(self._common), device=generator.device)
        self._project: Callable[[Tensor], Tensor] = (
            Int8Linear(*generator.output_rows(self._ids)) if int8 else self._linear(self._ids)
        )

    def output_layer(self, texts: Sequence[str]) -> OutputLayer:
        """A sentence may use the tokens of its words in any letter case, and none of its neighbours'."""
        spellings = [f"{text} {text} {text.title()} {text.lower()} {text.upper()}" for text in texts]
        # At the start of the output, or after a bracket or a quote, a word has no space before it.
        spellings = [f"{spelt}\n" + spelt.replace(" ", "\n") for spelt in spellings]
        own = [set(ids) - self._common for ids in self._subwords.encode(spellings)]
        extra = sorted(set().union(*own))
        ids = torch.tensor(extra, dtype=torch.long, device=self._ids.device)
        barred = torch.tensor(
            [[token not in its for token in extra] for its in own], dtype=torch.bool, device=ids.device
        )
        project_extra = self._linear(ids)

        def logits(states: Tensor, sentences: Sequence[int]) -> Tensor:
            extras = project_extra(states).masked_fill_(barred[list(sentences)], -torch.inf)
            return torch.cat([self._project(states), extras], dim=1)

        return OutputLayer(torch.cat([self._ids, ids]), logits)

    def _linear(self, ids: Tensor) -> Callable[[Tensor], Tensor]:
        weight, bias = self._generator.output_rows(ids)
        return partial(F.linear, weight=weight, bias=bias)
