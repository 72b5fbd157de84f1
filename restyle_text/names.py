"""Numbers, names and acronyms: prose that a model may move and build on, but must not change."""

import re
import unicodedata

from restyle_text.literals import Span, literal_spans
from restyle_text.markup import FILLER, mask
from restyle_text.words import LETTERS

# One digit against letters is a spelling ("2nite", "gr8"); two are a quantity ("10am").
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+)+|\d\d+|\b\d(?=\b|[ap]m\b)")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?…:\"“(\[*>-])\W*$")


def names_and_numbers(text: str) -> list[Span]:
    """Numbers, capitalised names and words in other scripts, in order."""
    numbers = [Span(found[0], *found.span(), "quantity") for found in _NUMBER.finditer(text)]
    words = [word for word in LETTERS.finditer(text) if _is_name(word) or _is_foreign(word[0])]
    return sorted([*numbers, *(Span(word[0], *word.span(), "name") for word in words)], key=lambda s: s.start)


def protected_spans(text: str) -> list[Span]:
    """All that a rewrite must hold exactly: literals, names and numbers, in order and never overlapping."""
    spans = [span for span in literal_spans(text) if span.kind not in ("open", "close", "emoticon")]
    rest = mask(text, [(span.start, span.end, FILLER) for span in spans])
    return sorted(spans + names_and_numbers(rest), key=lambda span: span.start)


def holds(text: str, span: str) -> int:
    """How often `span` stands in `text`, not as a part of a longer number or of a longer Latin word."""
    before = r"(?<!\d)(?<!\d[.,])" if span[0].isdigit() else r"(?<![A-Za-z])" if span[0].isalpha() else ""
    after = r"(?![.,]?\d)" if span[-1].isdigit() else r"(?![A-Za-z])" if span[-1].isalpha() else ""
    return len(re.findall(before + re.escape(span) + after, text))


def _is_name(word: re.Match[str]) -> bool:
    """Capitalised within a sentence, or with a capital inside like eBay. A word in capitals is a shout."""
    if word[0].islower() or word[0].isupper() or not any(map(str.isupper, word[0])):
        return False
    opens = _OPENS_SENTENCE.search(word.string, max(0, word.start() - 8), word.start())
    return not opens or word[0][1:] != word[0][1:].lower()


def _is_foreign(word: str) -> bool:
    return not word.isascii() and any("LATIN" not in unicodedata.name(letter, "") for letter in word)
