"""IWSLT for Lightning. The finite-state models read the same corpus directly, without importing torch."""

from typing import Any, NamedTuple

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.config import DataConfig
from datamodules.corpus import EvalSet
from datamodules.iwslt.release import read_iwslt


class Example(NamedTuple):
    source: str
    references: tuple[str, ...]


class IWSLTDataModule(LightningDataModule):
    """Batches are lists of `Example`s. There is one loader for each test set."""

    def __init__(self, config: DataConfig, batch_size: int = 32) -> None:
        super().__init__()
        self.corpus, self._batch_size = read_iwslt(config), batch_size

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader(EvalSet(self.corpus.train.source, [self.corpus.train.target]), shuffle=True)

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader(self.corpus.valid[0])

    def test_dataloader(self) -> list[DataLoader[Any]]:
        return [self._loader(held) for held in self.corpus.test]

    def _loader(self, held: EvalSet, shuffle: bool = False) -> DataLoader[Any]:
        rows = zip(held.inputs, *held.references, strict=True)
        examples: Any = [Example(source, tuple(references)) for source, *references in rows]
        return DataLoader(examples, self._batch_size, shuffle, collate_fn=list)
