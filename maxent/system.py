"""A trained MaxEnt system, and its files."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from fst import store
from fst.decode import Candidates, likeliest_sentences
from fst.search.compose import Source
from fst.system import TextSystem
from fst.transducer import Transducer
from maxent.bag import BagModel
from maxent.config import LogLinear
from maxent.decode import decode
from maxent.models import Models
from maxent.ordering import OrderModel
from maxent.sequential import SequentialModel
from maxent.word_classes import WordClasses
from restyle_text.ngram.model import NgramModel

_PARTS: dict[str, type] = {
    "classes": WordClasses,
    "class_lm": NgramModel,
    "bag": BagModel,
    "tuples": Transducer,
    "sequential": SequentialModel,
    "order": OrderModel,
}


@dataclass
class MaxentSystem(TextSystem):
    models: Models
    batch_characters = 4000

    def decode(self, source: Source, decoding: LogLinear, nbest: int) -> Candidates:
        if not source.is_lattice:
            return decode(source, self.models, self.lm, decoding, nbest).weighed(decoding).best(nbest)
        # Classifiers read whole sentences, and only the joint tuple model can judge between those.
        heard = likeliest_sentences(source.acceptors, decoding.asr_weight)
        heard = heard if decoding.tuple_weight else heard.best(1)
        found = []
        for rows in np.array_split(
            np.arange(len(heard.owner)), len(heard.words.values) // self.batch_characters + 1
        ):
            part = Candidates(heard.owner[rows], heard.cost[rows], heard.words.select(rows))
            found.append(part.then(self.decode(source.reading(part.words), decoding, nbest)))
        return reduce(Candidates.followed_by, found).best(nbest)


def save(system: MaxentSystem, tuned: LogLinear, folder: Path) -> None:
    parts = {name: part for name, part in vars(system.models).items() if part is not None}
    store.describe(system, folder, tuned=asdict(tuned), parts=list(parts))
    for name, part in parts.items():
        store.write_arrays(folder / f"{name}.npz", part)


def load(folder: Path, given: Mapping[str, Any]) -> tuple[MaxentSystem, LogLinear]:
    """The system, and its tuned settings overridden by `given`."""
    with store.reading(folder):
        description, languages, lm = store.read_description(folder)
        parts: dict[str, Any] = {
            name: store.read_arrays(folder / f"{name}.npz", _PARTS[name]) for name in description["parts"]
        }
        weights = LogLinear(**{**description["tuned"], **given})
        return MaxentSystem(languages, lm, Models(**parts)), weights
