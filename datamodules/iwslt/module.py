"""IWSLT for Lightning. The finite-state models read the same corpus directly, without importing torch."""

from os import fspath
from typing import Any

from datamodules.corpus import Corpus
from datamodules.modules import Location, TextDataModule
from datamodules.readers.translation import TranslationDataConfig, read_translation_corpus


class IWSLTDataModule(TextDataModule):
    """A BTEC or TED release. `settings` are any other `data.*` keys, such as `test="tst2011"`."""

    def __init__(
        self, root: Location, source: str = "zh", target: str = "en", batch_size: int = 32, **settings: Any
    ) -> None:
        super().__init__(batch_size)
        self.config = TranslationDataConfig(fspath(root), source, target, layout="iwslt", **settings)

    def read(self) -> Corpus:
        return read_translation_corpus(self.config, seed=0)
