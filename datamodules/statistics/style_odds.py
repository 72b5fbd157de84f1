"""Which style a text leans to, by naive Bayes over its words and pairs of words."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

_SMOOTHING = 2.0
_SLIGHT = 0.25  # smaller log-odds are not kept
_OVERLAP = 3  # how often the evidence of one word is counted: alone and in two pairs
_WORD = re.compile(r"\w+|[^\w\s]+")


@dataclass
class Leaning:
    odds: dict[str, float] = field(default_factory=dict)  # the log-odds of style 1, for words and their pairs

    @classmethod
    def learn(cls, sides: Sequence[Sequence[str]]) -> "Leaning":
        counts = [Counter(chain.from_iterable(map(_features, side))) for side in sides]
        mean = sum(count.total() for count in counts) / 2
        first, second = (mean / max(1, count.total()) for count in counts)
        odds = {
            feature: math.log(
                (counts[1][feature] * second + _SMOOTHING) / (counts[0][feature] * first + _SMOOTHING)
            )
            for feature, times in (counts[0] + counts[1]).items()
            if times > 2
        }
        return cls({feature: round(value, 2) for feature, value in odds.items() if abs(value) >= _SLIGHT})

    def of_word(self, word: str, style: int) -> float:
        return self.odds.get(word, 0) * (2 * style - 1)

    def of_text(self, text: str, style: int) -> float:
        """The log-odds that `text` is in `style`."""
        return sum(self.odds.get(feature, 0) for feature in _features(text)) * (2 * style - 1) / _OVERLAP

    def doubt(self, text: str, style: int) -> float:
        """-log P(style | text). It falls to nothing, so that piling up a style's words gains nothing."""
        against = -self.of_text(text, style)
        return max(against, 0) + math.log1p(math.exp(-abs(against)))

    def against(self, text: str, style: int) -> dict[str, float]:
        """The words of `text` that lean away from `style`, and how far."""
        return {word: -odds for word in _WORD.findall(text) if (odds := self.of_word(word, style)) < 0}


def _features(text: str) -> Iterator[str]:
    words = _WORD.findall(text)
    return chain(words, map(" ".join, pairwise(["", *words, ""])))
