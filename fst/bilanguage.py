"""Step 2: an aligned sentence pair as a sequence of tuples, one for each source word."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Word = TypeVar("Word")
_UNLINKED = -1


def in_source_order(
    source: Sequence[Word], target: Sequence[Word], links: Iterable[Sequence[int]]
) -> list[tuple[Word, tuple[Word, ...]]]:
    """The slides' bilanguage: target words move to their source words, and are put in order after decoding.

    A target word with no link goes with the next one that has a link, as an article goes with its noun.
    """
    phrases: list[tuple[Word, ...]] = [()] * len(source)
    for word, owner in zip(target, owners(len(source), len(target), links), strict=True):
        phrases[owner] += (word,)
    return list(zip(source, phrases, strict=True))


def owners(source_length: int, target_length: int, links: Iterable[Sequence[int]]) -> list[int]:
    """The source position whose tuple takes each target word."""
    anchors, owner = _anchors(target_length, links), source_length - 1
    for j in reversed(range(target_length)):
        owner = anchors[j] = owner if anchors[j] == _UNLINKED else anchors[j]
    return anchors


def in_target_order(
    source: Sequence[Word], target: Sequence[Word], links: Iterable[Sequence[int]]
) -> list[tuple[Word, tuple[Word, ...]]]:
    """The source reordered in training (Kanthak et al. 2005), for decoding with perm(F).

    The target keeps its order. A source word moves to its first target word, and one with no link stays
    before the source word that follows it.
    """
    anchors = _anchors(len(target), links)
    first = {anchor: j for j, anchor in reversed(list(enumerate(anchors))) if anchor != _UNLINKED}
    places = [len(target)] * (len(source) + 1)
    for i in reversed(range(len(source))):
        places[i] = first.get(i, places[i + 1])
    order = sorted(range(len(source)), key=places.__getitem__)
    rank = {i: position for position, i in enumerate(order)}
    # A link back to a source word that has had its turn is dropped, so the word joins a later tuple.
    monotone: list[tuple[int, int]] = []
    for j, anchor in enumerate(anchors):
        if anchor != _UNLINKED and (not monotone or rank[anchor] >= monotone[-1][0]):
            monotone.append((rank[anchor], j))
    return in_source_order([source[i] for i in order], target, monotone)


def _anchors(length: int, links: Iterable[Sequence[int]]) -> list[int]:
    """The last source word linked to each target word: by then the model has read all that it translates."""
    anchors = [_UNLINKED] * length
    for i, j in links:
        if i > anchors[j]:
            anchors[j] = i
    return anchors
