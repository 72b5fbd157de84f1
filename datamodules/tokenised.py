"""A corpus as subword ids. Text is tokenised here, once, for every stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from datamodules.augment.pseudo_pairs import MadeUp
from datamodules.batches import Examples, Ids
from datamodules.corpus import Corpus, report_skipped
from datamodules.subwords import Subwords
from restyle_io.errors import UserError
from restyle_io.messages import say

_MOST_COUNTED = 250_000  # sentences


@dataclass
class TokenisedCorpus:
    """Wherever there are two of a thing, index 0 is the source style and 1 the target style."""

    inputs: Sequence[list[Ids]]  # `inputs[s][i]` is to be rewritten in style s ...
    outputs: Sequence[list[Ids]]  # ... as `outputs[s][i]`
    unlabeled: Sequence[list[Ids]]
    parallel: bool  # if not, the inputs are made-up, and the outputs are unlabeled sentences
    noised: Examples  # made-up inputs for real sentences in the target style
    roughened: Examples
    originals: Sequence[list[Ids]]  # unlabeled sentences for back-translation
    rehearsed: Sequence[list[Ids]] = ([], [])  # the two sides of an earlier model's pairs

    def sentences(self, style: int) -> list[Ids]:
        """All the real training text in a style."""
        return self.unlabeled[style] + self.outputs[style] if self.parallel else self.unlabeled[style]

    def supervised(self) -> list[Ids]:
        """The real text that the generator learns to write. Beside pairs, unlabeled text would swamp it."""
        sides = self.outputs if self.parallel else self.unlabeled
        return sides[0] + sides[1] + self.noised.targets


def commonest(text: Sequence[Ids], least: int = 1) -> list[int]:
    """The ids of the tokens that occur at least `least` times, by frequency."""
    counts = np.bincount(np.fromiter(chain.from_iterable(text[:: 1 + len(text) // _MOST_COUNTED]), np.int32))
    ranked = np.argsort(-counts, kind="stable")
    return list(ranked[counts[ranked] >= least].tolist())


def tokenise(corpus: Corpus, made_up: MadeUp, subwords: Subwords, max_tokens: int) -> TokenisedCorpus:
    def short_pairs(sources: Sequence[str], targets: Sequence[str]) -> tuple[list[Ids], list[Ids], list[int]]:
        """The two sides of the pairs that fit, and the indices of the others."""
        pairs = list(zip(subwords.encode(sources), subwords.encode(targets), strict=True))
        long = [i for i, pair in enumerate(pairs) if max(map(len, pair)) > max_tokens]
        kept = [pair for pair in pairs if max(map(len, pair)) <= max_tokens]
        return [source for source, _ in kept], [target for _, target in kept], long

    def short(sentences: Sequence[str]) -> list[Ids]:
        return [ids for ids in subwords.encode(sentences) if len(ids) <= max_tokens]

    too_long = f"over data.max_tokens={max_tokens}"
    unlabeled = [short(side) for side in corpus.unlabeled]
    if skipped := sum(map(len, corpus.unlabeled)) - sum(map(len, unlabeled)):
        say(f"Skipped {skipped:,} unlabeled sentences {too_long}.")
    if corpus.train:
        source, target, long = short_pairs(corpus.train.source, corpus.train.target)
        report_skipped(corpus.train.origin, [corpus.train.lines[i] for i in long], f"pairs {too_long}")
        inputs, outputs = [target, source], [source, target]
    else:
        swapped = [short_pairs(*side) for side in made_up.swapped]
        inputs, outputs = [side[0] for side in swapped], [side[1] for side in swapped]
    noised, restored, _ = short_pairs(*made_up.noised)
    rough, mended, _ = short_pairs(*made_up.roughened)

    valid = corpus.valid[0]
    held = short_pairs(valid.inputs, valid.references[0])[0] if valid.references else short(valid.inputs)
    if not all([*outputs, held]):
        raise UserError(f"Every training or validation sentence of a style is {too_long}. Raise it.")
    return TokenisedCorpus(
        inputs,
        outputs,
        unlabeled,
        parallel=bool(corpus.train),
        noised=Examples(noised, restored, [1] * len(noised)),
        roughened=Examples(rough, mended, [1] * len(rough)),
        originals=[short(side) for side in made_up.originals],
        rehearsed=short_pairs(*made_up.rehearsed)[:2],
    )
