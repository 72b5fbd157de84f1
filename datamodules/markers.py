"""Made-up pairs for two styles that have no parallel text.

A generator that starts by copying satisfies the cycle loss and never leaves. So it first learns to restore
real sentences in which the words that mark the style were swapped for markers of the other style.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

_RATIO = 4.0  # a marker is this many times as frequent in its style as in the other (Li et al. 2018)
_SMOOTHING = 2.0

Neighbours = tuple[str | None, str | None]


def find_markers(sides: Sequence[Sequence[str]]) -> list[set[str]]:
    counts = [Counter(word for sentence in side for word in sentence.split()) for side in sides]
    mean = sum(count.total() for count in counts) / 2

    def rate(style: int, word: str) -> float:
        return counts[style][word] * mean / counts[style].total() + _SMOOTHING

    return [{word for word in counts[s] if rate(s, word) >= _RATIO * rate(1 - s, word)} for s in (0, 1)]


def swap_markers(sides: Sequence[Sequence[str]], seed: int) -> list[tuple[list[str], list[str]]]:
    """For each style, made-up inputs and the real sentences that they came from."""
    rng, markers = random.Random(seed), find_markers(sides)
    pairs = []
    for style in (0, 1):
        substitutes = _markers_by_neighbours(sides[1 - style], markers[1 - style])
        marked = [line for line in sides[style] if not markers[style].isdisjoint(line.split())]
        originals = marked or list(sides[style])
        pairs.append(([_swap(line, markers[style], substitutes, rng) for line in originals], originals))
    return pairs


def _neighbours(words: Sequence[str], index: int) -> Iterator[Neighbours]:
    """A word's surroundings, from the most specific to the least."""
    left, right = words[index - 1] if index else "", words[index + 1] if index + 1 < len(words) else ""
    yield from ((left, right), (left, None), (None, right), (None, None))


def _markers_by_neighbours(sentences: Sequence[str], markers: set[str]) -> dict[Neighbours, list[str]]:
    seen = defaultdict(list)
    for words in map(str.split, sentences):
        for index, word in enumerate(words):
            if word in markers:
                for neighbours in _neighbours(words, index):
                    seen[neighbours].append(word)
    return seen


def _swap(line: str, markers: set[str], substitutes: dict[Neighbours, list[str]], rng: random.Random) -> str:
    words = line.split()
    for index, word in enumerate(words):
        if word in markers:
            fitting = (substitutes[key] for key in _neighbours(words, index) if key in substitutes)
            words[index] = rng.choice(next(fitting, [""]))
    return " ".join(filter(None, words))
