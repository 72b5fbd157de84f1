"""Which style a text leans to, by naive Bayes over its words and pairs of words."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

import numpy as np

from restyle_text.literals import redact
from restyle_text.words import WORD_OR_MARKS

_SMOOTHING = 2.0
_SLIGHT = 0.25  # smaller log-odds are not kept
MILD = 1.0  # log-odds; words that lean less are content rather than style
_OVERLAP = 3  # how often the evidence of one word is counted: alone and in two pairs


@dataclass
class StyleOdds:
    odds: dict[str, float] = field(default_factory=dict)  # the log-odds of style 1, for words and their pairs

    @classmethod
    def learn(cls, sides: Sequence[Sequence[str]]) -> "StyleOdds":
        counts = [Counter(chain.from_iterable(_features(redact(text)) for text in side)) for side in sides]
        features = [feature for feature, times in (counts[0] + counts[1]).items() if times > 2]
        table = np.array([[count[feature] for feature in features] for count in counts])
        odds = zip(
            features, log_odds(table, np.array([count.total() for count in counts])).tolist(), strict=True
        )
        return cls({feature: round(value, 2) for feature, value in odds if abs(value) >= _SLIGHT})

    def merged(self, new: "StyleOdds") -> "StyleOdds":
        """A few new pairs add their own words, and leave the odds that far more text gave."""
        return StyleOdds(new.odds | self.odds)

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
        return {
            word: -odds for word in WORD_OR_MARKS.findall(text) if (odds := self.of_word(word, style)) < 0
        }

    def marks(self, text: str, style: int) -> dict[str, float]:
        """The words of `text` that lean to `style` more than mildly, and by how much more."""
        return {word: odds - MILD for word, odds in self.against(text, 1 - style).items() if odds > MILD}


def log_odds(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Those of style 1, from `counts` [styles, features] in texts of the sizes `totals`, made equal."""
    first, second = counts * (totals.mean() / np.maximum(totals, 1))[:, None] + _SMOOTHING
    return np.log(second / first)


def _features(text: str) -> Iterator[str]:
    words = WORD_OR_MARKS.findall(text)
    return chain(words, map(" ".join, pairwise(["", *words, ""])))
