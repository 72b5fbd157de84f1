"""The Yelp and Amazon sentiment corpora, in the layout of Li et al. (2018): 0 is negative, 1 positive."""

from collections import defaultdict
from pathlib import Path

from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, EvalSet, Pairs, tidy
from datamodules.files import Reader, existing, find, require
from restyle_io.errors import UserError

_LABELS = {"negative": 0, "positive": 1}


def read_sentiment(config: StyleDataConfig) -> Corpus:
    if not config.root:
        raise UserError(
            "Set data.root to data/yelp or data/amazon of "
            "https://github.com/lijuncen/Sentiment-and-Style-Transfer."
        )
    if {config.source, config.target} != set(_LABELS):
        raise UserError("This corpus's styles, data.source and data.target, are negative and positive.")
    root, reader = existing(config.root, "data.root"), Reader(config.encoding)

    def sentences(split: str, label: int) -> list[str]:
        path = require(root, f"sentiment.{split}.{label}")
        if lines := [line for line in map(tidy, reader.lines(path)) if line]:
            return lines
        raise UserError(f"{path} holds no usable text.")

    valid, test = [], []
    for label, reverse in ((_LABELS[config.source], False), (_LABELS[config.target], True)):
        name, inputs = "reverse" if reverse else "", sentences("test", label)
        path = find(root, f"reference.{label}")
        valid.append(EvalSet(sentences("dev", label), [], name, reverse))
        test.append(EvalSet(inputs, [_references(reader, path, inputs)] if path else [], name, reverse))
    unlabeled = sentences("train", _LABELS[config.source]), sentences("train", _LABELS[config.target])
    return Corpus(Pairs(), valid, test, unlabeled, reader.files)


def _references(reader: Reader, path: Path, inputs: list[str]) -> list[str]:
    """Its lines are `sentence<TAB>rewrite`. Amazon's are in another order, so join on the sentence."""
    rewrites = defaultdict(list)
    for number, line in enumerate(reader.lines(path), 1):
        sentence, tab, rewrite = line.partition("\t")
        if line.strip() and not tab:
            raise UserError(f"{path}, line {number}: expected a sentence, a tab and its rewrite.")
        rewrites[tidy(sentence)].append(tidy(rewrite))
    if missing := [sentence for sentence in inputs if sentence not in rewrites]:
        raise UserError(f"{path} has no rewrite of the test sentence {missing[0]!r}.")
    # A sentence that occurs twice takes its rewrites in turn.
    return [found.pop(0) if len(found := rewrites[sentence]) > 1 else found[0] for sentence in inputs]
