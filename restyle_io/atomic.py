"""Writes that leave either the old content or the new, never a part, and never replace a user's file.

`atomic_path` and the `write_` functions are for folders that restyle owns, such as a run's. In a folder of
the user's, a file is written once with `new_path`, or again and again with `publish`.
"""

import errno
import json
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from restyle_io.errors import UserError

_COMMENTS = {".html": "<!-- {} -->", ".md": "<!-- {} -->", ".tex": "% {}", ".yaml": "# {}"}


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or a folder, and move it to `path` if the block succeeds.

    A file replaces an earlier one. A folder must be new, since no system swaps folders in one step.
    """
    # A fixed name lets the next attempt clear what a killed process left behind.
    scratch = path.with_name(f".{path.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        with naming(path):
            yield scratch / path.name
            (scratch / path.name).replace(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The system reports a failed write, as on a full disk, with no path."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), str(path)) from error


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def new_path(path: Path) -> Iterator[Path]:
    """As `atomic_path`, where nothing may be replaced."""
    if path.exists():
        raise UserError(f"{path} exists. Move it away, or choose another name.")
    with atomic_path(path) as partial:
        yield partial


def publish(files: Mapping[Path, str]) -> None:
    """Write all the files or none. Each ends in a comment that shows it to be restyle's own, and unedited."""
    check_replaceable(*files)
    for path, text in files.items():
        text = text.removesuffix("\n") + "\n"
        write_text(path, text + _stamp(path, text))


def check_replaceable(*paths: Path) -> None:
    for path in paths:
        if path.exists() and published(path) is None:
            raise UserError(
                f"{path} is not as restyle wrote it, so it stays. Move it away, or choose another folder."
            )


def published(path: Path) -> str | None:
    """The text that `publish` was given, or None for a file that has any other content."""
    content = path.read_bytes().decode(errors="replace")
    text = content[: content.rfind("\n", 0, -1) + 1]
    return text if content == text + _stamp(path, text) else None


def _stamp(path: Path, text: str) -> str:
    note = (
        f"Written by restyle, which replaces this file unless it is edited ({zlib.crc32(text.encode()):08x})."
    )
    return _COMMENTS[path.suffix].format(note) + "\n"
