"""A run's `model/`: a Hugging Face model folder plus `restyle.json`, read without importing transformers."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from datamodules.statistics.conventions import Habits
from datamodules.statistics.style_odds import Leaning
from datamodules.statistics.word_rates import Lexicon
from datamodules.subwords import Subwords
from lightning_modules.backbones.blueprint import from_blueprint
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.generator import Generator
from restyle_io.atomic import atomic_path, write_json, write_text
from restyle_io.errors import UserError
from restyle_text.ngram.model import NgramModel

TUNED = "decoding.json"
_WEIGHTS, _FLUENCY = "model.safetensors", "fluency.npz"
_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    AttributeError,
    TypeError,
    RuntimeError,
    SafetensorError,
    BadZipFile,
)


@dataclass
class StyleModel:
    generator: Generator
    subwords: Subwords
    styles: list[str]  # source, target
    writes: list[str]  # the styles that it was trained to write
    habits: Habits
    seen: Sequence[int] = ()  # the tokens of its training text, commonest first
    lexicons: Sequence[Lexicon] = ({}, {})  # for writing the source style, and the target style
    edits: Sequence[dict[str, str]] = ({}, {})  # likewise: what each word usually becomes
    leaning: Leaning = field(default_factory=Leaning)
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
            Habits(**tables["habits"]),
            tables["seen"],
            tables["lexicons"],
            tables.get("edits", cls.edits),
            Leaning(tables.get("odds", {})),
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

    def save(self, folder: Path, decode: DecodeConfig) -> None:
        """Write the folder, or replace its weights. `decode` becomes the default of plain `generate`."""
        exists = folder.exists()
        with atomic_path(folder / _WEIGHTS if exists else folder) as partial:
            if not exists:
                self._describe(partial, decode)
            weights = partial if exists else partial / _WEIGHTS
            save_file(self.generator.hub_weights(), weights, metadata={"format": "pt"})
            weights.chmod((weights.parent.stat().st_mode) & 0o666)  # safetensors ignores the umask

    def _describe(self, folder: Path, decode: DecodeConfig) -> None:
        config, tokens, tokenizer = self.generator.config, self.generator.tokens, self.subwords.tokenizer
        write_text(folder / "restyle.json", json.dumps(self._card() | {"tokens": asdict(tokens)}))
        if self.fluency:
            (folder / _FLUENCY).write_bytes(_as_bytes(self.fluency))
        write_json(folder / "config.json", config)
        beams = {
            "num_beams": decode.beam,
            "length_penalty": decode.weights(self.tuned)["length_penalty"],
            "early_stopping": True,
        }
        generation = {
            "decoder_start_token_id": tokens.prefix[0],
            "forced_bos_token_id": tokens.prefix[1] if len(tokens.prefix) > 1 else None,
            "eos_token_id": tokens.end,
            "pad_token_id": config["pad_token_id"],
            "bad_words_ids": [[token] for token in tokens.banned],
            "max_length": min(256, self.generator.longest),
        }
        write_json(folder / "generation_config.json", generation | (beams if decode.beam > 1 else {}))
        tokenizer.save(str(folder / "tokenizer.json"))
        names = {
            f"{role}_token": tokenizer.id_to_token(config[f"{role}_token_id"])
            for role in ("bos", "eos", "pad")
            if config.get(f"{role}_token_id") is not None
        }
        names |= {"unk_token": "<unk>"} if tokenizer.token_to_id("<unk>") is not None else {}
        settings = {
            "tokenizer_class": "PreTrainedTokenizerFast",  # a model's own class would restore its `<s>`
            "model_input_names": ["input_ids", "attention_mask"],
            "split_special_tokens": True,
            "clean_up_tokenization_spaces": False,
        }
        write_json(folder / "tokenizer_config.json", settings | names)

    @classmethod
    def load(cls, folder: Path) -> "StyleModel":
        if not folder.is_dir():
            raise UserError(f"{folder} is missing. If training was stopped, run the same command to go on.")
        try:
            card, config = (
                json.loads((folder / name).read_bytes()) for name in ("restyle.json", "config.json")
            )
            tokenizer = (folder / "tokenizer.json").read_text(encoding="utf-8")
            plan = {"config": config, "tokens": card["tokens"], "tokenizer": tokenizer}
            generator, subwords = from_blueprint(plan, weights=load_file(folder / _WEIGHTS))
            tuned = json.loads((folder / TUNED).read_bytes()) if (folder / TUNED).exists() else {}
            fluency = (folder / _FLUENCY).read_bytes() if (folder / _FLUENCY).exists() else None
            return cls.from_tables(generator.eval(), subwords, card | {"tuned": tuned, "fluency": fluency})
        except _UNREADABLE as error:
            raise UserError(f"{folder} is damaged: {error!r}") from None


def _as_bytes(fluency: Fluency) -> bytes:
    np.savez(buffer := BytesIO(), *(array for model in fluency.models for array in model))
    return buffer.getvalue()


def _as_fluency(stored: bytes) -> Fluency:
    with np.load(BytesIO(stored)) as archive:
        arrays = list(archive.values())
    return Fluency(list(map(NgramModel, arrays[::2], arrays[1::2])))
