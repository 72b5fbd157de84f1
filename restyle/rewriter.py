"""The rewriter that `restyle.load` returns."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lightning_modules.decoding.rewriter import Rewrite, Rewriter
from restyle.inputs import Terms, file_bytes, open_glossary


class FileRewriter(Rewriter):
    """It also takes documents, and glossaries as files or dictionaries."""

    @property
    def directions(self) -> list[tuple[str, str]]:
        """The styles that it reads and writes, the default first."""
        source, target = self.model.styles
        return [pair for pair in ((source, target), (target, source)) if pair[1] in self.model.writes]

    def direction(self, to: str | None) -> tuple[str, str]:
        target = self.style_index(to)
        return self.model.styles[1 - target], self.model.styles[target]

    def review(
        self,
        lines: Iterable[str],
        to: str | None = None,
        *,
        glossary: Terms = None,
        strength: float | None = None,
        nbest: int = 1,
    ) -> list[Rewrite]:
        terms = open_glossary(glossary, *self.direction(to))
        return super().review(lines, to, glossary=terms, strength=strength, nbest=nbest)

    def rewrite_file(
        self,
        path: str | Path,
        to: str | None = None,
        *,
        format: str | None = None,
        column: str | Sequence[str] = (),
        glossary: Terms = None,
        strength: float | None = None,
        encoding: str = "utf-8",
    ) -> bytes:
        """The document with its prose rewritten, in its own encoding."""
        terms = open_glossary(glossary, *self.direction(to))

        def change(texts: list[str], _: list[int]) -> list[str]:
            return self.rewrite(texts, to, glossary=terms, strength=strength)

        return file_bytes(path, format, column, encoding, False, change)
