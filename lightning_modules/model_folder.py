"""A run's `model/`: a Hugging Face model folder plus `restyle.json`, read without importing transformers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from zipfile import BadZipFile

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from datamodules.statistics.conventions import Habits
from datamodules.statistics.style_odds import Leaning
from datamodules.statistics.word_rates import Lexicon
from datamodules.subwords import Subwords
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.generator import Generator, SpecialTokens
from restyle_io.atomic import atomic_path, write_json, write_text
from restyle_io.errors import UserError

TUNED = "decoding.json"
_WEIGHTS, _FLUENCY = "model.safetensors", "fluency.npz"
_UNREADABLE = (OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError, BadZipFile)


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
        return list(dict.fromkeys([*self.seen, *range(self.generator.config["vocab_size"])]))[:count]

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
        card = {
            "styles": self.styles,
            "writes": self.writes,
            "tokens": asdict(tokens),
            "habits": asdict(self.habits),
        }
        tables = {
            "seen": self.seen,
            "lexicons": self.lexicons,
            "edits": self.edits,
            "odds": self.leaning.odds,
        }
        write_text(folder / "restyle.json", json.dumps(card | tables))
        if self.fluency:
            self.fluency.save(folder / _FLUENCY)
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
            tokens = SpecialTokens(**card["tokens"])
            generator = Generator(config, tokens, load_file(folder / _WEIGHTS)).eval()
            subwords = Subwords(Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes()), tokens.end)
            habits, leaning = Habits(**card["habits"]), Leaning(card.get("odds", {}))
            saved = json.loads((folder / TUNED).read_bytes()) if (folder / TUNED).exists() else {}
            tuned = {key: float(saved[key]) for key in saved}
            tables = card["seen"], card["lexicons"], card.get("edits", cls.edits), leaning
            fluency = Fluency.load(folder / _FLUENCY) if (folder / _FLUENCY).exists() else None
            return cls(generator, subwords, card["styles"], card["writes"], habits, *tables, tuned, fluency)
        except _UNREADABLE as error:
            raise UserError(f"{folder} is damaged: {error!r}") from None
