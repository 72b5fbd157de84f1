"""A trained MaxEnt system, and its files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import reduce
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from datamodules.iwslt.lattices import Lattice
from fst import store
from fst.decode import Candidates, likeliest_sentences
from fst.search.best_path import best_path
from fst.search.compose import Source
from fst.surface.pieces import MOST_TOKENS
from fst.system import TextSystem, Translation
from fst.transducer import Transducer
from maxent.bag import BagModel
from maxent.config import LogLinear
from maxent.decode import decode
from maxent.models import Models
from maxent.neural.joint import JointModel
from maxent.ordering import OrderModel
from maxent.sequential import SequentialModel
from maxent.word_classes import WordClasses
from restyle_io.errors import UserError
from restyle_text.arrays import THREADS, in_parallel
from restyle_text.ngram.model import NgramModel

_LATTICE_TOKENS = 500  # of a lattice's best sentences together, each of which costs a whole translation
_FEWEST_TO_HALVE = 16  # sentences
_LIMITING = Lock()  # BLAS has one limit for the process, which two threads would restore out of order
_PARTS: dict[str, type] = {
    "classes": WordClasses,
    "class_lm": NgramModel,
    "bag": BagModel,
    "tuples": Transducer,
    "sequential": SequentialModel,
    "order": OrderModel,
    "joint": JointModel,
}


@dataclass
class MaxentSystem(TextSystem):
    models: Models
    batch_characters = 4000

    def decode(self, source: Source, decoding: LogLinear, nbest: int) -> Candidates:
        if not source.is_lattice:
            return self._decode_text(source, decoding, nbest)
        # Classifiers read whole sentences, and only the joint tuple model can judge between those.
        heard = likeliest_sentences(source.acceptors, decoding.asr_weight)
        weighed = _LATTICE_TOKENS if decoding.tuple_weight else 0
        ahead = heard.words.offsets[1:] - heard.words.offsets[np.searchsorted(heard.owner, heard.owner)]
        kept = np.union1d(heard.cheapest(1), np.flatnonzero(ahead < weighed))
        found = []
        for rows in np.array_split(kept, heard.words.lengths[kept].sum() // self.batch_characters + 1):
            part = Candidates(heard.owner[rows], heard.cost[rows], heard.words.select(rows))
            found.append(part.then(self.decode(source.reading(part.words), decoding, nbest)))
        return reduce(Candidates.followed_by, found).best(nbest)

    def _decode_text(self, source: Source, decoding: LogLinear, nbest: int) -> Candidates:
        """In two halves at once. Only the searches use every core, so each half fills the other's gaps."""

        def part(rows: np.ndarray) -> Candidates:
            found = decode(source.select(rows), self.models, self.lm, decoding, nbest).weighed(decoding)
            return found._replace(owner=rows[found.owner])

        rows = np.arange(len(source.acceptors.lengths))
        if THREADS == 1 or len(rows) < _FEWEST_TO_HALVE:
            return part(rows).best(nbest)
        with _LIMITING, threadpool_limits(THREADS // 2, "blas"):
            return Candidates.followed_by(*in_parallel(part, (rows[::2], rows[1::2]))).best(nbest)

    def translate_lattices(
        self, lattices: Iterable[Lattice], decoding: LogLinear, nbest: int = 1
    ) -> Iterator[list[Translation]]:
        """Ordering takes quadratic time, so a long utterance's best path is cut into pieces, as text is."""

        def heard(lattice: Lattice) -> str:
            return " ".join(arc.word for arc in best_path(lattice) if arc.word)

        def is_long(lattice: Lattice) -> bool:
            return len(self.languages.source_tokenizer(heard(lattice))) > MOST_TOKENS

        for are_long, group in groupby(lattices, is_long):
            if are_long:
                yield from self.translate_lines(map(heard, group), decoding, nbest)
            else:
                yield from super().translate_lattices(group, decoding, nbest)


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
        for name in ("order", "joint"):
            if getattr(weights, f"{name}_weight") and name not in parts:
                raise UserError(
                    f"This run was trained with decode.{name}_weight=0, so it has no {name} model."
                )
        return MaxentSystem(languages, lm, Models(**parts)), weights
