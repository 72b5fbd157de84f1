"""Raw text to tokens."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import opencc
import regex

from restyle_text.literals import literal_spans
from restyle_text.sentences import FULL_STOP

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{N}\p{M}_]"
_ADDRESS = r"(?:https?://|www\.|[a-zA-Z0-9._+-]{1,64}@(?=[a-zA-Z0-9-]+\.))[!-~]*[a-zA-Z0-9/]"
_SYMBOL = r"(?!\p{GCB=Prepend})\X|\S"  # a character with its marks; a prefix would take in a space
_VERBATIM = "\0"  # opens a token that is copied exactly; on its own it is an ordinary symbol
# These scripts write no space around a link or a handle, so they must not be taken for a part of one.
_NOT_IN_A_LITERAL = regex.compile(rf"{UNSPACED}|[\u3000-\u303f\uff00-\uffef]")
_AMOUNTS = regex.compile(r"(?:[$€£¥₹]|(?<![\w)%-])[-+−])\d+(?:[.,:/-]\d+)*%?|(?<![\w.,-])\d+(?:[.,]\d+)*%")
_MAY_HOLD_A_LITERAL = regex.compile(r"[0-9`<@#_/]|\.[a-zA-Z]")
_CLOSERS = "[\"'”’)\\]」』）]*"
SENTENCE_END = regex.compile(rf"(?:{FULL_STOP}|[!?]){_CLOSERS}(?=\s+[^\s.!?])|[。！？।]+{_CLOSERS}")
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
    by_sentence: bool = False
    """The corpus has one sentence a line, so its models are best given one at a time."""

    @classmethod
    def fit(cls, lines: Sequence[str]) -> "Tokenizer":
        """Chinese is always split into characters; Japanese or Thai only where nobody has segmented it."""
        text = " ".join(sample := lines[:: max(1, len(lines) // 1000)])
        several = sum(any(end.end() < len(line) for end in SENTENCE_END.finditer(line)) for line in sample)
        letters, han = len(regex.findall(r"\p{L}", text)), len(regex.findall(r"\p{Han}", text))
        chinese = han > 0.3 * letters and len(regex.findall(r"\p{Hiragana}", text)) < 0.1 * han
        runs = regex.findall(UNSPACED + "+", text)
        segmented = 0 < sum(map(len, runs)) < 4 * len(runs)
        return cls(
            characters=chinese or not segmented, simplify=chinese, by_sentence=several < 0.1 * len(sample)
        )

    def normalize(self, line: str) -> str:
        line = unicodedata.normalize("NFC", line)
        return _HAN.sub(lambda run: _simplifier().convert(run[0]), line) if self.simplify else line

    def spaced(self, line: str) -> list[str]:
        """The tokens as written, each with the white space that comes before it."""
        return _pattern(self.characters).findall(self.normalize(line).strip())

    def guarded(self, line: str) -> list[str]:
        """`spaced`, but a link, a tag, a code span or an amount is one token, which no model knows."""
        tokens: list[str] = []
        done = 0
        for start, end in [*_literals(line), (len(line), len(line))]:
            between = line[done:start]
            plain_tokens = self.spaced(between)
            if tokens and plain_tokens and between[0].isspace():
                plain_tokens[0] = f" {plain_tokens[0]}"
            tokens += plain_tokens
            tokens += [" " * between[-1:].isspace() + _VERBATIM + line[start:end]] * (start < end)
            done = end
        return tokens

    def __call__(self, line: str) -> list[str]:
        return [fold(token) for token in self.spaced(line)]


def _literals(line: str) -> list[tuple[int, int]]:
    if not _MAY_HOLD_A_LITERAL.search(line):
        return []
    masked = _NOT_IN_A_LITERAL.sub(" ", line)
    spans = [found.span() for found in literal_spans(masked)]
    edges = [0, *chain(*spans), len(line)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        spans += [found.span() for found in _AMOUNTS.finditer(masked, start, end)]
    return sorted(spans)


def is_verbatim(token: str) -> bool:
    return token.lstrip().startswith(_VERBATIM) and len(token.strip()) > 1


def is_markup(token: str) -> bool:
    return token.lstrip().startswith(f"{_VERBATIM}<")


def plain(token: str) -> str:
    return token.lstrip()[1:] if is_verbatim(token) else token.strip().translate(_PLAIN)


def fold(token: str) -> str:
    """The form in which the models know a token."""
    return token.lstrip() if is_verbatim(token) else token.strip().translate(_PLAIN).lower()


@cache
def _pattern(characters: bool) -> regex.Pattern[str]:
    letter = f"[{_LETTER}--{UNSPACED}]" if characters else _LETTER
    word = rf"{letter}+(?:(?:-|(?<=\d)[.,:/](?=\d)){letter}+)*"
    clitic = rf"['’](?i:s|t|m|d|re|ve|ll)(?!{letter})"
    return regex.compile(rf"[\s\x1c-\x1f]*+(?:{_ADDRESS}|{word}|{clitic}|{_SYMBOL})", regex.VERSION1)


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")
