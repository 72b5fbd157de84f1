"""The rewriter that `restyle.load` returns."""

from collections.abc import Sequence
from pathlib import Path

from lightning_modules.decoding.rewriter import Rewriter
from restyle.inputs import file_bytes
from restyle_text.glossary import Glossary


class FileRewriter(Rewriter):
    @property
    def directions(self) -> list[tuple[str, str]]:
        """The styles that it reads and writes, the default first."""
        source, target = self.model.styles
        return [pair for pair in ((source, target), (target, source)) if pair[1] in self.model.writes]

    def rewrite_file(
        self,
        path: str | Path,
        to: str | None = None,
        *,
        format: str | None = None,
        column: str | Sequence[str] = (),
        glossary: Glossary | None = None,
        strength: float | None = None,
        encoding: str = "utf-8",
    ) -> bytes:
        """The document with its prose rewritten, in its own encoding."""

        def change(texts: list[str], _: list[int]) -> list[str]:
            return self.rewrite(texts, to, glossary=glossary, strength=strength)

        return file_bytes(path, format, column, encoding, False, change)
