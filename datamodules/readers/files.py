"""Finding and reading a corpus's files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from datamodules.corpus import EvalSet, Pairs, Place, complete_rows
from datamodules.readers.drift import warn_of_drift
from datamodules.readers.table import Names, read_pair_file
from restyle_io.errors import UserError, did_you_mean
from restyle_io.lines import read_parallel, stream_batches

Rows = list[tuple[Place, list[str]]]  # each with a source, a target and any further references
_MOST_REFERENCES = 32


def existing(path: str, key: str) -> Path:
    """The file or folder that the setting `key` names."""
    if not path:
        raise UserError(f"Set {key}.")
    found = Path(path).expanduser()
    if not found.exists():
        raise UserError(f"{key}: {found} does not exist.")
    return found


def find(folder: Path, name: str) -> Path | None:
    """The file `name` in any letter case, also with `.txt` or `.gz` added."""
    if (folder / name).is_file():
        return folder / name
    spellings = {name.casefold() + ending for ending in ("", ".txt", ".gz", ".txt.gz")}
    matches = sorted(path for path in folder.glob("*") if path.name.casefold() in spellings)
    if len(matches) > 1:
        raise UserError(f"{matches[0]} and {matches[1]} could both be {name}. Move one away.")
    return matches[0] if matches else None


def require(folder: Path, name: str) -> Path:
    if found := find(folder, name):
        return found
    raise UserError(f"{folder / name} is missing.{did_you_mean(name, (p.name for p in folder.glob('*')))}")


def references(folder: Path, name: str) -> list[Path]:
    """`NAME.ref0`, `NAME.ref1` and so on; the numbers may start at 0 or 1 and leave gaps."""
    return [path for number in range(_MOST_REFERENCES) if (path := find(folder, f"{name}.ref{number}"))]


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files at any depth, less hidden ones."""
    if path.is_file():
        return [path]
    found = (file for file in path.rglob("*") if file.is_file())
    return sorted(file for file in found if not any(p.startswith(".") for p in file.relative_to(path).parts))


@dataclass
class Reader:
    """Reads files in one encoding, and remembers the part that each played."""

    encoding: str
    part: str = "train"
    files: dict[Path, str] = field(default_factory=dict)

    def playing(self, part: str) -> "Reader":
        return replace(self, part=part)

    def note(self, *paths: Path) -> None:
        self.files.update(dict.fromkeys(paths, self.part))

    def lines(self, path: Path) -> Iterator[str]:
        self.note(path)
        return (line for batch in stream_batches(path, self.encoding) for line in batch)

    def parallel(self, paths: Sequence[Path]) -> Rows:
        self.note(*paths)
        return _usable(paths[0], enumerate(zip(*read_parallel(paths, self.encoding), strict=True), 1))

    def table(self, path: Path, names: Names) -> Rows:
        self.note(path)
        return _usable(path, read_pair_file(path, names, self.encoding))


def _usable(path: Path, given: Iterable[tuple[int, Sequence[str]]]) -> Rows:
    if not (rows := complete_rows(str(path), given)):
        raise UserError(f"{path} holds no usable text.")
    warn_of_drift(path, rows)
    return list(rows)


def joined(parts: Sequence[tuple[Path, Rows]]) -> tuple[str, Rows]:
    """A name for the files, and all their rows. Of several files, each row's place names its own."""
    if len(parts) == 1:
        return str(parts[0][0]), parts[0][1]
    return f"{len(parts)} training files", [
        (f"{at} of {path}", row) for path, rows in parts for at, row in rows
    ]


def merged(rows: Rows) -> Rows:
    """One row for each source, with its different rewrites."""
    found: dict[str, tuple[Place, dict[str, None]]] = {}
    for place, (source, *targets) in rows:
        found.setdefault(source, (place, {}))[1].update(dict.fromkeys(targets))
    return [
        (place, [source, *list(targets)[:_MOST_REFERENCES]]) for source, (place, targets) in found.items()
    ]


def as_pairs(rows: Rows, origin: object) -> Pairs:
    """A pair for each different rewrite in a row."""
    if any(len(row) > 2 for _, row in rows):
        rows = [
            (place, [row[0], target]) for place, row in rows for target in dict.fromkeys(row[1:]) if target
        ]
    return Pairs([row[0] for _, row in rows], [row[1] for _, row in rows], [n for n, _ in rows], str(origin))


def as_eval_set(rows: Rows, name: str = "", reverse: bool = False) -> EvalSet:
    """A sentence with fewer references repeats its first, which changes no BLEU score."""
    width = max(len(row) for _, row in rows)
    columns = zip(*(row + [""] * (width - len(row)) for _, row in rows), strict=True)
    inputs, *found = map(list, columns)
    filled = [[cell or first for cell, first in zip(column, found[0], strict=True)] for column in found]
    return EvalSet(inputs, filled, name, reverse)
