"""Finding and reading a corpus's files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from datamodules.corpus import EvalSet, Pairs, complete_rows
from restyle_io.errors import UserError, did_you_mean
from restyle_io.lines import read_parallel, stream_batches
from restyle_io.tables import read_columns

Rows = list[tuple[int, list[str]]]  # line numbers, each with a source, a target and any further references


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
    return [path for number in range(32) if (path := find(folder, f"{name}.ref{number}"))]


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files at any depth, less hidden ones."""
    if path.is_file():
        return [path]
    found = (file for file in path.rglob("*") if file.is_file())
    return sorted(file for file in found if not any(p.startswith(".") for p in file.relative_to(path).parts))


class Reader:
    """Reads files in one encoding and remembers which."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self.files: list[Path] = []

    def lines(self, path: Path) -> Iterator[str]:
        self.files.append(path)
        return (line for batch in stream_batches(path, self.encoding) for line in batch)

    def parallel(self, paths: Sequence[Path]) -> Rows:
        self.files += paths
        rows = enumerate(zip(*read_parallel(paths, self.encoding), strict=True), 1)
        return _some(paths[0], complete_rows(str(paths[0]), rows))

    def table(self, path: Path, names: Sequence[str]) -> Rows:
        self.files.append(path)
        return _some(path, complete_rows(str(path), read_columns(path, names, self.encoding)))


def _some(path: Path, rows: Rows) -> Rows:
    if not rows:
        raise UserError(f"{path} holds no usable text.")
    return rows


def as_pairs(rows: Rows, origin: Path) -> Pairs:
    return Pairs([row[0] for _, row in rows], [row[1] for _, row in rows], [n for n, _ in rows], str(origin))


def as_eval_set(rows: Rows, name: str = "", reverse: bool = False) -> EvalSet:
    """An empty further reference repeats the first one, which changes no BLEU score."""
    inputs, *columns = zip(*([cell or row[1] for cell in row] for _, row in rows), strict=True)
    return EvalSet(list(inputs), [list(column) for column in columns], name, reverse)
