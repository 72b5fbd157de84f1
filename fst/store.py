"""A system on disk: `system.json` and NumPy archives, with no pickle."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from fst.arrays import Ragged, Vocabulary
from fst.config import Decoding
from fst.ngram import NgramModel
from fst.spelling import Spelling
from fst.system import Languages, System
from fst.text import Tokenizer
from fst.transducer import Transducer
from restyle_io.errors import UserError

FORMAT = 1
_TRANSDUCER_FILES = {False: "tuples.npz", True: "reordered-tuples.npz"}


def save(system: System, tuned: Iterable[Decoding], folder: Path) -> None:
    """`tuned` holds the settings of each reordering mode, the best mode first."""
    languages = system.languages
    description = {
        "format": FORMAT,
        "tuned": [decoding._asdict() for decoding in tuned],
        "tokenizers": [asdict(languages.source_tokenizer), asdict(languages.target_tokenizer)],
        "words": [list(languages.source_words.ids), list(languages.target_words.ids)],
        "spelling": asdict(languages.spelling),
    }
    folder.mkdir()
    (folder / "system.json").write_text(json.dumps(description), encoding="ascii")
    np.savez(folder / "lm.npz", **system.lm._asdict())
    for side, transducer in system.transducers.items():
        arrays = transducer._asdict()
        arrays |= arrays.pop("model")._asdict() | arrays.pop("phrases")._asdict()
        np.savez(folder / _TRANSDUCER_FILES[side], **arrays)


def load(folder: Path, given: Mapping[str, Any]) -> tuple[System, Decoding]:
    """The tuned settings, overridden by `given`, and the system with the one transducer that they need."""
    try:
        description = json.loads((folder / "system.json").read_bytes())
        if description["format"] > FORMAT:
            raise UserError(f"{folder} is from a newer restyle. Upgrade restyle.")
        source_tokenizer, target_tokenizer = (Tokenizer(**fields) for fields in description["tokenizers"])
        source_words, target_words = map(Vocabulary, description["words"])
        spelling = Spelling(**description["spelling"])
        decoding = _decoding([Decoding(**fields) for fields in description["tuned"]], given)
        side = decoding.permutes_source
        system = System(
            Languages(source_tokenizer, target_tokenizer, source_words, target_words, spelling),
            NgramModel(**_arrays(folder / "lm.npz")),
            {side: _transducer(_arrays(folder / _TRANSDUCER_FILES[side]))},
        )
    except FileNotFoundError as error:
        raise UserError(f"{error.filename} is missing. If training did not finish, run it again.") from None
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise UserError(f"The model in {folder} is damaged ({error}).") from None
    return system, decoding


def _decoding(tuned: list[Decoding], given: Mapping[str, Any]) -> Decoding:
    for decoding in tuned:
        if given.get("reorder", decoding.reorder) == decoding.reorder:
            return decoding._replace(**given)
    raise UserError(
        f"This run is tuned only for decode.reorder={tuned[0].reorder}. To choose freely, train without "
        "setting decode.reorder."
    )


def _arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.load(file) as archive:
        return dict(archive)


def _transducer(arrays: dict[str, np.ndarray]) -> Transducer:
    model = NgramModel(arrays.pop("states"), arrays.pop("arcs"))
    return Transducer(model=model, phrases=Ragged(arrays.pop("values"), arrays.pop("offsets")), **arrays)
