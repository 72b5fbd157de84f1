"""The Yelp and Amazon sentiment corpora, in the layout of Li et al. (2018): 0 is negative, 1 positive."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, EvalSet, Pairs, tidy
from datamodules.readers.files import Reader, existing, find, require
from restyle_io.errors import UserError

WORD_LIST = "zhi.dict.orgin"  # what their BLEU script counts as a word
_PARTS = {"train": "unlabeled", "dev": "valid", "test": "test"}
_LABELS = {"negative": 0, "positive": 1}


def read_sentiment(config: StyleDataConfig) -> Corpus:
    if not (config.root and Path(config.root).expanduser().exists()):
        raise UserError(
            f"data.root={config.root} does not exist. `restyle fetch yelp` (or amazon) downloads it."
        )
    if {config.source, config.target} != set(_LABELS):
        raise UserError("This corpus's styles, data.source and data.target, are negative and positive.")
    root, reader = existing(config.root, "data.root"), Reader(config.encoding, "test")

    def sentences(split: str, label: int) -> list[str]:
        path = require(root, f"sentiment.{split}.{label}")
        if lines := [line for line in map(tidy, reader.playing(_PARTS[split]).lines(path)) if line]:
            return lines
        raise UserError(f"{path} holds no usable text.")

    valid, test = [], []
    for label, reverse in ((_LABELS[config.source], False), (_LABELS[config.target], True)):
        name, inputs = "reverse" if reverse else "forward", sentences("test", label)
        path = find(root, f"reference.{label}")
        raw = _joined_reference(reader, path, inputs) if path else []
        references = _multiple_references(reader, root, label, len(inputs)) or ([raw] if raw else [])
        valid.append(EvalSet(sentences("dev", label), [], name, reverse))
        test.append(EvalSet(inputs, references, name, reverse, raw))
    unlabeled = sentences("train", _LABELS[config.source]), sentences("train", _LABELS[config.target])
    listed = find(root, WORD_LIST)
    words = word_list(listed, reader.lines(listed)) if listed else None
    return Corpus(Pairs(), valid, test, unlabeled, reader.files, words)


def word_list(path: Path, lines: Iterable[str]) -> set[str]:
    words = set()
    for number, cells in enumerate((tidy(line).split() for line in lines), 1):
        if cells and not (len(cells) == 2 and cells[1].isdecimal()):
            raise UserError(f"{path}, line {number}: expected a word, a tab and its number.")
        words.update(cells[:1])
    if not words:
        raise UserError(f"{path} holds no words.")
    return words


def _multiple_references(reader: Reader, root: Path, label: int, count: int) -> list[list[str]]:
    """Luo et al.'s (2019) four references for Yelp, which are line-parallel with the test sentences."""
    if not (folder := root / "multiref").is_dir():
        return []
    references = []
    for path in (require(folder, f"reference{number}.{label}") for number in range(4)):
        references.append(lines := [line for line in map(tidy, reader.lines(path)) if line])
        if len(lines) != count:
            raise UserError(f"{path} has {len(lines):,} rewrites for {count:,} test sentences.")
    return references


def _joined_reference(reader: Reader, path: Path, inputs: list[str]) -> list[str]:
    """Its lines are `sentence<TAB>rewrite`. Amazon's are in another order, so join on the sentence."""
    rewrites = defaultdict(list)
    for number, line in enumerate(reader.lines(path), 1):
        sentence, tab, rewrite = line.partition("\t")
        if line.strip() and (not tab or "\t" in rewrite.strip()):
            raise UserError(f"{path}, line {number}: expected a sentence, a tab and its rewrite.")
        rewrites[tidy(sentence)].append(tidy(rewrite))
    if missing := [sentence for sentence in inputs if sentence not in rewrites]:
        raise UserError(f"{path} has no rewrite of the test sentence {missing[0]!r}.")
    # A sentence that occurs twice takes its rewrites in turn.
    return [found.pop(0) if len(found := rewrites[sentence]) > 1 else found[0] for sentence in inputs]
