"""How likely a token is to stand in a rewrite, given the words of its input: a check on invented content."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from datamodules.subwords import Subwords

ANY_WORD = ""  # its entry holds how often each token is added, whatever the input
_SAMPLE = 5000  # pairs
_LEAST_SHARE = 0.2
_WORD = re.compile(r"\w+")

# For each word that rewrites often replace: its own tokens and those that take its place, with their rates.
Lexicon = dict[str, list[tuple[int, float]]]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def without_words(text: str, lexicon: Lexicon) -> str:
    return _WORD.sub(lambda word: " " if word[0].lower() in lexicon else word[0], text)


def own_tokens(texts: Sequence[str], subwords: Subwords) -> list[set[int]]:
    """The tokens of each text's words in any letter case, with and without a space before them."""
    spaced = [f"{text} {text} {text.title()} {text.lower()} {text.upper()}" for text in texts]
    return [set(ids) for ids in subwords.encode([text + "\n" + text.replace(" ", "\n") for text in spaced])]


def learn_lexicon(sources: Sequence[str], targets: Sequence[str], subwords: Subwords) -> Lexicon:
    sources, targets = (side[:: 1 + len(side) // _SAMPLE] for side in (sources, targets))
    seen, gone = Counter[str](), Counter[str]()
    added: defaultdict[str, Counter[int]] = defaultdict(Counter)
    pairs = zip(sources, targets, own_tokens(sources, subwords), subwords.encode(targets), strict=True)
    for source, target, own, written in pairs:
        words, new = words_of(source), set(written) - own
        seen.update(words)
        gone.update(words - words_of(target))
        for word in {ANY_WORD, *words} - words_of(target):
            added[word].update(new)

    def rates(word: str, total: int, least: float) -> list[tuple[int, float]]:
        return [
            (token, round(count / total, 5)) for token, count in sorted(added[word].items()) if count >= least
        ]

    lexicon = {ANY_WORD: rates(ANY_WORD, len(sources), least=2)} if sources else {}
    replaced = sorted(word for word in gone if gone[word] >= _LEAST_SHARE * seen[word])
    for word, own in zip(replaced, own_tokens(replaced, subwords), strict=True):
        kept = round(1 - gone[word] / (seen[word] + 1), 5)
        lexicon[word] = [(token, kept) for token in sorted(own)] + rates(
            word, seen[word], _LEAST_SHARE * seen[word]
        )
    return lexicon
