"""The word-for-word edits that a corpus's pairs make: a rough rewriter that needs no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from restyle_text.literals import redact
from restyle_text.words import spaced_words, words_of

_SAMPLE = 3000  # pairs
_MOST_WORDS = 3  # that one word may turn into
_LONGEST = 5000  # characters; no `data.max_tokens` lets a longer side through

Edits = dict[str, Counter[str]]  # for each word: what became of it, and how often


def counted_pairs(sources: Sequence[str], targets: Sequence[str], most: int) -> list[tuple[str, str]]:
    """An even sample of at most `most` pairs, without their literals or any that is too long to train on."""
    pairs = list(zip(sources, targets, strict=True))[:: 1 + len(sources) // most]
    return [(redact(old), redact(new)) for old, new in pairs if max(len(old), len(new)) <= _LONGEST]


def vanishing(pairs: Sequence[tuple[str, str]]) -> tuple[Counter[str], Counter[str]]:
    """How many sources have each word, and how many of their targets then lack it."""
    seen, gone = Counter[str](), Counter[str]()
    for source, target in pairs:
        seen.update(words := words_of(source))
        gone.update(words - words_of(target))
    return seen, gone


def learn_edits(sources: Sequence[str], targets: Sequence[str]) -> Edits:
    pairs = [(spaced_words(old), spaced_words(new)) for old, new in counted_pairs(sources, targets, _SAMPLE)]
    edits: Edits = {}
    for _ in range(2):  # the first round's edits anchor the second's alignments
        found: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for source, target in pairs:
            for word, outcome in zip(source, _outcomes(source, target, edits), strict=True):
                if outcome is not None:
                    found[word][outcome] += 1
        edits = dict(found)
    return edits


def usual_edits(edits: Edits) -> dict[str, str]:
    """The commonest outcome of each word for which that is a change."""
    usual = {word: outcomes.most_common(1)[0][0] for word, outcomes in edits.items()}
    return {word: outcome for word, outcome in usual.items() if outcome != word}


def apply_edits(text: str, usual: dict[str, str]) -> str:
    return "".join(usual.get(word, word) for word in spaced_words(text)).strip()


def _outcomes(source: list[str], target: list[str], known: Edits) -> list[str | None]:
    """What each word of `source` became, where that is clear. An added word joins the one before it."""
    new = list(map(_bare, target))
    old = [next((form for form in _forms(word, known) if form in new), _bare(word)) for word in source]
    outcomes: list[str | None] = []
    for _, start, stop, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        written, count = target[first:last], stop - start
        if count == len(written):
            outcomes += written
        elif not written or (count == 1 and len(written) <= _MOST_WORDS):
            outcomes += ["".join(written)] * count
        elif count:
            outcomes += [None] * count
        elif outcomes and len(written) < _MOST_WORDS:
            outcomes[-1] = f"{outcomes[-1]}{''.join(written)}"
    return outcomes


def _forms(word: str, known: Edits) -> Iterator[str]:
    yield _bare(word)
    yield from (_bare(outcome) for outcome, _ in known.get(word, Counter()).most_common(3))


def _bare(word: str) -> str:
    return word.strip().lower()
