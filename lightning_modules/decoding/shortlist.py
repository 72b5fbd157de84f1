"""The output layer for rewriting: the common tokens, and for each sentence those that its words call for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from datamodules.statistics.word_rates import ANY_WORD, WordRates, own_tokens, without_words
from datamodules.subwords import Subwords
from lightning_modules.generator import Generator, OutputLayer
from restyle_text.words import words_of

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
        self._spellings = {token: text.strip().lower() for token, text in zip(words, spelt, strict=True)}
        self._starting, self._having = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
        for token, text in self._spellings.items():
            self._starting[text[:1]].add(token)
            for letter in text[1:]:
                self._having[letter].add(token)
        self._completions = lru_cache(10_000)(self._find_completions)

    def output_layer(
        self,
        texts: Sequence[str],
        lexicon: WordRates,
        fidelity: float,
        pushes: Sequence[dict[int, float]] = (),
    ) -> OutputLayer:
        """Each logit gains `fidelity` times the log of its token's rate. Sentences share no extras.

        `pushes` adds more, for each text, to some tokens.
        """
        lexicon = lexicon if fidelity else {}
        owns = own_tokens([without_words(text, lexicon) for text in texts], self._subwords)
        rates = [self._rates(text, own, lexicon) for text, own in zip(texts, owns, strict=True)]
        anywhere = dict(lexicon.get(ANY_WORD, ()))
        extra = sorted(set(anywhere).union(*rates) - self._columns.keys())
        columns = self._columns | {token: len(self._columns) + i for i, token in enumerate(extra)}

        def raise_to(rows: np.ndarray, its: dict[int, float]) -> None:
            places, values = [columns[token] for token in its], np.maximum([*its.values()], _UNFORESEEN)
            rows[..., places] = np.maximum(rows[..., places], values)

        table = np.zeros((len(texts), len(columns)), np.float32)
        table[:, : len(self._columns)] = _UNFORESEEN
        raise_to(table, anywhere)
        for row, its in zip(table, rates, strict=True):
            raise_to(row, its)
        table = np.where(table > 0, fidelity * np.log(table.clip(_UNFORESEEN)), -np.inf)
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

    def _rates(self, text: str, own: set[int], lexicon: WordRates) -> dict[int, float]:
        rates = dict.fromkeys(own, 1.0)
        for word in words_of(text) if lexicon else ():
            for token, rate in (*lexicon.get(word, ()), *self._completions(word)):
                rates[token] = max(rate, rates.get(token, 0))
        return rates

    def _find_completions(self, word: str) -> list[tuple[int, float]]:
        """Common words that start alike and have this one's letters in order: "weekend" for "wkend"."""
        if not 3 <= len(word) <= 20:
            return []
        candidates = self._starting[word[0]].intersection(*(self._having[letter] for letter in word[1:]))
        return [(token, _COMPLETION) for token in candidates if _abbreviates(word, self._spellings[token])]


def _abbreviates(word: str, spelling: str) -> bool:
    rest = iter(spelling)
    in_order = all(letter in rest for letter in word)
    return in_order and word != spelling and bool(re.fullmatch(r"\w*", "".join(rest)))
