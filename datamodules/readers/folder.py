"""A user's own corpus: a folder of line files, or one table."""

import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from datamodules.config import DataConfig
from datamodules.corpus import Corpus, EvalSet, Pairs, fingerprint, tidy
from datamodules.readers.files import Reader, Rows, as_eval_set, as_pairs, existing, find, references, require
from restyle_io.errors import UserError
from restyle_io.messages import say
from restyle_io.tables import TABLES, suffix

_HELD_OUT_SHARE = 0.05
_HELD_OUT_MOST = 1000
_STEMS = {"valid": ("valid", "dev", "val", "validation"), "test": ("test",)}


def read_folder(config: DataConfig, seed: int) -> Corpus:
    """Read `config.root`. A missing validation or test set is split off by `seed`."""
    root = existing(config.root, "data.root")
    names = (config.source, config.target)
    if not all(names) or config.source.casefold() == config.target.casefold():
        raise UserError("Set data.source and data.target to the two styles or languages of the corpus.")
    reader = Reader(config.encoding)
    rows = reader.table(root, names) if root.is_file() else _read_stem(reader, root, "train", names)
    origin = reader.files[0] if rows else root
    held = {split: _read_split(reader, root, split, getattr(config, split), names) for split in _STEMS}
    missing = [split for split in _STEMS if not held[split]]

    own = [find(root, f"unlabeled.{name}") for name in names]
    source, target = (
        [line for line in map(tidy, chain(reader.lines(path) if path else (), extra)) if line]
        for path, extra in zip(own, extra_unlabeled(reader, config), strict=True)
    )
    if rows:
        rows, parts = _split_off(rows, missing, seed, origin)
        held |= {split: [as_eval_set(part)] for split, part in parts.items()}
    elif source and target:
        for name, side, reverse in ((config.source, source, False), (config.target, target, True)):
            _, parts = _split_off([(0, [line]) for line in side], missing, seed, f"unlabeled.{name}")
            for split, part in parts.items():
                held[split].append(as_eval_set(part, "reverse" if reverse else "forward", reverse))
    else:
        listing = ", ".join(sorted(path.name for path in root.iterdir())[:12]) or "nothing"
        raise UserError(
            f"{root} has neither train.{config.source} and train.{config.target}, nor "
            f"unlabeled.{config.source} and unlabeled.{config.target}. It holds {listing}."
        )
    train = as_pairs(rows, origin) if rows else Pairs()
    return Corpus(train, held["valid"], held["test"], (source, target), reader.files)


def extra_unlabeled(reader: Reader, config: DataConfig) -> list[Iterator[str]]:
    """The lines of `data.unlabeled_source` and of `data.unlabeled_target`."""
    paths = {"source": config.unlabeled_source, "target": config.unlabeled_target}
    return [
        reader.lines(existing(path, f"data.unlabeled_{side}")) if path else iter(())
        for side, path in paths.items()
    ]


def read_outside(reader: Reader, given: str, split: str, names: tuple[str, str]) -> EvalSet:
    """The pairs that `data.valid` or `data.test` names: a table, a folder, a prefix or either file."""
    path = Path(given).expanduser()
    if path.is_file() and suffix(path) in TABLES:
        return as_eval_set(reader.table(path, names))
    if path.is_dir():
        path /= split
    stem = path.name.removesuffix(".gz").removesuffix(f".{names[0]}").removesuffix(f".{names[1]}")
    if rows := _read_stem(reader, path.parent, stem, names):
        return as_eval_set(rows)
    raise UserError(f"data.{split}: {given} is not a table, and {path.parent / stem}.{names[0]} is missing.")


def _read_split(
    reader: Reader, root: Path, split: str, given: str | None, names: tuple[str, str]
) -> list[EvalSet]:
    if given:
        return [read_outside(reader, given, split, names)]
    for stem in _STEMS[split]:
        if rows := _read_stem(reader, root, stem, names):
            return [as_eval_set(rows)]
    return []


def _read_stem(reader: Reader, folder: Path, stem: str, names: tuple[str, str]) -> Rows:
    """`STEM.SOURCE`, `STEM.TARGET` and further references, or nothing when none of them exists."""
    source, target = (f"{stem}.{name}" for name in names)
    further = references(folder, target)
    if not (find(folder, source) or find(folder, target) or further):
        return []
    first = [] if further and not find(folder, target) else [require(folder, target)]
    return reader.parallel([require(folder, source), *first, *further])


def _split_off(rows: Rows, splits: list[str], seed: int, origin: object) -> tuple[Rows, dict[str, Rows]]:
    """Hold out rows for each of `splits`. Rows with the same source stay together, so none leaks."""
    if not splits:
        return rows, {}
    keys = [fingerprint(row[0]) for _, row in rows]
    distinct = list(dict.fromkeys(keys))
    if len(distinct) <= len(splits):
        raise UserError(f"{origin} has too few distinct sentences to split off {' and '.join(splits)}.")
    size = max(1, min(_HELD_OUT_MOST, int(len(distinct) * _HELD_OUT_SHARE)))
    chosen = random.Random(seed).sample(distinct, size * len(splits))
    home = {key: splits[index // size] for index, key in enumerate(chosen)}
    parts: dict[str, Rows] = {split: [] for split in ("train", *splits)}
    for key, row in zip(keys, rows, strict=True):
        parts[home.get(key, "train")].append(row)
    train = parts.pop("train")
    say(f"{origin}: split off " + " and ".join(f"{len(parts[s]):,} for {s}" for s in splits) + ".")
    return train, parts
