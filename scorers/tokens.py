"""Which tokens suit a text, and whether two texts were tokenised alike."""

import re
from collections.abc import Callable, Sequence

import regex

from restyle_text.words import SPACED, UNSPACED

_TOKEN = re.compile(r"n't\b|'(?:s|m|d|re|ve|ll)\b|\w+(?=n't\b)|\w+|\S", re.IGNORECASE)
_SPACED_END = re.compile(r"\s[.!?]\s*$")
_CHARACTER = regex.compile(UNSPACED)
_SEGMENTED = regex.compile(rf"{UNSPACED} (?={UNSPACED})")
_SPACED_WORD = regex.compile(f"{SPACED}+", regex.V1)
_HAN = regex.compile(r"\p{Han}")
_SEGMENTED_SHARE = 0.15  # spaces a character: Thai has fewer between its phrases, and more between its words


def neutral_tokens(text: str) -> list[str]:
    """The same tokens for raw text and for its tokenised form. Stored word judges are keyed by them."""
    return _TOKEN.findall(text.replace("’", "'"))


def characters_apart(text: str) -> str:
    """In a script without spaces, a character stands in for a word."""
    return text if text.isascii() else _CHARACTER.sub(r" \g<0> ", text)


def tokens(text: str) -> list[str]:
    return neutral_tokens(characters_apart(text))


def words(text: str) -> list[str]:
    """Lower-cased words and numbers, without punctuation."""
    return [token for token in tokens(text.lower()) if token[-1].isalnum()]


def sacre_tokenizer(lines: Sequence[str]) -> str:
    """As at WMT: `zh` for Chinese, `char` for other text without spaces between words, or else `13a`."""
    text = "\n".join(lines)
    characters = 0 if text.isascii() else len(_CHARACTER.findall(text))
    if not characters or characters <= len(_SPACED_WORD.findall(text)) or _is_segmented(text):
        return "13a"
    return "zh" if len(_HAN.findall(text)) > 0.9 * characters else "char"


def _is_segmented(text: str) -> bool:
    return len(_SEGMENTED.findall(text)) > _SEGMENTED_SHARE * len(_CHARACTER.findall(text))


def mismatch(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> str | None:
    """Says so if the outputs and some reference follow different conventions of tokenisation or case."""
    given = [lines for side in references if (lines := [line for line in side if line.strip()])]
    conventions: dict[str, Callable[[str], object]] = {
        "tokenised": lambda line: _SPACED_END.search(line) or (not line.isascii() and _is_segmented(line)),
        "lower-cased": str.islower,
    }
    for name, has in conventions.items() if given else ():
        ours, *theirs = (sum(map(bool, map(has, lines))) / len(lines) for lines in (outputs, *given))
        if ours - min(theirs) > 0.6:
            return f"The outputs look {name} and the references do not."
        if max(theirs) - ours > 0.6:
            return f"The references look {name} and the outputs do not."
    return None
