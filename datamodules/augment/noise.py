"""Made-up pairs: real sentences in the target style, under the edits that lead back to the source style."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from datamodules.statistics.edits import learn_edits
from restyle_text.words import spaced_words

_MOST_RANKED = 100_000  # sentences
_RARE = 2  # words seen this often stand for those never seen
_ALIKE = 0.6  # a word's outcome is a respelling if it shares this much with it

Sides = tuple[list[str], list[str]]  # inputs, and their rewrites


class Noise:
    """Turns a sentence of the target style into one that could have been its source."""

    def __init__(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        self._edits = learn_edits(targets, sources)
        rare = [
            (word, outcome)
            for word, outcomes in self._edits.items()
            if outcomes.total() <= _RARE and _is_plain(word)
            for outcome in outcomes.elements()
        ]
        self._lowering = _rate([outcome.islower() for word, outcome in rare if not word.islower()])
        lowered = [(word.lower(), outcome.lower()) for word, outcome in rare]
        respelt = [pair for pair in lowered if _ALIKE <= SequenceMatcher(None, *pair).ratio() < 1]
        self._respelling = len(respelt) / (len(rare) + 1)
        self._seen, self._dropped = Counter[str](), Counter[str]()
        for word, outcome in respelt:
            letters = _letters(word)
            self._seen.update(letters)
            for tag, start, stop, *_ in SequenceMatcher(None, word, outcome).get_opcodes():
                self._dropped.update(letters[start:stop] if tag != "equal" else ())

    def __call__(self, text: str, rng: random.Random) -> str:
        return "".join(self._change(word, rng) for word in spaced_words(text)).strip() or text

    def _change(self, word: str, rng: random.Random) -> str:
        outcomes = self._edits.get(word, Counter())
        if rng.random() * (outcomes.total() + 1) >= 1:
            return rng.choices(list(outcomes), list(outcomes.values()))[0]
        if not _is_plain(word):
            return word
        if rng.random() < self._respelling:
            odds = (self._dropped[letter] / (self._seen[letter] + 1) for letter in _letters(word.lower()))
            word = "".join(
                c for i, (c, p) in enumerate(zip(word, odds, strict=True)) if i < 2 or rng.random() >= p
            )
        return word.lower() if rng.random() < self._lowering else word


def nearest(candidates: Sequence[str], domain: Sequence[str], count: int) -> list[str]:
    """The `count` sentences most typical of `domain` (Moore and Lewis 2010, with unigrams)."""
    if not count or not candidates:
        return []
    candidates, domain = (side[:: 1 + len(side) // _MOST_RANKED] for side in (candidates, domain))
    inside, outside = (Counter(" ".join(side).lower().split()) for side in (domain, candidates))
    scale = outside.total() / inside.total()
    gains = {word: math.log(0.1 + 0.9 * scale * inside[word] / times) for word, times in outside.items()}

    def typicality(sentence: str) -> float:
        words = sentence.lower().split()
        return sum(map(gains.__getitem__, words)) / (len(words) + 3)  # so that the shortest do not lead

    return sorted(candidates, key=typicality, reverse=True)[:count]


def _is_plain(word: str) -> bool:
    return len(word) > 3 and word.strip().isalpha() and len(word.lower()) == len(word)


def _letters(word: str) -> list[str]:
    """Each letter, marked if it is the last or repeats the one before."""
    return [c + "$" * (i == len(word) - 1) + "=" * (c == word[i - 1]) for i, c in enumerate(word)]


def _rate(events: Sequence[bool]) -> float:
    return sum(events) / (len(events) + 1)
