"""The `MODEL [FILE] [key=value ...]` that `rewrite` and `translate` share, and their documents."""

import gc
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from restyle_io.errors import UserError
from restyle_io.lines import stream_text
from restyle_io.memory import no_collection
from restyle_io.messages import ProgressLine
from restyle_text.documents.formats import FORMATS, Document
from restyle_text.documents.parts import TEXTS_AT_ONCE, Change

if TYPE_CHECKING:
    from restyle_text.glossary import Glossary

Terms: TypeAlias = "Glossary | Mapping[str, str | None] | str | Path | None"
MODEL_HELP = "a run folder, an exported file, or formality"


def add_input_arguments(parser: ArgumentParser, example: str) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    parser.add_argument("overrides", metavar="key=value", nargs="*", help=f"such as {example}")


def add_document_arguments(parser: ArgumentParser, other_formats: str = "") -> None:
    add = parser.add_argument
    add(
        "--format",
        metavar="F",
        help=f"{', '.join(FORMATS)}{other_formats}. Default: by the file's extension, or else text, "
        "which gives a line for each line",
    )
    add("--column", metavar="NAME", action="append", default=[], help="of a table; repeat it for several")
    add("--glossary", metavar="FILE", type=Path, help="terms that stay, or that must become something")


def is_setting(word: str) -> bool:
    return "=" in word and not Path(word).exists()


def resolve_input(args: Namespace) -> tuple[Path | None, str]:
    """The file (None: standard input) and its encoding. A FILE that is a setting joins the overrides."""
    from experiments.loading import parse_overrides

    if args.file and is_setting(args.file):
        args.file, args.overrides = None, [args.file, *args.overrides]
    path = Path(args.file) if args.file not in (None, "-") else None
    if path and not path.exists():
        raise UserError(f"{path} does not exist. To give text directly, pipe it in.")
    # The training corpus's encoding says nothing about this input's.
    return path, parse_overrides(args.overrides).get("data.encoding", "utf-8")


def open_glossary(terms: Terms, source: str, target: str) -> "Glossary | None":
    """From a file or a dictionary. `source` and `target` choose among a translation memory's languages."""
    from restyle_text.glossary import Glossary

    if isinstance(terms, str | Path):
        return Glossary.read(terms, source, target)
    return Glossary(terms) if isinstance(terms, Mapping) else terms


@contextmanager
def kept_for_good() -> Iterator[None]:
    """For loading what stays until the process ends, which the garbage collector need never go through."""
    with no_collection():
        yield
        gc.freeze()


class Progress:
    """How far a command has got in its input. It is silent where the results themselves show that."""

    def __init__(self, path: Path | None, encoding: str) -> None:
        self._line, self._start = ProgressLine(), time.monotonic()
        # A pipe can be read only once.
        blocks = stream_text(path, encoding) if path and path.is_file() else ()
        self._total = sum(text.count("\n") for text, _ in blocks)

    def at(self, lines: Sequence[int]) -> None:
        if lines and lines[0] > 1 and not sys.stdout.isatty():
            done = lines[0] - 1
            left = (time.monotonic() - self._start) * (self._total - done) / done
            ahead = f" of {self._total:,}, about {timedelta(seconds=round(left))} to go" if left > 0 else ""
            self._line.show(f"{done:,} lines done{ahead}")

    def end(self) -> None:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)


def numbered(batches: Iterable[list[str]]) -> Iterator[tuple[list[str], range]]:
    """Lines as they arrive, some at a time, with their numbers."""
    done = 0
    for lines in batches:
        for start in range(0, len(lines), TEXTS_AT_ONCE):
            some = lines[start : start + TEXTS_AT_ONCE]
            yield some, range(done + 1, done + len(some) + 1)
            done += len(some)


def print_blocks(blocks: Iterable[bytes]) -> None:
    for block in blocks:
        sys.stdout.buffer.write(block)
        sys.stdout.buffer.flush()


def file_bytes(
    path: str | Path,
    form: str | None,
    column: str | Sequence[str],
    encoding: str,
    translating: bool,
    change: Change,
) -> bytes:
    columns = [column] if isinstance(column, str) else column
    return b"".join(Document(Path(path), form, columns, encoding, translating).converted(change))
