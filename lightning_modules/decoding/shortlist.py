"""The output layer for rewriting: the common tokens, and for each sentence those that its words call for."""

import math
import re
from collections import ChainMap
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from datamodules.statistics.word_rates import ANY_WORD, Lexicon, own_tokens, without_words, words_of
from datamodules.subwords import Subwords
from lightning_modules.generator import Generator, OutputLayer

_UNFORESEEN = 0.001  # the rate of a token that nothing in the input calls for
_COMPLETION = 0.3  # the rate of a word that one of the input's could be short for


class Shortlist:
    def __init__(
        self,
        generator: Generator,
        subwords: Subwords,
        common: Sequence[int],
        int8: bool,
        further: Sequence[int] = (),
    ) -> None:
        """A word of the input may be short for one of the `common` tokens, or for one of the `further`."""
        self._generator, self._subwords, self._int8 = generator, subwords, int8
        self._columns = {token: column for column, token in enumerate(common)}
        self._ids = torch.tensor(common, device=generator.device)
        self._project = generator.projection(self._ids, int8)
        words = [*common, *further]
        spelt = subwords.tokenizer.decode_batch([[token] for token in words])
        self._spellings = "".join(
            f"\n{text.strip().lower()} {token}" for text, token in zip(spelt, words, strict=True)
        )
        self._completions = lru_cache(10_000)(self._find_completions)

    def output_layer(
        self, texts: Sequence[str], lexicon: Lexicon, fidelity: float, pushes: Sequence[dict[int, float]] = ()
    ) -> OutputLayer:
        """Each logit gains `fidelity` times the log of its token's rate. Sentences share no extras.

        `pushes` adds more, for each text, to some tokens.
        """
        lexicon = lexicon if fidelity else {}
        owns = own_tokens([without_words(text, lexicon) for text in texts], self._subwords)
        rates = [self._rates(text, own, lexicon) for text, own in zip(texts, owns, strict=True)]
        extra = sorted(set().union(*rates) - self._columns.keys())
        columns = ChainMap(self._columns, {token: len(self._columns) + i for i, token in enumerate(extra)})
        table = np.full(
            (len(texts), len(self._columns) + len(extra)), fidelity * math.log(_UNFORESEEN), np.float32
        )
        table[:, len(self._columns) :] = -np.inf
        for row, its in zip(table, rates, strict=True):
            row[[columns[token] for token in its]] = fidelity * np.log(list(its.values()))
        for row, tokens in zip(table, pushes, strict=False):
            for token, push in tokens.items():
                if token in columns:
                    row[columns[token]] += push
        ids = torch.tensor(extra, dtype=torch.long, device=self._ids.device)
        project_extra, bias = (
            self._generator.projection(ids, self._int8),
            torch.from_numpy(table).to(ids.device),
        )

        def logits(states: Tensor, sentences: Sequence[int]) -> Tensor:
            both = bias.index_select(0, torch.tensor(sentences, device=ids.device))
            both[:, : len(self._columns)] += self._project(states)
            both[:, len(self._columns) :] += project_extra(states)
            return both

        return OutputLayer(torch.cat([self._ids, ids]), logits)

    def _rates(self, text: str, own: set[int], lexicon: Lexicon) -> dict[int, float]:
        rates = dict.fromkeys(own, 1.0)
        for word in words_of(text) | {ANY_WORD} if lexicon else ():
            for token, rate in (*lexicon.get(word, ()), *self._completions(word)):
                rates[token] = max(rate, rates.get(token, _UNFORESEEN))
        return rates

    def _find_completions(self, word: str) -> list[tuple[int, float]]:
        """Common words that start alike and have this one's letters in order: "weekend" for "wkend"."""
        if not 3 <= len(word) <= 20:
            return []
        letters = word[0] + "".join(f"[^{letter} ]*+{letter}" for letter in word[1:])
        found = re.findall(rf"\n(?!{word} ){letters}\w* (\d+)", self._spellings)
        return [(int(token), _COMPLETION) for token in found]
