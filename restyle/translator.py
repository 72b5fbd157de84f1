"""The translator that `restyle.load` returns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from datamodules.iwslt.lattices import Lattice
from restyle.inputs import Terms, file_bytes, open_glossary
from restyle_io.errors import UserError

if TYPE_CHECKING:
    from fst.system import Translation

MOST_NBEST = 1000


class Translator:
    """A translation run's system, with its tuned settings and any `decode.*` overrides."""

    def __init__(self, run: str | Path, overrides: Sequence[str] = ()) -> None:
        from experiments.runs.folder import RunFolder

        folder = RunFolder(run)
        if folder.kind == "style":
            raise UserError(f"{run} is a style run: use `restyle rewrite`.")
        config = folder.config_for_use(overrides, ("decode.", "data.encoding"))
        from experiments.translation.pipeline import Pipeline

        self.pipeline = Pipeline.load(folder.model, config)
        self.system, self.decoding = self.pipeline.system, self.pipeline.decoding
        self.directions = [(config.data.source, config.data.target)]

    @property
    def unknown(self) -> Counter[str]:
        """The source words that it has met and did not know. They are copied."""
        return self.system.unknown

    def translate(self, lines: Iterable[str], *, glossary: Terms = None) -> list[str]:
        return [translations[0].text for translations in self.nbest(lines, 1, glossary=glossary)]

    def nbest(self, lines: Iterable[str], count: int, *, glossary: Terms = None) -> list[list["Translation"]]:
        """Up to `count` translations of each line, best first, each a `text` and a `score`."""
        terms = open_glossary(glossary, *self.directions[0])
        return list(self.pipeline.translate_lines(_listed(lines), checked_nbest(count), terms))

    def translate_file(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        column: str | Sequence[str] = (),
        glossary: Terms = None,
        encoding: str = "utf-8",
    ) -> bytes:
        """The document with its prose translated, in its own encoding."""
        terms = open_glossary(glossary, *self.directions[0])

        def change(texts: list[str], _: list[int]) -> list[str]:
            return self.translate(texts, glossary=terms)

        return file_bytes(path, format, column, encoding, True, change)

    def punctuate(self, lines: Iterable[str]) -> list[str]:
        """Source-language lines as they were written, with marks added to those that have none."""
        from restyle_text.batching import batches

        parts = batches(_listed(lines), len, self.system.batch_characters)
        return [line for batch in parts for line in self.pipeline.punctuator.punctuate(batch)]

    def translate_lattices(
        self, lattices: Iterable[Lattice], count: int = 1
    ) -> Iterator[list["Translation"]]:
        return self.pipeline.translate_lattices(lattices, checked_nbest(count))


def _listed(lines: Iterable[str]) -> list[str]:
    from fst.search.inputs import check_lengths

    if isinstance(lines, str):
        raise TypeError("a translator takes a list of lines, not a string")
    check_lengths(lines := list(lines), "The input")
    return lines


def checked_nbest(count: int) -> int:
    if not 1 <= count <= MOST_NBEST:
        raise UserError(f"An n-best list holds from 1 to {MOST_NBEST:,} translations, not {count}.")
    return count
