"""Raw text to tokens."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import opencc
import regex

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{N}\p{M}_]"
_ADDRESS = r"(?:https?://|www\.|[a-zA-Z0-9._+-]{1,64}@(?=[a-zA-Z0-9-]+\.))[!-~]*[a-zA-Z0-9/]"
_SYMBOL = r"(?!\p{GCB=Prepend})\X|\S"  # a character with its marks; a prefix would take in a space
_HAN = regex.compile(r"\p{Han}+")
# Full-width ASCII and the typographic apostrophe are spellings of the plain characters.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("’"): ord("'")}


@dataclass(frozen=True)
class Tokenizer:
    """Splits one language's text into words, clitics and punctuation."""

    characters: bool = False
    """Each character of a script that is written without spaces is a token."""
    simplify: bool = False
    """Traditional Chinese is read as simplified."""

    @classmethod
    def fit(cls, lines: Sequence[str]) -> "Tokenizer":
        """Chinese is always split into characters; Japanese or Thai only where nobody has segmented it."""
        text = " ".join(lines[:: max(1, len(lines) // 1000)])
        letters, han = len(regex.findall(r"\p{L}", text)), len(regex.findall(r"\p{Han}", text))
        chinese = han > 0.3 * letters and len(regex.findall(r"\p{Hiragana}", text)) < 0.1 * han
        runs = regex.findall(UNSPACED + "+", text)
        segmented = 0 < sum(map(len, runs)) < 4 * len(runs)
        return cls(characters=chinese or not segmented, simplify=chinese)

    def normalize(self, line: str) -> str:
        line = unicodedata.normalize("NFC", line)
        return _HAN.sub(lambda run: _simplifier().convert(run[0]), line) if self.simplify else line

    def spaced(self, line: str) -> list[str]:
        """The tokens as written, each with the white space that comes before it."""
        return _pattern(self.characters).findall(self.normalize(line).strip())

    def __call__(self, line: str) -> list[str]:
        return [fold(token) for token in self.spaced(line)]


def plain(token: str) -> str:
    return token.strip().translate(_PLAIN)


def fold(token: str) -> str:
    """The form in which the models know a token."""
    return plain(token).lower()


@cache
def _pattern(characters: bool) -> regex.Pattern[str]:
    letter = f"[{_LETTER}--{UNSPACED}]" if characters else _LETTER
    word = rf"{letter}+(?:(?:-|(?<=\d)[.,:/](?=\d)){letter}+)*"
    clitic = rf"['’](?i:s|t|m|d|re|ve|ll)(?!{letter})"
    return regex.compile(rf"[\s\x1c-\x1f]*+(?:{_ADDRESS}|{word}|{clitic}|{_SYMBOL})", regex.VERSION1)


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
