"""A user's own corpus: a folder, one table, or files that the settings name."""

import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from datamodules.config import DataConfig
from datamodules.corpus import Corpus, EvalSet, HeldOut, Pairs, fingerprint, tidy
from datamodules.readers.files import Reader, Rows, as_eval_set, as_pairs, existing, find, joined, merged
from datamodules.readers.pairs import Files, in_folder, named, read_files, read_set, tables_in
from restyle_io.errors import UserError
from restyle_io.messages import say

SAMPLES = Path(__file__).parents[1] / "samples"
_HELD_OUT_SHARE = 0.05
_HELD_OUT_MOST = 1000
_HELD_OUT_LONGEST = 10_000  # characters
_TOO_FEW_TO_SPARE = 200  # distinct sources, of which under ten would be held out
SPLITS = ("valid", "test")


def read_folder(config: DataConfig, earlier: HeldOut | None = None) -> Corpus:
    """A missing validation or test set is split off. A few rows that correct an `earlier` model all train."""
    names = (config.source, config.target)
    if not all(names) or config.source.casefold() == config.target.casefold():
        raise UserError("Set data.source and data.target to the two styles or languages of the corpus.")
    reader, train_files = Reader(config.encoding), named(config, "train")
    root = existing(config.root, "data.root") if config.root or not train_files else None
    held_files = {split: _held_files(config, split) for split in SPLITS}
    own = [find(root, f"unlabeled.{name}") if root else None for name in names]
    if root and root.is_file():
        train_files.insert(0, [root])
    elif root and not train_files:
        train_files = in_folder(root, "train", names) or ([] if all(own) else tables_in(root))
    if len(train_files) > 1:  # a wildcard or a folder may take in the held-out files
        taken = {files[0].resolve() for files in chain(*held_files.values())}
        train_files = [files for files in train_files if files[0].resolve() not in taken]
    origin, rows = joined([(files[0], read_files(reader, files, names)) for files in train_files])
    held = {split: read_set(reader, config, split, held_files[split]) for split in SPLITS}
    missing = [split for split in SPLITS if not held[split]]

    unlabeled = [reader.playing("unlabeled").lines(path) if path else () for path in own]
    source, target = (
        list(filter(None, map(tidy, chain(*both))))
        for both in zip(unlabeled, extra_unlabeled(reader, config), strict=True)
    )
    if rows and missing and earlier and len({row[0] for _, row in rows}) < _TOO_FEW_TO_SPARE:
        held |= {split: _borrowed(getattr(earlier, split), split, rows) for split in missing}
    elif rows:
        rows, parts = _split_off(rows, missing, config.split_seed, origin)
        held |= {split: [as_eval_set(merged(part))] for split, part in parts.items()}
    elif source and target:
        for name, side, reverse in ((config.source, source, False), (config.target, target, True)):
            _, parts = _split_off(
                [(0, [line]) for line in side], missing, config.split_seed, f"unlabeled.{name}"
            )
            for split, part in parts.items():
                held[split].append(as_eval_set(part, "reverse" if reverse else "forward", reverse))
    else:
        listing = ", ".join(sorted(path.name for path in Path(root or "").iterdir())[:12]) or "nothing"
        raise UserError(
            f"{root} has neither train.{config.source} and train.{config.target}, nor tables, nor "
            f"unlabeled.{config.source} and unlabeled.{config.target}. It holds {listing}. Name other files "
            "with data.train_source and data.train_target."
        )
    train = as_pairs(rows, origin) if rows else Pairs()
    return Corpus(train, held["valid"], held["test"], (source, target), reader.files)


def read_own_set(config: DataConfig, split: str) -> list[EvalSet]:
    """The set that has files of its own, and so is not split off."""
    return read_set(Reader(config.encoding), config, split, _held_files(config, split))


def sample_root(root: str, default: str) -> str:
    """The sample in the package that `root` names, or else `root` itself."""
    path = SAMPLES / (root or default)
    return str(path) if path.parent == SAMPLES and path.is_dir() else root


def refuse_training_files(config: DataConfig) -> None:
    if config.train or config.train_source or config.train_target:
        raise UserError("This corpus has training files of its own. For others, set data.layout=folder.")


def extra_unlabeled(reader: Reader, config: DataConfig) -> list[Iterator[str]]:
    """The lines of `data.unlabeled_source` and of `data.unlabeled_target`."""
    paths = {"source": config.unlabeled_source, "target": config.unlabeled_target}
    return [
        reader.playing("unlabeled").lines(existing(path, f"data.unlabeled_{side}")) if path else iter(())
        for side, path in paths.items()
    ]


def _held_files(config: DataConfig, split: str) -> list[Files]:
    root, names = Path(config.root).expanduser(), (config.source, config.target)
    return named(config, split) or (in_folder(root, split, names) if config.root else [])


def _borrowed(sets: list[EvalSet], split: str, rows: Rows) -> list[EvalSet]:
    if sets:
        say(f"Every row trains, and the earlier model's {split} set shows what it keeps.")
        return sets
    say(f"Every row trains. The earlier model has no {split} set, so {split} scores are on those same rows.")
    return [as_eval_set(merged(rows), "trained-on")]


def _split_off(rows: Rows, splits: list[str], seed: int, origin: str) -> tuple[Rows, dict[str, Rows]]:
    """Hold out rows for each of `splits`. Rows with the same source stay together, so none leaks."""
    if not splits:
        return rows, {}
    keys = [fingerprint(row[0]) if max(map(len, row)) <= _HELD_OUT_LONGEST else "" for _, row in rows]
    distinct = list(dict.fromkeys(filter(None, keys)))
    if len(distinct) <= len(splits):
        raise UserError(f"{origin} has too few distinct sentences to split off {' and '.join(splits)}.")
    size = max(1, min(_HELD_OUT_MOST, int(len(distinct) * _HELD_OUT_SHARE)))
    chosen = random.Random(seed).sample(distinct, size * len(splits))
    home = {key: splits[index // size] for index, key in enumerate(chosen)}
    parts: dict[str, Rows] = {split: [] for split in ("train", *splits)}
    for key, row in zip(keys, rows, strict=True):
        parts[home.get(key, "train")].append(row)
    train = parts.pop("train")
    say(f"{origin}: split off " + " and ".join(f"{len(parts[s]):,} rows for {s}" for s in splits) + ".")
    return train, parts
