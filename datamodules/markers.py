"""Made-up pairs for two styles that have no parallel text.

A generator that starts by copying satisfies the cycle loss and never leaves. So it first learns to restore
real sentences in which the words that mark the style were swapped for what the other style has there.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from datamodules.leaning import Leaning

_MARKER = math.log(3.5)  # a marker is this much likelier in its style than in the other (Li et al. 2018)
_LONGEST_RUN = 3  # markers in a row that may be put in
_MOST_REMOVED = 3  # words; restoring more, or rare ones, would teach the generator to invent
_COMMON = 250  # markers a style
_TRIES = 6
_CLEAR = 0.3  # the log-odds at which a sentence has a style
_SAMPLE = 50_000  # sentences a style

Place = tuple[tuple[str, ...], tuple[str, ...]]  # the words before a gap, and those after it


def swap_markers(
    sides: Sequence[Sequence[str]], leaning: Leaning, count: int, seed: int
) -> list[tuple[list[str], list[str]]]:
    """For each style, up to `count` made-up inputs and the real sentences that they came from."""
    rng = random.Random(seed)
    samples = [rng.sample(list(side), min(len(side), _SAMPLE)) for side in sides]
    made = []
    for style in (0, 1):
        swapper = _Swapper(samples, leaning, 1 - style, rng)
        tried = ((swapper.swap(line), line) for line in samples[style] if leaning.of_text(line, style) > 0)
        # Where no word marks a style, copying is all that there is to start from.
        pairs = list(islice((pair for pair in tried if pair[0]), count)) or [(y, y) for y in samples[style]]
        made.append(([x for x, _ in pairs], [y for _, y in pairs]))
    return made


class _Swapper:
    """Turns sentences to one style, with what its own sentences have between their unmarked words."""

    def __init__(
        self, sides: Sequence[Sequence[str]], leaning: Leaning, style: int, rng: random.Random
    ) -> None:
        self._leaning, self._style, self._rng = leaning, style, rng
        self._runs: defaultdict[Place, list[str]] = defaultdict(list)  # of markers
        self._bare = Counter[Place]()  # how often nothing stood there
        words = Counter(" ".join(sides[1 - style]).split()).most_common()
        self._common = set(islice((w for w, _ in words if leaning.of_word(w, 1 - style) >= _MARKER), _COMMON))
        for sentence in sides[style]:
            plain, runs = self._split(sentence, style)
            for gap, run in enumerate(runs):
                if not run:
                    self._bare[next(_places(plain, gap, 1))] += 1
                elif run.count(" ") < _LONGEST_RUN:
                    for place in _places(plain, gap, 2):
                        self._runs[place].append(run)

    def swap(self, sentence: str) -> str:
        """The first try that has the style, from the smallest edit up. It is empty if none has."""
        plain, runs = self._split(sentence, 1 - self._style)
        gaps = [gap for gap, run in enumerate(runs) if run and self._common.issuperset(run.split())]
        gaps.sort(key=lambda gap: self._leaning.of_text(runs[gap], self._style))
        for attempt in range(_TRIES):
            new, chosen = runs.copy(), gaps[: 1 + attempt // 2]
            if sum(len(runs[gap].split()) for gap in chosen) > _MOST_REMOVED:
                break
            for gap in chosen:
                new[gap] = self._replacement(plain, gap)
            if not any(runs):
                self._insert(plain, new)
            text = " ".join(filter(None, (w for pair in zip(new, [*plain, ""], strict=True) for w in pair)))
            if self._leaning.of_text(text, self._style) > _CLEAR:
                return text
        return ""

    def _replacement(self, plain: list[str], gap: int) -> str:
        """A run seen in the most specific like place. It is empty as often as that place was."""
        nearest = next(_places(plain, gap, 1))
        if (
            self._rng.random() * (self._bare[nearest] + 3 * len(self._runs.get(nearest, ())) + 1)
            < self._bare[nearest]
        ):
            return ""
        return self._rng.choice(next(filter(None, map(self._runs.get, _places(plain, gap, 2))), [""]))

    def _insert(self, plain: list[str], runs: list[str]) -> None:
        """Fill a gap where the style often has a marker, such as "not" in "would _ recommend"."""
        places = [next(_places(plain, gap, 1)) for gap in range(len(runs))]
        seen = [len(self._runs.get(place, ())) for place in places]
        rates = [
            (n / (n + self._bare[p] + 2)) ** 2 * (not run)
            for n, p, run in zip(seen, places, runs, strict=True)
        ]
        if any(rates):
            gap = self._rng.choices(range(len(runs)), rates)[0]
            runs[gap] = self._rng.choice(self._runs[places[gap]])

    def _split(self, sentence: str, style: int) -> tuple[list[str], list[str]]:
        """The unmarked words, and the run of `style`'s markers before each and after the last."""
        plain: list[str] = []
        runs = [""]
        for marked, words in groupby(
            sentence.split(), lambda word: self._leaning.of_word(word, style) >= _MARKER
        ):
            if marked:
                runs[-1] = " ".join(words)
            else:
                plain += words
                runs += [""] * (len(plain) + 1 - len(runs))
        return plain, runs


def _places(plain: list[str], gap: int, widest: int) -> Iterator[Place]:
    """A gap's surroundings, from the most specific to the least. An empty word is the sentence's edge."""
    padded = ["", "", *plain, "", ""]
    widths = [(2, 2), (2, 1), (1, 2)] * (widest > 1) + [(1, 1), (0, 1), (1, 0), (0, 0)]
    return (
        (tuple(padded[gap + 2 - before : gap + 2]), tuple(padded[gap + 2 : gap + 2 + after]))
        for before, after in widths
    )
