"""The pairs that a folder's file names, or the settings, give to training, validation or testing."""

from collections.abc import Sequence
from glob import glob
from pathlib import Path

from datamodules.config import DataConfig
from datamodules.corpus import EvalSet
from datamodules.readers.files import Reader, Rows, as_eval_set, existing, find, merged, references, require
from datamodules.readers.table import PAIR_FILES, Names
from restyle_io.errors import UserError
from restyle_io.tables import suffix

STEMS = {"train": ("train",), "valid": ("valid", "dev", "val", "validation"), "test": ("test",)}
Files = list[Path]  # one table, or line-parallel files: the source, the target and any further references


def read_files(reader: Reader, files: Files, names: Names) -> Rows:
    return reader.table(files[0], names) if len(files) == 1 else reader.parallel(files)


def read_set(reader: Reader, config: DataConfig, split: str, found: Sequence[Files]) -> list[EvalSet]:
    """One set, or none. A table's rows may repeat a source, where line files stay line for line."""
    rows = []
    for files in found:
        part = read_files(reader.playing(split), files, (config.source, config.target))
        rows += merged(part) if len(files) == 1 else part
    return [as_eval_set(rows)] if rows else []


def read_named(reader: Reader, config: DataConfig, split: str) -> list[EvalSet]:
    """The validation or test set that the settings name, if they do."""
    return read_set(reader, config, split, named(config, split))


def named(config: DataConfig, split: str) -> list[Files]:
    """What `data.SPLIT`, `data.SPLIT_source` and `data.SPLIT_target` name."""
    found = []
    for path in _matching(getattr(config, split)):
        found += _at(path, split, (config.source, config.target))
    keys = f"{split}_source", f"{split}_target"
    sources, targets = (
        [existing(str(p), f"data.{key}") for p in _matching(getattr(config, key))] for key in keys
    )
    if len(sources) == 1 and targets:
        return [*found, [*sources, *targets]]
    if len(sources) != len(targets):
        raise UserError(f"data.{keys[0]} names {len(sources)} file(s), but data.{keys[1]} {len(targets)}.")
    return found + [list(pair) for pair in zip(sources, targets, strict=True)]


def in_folder(folder: Path, split: str, names: Names) -> list[Files]:
    """The split's files, by their usual names."""
    return next(([files] for stem in STEMS[split] if (files := _with_stem(folder, stem, names))), [])


def tables_in(folder: Path) -> list[Files]:
    """Those not named for validation or testing. A `.json` file, or Excel's `~$` lock, is seldom a corpus."""
    tables = (path for path in sorted(folder.glob("[!.~]*")) if suffix(path) in PAIR_FILES)
    held = (*STEMS["valid"], *STEMS["test"])
    return [
        [path] for path in tables if suffix(path) != ".json" and path.name.lower().split(".")[0] not in held
    ]


def _matching(given: list[str] | str | None) -> list[Path]:
    paths: list[Path] = []
    patterns = given if isinstance(given, list) else [given] if given else []
    for path in (Path(pattern).expanduser() for pattern in patterns):
        matches = [] if path.exists() else sorted(glob(str(path)))  # noqa: PTH207 (it may be absolute)
        paths += map(Path, matches) if matches else [path]
    return paths


def _at(path: Path, split: str, names: Names) -> list[Files]:
    """A table, a folder, a prefix, or either of the prefix's files."""
    if path.is_dir():
        found = in_folder(path, split, names) or (tables_in(path) if split == "train" else [])
        prefix = path / split
    else:
        stem = path.name.removesuffix(".gz").removesuffix(f".{names[0]}").removesuffix(f".{names[1]}")
        files = [] if suffix(path) in PAIR_FILES else _with_stem(path.parent, stem, names)
        found, prefix = [files] if files else [[path]] * path.is_file(), path.with_name(stem)
    if not found:
        raise UserError(f"data.{split}: {path} is not a table, and {prefix}.{names[0]} is missing.")
    return found


def _with_stem(folder: Path, stem: str, names: Names) -> Files:
    """`STEM.SOURCE`, `STEM.TARGET` and further references; or else a table, `STEM.tsv` or the like."""
    source, target = (f"{stem}.{name}" for name in names)
    further = references(folder, target)
    if not (find(folder, source) or find(folder, target) or further):
        return [path for ending in PAIR_FILES if (path := find(folder, stem + ending))][:1]
    first = [] if further and not find(folder, target) else [require(folder, target)]
    return [require(folder, source), *first, *further]
