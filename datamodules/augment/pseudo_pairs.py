"""The text that training adds to a corpus's pairs, or has in their place."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from datamodules.augment.noise import Noise, Sides, nearest
from datamodules.augment.phrase_swaps import swapped_pairs
from datamodules.corpus import Corpus
from datamodules.statistics.style_odds import StyleOdds

_CLEAR = 1.0  # the log-odds of its style at which a sentence is worth rewriting
_MOST_COPIES = 3  # of a pair's target, each under other noise


@dataclass
class MadeUp:
    swapped: Sequence[Sides] = ()  # with no parallel text: for writing each style
    noised: Sides = ([], [])  # for writing the target style
    roughened: Sides = ([], [])  # likewise
    originals: Sequence[Sequence[str]] = ((), ())  # of each style, for the generator to rewrite
    rehearsed: Sides = ([], [])  # an earlier model's pairs, so that it does not forget them


def make_up(corpus: Corpus, leaning: StyleOdds, noised: int, rewritten: int, seed: int) -> MadeUp:
    """At most `noised` pairs beside parallel text, and at most `rewritten` originals.

    Beside parallel text the originals are all in the source style.
    """
    rng, made_up = random.Random(seed), MadeUp()
    if not corpus.train:
        made_up.swapped = swapped_pairs(corpus.unlabeled, leaning, seed)
    elif noised:
        made_up.noised = _noised(corpus, leaning, noised, rng, swaps=bool(rewritten))
    counts = (rewritten, 0) if corpus.train else (rewritten // 2,) * 2
    made_up.originals = [
        [text for text in _sample(side, 2 * count, rng) if leaning.of_text(text, style) > _CLEAR][:count]
        for style, (side, count) in enumerate(zip(corpus.unlabeled, counts, strict=True))
    ]
    return made_up


def _noised(corpus: Corpus, leaning: StyleOdds, count: int, rng: random.Random, swaps: bool) -> Sides:
    """Up to half are unlabeled sentences like the pairs' own. The rest are the pairs' targets again.

    With `swaps`, those sentences get phrases of the source style, which unlabeled text has far more of.
    """
    pairs, swapped = corpus.train, dict[str, str]()
    if swaps and all(corpus.unlabeled):
        rough, real = swapped_pairs(corpus.unlabeled, leaning, rng.randrange(2**32))[1]
        known = set(corpus.unlabeled[1])
        swapped = {y: x for x, y in zip(rough, real, strict=True) if x != y and y in known}
    texts = nearest(list(swapped) or corpus.unlabeled[1], pairs.target, count // 2)
    again = min(count - len(texts), _MOST_COPIES * len(pairs.target))
    texts += islice(cycle(_sample(pairs.target, count, rng)), again)
    noise = Noise(pairs.source, pairs.target)
    return [swapped.get(text) or noise(text, rng) for text in texts], texts


def _sample(sentences: Sequence[str], count: int, rng: random.Random) -> list[str]:
    return rng.sample(sentences, min(count, len(sentences)))
