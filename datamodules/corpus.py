"""What every reader returns, and the rules that keep held-out text out of training."""

import random
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from restyle_io.messages import say

Place = int | str  # a line number; of several files, `12 of FILE`
_NOT_WORD = re.compile(r"[\W_]+")
_NOT_WORD_BYTES = bytes(byte for byte in range(128) if not chr(byte).isalnum())


@dataclass
class Pairs:
    """Line-parallel text, with the file and line that each pair came from."""

    source: list[str] = field(default_factory=list)
    target: list[str] = field(default_factory=list)
    lines: list[Place] = field(default_factory=list)
    origin: str = ""

    def __len__(self) -> int:
        return len(self.source)

    def select(self, indices: Iterable[int]) -> "Pairs":
        chosen = list(indices)
        return Pairs(
            [self.source[i] for i in chosen],
            [self.target[i] for i in chosen],
            [self.lines[i] for i in chosen],
            self.origin,
        )


@dataclass
class EvalSet:
    """Inputs and their references: `references[r][i]` is reference r of `inputs[i]`. There may be none."""

    inputs: list[str]
    references: list[list[str]]
    name: str = ""  # tells the sets of one split apart; a split's first set gives its headline scores
    reverse: bool = False  # from the target style to the source style
    li_reference: list[str] = field(default_factory=list)  # for Li et al.'s BLEU, if not the first reference
    ids: list[str] = field(default_factory=list)  # IWSLT's names for the inputs


@dataclass
class HeldOut:
    """All that scoring needs of a corpus. A run keeps it."""

    valid: list[EvalSet]
    test: list[EvalSet]
    parallel: bool  # whether there were pairs to train on
    li_words: set[str] | None = None


@dataclass
class Corpus:
    train: Pairs
    valid: list[EvalSet]
    test: list[EvalSet]
    unlabeled: tuple[list[str], list[str]]  # source side, target side
    files: dict[Path, str]  # every file read, and the part that it played
    li_words: set[str] | None = None  # the word list of Li et al.'s BLEU

    @property
    def parallel(self) -> bool:
        return bool(self.train)

    def for_scoring(self) -> HeldOut:
        return HeldOut(self.valid, self.test, self.parallel, self.li_words)

    def held_out(self) -> set[str]:
        """The fingerprint of every validation and test sentence, references included."""
        sides = (
            side
            for held in self.valid + self.test
            for side in (held.inputs, held.li_reference, *held.references)
        )
        return {fingerprint(sentence) for side in sides for sentence in side}


def tidy(text: str) -> str:
    """One line, with single spaces and composed accents."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fingerprint(sentence: str) -> str:
    """The same for sentences that differ only in case, spacing and punctuation."""
    # Deleting bytes is several times faster than the pattern, which only other characters then need.
    key = sentence.casefold().encode().translate(None, _NOT_WORD_BYTES).decode()
    return (key if key.isascii() else _NOT_WORD.sub("", key)) or sentence


def report_skipped(origin: str, lines: Sequence[Place], reason: str) -> None:
    if lines:
        shown = ", ".join(map(str, lines[:10])) + (", ..." if len(lines) > 10 else "")
        say(f"{origin}: skipped {len(lines):,} {reason} (line {shown}).")


def complete_rows(origin: str, rows: Iterable[tuple[int, Sequence[str]]]) -> list[tuple[int, list[str]]]:
    """Tidy numbered rows of (source, target, further references), and keep those with the first two."""
    kept, skipped = [], []
    for number, cells in rows:
        row = [tidy(cell) for cell in cells]
        if all(row[:2]):
            kept.append((number, row))
        elif any(row):
            skipped.append(number)
    report_skipped(origin, skipped, "pairs with an empty side")
    return kept


def usable_unlabeled(sentences: Iterable[str], held_out: set[str], limit: int, seed: int) -> list[str]:
    """At most `limit` distinct sentences, none of them held out: a uniform sample, drawn in one pass."""
    rng = random.Random(seed)
    kept: list[str] = []
    present: set[str] = set()
    seen = 0
    for sentence in map(tidy, sentences):
        key = fingerprint(sentence)
        if not key or key in held_out or key in present:
            continue
        seen += 1
        if len(kept) < limit:
            kept.append(sentence)
            present.add(key)
        elif (slot := rng.randrange(seen)) < limit:
            present.remove(fingerprint(kept[slot]))
            kept[slot] = sentence
            present.add(key)
    return kept
