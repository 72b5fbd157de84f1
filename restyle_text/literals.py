"""The parts of a sentence that a rewrite must carry over exactly."""

import re
import unicodedata
from collections.abc import Iterator

_LITERAL = re.compile(
    r"""
      `[^`]{1,200}`                                                   # code
    | </?[A-Za-z|][^<>]{0,200}>                                       # markup
    | &(?:[a-z]{2,8}|\#\d{2,6});                                     # character entities
    | \b[A-Z](?:\.[A-Z]\b)+                                           # U.S.A
    | [\u2600-\u27bf\U0001f000-\U0001faff][\u200d\ufe0f\u2600-\u27bf\U0001f000-\U0001faff]*  # emoji
    | \b(?:[a-z]{2,8}://|www\.)\S*[^\s.,;:!?)'"\]]                    # links
    | (?<![\w.+-])[\w.+-]+@\w[\w-]*(?:\.[\w-]+)+                      # e-mail addresses
    | (?<!\w)[@\#]\w+                                                 # handles and hashtags
    | (?<![\w./-])[\w./-]+\.(?:com|org|net|edu|gov|io|pdf|docx?|xlsx?|pptx?|csv|txt|py|png|jpg|zip)\b
    | \b(?=\w*[^\W_]_[^\W_])\w+                                       # snake_case
    | (?<![\w-])(?=[\w-]{0,40}\d\d)(?=[A-Z\d-]{0,40}[A-Z])[A-Z\d][A-Z\d-]{3,}(?<![AP]M)\b  # INV-204
    """,
    re.VERBOSE,
)
# One digit against letters is a spelling ("2nite", "gr8"); two are a quantity ("10am", "v12").
_NUMBER = re.compile(r"[$€£¥₹]\d+(?:[.,]\d+)*|\d+(?:[.,:/]\d+)+%?|\d\d+%?|\d%|\b\d(?=\b|[ap]m\b)")
_WORD = re.compile(r"[^\W\d_]+")
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?…:\"“(\[*>-])\W*$")


def literal_spans(text: str) -> Iterator[re.Match[str]]:
    """Links, addresses, handles, code, markup and identifiers: text that is not language."""
    return _LITERAL.finditer(text)


def protected_spans(text: str) -> list[re.Match[str]]:
    """Literal spans, numbers, capitalised names and words in other scripts: in order, never overlapping."""
    spans = list(literal_spans(text))
    rest = _LITERAL.sub(lambda found: "\0" * len(found[0]), text)
    spans += _NUMBER.finditer(rest)
    spans += [word for word in _WORD.finditer(rest) if _is_name(word) or _is_foreign(word[0])]
    return sorted(spans, key=re.Match.start)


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
