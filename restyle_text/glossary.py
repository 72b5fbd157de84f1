"""Terms that must stay as they are or become something, and whole approved sentences."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from restyle_io.lines import read_lines


class Glossary:
    def __init__(self, terms: Mapping[str, str | None]) -> None:
        """A term with nothing to become stays as it is written."""
        self.terms = {term.casefold(): becomes or None for term, becomes in terms.items()}

    @classmethod
    def read(cls, path: str | Path) -> Self:
        rows = csv.reader(read_lines(Path(path)))
        return cls({row[0]: "".join(row[1:2]) for row in rows if row})
