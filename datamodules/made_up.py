"""The text that training adds to a corpus's pairs, or has in their place."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from datamodules.corpus import Corpus
from datamodules.leaning import Leaning
from datamodules.markers import swap_markers
from datamodules.noise import Noise, nearest

_SWAPPED = 12_000  # pairs a style
_MOST_COPIES = 3  # of a pair's target, each under other noise

Sides = tuple[list[str], list[str]]  # inputs, and their rewrites


@dataclass
class MadeUp:
    swapped: Sequence[Sides] = ()  # with no parallel text: for writing each style
    noised: Sides = ([], [])  # for writing the target style
    originals: Sequence[Sequence[str]] = ((), ())  # of each style, for back-translation


def make_up(corpus: Corpus, leaning: Leaning, noised: int, back_translated: int, seed: int) -> MadeUp:
    """At most `noised` pairs under learned noise, and `back_translated` sentences for the generator's own."""
    rng, pairs = random.Random(seed), corpus.train
    if not pairs:
        clear = [
            [s for s in _sample(side, back_translated, rng) if leaning.of_text(s, style) > 1]
            for style, side in enumerate(corpus.unlabeled)
        ]
        originals = [side[: back_translated // 2] for side in clear]
        return MadeUp(swap_markers(corpus.unlabeled, leaning, _SWAPPED, seed), originals=originals)
    near = nearest(corpus.unlabeled[1], pairs.target, max(noised // 2, back_translated))
    texts = near[: noised // 2]
    texts += islice(
        cycle(_sample(pairs.target, noised, rng)), min(noised - len(texts), _MOST_COPIES * len(pairs.target))
    )
    noise = Noise(pairs.source, pairs.target) if texts else None
    return MadeUp(
        noised=([noise(text, rng) for text in texts] if noise else [], texts),
        originals=([], near[:back_translated]),
    )


def _sample(sentences: Sequence[str], count: int, rng: random.Random) -> list[str]:
    return rng.sample(sentences, min(count, len(sentences)))
