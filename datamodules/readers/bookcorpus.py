"""Books as unlabeled formal text."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path

from datamodules.readers.files import Reader, files_under
from restyle_text.sentences import split_sentences

_ENDINGS = tuple(".!?…\"'”’")
_FEWEST_WORDS = 3
_LINES_SEEN = 2000


def read_books(reader: Reader, path: Path) -> Iterator[str]:
    """Sentences from files with a sentence or a paragraph a line, or with hard-wrapped paragraphs.

    Headings, and anything else that does not end like a sentence, are left out.
    """
    for file in files_under(path):
        for paragraph in _paragraphs(reader.lines(file)):
            for sentence in split_sentences(paragraph)[::2]:
                if sentence.endswith(_ENDINGS) and len(sentence.split()) >= _FEWEST_WORDS:
                    yield sentence


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """When most lines stop in mid-sentence the book is wrapped, and only blank lines end a paragraph."""
    stripped = map(str.strip, lines)
    opening = list(islice(stripped, _LINES_SEEN))
    stripped_again = chain(opening, stripped)
    if 2 * sum(line.endswith(_ENDINGS) for line in opening) > sum(map(bool, opening)):
        return stripped_again
    return (" ".join(group) for _, group in groupby(stripped_again, key=bool))
