"""Terms that must stay as they are or become something, and whole approved sentences."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Self

import regex

from restyle_io.bilingual import read_po, read_tmx
from restyle_io.errors import UserError
from restyle_io.tables import Row, fold, read_rows, suffix
from restyle_text.characters import plain
from restyle_text.literals import Span
from restyle_text.words import SPACED

# A term stands in "Acme's", but "can" does not in "can't", nor "5" in "5.5".
_TOKEN = regex.compile(
    rf"{SPACED}(?:{SPACED}|\p{{Cf}}|(?<=\d)[.,:]\d|['’](?i:t|m|d|re|ve|ll)\b)*+|[^\s\p{{Cf}}]", regex.V1
)
_HEADING = regex.compile(
    r"(?:(?:source|target|src|tgt|from|to|old|new|before|after|input|output|original|terms?|words?|phrases?|text"
    r"|sentence|becomes?|must|replace|replacement|with|translation|preferred|approved|avoid|use|instead|keep"
    r"|glossary|informal|formal|english|chinese|japanese|french|german|spanish|术语|原文|译文|中文|英文"
    r"|(?:en|zh|ja|ko|fr|de|es|it|pt|nl|ru|ar|tr|th)(?:[-_][a-z]{2,4})?)\b[ _]?)+"
)
_SECOND = regex.compile(
    r"(?:target|tgt|to|new|after|output|becomes?|replacement|translation|preferred|译文)\b"
)
_HEADER_WITHIN = 5  # rows; leaves room for a title above it


class Glossary:
    def __init__(self, terms: Mapping[str, str | None]) -> None:
        """A term with nothing to become stays as the text has it."""
        self._terms: dict[str, str] = {}
        # By a term's first two tokens, so that a search does not grow with the number of terms.
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for term, becomes in terms.items():
            if tokens := _tokens(term):
                self._terms[" ".join(tokens)] = " ".join((becomes or "").strip().splitlines())
                self._lengths[" ".join(tokens[:2])].add(len(tokens))

    @classmethod
    def read(cls, path: str | Path, source: str | None = None, target: str | None = None) -> Self:
        """From a table, a PO file or TMX. `source` and `target` are the model's languages or styles."""
        path = Path(path)
        if suffix(path) == ".tmx":
            terms = dict(_from_memory(path, source, target))
        elif suffix(path) == ".po":
            terms = {unit["msgid"]: unit["msgstr"] for _, unit in read_po(path).units}
        else:
            terms = _from_table(path, read_rows(path), target)
        if not terms:
            raise UserError(f"{path} holds no terms.")
        return cls(terms)

    def find(self, text: str, fits: Callable[[int, int], bool]) -> Iterator[Span]:
        """From the left, each longest term whose place `fits`, with the text that it must become."""
        found = list(_TOKEN.finditer(text))
        tokens, index = [_folded(token[0]) for token in found], 0
        while index < len(tokens):
            lengths = {1, *self._lengths.get(" ".join(tokens[index : index + 2]), ())}
            for stop in sorted((index + n for n in lengths if index + n <= len(tokens)), reverse=True):
                start, end = found[index].start(), found[stop - 1].end()
                becomes = self._terms.get(" ".join(tokens[index:stop]))
                if becomes is not None and fits(start, end):
                    yield Span(becomes or text[start:end], start, end, "term")
                    break
            index = stop


def _tokens(term: str) -> list[str]:
    return _TOKEN.findall(_folded(term))


def _folded(text: str) -> str:
    # No letter has nine marks, and normalising a long run of them takes quadratic time.
    if text.isascii() or regex.search(r"\p{M}{9}", text):
        return text.lower()
    return unicodedata.normalize("NFKC", plain(text).replace("’", "'").replace("İ", "i").casefold())


def _from_table(path: Path, rows: list[Row], target: str | None) -> dict[str, str]:
    """The first column holds the terms, and the second what they become. Any others are notes.

    A header may say that the two are the other way round.
    """
    width = 1 + any(len(cells) > 1 for _, cells in rows)
    # Only a title can stand above the header, and a list of terms alone has no way to show one.
    first = next((index for index, (_, cells) in enumerate(rows) if len(cells) >= width), 0)
    if rows and all(_HEADING.fullmatch(fold(cell)) for cell in rows[first][1][:2]) and first < _HEADER_WITHIN:
        heading, rows = fold(rows[first][1][0]), rows[first + 1 :]
        if width > 1 and (_SECOND.match(heading) or heading == fold(target or "")):
            rows = [(line, [*cells, ""][1::-1]) for line, cells in rows]
    seen: dict[str, tuple[int, str, str]] = {}
    for line, cells in rows:
        term, becomes = (cell.strip() for cell in (*cells, "")[:2])
        if not term:
            raise UserError(f"{path}, line {line}: the column that holds the terms is empty.")
        earlier, _, other = seen.setdefault(_folded(term), (line, term, becomes))
        if other != becomes:
            raise UserError(
                f"{path}, line {line}: line {earlier} gives {term!r} another entry. Letter case is ignored."
            )
    return {term: becomes for _, term, becomes in seen.values()}


def _from_memory(path: Path, source: str | None, target: str | None) -> Iterator[tuple[str, str]]:
    memory = read_tmx(path)
    languages = list(dict.fromkeys(language for _, unit in memory.units for language in unit))

    def named(name: str | None) -> list[str]:
        return [one for one in languages if name and one.split("-")[0] == name.casefold().split("-")[0]]

    sources = (
        named(source) or [one for one in named(memory.language) or languages if one not in named(target)][:1]
    )
    targets = [one for one in named(target) or languages if one not in sources]
    if len(targets) > 1 and not named(target):
        raise UserError(f"{path} has the languages {', '.join(languages)}. Keep only the two that you need.")
    for _, unit in memory.units:
        old, new = ([unit[one] for one in side if unit.get(one, "").strip()] for side in (sources, targets))
        if old and new:
            yield old[0], new[0]
