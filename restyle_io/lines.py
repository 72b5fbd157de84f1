"""Text files as lines. Only a line feed ends a line, so a stray CR or U+2028 shifts nothing."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import cast

import webencodings

from restyle_io.atomic import write_text
from restyle_io.errors import UserError

MAX_LINE_CHARS = 10_000_000
_BLOCK_BYTES = 1 << 16


def stream_text(
    path: Path | None, encoding: str = "utf-8", key: str = "data.encoding"
) -> Iterator[tuple[str, str]]:
    """Yield the text of a file (None: standard input) as it arrives, each block with its codec's name.

    A byte-order mark overrides `encoding`, and stays in the text. `key` names the setting of `encoding`.
    """
    name, count = path or "standard input", 0
    try:
        given = webencodings.Encoding(encoding, codecs.lookup(encoding))
        with _open(path) as stream:
            block = stream.read1(_BLOCK_BYTES)
            codec = webencodings.decode(block[:4], given)[1].codec_info
            decoder = codec.incrementaldecoder()
            while True:
                text = decoder.decode(block, final=not block)
                if "\0" in text:
                    line = count + text.count("\n", 0, text.index("\0")) + 1
                    raise UserError(f"{name}, line {line}: NUL bytes. Save this file as UTF-8 text.")
                count += text.count("\n")
                yield text, codec.name
                if not block:
                    return
                block = stream.read1(_BLOCK_BYTES)
    except LookupError:
        raise UserError(f"{key}={encoding} is not a known encoding.") from None
    except UnicodeError as error:
        good = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = count + good.count(b"\n") + 1
        raise UserError(
            f"{name}, line {line}: not {encoding} text. Save this file as UTF-8. Set {key} only if all the "
            "files share one other encoding, such as cp1252."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"Cannot read {name}: {getattr(error, 'strerror', None) or error}.") from None


def stream_batches(
    path: Path | None, encoding: str = "utf-8", key: str = "data.encoding"
) -> Iterator[list[str]]:
    """Yield the lines of `stream_text` as soon as they arrive, a block at a time."""
    count, tail = 0, ""
    for text, _ in stream_text(path, encoding, key):
        *lines, tail = (tail + text).split("\n")
        if len(tail) > MAX_LINE_CHARS:
            name = path or "standard input"
            raise UserError(f"{name}, line {count + 1}: longer than {MAX_LINE_CHARS:,} characters.")
        if lines:
            count += len(lines)
            yield _bare(lines)
    if tail.lstrip("\ufeff"):
        # With no line feed at all, it is a file that a Mac spreadsheet ended with CRs.
        yield _bare([tail] if count else tail.removesuffix("\r").split("\r"))


def _bare(lines: list[str]) -> list[str]:
    """Files joined by `cat` carry a byte-order mark at the start of each part."""
    return [line.rstrip("\r").lstrip("\ufeff") for line in lines]


def _open(path: Path | None) -> AbstractContextManager[io.BufferedIOBase]:
    if path is None:
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def read_lines(path: Path, encoding: str = "utf-8", key: str = "data.encoding") -> list[str]:
    return [line for batch in stream_batches(path, encoding, key) for line in batch]


def read_parallel(
    paths: Sequence[Path], encoding: str = "utf-8", key: str = "data.encoding"
) -> list[list[str]]:
    """Read line-parallel files. Their lengths may differ only by blank lines at the end."""
    files = [read_lines(path, encoding, key) for path in paths]
    shortest = min(range(len(files)), key=lambda index: len(files[index]))
    length = len(files[shortest])
    for path, lines in zip(paths, files, strict=True):
        if any(line.strip() for line in lines[length:]):
            raise UserError(
                f"{path} has {len(lines):,} lines but {paths[shortest]} has {length:,}. "
                "They must match line for line."
            )
    return [lines[:length] for lines in files]


def are_lower_cased(lines: Sequence[str]) -> bool:
    """Whether the text was lower-cased as a whole, a few stray lines aside."""
    return sum(line == line.lower() for line in lines) > 0.98 * len(lines)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))
