"""Splitting raw Japanese or Thai into the words of a corpus that came segmented."""

import math
from collections.abc import Mapping

import regex

from fst.surface.tokens import is_segmented
from restyle_text.arrays import Vocabulary
from restyle_text.words import UNSPACED

_RUN = regex.compile(f"{UNSPACED}+")
_GAP = regex.compile(f"{UNSPACED} +{UNSPACED}")


class Segmenter:
    """The likeliest words under a unigram model."""

    def __init__(self, vocabulary: Vocabulary, counts: Mapping[str, int]) -> None:
        """A run of format 1 has no counts. By Zipf's law, a word that its corpus met later is rarer."""
        from tokenizers.models import Unigram

        total = sum(counts.values())
        words = [
            (word, math.log(counts.get(word, 1) / total if total else 1 / (rank + 10)))
            for word, rank in vocabulary.ids.items()
            if _RUN.fullmatch(word)
        ]
        self._model = Unigram([("<unk>", 0.0), *words], unk_id=0)

    def __call__(self, text: str) -> str:
        """With spaces between its words, unless it has them already."""
        if _GAP.search(text) and is_segmented(text):
            return text
        return _RUN.sub(
            lambda run: f" {' '.join(word.value for word in self._model.tokenize(run[0]))} ", text
        )
