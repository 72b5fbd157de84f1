"""A LightningDataModule for each corpus. They differ only in the settings that they give `read_corpus`."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar, Self

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.augment.noise import Sides
from datamodules.batches import Example
from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, EvalSet, Pairs, usable_unlabeled
from datamodules.readers.bookcorpus import read_books
from datamodules.readers.files import Reader, existing
from datamodules.readers.style import read_corpus
from datamodules.readers.twitter import read_tweets
from restyle_io.errors import UserError

Location = str | PathLike[str]
_MOST_VALIDATED = 200  # sentences a style that have no reference; each costs a generation


class TextDataModule(LightningDataModule):
    """Serves a `Corpus`, read on first use, in lists of `Example`s.

    A module with a `train_batches` method, as restyle's have, makes its own training batches from `corpus`.
    """

    def __init__(self, batch_size: int = 32) -> None:
        super().__init__()
        self.batch_size = batch_size

    def read(self) -> Corpus:
        raise NotImplementedError

    @cached_property
    def corpus(self) -> Corpus:
        return self.read()

    def train_dataloader(self) -> Any:
        if own := getattr(self.trainer and self.trainer.lightning_module, "train_batches", None):
            return own()
        pairs, unlabeled = self.corpus.train, self.corpus.unlabeled
        sets = [EvalSet(side, [], reverse=bool(style)) for style, side in enumerate(unlabeled)]
        return self._loader([EvalSet(pairs.source, [pairs.target]), *sets], shuffle=True)

    def val_dataloader(self) -> DataLoader[Any]:
        sets = self._first(self.corpus.valid)
        return self._loader(
            [s if s.references else replace(s, inputs=s.inputs[:_MOST_VALIDATED]) for s in sets]
        )

    def test_dataloader(self) -> Any:
        return self._loader(self._first(self.corpus.test))

    def predict_dataloader(self) -> Any:
        return self.test_dataloader()

    def _first(self, sets: list[EvalSet]) -> list[EvalSet]:
        """The sets that give a split's headline scores: with no parallel text, one for each direction."""
        return sets[: 1 if self.corpus.train else 2]

    def _loader(self, sets: Sequence[EvalSet], shuffle: bool = False) -> DataLoader[Any]:
        examples: Any = [
            Example(source, tuple(references), int(held.reverse))
            for held in sets
            for source, *references in zip(held.inputs, *held.references, strict=True)
        ]
        return DataLoader(examples, batch_size=self.batch_size, shuffle=shuffle, collate_fn=list)


class StyleDataModule(TextDataModule):
    """Your own corpus: a folder or a table. `settings` are any other `data.*` keys."""

    rehearsed: Sides = ([], [])  # pairs that a model has learnt before, and must not forget

    def __init__(
        self, root: Location, source: str, target: str, batch_size: int = 32, seed: int = 1, **settings: Any
    ) -> None:
        super().__init__(batch_size)
        plain = {key: fspath(v) if isinstance(v, PathLike) else v for key, v in settings.items()}
        self.config, self.seed = StyleDataConfig(fspath(root), source, target, **plain), seed

    @staticmethod
    def of(config: StyleDataConfig, seed: int, corpus: Corpus) -> "StyleDataModule":
        """The module that `config` describes, over a corpus that has been read."""
        kind = CORPORA.get(config.domain if config.layout == "sentiment" else config.layout)
        module = kind(config.root) if kind else StyleDataModule(config.root, config.source, config.target)
        module.config, module.seed, module.corpus = config, seed, corpus
        return module

    @property
    def styles(self) -> list[str]:
        return [self.config.source, self.config.target]

    def read(self) -> Corpus:
        return read_corpus(self.config, self.seed)

    def __add__(self, unlabeled: "UnlabeledDataModule") -> Self:
        if not isinstance(unlabeled, UnlabeledDataModule):
            return NotImplemented
        if getattr(self.config, unlabeled.key):
            raise UserError(f"This corpus already has {unlabeled.key} text. Put all of it in one folder.")
        both = copy(self)
        vars(both).pop("corpus", None)
        added: dict[str, Any] = {unlabeled.key: unlabeled.path}
        both.config = replace(self.config, **added)
        return both

    __radd__ = __add__


class GYAFCDataModule(StyleDataModule):
    """It trains on both domains, and validates and tests on `domain`: `em` or `fr`."""

    def __init__(self, root: Location, domain: str = "em", **settings: Any) -> None:
        super().__init__(root, "informal", "formal", layout="gyafc", domain=domain, **settings)


class YelpDataModule(StyleDataModule):
    """Li et al.'s reviews, which have no parallel training text."""

    def __init__(self, root: Location, **settings: Any) -> None:
        super().__init__(root, "negative", "positive", layout="sentiment", domain="yelp", **settings)


class AmazonDataModule(StyleDataModule):
    """Li et al.'s reviews, which have no parallel training text."""

    def __init__(self, root: Location, **settings: Any) -> None:
        super().__init__(root, "negative", "positive", layout="sentiment", domain="amazon", **settings)


class UnlabeledDataModule(TextDataModule):
    """Text in one style. Add it to a `StyleDataModule` with `+`, whose settings then apply to it."""

    key: ClassVar[str]  # its setting in `StyleDataConfig`
    style: ClassVar[int]
    sentences: ClassVar[Callable[[Reader, Path], Iterator[str]]]

    def __init__(self, path: Location, batch_size: int = 32, seed: int = 1) -> None:
        super().__init__(batch_size)
        self.path, self.seed = fspath(path), seed

    def read(self) -> Corpus:
        defaults, sides = StyleDataConfig(), (list[str](), list[str]())
        found = type(self).sentences(Reader(defaults.encoding), existing(self.path, f"data.{self.key}"))
        sides[self.style].extend(usable_unlabeled(found, set(), defaults.max_unlabeled, self.seed))
        return Corpus(Pairs(), [], [], sides, {})


class TwitterDataModule(UnlabeledDataModule):
    """Tweets, cleaned, in the source style."""

    key, style, sentences = "twitter", 0, read_tweets


class BookCorpusDataModule(UnlabeledDataModule):
    """The sentences of books, in the target style."""

    key, style, sentences = "bookcorpus", 1, read_books


CORPORA: dict[str, Any] = {"gyafc": GYAFCDataModule, "yelp": YelpDataModule, "amazon": AmazonDataModule}
