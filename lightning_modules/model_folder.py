"""A generator with the tables that decoding uses. With BART, it loads without importing transformers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.statistics.conventions import Conventions
from datamodules.statistics.style_odds import StyleOdds
from datamodules.statistics.word_rates import WordRates
from datamodules.subwords import Subwords
from lightning_modules import model_files as saved
from lightning_modules.backbones.blueprint import blueprint, from_blueprint
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.generator import Generator
from restyle_text.ngram.model import NgramModel

TUNED = saved.TUNED


@dataclass
class StyleModel:
    generator: Generator
    subwords: Subwords
    styles: list[str]  # source, target
    writes: list[str]  # the styles that it was trained to write
    habits: Conventions
    seen: Sequence[int] = ()  # the tokens of its training text, commonest first
    lexicons: Sequence[WordRates] = ({}, {})  # for writing the source style, and the target style
    edits: Sequence[dict[str, str]] = ({}, {})  # likewise: what each word usually becomes
    leaning: StyleOdds = field(default_factory=StyleOdds)
    tuned: dict[str, float] = field(default_factory=dict)  # decoding settings
    fluency: Fluency | None = None  # only if it had no parallel text

    def common_tokens(self, count: int | None) -> list[int]:
        """Those seen in training, then the lowest ids, which in BART are the commonest words."""
        return list(dict.fromkeys([*self.seen, *range(self.generator.vocabulary_size)]))[:count]

    def tables(self) -> dict[str, Any]:
        """All but the generator and its subwords, in values that `torch.load` takes with `weights_only`."""
        return self._card() | {"tuned": self.tuned, "fluency": self.fluency and _as_bytes(self.fluency)}

    @classmethod
    def from_tables(cls, generator: Generator, subwords: Subwords, tables: Mapping[str, Any]) -> "StyleModel":
        return cls(
            generator,
            subwords,
            tables["styles"],
            tables["writes"],
            Conventions(**tables["habits"]),
            tables["seen"],
            tables["lexicons"],
            tables.get("edits", cls.edits),
            StyleOdds(tables.get("odds", {})),
            {key: float(value) for key, value in tables.get("tuned", {}).items()},
            _as_fluency(tables["fluency"]) if tables["fluency"] else None,
        )

    def _card(self) -> dict[str, Any]:
        return {
            "styles": list(self.styles),
            "writes": list(self.writes),
            "habits": asdict(self.habits),
            "seen": self.seen,
            "lexicons": self.lexicons,
            "edits": self.edits,
            "odds": self.leaning.odds,
        }

    def save(self, folder: str | Path, decode: DecodeConfig) -> None:
        """A folder that transformers loads too. `decode` becomes the default of its `generate`."""
        plan, generator = blueprint(self.generator, self.subwords), self.generator
        files = {
            saved.CONFIG: saved.as_json(plan.pop("config")),
            saved.TOKENIZER: plan.pop("tokenizer").encode(),
        }
        files = {saved.CARD: json.dumps(self._card() | plan).encode()} | files
        penalty = decode.weights(self.tuned)["length_penalty"]
        files |= saved.for_transformers(generator, self.subwords.tokenizer, decode, penalty)
        if self.tuned:
            files[saved.TUNED] = saved.as_json(self.tuned)
        if self.fluency:
            files[saved.FLUENCY] = _as_bytes(self.fluency)
        if adapters := generator.adapters():  # from which an exported file gets the very same weights
            parts = {
                f"{name}:{part}": f.numpy()
                for name, both in adapters.items()
                for part, f in zip(("up", "down"), both, strict=True)
            }
            files[saved.ADAPTERS] = _npz(**parts)
        saved.write_model(Path(folder), files, generator.hub_weights())

    @classmethod
    def load(cls, name: str | Path, dropout: float = 0) -> "StyleModel":
        """From a run, its model's folder, an exported file, or the name of a model that restyle ships."""
        path = saved.locate(name)
        with saved.reading(path):
            files, weights = saved.read_model(path)
            card, config, tuned = (
                json.loads(files.get(n, "{}")) for n in (saved.CARD, saved.CONFIG, saved.TUNED)
            )
            plan = card | {"config": config, "tokenizer": files[saved.TOKENIZER].decode()}
            generator, subwords = from_blueprint(plan, dropout, weights)
            tables = card | {"tuned": tuned, "fluency": files.get(saved.FLUENCY)}
            return cls.from_tables(generator.eval(), subwords, tables)


def _npz(*arrays: Any, **named: Any) -> bytes:
    np.savez(buffer := BytesIO(), *arrays, **named)
    return buffer.getvalue()


def _as_bytes(fluency: Fluency) -> bytes:
    return _npz(*(array for model in fluency.models for array in model))


def _as_fluency(stored: bytes) -> Fluency:
    with np.load(BytesIO(stored)) as archive:
        arrays = list(archive.values())
    return Fluency(list(map(NgramModel, arrays[::2], arrays[1::2])))
