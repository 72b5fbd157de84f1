"""A system on disk: `system.json` and NumPy archives, with no pickle."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np

from fst.config import Decoding
from fst.surface.languages import Languages
from fst.surface.spelling import Spelling
from fst.surface.tokens import Tokenizer
from fst.system import System, TextSystem
from fst.transducer import Transducer
from restyle_io.errors import UserError
from restyle_io.integrity import verify
from restyle_text.arrays import Vocabulary
from restyle_text.ngram.model import NgramModel

FORMAT = 1
Model = TypeVar("Model")
UNREADABLE = (ValueError, KeyError, TypeError, EOFError, BadZipFile, NotImplementedError, zlib.error)
TRANSDUCER_FILES = {False: "tuples.npz", True: "reordered-tuples.npz"}


def save(system: System, tuned: Iterable[Decoding], folder: Path) -> None:
    """`tuned` holds the settings of each reordering mode, the best mode first."""
    describe(system, folder, tuned=[asdict(decoding) for decoding in tuned])
    for side, transducer in system.transducers.items():
        write_arrays(folder / TRANSDUCER_FILES[side], transducer)


def load(folder: Path, given: Mapping[str, Any]) -> tuple[System, Decoding]:
    """The tuned settings, overridden by `given`, and the system with the one transducer that they need."""
    with reading(folder):
        description, languages, lm = read_description(folder)
        decoding = _decoding([Decoding(**fields) for fields in description["tuned"]], given)
        side = decoding.permutes_source
        transducer = read_arrays(folder / TRANSDUCER_FILES[side], Transducer)
        return System(languages, lm, {side: transducer}), decoding


def describe(system: TextSystem, folder: Path, **more: Any) -> None:
    """Start a model folder with what every kind of system has."""
    languages = system.languages
    description = {
        "format": FORMAT,
        **more,
        "tokenizers": [asdict(languages.source_tokenizer), asdict(languages.target_tokenizer)],
        "words": [list(languages.source_words.ids), list(languages.target_words.ids)],
        "spelling": asdict(languages.spelling),
    }
    folder.mkdir()
    (folder / "system.json").write_text(json.dumps(description), encoding="ascii")
    write_arrays(folder / "lm.npz", system.lm)


def read_description(folder: Path) -> tuple[dict[str, Any], Languages, NgramModel]:
    description = json.loads((folder / "system.json").read_bytes())
    if description["format"] > FORMAT:
        raise UserError(f"{folder} is from a newer restyle. Upgrade restyle.")
    verify(folder)  # the kernels trust their indices, so files from two models must not mix
    source_tokenizer, target_tokenizer = (Tokenizer(**fields) for fields in description["tokenizers"])
    source_words, target_words = map(Vocabulary, description["words"])
    spelling = Spelling(**description["spelling"])
    languages = Languages(source_tokenizer, target_tokenizer, source_words, target_words, spelling)
    return description, languages, read_arrays(folder / "lm.npz", NgramModel)


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Whatever goes wrong in reading a model's files becomes a message that names the folder."""
    try:
        yield
    except FileNotFoundError as error:
        raise UserError(
            f"{error.filename} is missing, so the run is damaged. If training stopped, run it again."
        ) from None
    except UNREADABLE as error:
        raise UserError(f"The model in {folder} is damaged ({error}).") from None


def _decoding(tuned: list[Decoding], given: Mapping[str, Any]) -> Decoding:
    for decoding in tuned:
        if given.get("reorder", decoding.reorder) == decoding.reorder:
            return replace(decoding, **given)
    raise UserError(
        f"This run is tuned only for decode.reorder={tuned[0].reorder}. To choose freely, train without "
        "setting decode.reorder."
    )


def write_arrays(path: Path, model: Any) -> None:
    """A named tuple of arrays, and of further such tuples. No two of the arrays may share a name."""

    def leaves(node: Any) -> Iterator[tuple[str, Any]]:
        for name, value in node._asdict().items():
            yield from leaves(value) if isinstance(value, tuple) else [(name, value)]

    np.savez(path, **dict(leaves(model)))


def read_arrays(path: Path, kind: type[Model]) -> Model:
    def build(node: Any) -> Any:
        fields = node.__annotations__.items()
        return node(*(archive[name] if inner is np.ndarray else build(inner) for name, inner in fields))

    with path.open("rb") as file, np.load(file) as archive:
        return build(kind)
