"""How likely a token is to stand in a rewrite, given the words of its input: a check on invented content."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from datamodules.statistics.edits import counted_pairs, vanishing
from datamodules.subwords import Subwords
from restyle_text.words import WORD, words_of

ANY_WORD = ""  # its entry holds how often each token is added, whatever the input
_SAMPLE = 30_000  # pairs
_LEAST_SHARE = 0.2

# For each word that rewrites often replace: its own tokens and those that take its place, with their rates.
WordRates = dict[str, list[tuple[int, float]]]


def without_words(text: str, table: WordRates) -> str:
    return WORD.sub(lambda word: " " if word[0].lower() in table else word[0], text)


def own_tokens(texts: Sequence[str], subwords: Subwords) -> list[set[int]]:
    """The tokens of each text's words in any letter case, with and without a space before them."""
    spaced = [f"{text} {text} {text.title()} {text.lower()} {text.upper()}" for text in texts]
    return [set(ids) for ids in subwords.encode([text + "\n" + text.replace(" ", "\n") for text in spaced])]


def learn_word_rates(sources: Sequence[str], targets: Sequence[str], subwords: Subwords) -> WordRates:
    counted = counted_pairs(sources, targets, _SAMPLE)
    sources, targets = ([pair[side] for pair in counted] for side in (0, 1))
    seen, gone = vanishing(counted)
    added: defaultdict[str, Counter[int]] = defaultdict(Counter)
    pairs = zip(sources, targets, own_tokens(sources, subwords), subwords.encode(targets), strict=True)
    for source, target, own, written in pairs:
        new = set(written) - own
        for word in {ANY_WORD, *words_of(source)} - words_of(target):
            added[word].update(new)

    def rates(word: str, total: int, least: float) -> list[tuple[int, float]]:
        return [
            (token, round(count / total, 5)) for token, count in sorted(added[word].items()) if count >= least
        ]

    table = {ANY_WORD: rates(ANY_WORD, len(sources), least=2)} if sources else {}
    replaced = sorted(word for word in gone if gone[word] >= _LEAST_SHARE * seen[word])
    for word, own in zip(replaced, own_tokens(replaced, subwords), strict=True):
        kept = round(1 - gone[word] / (seen[word] + 1), 5)
        table[word] = [(token, kept) for token in sorted(own)] + rates(
            word, seen[word], _LEAST_SHARE * seen[word]
        )
    return table


def merged_rates(parent: WordRates, new: WordRates) -> WordRates:
    """All that a parent model's pairs call for, and what a few new pairs add to that."""
    merged = dict(parent)
    for word, entry in new.items():
        rates = dict(parent.get(word, ()))
        for token, rate in entry:
            # A few pairs say little of how often a token is added whatever the input.
            rates[token] = rates.get(token, rate) if word == ANY_WORD else max(rate, rates.get(token, 0))
        merged[word] = sorted(rates.items())
    return merged
