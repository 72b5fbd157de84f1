"""NLTK's `word_tokenize`, with each distinct word tokenised once."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec, module_from_spec
from itertools import chain

# Words whose full stop the trained English Punkt model behind `word_tokenize` usually leaves attached.
ABBREVIATIONS = "mr mrs ms dr prof jr sr st vs inc co corp ltd a.m p.m u.s u.k"
REMEMBERED = 1 << 17  # words
_INNER_STOP = re.compile(r"[.?!]\s*\S")
# No rule of NLTK's reads across this cut, except to see whether the sentence goes on.
_BEFORE_WORD = re.compile(r" (?=\w)")


@cache
def word_tokenizer() -> Callable[[str], list[str]]:
    """`word_tokenize`'s two steps, with a list of abbreviations in place of the Punkt model it downloads."""
    with _bare_packages("nltk", "nltk.tokenize"):
        from nltk.tokenize.destructive import NLTKWordTokenizer
        from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS.split())
    punkt, treebank = PunktSentenceTokenizer(parameters), NLTKWordTokenizer()
    last = lru_cache(REMEMBERED)(treebank.tokenize)

    @lru_cache(REMEMBERED)
    def inner(word: str) -> list[str]:
        plain = word.isalnum() and not any(rule.search(f"{word} ") for rule in treebank.CONTRACTIONS2)
        return [word] if plain else treebank.tokenize(f"{word} x")[:-1]

    def tokenize(line: str) -> list[str]:
        tokens: list[str] = []
        for sentence in punkt.tokenize(line) if _INNER_STOP.search(line) else [line.rstrip()]:
            *words, final = _BEFORE_WORD.split(sentence)
            tokens += chain(*map(inner, words), last(final))
        return tokens

    return tokenize


@contextmanager
def _bare_packages(*names: str) -> Iterator[None]:
    """Inside, these packages' modules import without the packages' `__init__`. Afterwards no trace is left.

    NLTK's imports all of NLTK, SciPy and scikit-learn, which takes longer than scoring a test set.
    """
    if names[0] in sys.modules:
        yield
        return
    try:
        for name in names:
            spec = find_spec(name)
            assert spec
            sys.modules[name] = module_from_spec(spec)
        yield
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == names[0]]:
            del sys.modules[name]
