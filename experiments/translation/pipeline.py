"""A translation run's model of any kind: punctuation first, then the system with its tuned settings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datamodules.iwslt.lattices import Lattice
from experiments.translation.config import TranslationSettings
from fst import store
from fst.system import TextSystem, Translation
from maxent import system as maxent
from maxent.punctuation.model import PunctuationModel
from maxent.punctuation.punctuator import Punctuator
from restyle_text.glossary import Glossary

PUNCTUATION_FILE = "punctuation.npz"


@dataclass
class Pipeline:
    system: TextSystem
    decoding: Any
    punctuator: Punctuator

    @classmethod
    def load(cls, folder: Path, config: TranslationSettings) -> "Pipeline":
        system, decoding = (store.load if config.kind == "fst" else maxent.load)(
            folder, config.decode.given()
        )
        with store.reading(folder):
            model = store.read_arrays(folder / PUNCTUATION_FILE, PunctuationModel)
        languages = system.languages
        return cls(system, decoding, Punctuator(model, languages.source_tokenizer, languages.source_words))

    @property
    def punctuates(self) -> bool:
        return self.decoding.punctuate and bool(self.punctuator.model.is_expected)

    def translate_lines(
        self, lines: Iterable[str], nbest: int = 1, glossary: Glossary | None = None
    ) -> Iterator[list[Translation]]:
        punctuate = self.punctuator.marks if self.punctuates else None
        return self.system.translate_lines(
            lines, self.decoding, nbest, glossary=glossary, punctuate=punctuate
        )

    def translate_lattices(self, lattices: Iterable[Lattice], nbest: int = 1) -> Iterator[list[Translation]]:
        if self.punctuates:
            lattices = map(self.punctuator.punctuate_lattice, lattices)
        return self.system.translate_lattices(lattices, self.decoding, nbest)

    def best(self, lines: Iterable[str]) -> list[str]:
        return [translations[0].text for translations in self.translate_lines(lines)]
