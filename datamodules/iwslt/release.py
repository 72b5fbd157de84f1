"""An IWSLT release as distributed: BTEC files with all their references, or a TED folder."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from datamodules import licensed
from datamodules.config import DataConfig
from datamodules.corpus import Corpus, EvalSet, Pairs, complete_rows
from datamodules.iwslt.segments import Segment, by_id, is_btec, is_ted_metadata, read_btec, read_ted_xml
from datamodules.readers.files import Reader, as_eval_set, as_pairs, existing, files_under
from datamodules.readers.pairs import read_named
from restyle_io.errors import UserError
from restyle_io.lines import read_parallel
from restyle_io.messages import say
from restyle_io.tables import Row

_DECORATIONS = ("mref", "txt", "xml", "gz")
_RECOGNISED = re.compile(r"(\d+|n)-?best|\b(slf|asr)\b", re.IGNORECASE)
_SPLITS = {"train": "train", "valid": "dev|valid", "test": "test|tst|eval"}


@dataclass
class _Files:
    """The two sides of one set, such as `IWSLT10.devset1_CSTAR03`. A test set may lack its target."""

    name: str
    split: str
    source: Path
    target: Path | None


def read_iwslt(config: DataConfig) -> Corpus:
    """Validate on the first dev set and test on the rest, unless the config names the sets."""
    if not config.root:
        raise UserError(licensed.IWSLT)
    root, reader = existing(config.root, "data.root"), Reader(config.encoding)
    sets = _find_sets(root, config.source, config.target)
    train = [files for files in sets if files.split == "train" and files.target]
    if len(train) != 1:
        raise UserError(
            f"{root} needs one pair of training files, such as train.tags.zh-en.{config.source} or "
            f"IWSLT10_BTEC.train.{config.source}.txt and the same for {config.target}. It has "
            f"{' and '.join(files.name for files in train) or 'none'}: check data.source and data.target."
        )
    pairs = _read_pairs(reader, train[0])
    held = [files for files in sets if files.split != "train"]
    # The first test set gives the headline score: one with references, and a true test set if possible.
    held.sort(key=lambda files: (not files.target, files.split != "test"))
    dev = [files for files in held if files.split == "valid" and files.target]
    valid = _choose(reader, config, "valid", held, dev[:1])
    if not valid or not valid[0].references:
        raise UserError(f"{root} has no dev set with references to tune on. Name one with data.valid.")
    test = _choose(reader, config, "test", held, [files for files in held if files.name != valid[0].name])
    say(f"IWSLT: tuning on {valid[0].name or config.valid}, with {len(valid[0].references)} reference(s).")
    return Corpus(pairs, valid, test, ([], []), reader.files)


def _find_sets(root: Path, source: str, target: str) -> list[_Files]:
    sides: dict[str, dict[str, Path]] = {source.lower(): {}, target.lower(): {}}
    # Where a set has both one reference and all of them, the `mref` file comes last and wins.
    for path in sorted(files_under(root), key=lambda path: "mref" in path.name.lower()):
        *stem, language = [part for part in path.name.split(".") if part.lower() not in _DECORATIONS] or [""]
        if language.lower() in sides and not _RECOGNISED.search(str(path.relative_to(root))):
            sides[language.lower()][".".join(stem)] = path
    sources, targets = sides[source.lower()], sides[target.lower()]
    # A release of several language pairs names each set's pair, and may have both directions.
    for pair in (f"{source}-{target}".lower(), f"{target}-{source}".lower()):
        if own := {name: path for name, path in sources.items() if pair in name.lower().split(".")}:
            sources = own
            break
    return [
        _Files(name, split, sources[name], targets.get(name))
        for name in sorted(sources)
        if (split := next((s for s, words in _SPLITS.items() if re.search(words, name.lower())), None))
    ]


def _choose(
    reader: Reader, config: DataConfig, split: str, held: list[_Files], usual: list[_Files]
) -> list[EvalSet]:
    given = getattr(config, split)
    reader = reader.playing(split)
    if not given:
        return read_named(reader, config, split) or [_read_set(reader, files) for files in usual]
    named = [files for files in held if given.lower() in files.name.lower()]
    if len(named) == 1:
        return [_read_set(reader, named[0])]
    if named or not Path(given).parent.name and not Path(given).exists():
        raise UserError(f"data.{split}={given} must name one of {', '.join(files.name for files in held)}.")
    return read_named(reader, config, split)


def _read_pairs(reader: Reader, files: _Files) -> Pairs:
    assert files.target
    first = next((line for line in Reader(reader.encoding).lines(files.source) if line.strip()), "")
    if is_btec(first):
        rows = _joined(reader, files)[1]
    else:
        reader.note(files.source, files.target)
        rows = []
        for number, pair in enumerate(
            zip(*read_parallel([files.source, files.target], reader.encoding), strict=True), 1
        ):
            source_tagged, target_tagged = map(is_ted_metadata, pair)
            if source_tagged != target_tagged:
                raise UserError(
                    f"{files.source}, line {number}: only one side is metadata. The files are out of step."
                )
            if not source_tagged:
                rows.append((number, list(pair)))
    return as_pairs(list(complete_rows(str(files.source), rows)), files.source)


def _read_set(reader: Reader, files: _Files) -> EvalSet:
    ids, rows = _joined(reader, files)
    return replace(as_eval_set(list(rows), files.name), ids=ids)


def _joined(reader: Reader, files: _Files) -> tuple[list[str], list[Row]]:
    """The ids, and for each its source and every reference."""
    sources = _segments(reader, files.source)
    targets = _segments(reader, files.target) if files.target else dict.fromkeys(sources, [])
    for path, here, there in ((files.source, sources, targets), (files.target, targets, sources)):
        if lone := next((group[0] for name, group in here.items() if name not in there), None):
            raise UserError(f"{path}, line {lone.line}: {lone.id} has no counterpart in the other language.")
    rows = [
        (first.line, [first.text, *(s.text for s in targets[name])]) for name, (first, *_) in sources.items()
    ]
    return list(sources), rows


def _segments(reader: Reader, path: Path) -> dict[str, list[Segment]]:
    read = read_ted_xml if ".xml" in path.name.lower() else read_btec
    if groups := by_id(read(reader.lines(path), path), path):
        return groups
    raise UserError(f"{path} holds no usable text.")
