"""A system on disk: `system.json` and NumPy archives, with no pickle."""

import json
from dataclasses import asdict
from pathlib import Path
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


def save(system: System, folder: Path) -> None:
    languages = system.languages
    description = {
        "format": FORMAT,
        "tuned": [decoding._asdict() for decoding in system.tuned.values()],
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


def load(folder: Path) -> System:
    try:
        description = json.loads((folder / "system.json").read_bytes())
        if description["format"] > FORMAT:
            raise UserError(f"{folder} is from a newer restyle. Upgrade restyle.")
        source_tokenizer, target_tokenizer = (Tokenizer(**fields) for fields in description["tokenizers"])
        source_words, target_words = map(Vocabulary, description["words"])
        spelling = Spelling(**description["spelling"])
        tuned = {fields["reorder"]: Decoding(**fields) for fields in description["tuned"]}
        sides = {decoding.permutes_source for decoding in tuned.values()}
        return System(
            Languages(source_tokenizer, target_tokenizer, source_words, target_words, spelling),
            NgramModel(**_arrays(folder / "lm.npz")),
            {side: _transducer(_arrays(folder / _TRANSDUCER_FILES[side])) for side in sides},
            tuned,
        )
    except FileNotFoundError as error:
        raise UserError(f"{error.filename} is missing. If training did not finish, run it again.") from None
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise UserError(f"The model in {folder} is damaged ({error}).") from None


def _arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.load(file) as archive:
        return dict(archive)


def _transducer(arrays: dict[str, np.ndarray]) -> Transducer:
    model = NgramModel(arrays.pop("states"), arrays.pop("arcs"))
    return Transducer(model=model, phrases=Ragged(arrays.pop("values"), arrays.pop("offsets")), **arrays)
