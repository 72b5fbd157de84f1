"""Whether a rewrite says what its input says: the same subject, the same claim and the same people."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count, pairwise

import numpy as np
from rapidfuzz.distance import LCSseq

from scorers.neural.loading import CLASSIFIER, load
from scorers.neural.models import Unavailable
from scorers.neural.surface import as_written
from scorers.tokens import neutral_tokens

_SUBJECT_ALONE = 0.25  # what is left of a rewrite that keeps the subject, and claims something else
_PRONOUNS = (
    "i me my mine myself im ive",
    "we us our ours ourselves",
    "you your yours yourself yourselves youre u ur",
    "he him his himself hes",
    "she her hers herself shes",
    "they them their theirs themselves theyre",
)
_PERSON = {word: forms for forms in _PRONOUNS for word in forms.split()}


def meaning(
    outputs: Sequence[str], inputs: Sequence[str], entailment: str, similarity: str, sentiment: bool
) -> list[float]:
    """Each must entail the other or, where `sentiment` is reversed, either entail or contradict it."""
    pairs = [(as_written(before), as_written(after)) for before, after in zip(inputs, outputs, strict=True)]
    changed = [pair for pair in pairs if pair[0] != pair[1]]
    kept = dict(zip(changed, _kept(changed, entailment, similarity, sentiment), strict=True))
    return [kept.get(pair, 1.0) for pair in pairs]


def _kept(pairs: Sequence[tuple[str, str]], entailment: str, similarity: str, sentiment: bool) -> list[float]:
    if not pairs:
        return []
    # A rewrite must change some words, so a small distance costs far less than a large one.
    subject = 1 - (1 - _cosines(pairs, similarity).clip(0, 1)) ** 2
    claim = _claims([*pairs, *(pair[::-1] for pair in pairs)], entailment, sentiment).reshape(2, -1).mean(0)
    claim *= [not swaps_people(*pair) for pair in pairs]
    return list(map(float, subject * (_SUBJECT_ALONE + (1 - _SUBJECT_ALONE) * claim)))


def swaps_people(before: str, after: str) -> bool:
    """Whether one person stands where another stood. Entailment models mostly overlook that."""
    old, new = neutral_tokens(before), neutral_tokens(after)
    inner = {
        word for side in (old, new) for last, word in pairwise(side) if last.isalnum() and word.istitle()
    }
    people = {name.lower(): name for name in inner & set(old) & set(new)} | _PERSON
    was, now = (_people(side, people) for side in (old, new))
    # With every person as the same blank, the alignment shows who has taken whose place.
    frames = (
        ["" if who else word.lower() for word, who in zip(*side, strict=True)]
        for side in ((old, was), (new, now))
    )
    present = set(now)
    return any(
        was[at] != now[to] and (block.size > 1 or was[at] not in present)
        for block in LCSseq.opcodes(*frames).as_matching_blocks()
        for at, to in zip(range(block.a, block.a + block.size), count(block.b))
    )


def _people(words: Sequence[str], people: Mapping[str, str]) -> list[str | None]:
    """Who each word stands for. Those joined by "and" may come in either order, and are left out."""
    lower = ["", *map(str.lower, words), "", ""]
    return [
        None
        if (after == "and" and lower[at + 3] in people) or (before == "and" and lower[at - 1] in people)
        else people.get(word)
        for at, (before, word, after) in enumerate(zip(lower, lower[1:], lower[2:-1], strict=False))
    ]


def _cosines(pairs: Sequence[tuple[str, str]], name: str) -> np.ndarray:
    encoder = load("AutoModel", name)

    def cosines(*sides: Sequence[str]) -> np.ndarray:
        return np.asarray(np.prod(list(map(encoder.vectors, sides)), 0).sum(1))

    return encoder.mean_over_pieces(pairs, cosines)


def _claims(pairs: Sequence[tuple[str, str]], name: str, or_contradicts: bool) -> np.ndarray:
    """The probability that the first of each pair entails the second."""
    classifier = load(CLASSIFIER, name)
    labels = {label.lower(): index for index, label in classifier.model.config.id2label.items()}
    wanted = ["entailment", "contradiction"][: 1 + or_contradicts]
    if not labels.keys() >= set(wanted):
        raise Unavailable(f"{name} cannot judge meaning: it has no label {wanted[-1]}.")
    found = classifier.mean_over_pieces(pairs, partial(classifier.run, classifier.probabilities))
    return np.asarray(found[:, [labels[label] for label in wanted]].sum(1))
