"""The text that training adds to a corpus's pairs, or has in their place."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from datamodules.augment.noise import Noise, nearest
from datamodules.corpus import Corpus
from datamodules.statistics.style_odds import StyleOdds

_CLEAR = 1.0  # the log-odds of its style at which a sentence is worth translating back
_MOST_COPIES = 3  # of a pair's target, each under other noise

Sides = tuple[list[str], list[str]]  # inputs, and their rewrites


@dataclass
class MadeUp:
    swapped: Sequence[Sides] = ()  # with no parallel text: for writing each style
    noised: Sides = ([], [])  # for writing the target style
    roughened: Sides = ([], [])  # likewise
    originals: Sequence[Sequence[str]] = ((), ())  # of each style, for back-translation
    rehearsed: Sides = ([], [])  # an earlier model's pairs, so that it does not forget them


def make_up(corpus: Corpus, leaning: StyleOdds, noised: int, back_translated: int, seed: int) -> MadeUp:
    """At most `noised` pairs beside parallel text; without it, at most `back_translated` originals."""
    rng = random.Random(seed)
    if corpus.train:
        return MadeUp(noised=_noised(corpus, noised, rng) if noised else ([], []))
    originals = []
    for style, side in enumerate(corpus.unlabeled):
        clear = [
            text for text in _sample(side, back_translated, rng) if leaning.of_text(text, style) > _CLEAR
        ]
        originals.append(clear[: back_translated // 2])
    return MadeUp(originals=originals)


def _noised(corpus: Corpus, count: int, rng: random.Random) -> Sides:
    """Up to half are unlabeled sentences like the pairs' own. The rest are the pairs' targets again."""
    pairs = corpus.train
    texts = nearest(corpus.unlabeled[1], pairs.target, count // 2)
    again = min(count - len(texts), _MOST_COPIES * len(pairs.target))
    texts += islice(cycle(_sample(pairs.target, count, rng)), again)
    noise = Noise(pairs.source, pairs.target)
    return [noise(text, rng) for text in texts], texts


def _sample(sentences: Sequence[str], count: int, rng: random.Random) -> list[str]:
    return rng.sample(sentences, min(count, len(sentences)))
