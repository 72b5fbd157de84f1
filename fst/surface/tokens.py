"""Raw text to tokens."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import opencc
import regex

from restyle_text.literals import literal_spans
from restyle_text.sentences import sentence_ends
from restyle_text.words import UNSPACED

_LETTER = r"[\p{L}\p{N}\p{M}_]"
_ADDRESS = r"(?:https?://|www\.|[a-zA-Z0-9._+-]{1,64}@(?=[a-zA-Z0-9-]+\.))[!-~]*[a-zA-Z0-9/]"
# A character with its marks. `\X` would take quadratic time over a run of flags.
_SYMBOL = r"\p{RI}{2}|\S(?:[\p{GCB=Extend}\p{GCB=SpacingMark}]|\u200d\p{Extended_Pictographic}?)*+"
_VERBATIM = "\0"  # opens a token that is copied exactly; on its own it is an ordinary symbol
_SCRIPTS = ("", "s2t", "s2tw", "s2hk")
_UNSPACED_RUN = regex.compile(f"{UNSPACED}+")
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
    script: str = ""
    """OpenCC's name for the way from simplified Chinese to the corpus's own script."""
    counts: dict[str, int] = field(default_factory=dict, compare=False)
    """How often a corpus that came segmented has each word that it repeats, to segment new text alike."""

    @classmethod
    def fit(cls, lines: Sequence[str]) -> "Tokenizer":
        """Chinese is always split into characters; Japanese or Thai only where nobody has segmented it."""
        text = " ".join(sample := lines[:: max(1, len(lines) // 1000)])
        several = sum(any(end < len(line) for end in sentence_ends(line)) for line in sample)
        letters, han = len(regex.findall(r"\p{L}", text)), len(regex.findall(r"\p{Han}", text))
        chinese = han > 0.3 * letters and len(regex.findall(r"\p{Hiragana}", text)) < 0.1 * han
        script = _script_of(sample) if chinese else ""
        characters = chinese or not is_segmented(text)
        counts = Counter(run for line in (() if characters else lines) for run in _UNSPACED_RUN.findall(line))
        repeated = {word: count for word, count in counts.items() if count > 1}
        return cls(characters, chinese, several < 0.1 * len(sample), script, repeated)

    def normalize(self, line: str) -> str:
        line = unicodedata.normalize("NFC", line)
        return _HAN.sub(lambda run: _converter("t2s").convert(run[0]), line) if self.simplify else line

    def in_own_script(self, line: str) -> str:
        return _HAN.sub(lambda run: _converter(self.script).convert(run[0]), line) if self.script else line

    def spaced(self, line: str) -> list[str]:
        """The tokens as written, each with the white space that comes before it."""
        return _pattern(self.characters).findall(self.normalize(line).strip())

    def guarded(self, line: str) -> list[str]:
        """`spaced`, but a link, a tag, a code span or an amount is one token, which no model knows."""
        spans = [span for span in literal_spans(line) if span.kind not in ("open", "close") or span.text[1:]]
        edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(line)]
        between = [line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        return self.around(between, [span.text for span in spans])

    def around(self, texts: Sequence[str], literals: Sequence[str]) -> list[str]:
        """The tokens of the texts, with one of the literals between each two."""
        tokens = self.spaced(texts[0])
        for before, literal, text in zip(texts, literals, texts[1:], strict=False):
            following = self.spaced(text)
            following[:1] = [" " * text[0].isspace() + token for token in following[:1]]
            tokens += [" " * before[-1:].isspace() + verbatim(literal), *following]
        return tokens

    def __call__(self, line: str) -> list[str]:
        return [fold(token) for token in self.spaced(line)]


def is_segmented(text: str) -> bool:
    runs = _UNSPACED_RUN.findall(text)
    return 0 < sum(map(len, runs)) < 4 * len(runs)


def _script_of(lines: Sequence[str]) -> str:
    """The one that gives most of these lines back from their simplified form."""
    short = [line[:200] for line in lines]
    simplified = list(map(Tokenizer(simplify=True).normalize, short))

    def restored(script: str) -> int:
        return sum(map(str.__eq__, short, map(Tokenizer(script=script).in_own_script, simplified)))

    return max(_SCRIPTS, key=restored)


def verbatim(text: str) -> str:
    return _VERBATIM + text


def is_verbatim(token: str) -> bool:
    return token.lstrip().startswith(_VERBATIM) and len(token.strip()) > 1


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
def _converter(name: str) -> opencc.OpenCC:
    return opencc.OpenCC(name)
