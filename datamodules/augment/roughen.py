"""Real pairs made harder, so that a model mends what it can read and copies what it cannot.

Tidy pairs teach a model to guess: every odd word that it has met was one to replace.
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import extractOne

from restyle_text.words import LETTERS

_SHORTEST = 4  # letters of a word that is misspelt or replaced
_COMMON = 1200  # words that are never replaced; the rest are mostly nouns, which anything can stand for
_MOST_SLIPS = 2  # edits between a word and its misspelling
# How often a pair gets each treatment.
_JOINED, _RARE, _COINED, _FINISHED, _MISSPELT, _BARE = 0.12, 0.4, 0.35, 0.14, 0.45, 0.15
_SWAPPED = 0.15  # of misspellings: two letters change places

Pair = tuple[str, str]


class Roughener:
    def __init__(self, sources: Sequence[str], targets: Sequence[str], vocabulary: Sequence[str]) -> None:
        """`vocabulary` is the spelling of each of the generator's tokens."""
        self._pairs = list(zip(sources, targets, strict=True))
        self._counts = Counter(LETTERS.findall("\n".join(targets).lower()))
        self._common = {word for word, _ in self._counts.most_common(_COMMON)}
        self._tokens = {token.strip() for token in vocabulary}
        seen = self._counts.keys() | set(LETTERS.findall("\n".join(sources).lower()))
        usable = [t for t in vocabulary if _is_word(t.strip()) and t.strip().lower() not in seen]
        self._rare = [token.strip() for token in usable if token.startswith(" ")] or list(
            map(str.strip, usable)
        )
        self._endings = [
            token for token in vocabulary if token.isalpha() and token.islower() and token.isascii()
        ]
        # Slips by the letters that they change, with the letter before.
        self._slips: dict[str, list[str]] = {}
        for right, wrong in self._learn_slips():
            self._slips.setdefault(right, []).append(wrong)

    def pairs(self, count: int, rng: random.Random) -> tuple[list[str], list[str]]:
        """The two sides of passes over the pairs in random order, each under other changes."""
        order = chain.from_iterable(rng.sample(self._pairs, len(self._pairs)) for _ in range(count))
        made = [self._roughen(*pair, rng) for pair in islice(order, count)]
        return [source for source, _ in made], [target for _, target in made]

    def _roughen(self, source: str, target: str, rng: random.Random) -> Pair:
        if rng.random() < _JOINED and source[-1] in ".?!":
            more = rng.choice(self._pairs)
            source, target = f"{source} {more[0]}", f"{target} {more[1]}"
        if rng.random() < _FINISHED:
            source = target
        kept = self._kept_words(source, target)
        rng.shuffle(kept)
        content = [word for word in kept if word.lower() not in self._common]
        if content and self._rare and rng.random() < _RARE:
            kept.remove(word := content[0])
            typed, written = self._unknown_word(source.islower(), rng)
            first = written[0].upper() + written[1:] if target.startswith(word) else written
            source, target = _replaced(source, word, typed), _replaced(target, word, first)
        if source != target and kept and rng.random() < _MISSPELT:
            source = _replaced(source, kept[0], self._misspelt(kept[0], source, rng))
        if source != target and rng.random() < _BARE:
            source = source.lower().replace("'", "").replace(", ", " ").removesuffix(".")
        return source, target

    def _kept_words(self, source: str, target: str) -> list[str]:
        """The words of `target` that stand once on each side."""
        old, new = (Counter(LETTERS.findall(side.lower())) for side in (source, target))
        whole = (word.strip(".,;:!?") for word in target.split())
        return [word for word in whole if _is_word(word) and old[word.lower()] == new[word.lower()] == 1]

    def _unknown_word(self, lower: bool, rng: random.Random) -> Pair:
        """As typed and as it should be written. A name that the tokenizer knows gets its capital back."""
        word = rng.choice(self._rare)
        if self._endings and rng.random() < _COINED:
            word = word[: rng.randint(3, 5)] + rng.choice(self._endings)[:5]
        elif word.istitle() and word.lower() not in self._tokens:
            return word.lower() if lower else word, word
        return (word.lower(),) * 2 if lower else (word, word)

    def _misspelt(self, word: str, source: str, rng: random.Random) -> str:
        """With one of the corpus's own slips, unless that makes another word."""
        typed = next(found for found in LETTERS.findall(source) if found.lower() == word.lower())
        ended = f"{typed}$"
        options = [
            (ended[:start] + wrong + ended[stop:]).removesuffix("$")
            for start in range(len(typed))
            for stop in range(start + 1, min(start + 5, len(ended) + 1))
            for wrong in self._slips.get(ended[start:stop], ())
        ]
        place = rng.randrange(1, len(typed) - 1)
        swapped = typed[:place] + typed[place + 1] + typed[place] + typed[place + 2 :]
        wrong = rng.choice(options) if options and rng.random() > _SWAPPED else swapped
        return typed if wrong.lower() in self._counts else wrong

    def _learn_slips(self) -> Iterator[Pair]:
        for source, target in self._pairs:
            old, new = (LETTERS.findall(side.lower()) for side in (source, target))
            added = [word for word in new if word not in old and len(word) >= _SHORTEST]
            for wrong in (word for word in old if word not in self._counts and len(word) >= _SHORTEST):
                found = extractOne(wrong, added, scorer=OSA.distance, score_cutoff=_MOST_SLIPS)
                if found and not wrong.startswith(found[0]):  # "thats" is two words, and no slip in "that"
                    yield _difference(f"{found[0]}$", f"{wrong}$")


def _difference(right: str, wrong: str) -> Pair:
    """The letters that differ, with the one before them and, for an added letter, the one after it."""
    start = Prefix.similarity(right, wrong)
    kept = Postfix.similarity(right[start:], wrong[start:])
    kept -= start + kept == len(right)
    return right[max(0, start - 1) : len(right) - kept], wrong[max(0, start - 1) : len(wrong) - kept]


def _is_word(word: str) -> bool:
    return len(word) >= _SHORTEST and word.isalpha() and word[1:].islower()


def _replaced(text: str, word: str, new: str) -> str:
    return LETTERS.sub(lambda found: new if found[0].lower() == word.lower() else found[0], text)
