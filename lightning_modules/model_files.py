"""The files of a saved model: a Hugging Face folder with `restyle.json`, or those in an exported file."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import torch
from safetensors import SafetensorError
from safetensors.torch import load, load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from lightning_modules.backbones.differences import add, is_base
from lightning_modules.config import DecodeConfig
from lightning_modules.generator import Generator
from restyle_io.atomic import atomic_path
from restyle_io.bundle import find_model, read_bundle
from restyle_io.errors import UserError
from restyle_io.hub import fetch
from restyle_io.integrity import CHECKSUMS, verify
from restyle_io.memory import enough_memory

CARD, CONFIG, TOKENIZER = "restyle.json", "config.json", "tokenizer.json"
TUNED, FLUENCY, ADAPTERS = "decoding.json", "fluency.npz", "adapters.npz"  # which a model may lack
WEIGHTS = "model.safetensors"
BASE, CHANGES = "base.json", "changes.safetensors"  # what an exported file has in place of the weights
INSIDE = "model/"  # where they all lie, in a run folder and in an exported file
_UNREADABLE = (OSError, EOFError, ValueError, LookupError, AttributeError, TypeError, RuntimeError)

Files = dict[str, bytes]


def locate(name: str | Path) -> Path:
    """The folder or file of a model that is given as such, as a run, or by name."""
    path = find_model(name)
    return path / INSIDE if (path / "config.yaml").exists() else path


def is_style_model(name: str | Path) -> bool:
    """Whether restyle made it, rather than transformers."""
    path = locate(name)
    return path.is_file() or (path / CARD).exists() or path != find_model(name)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Check a folder's seal meanwhile, and take an error in reading for damage."""
    with ThreadPoolExecutor(1) as pool:
        verified = pool.submit(verify, path)
        try:
            with enough_memory("Free some, or choose a smaller model."):
                yield
        except (*_UNREADABLE, SafetensorError, BadZipFile) as error:
            raise UserError(f"{path} is damaged: {error!r}") from None
        finally:
            verified.result()


def read_model(path: Path) -> tuple[Files, dict[str, Tensor]]:
    """The small files, and the weights under Hugging Face's names."""
    if path.is_file():
        files = {name.removeprefix(INSIDE): content for name, content in read_bundle(path).items()}
        if CARD not in files:
            raise UserError(f"{path} does not hold a model that rewrites.")
        return files, _over_base(json.loads(files[BASE]), load(files[CHANGES]), path)
    if not path.is_dir():
        raise UserError(f"{path} is missing. If training was stopped, run the same command to go on.")
    names = [CARD, CONFIG, TOKENIZER, *(name for name in (TUNED, FLUENCY) if (path / name).exists())]
    return {name: (path / name).read_bytes() for name in names}, load_file(path / WEIGHTS)


def read_weights(files: list[Path]) -> dict[str, Tensor]:
    weights: dict[str, Tensor] = {}
    for file in files:
        safe = file.suffix == ".safetensors"
        weights |= load_file(file) if safe else torch.load(file, map_location="cpu", weights_only=True)
    return weights


def write_model(folder: Path, files: Files, weights: dict[str, Tensor]) -> None:
    """Into a new or empty folder, or over an earlier model, of which nothing then stays."""
    taken = folder.is_file() or (folder.exists() and any(folder.iterdir()))
    if taken and not (folder / CARD).exists():
        raise UserError(f"{folder} holds something that is not a restyle model. Save to a new folder.")
    if folder.exists():
        (folder / CHECKSUMS).unlink(missing_ok=True)
        for name, content in files.items():  # the card comes first, and marks the folder as a model's
            with atomic_path(folder / name) as partial:
                partial.write_bytes(content)
        with atomic_path(folder / WEIGHTS) as partial:
            _save_weights(weights, partial)
        for name in {TUNED, FLUENCY, ADAPTERS} - files.keys():
            (folder / name).unlink(missing_ok=True)
        return
    with atomic_path(folder) as partial:
        partial.mkdir()
        for name, content in files.items():
            (partial / name).write_bytes(content)
        _save_weights(weights, partial / WEIGHTS)


def for_transformers(
    generator: Generator, tokenizer: Tokenizer, decode: DecodeConfig, penalty: float
) -> Files:
    """With these, plain `generate` writes the target style, and searches as `decode` says."""
    config, tokens = generator.config, generator.tokens
    rows = {role: config.get(f"{role}_token_id") for role in ("bos", "pad")} | {"eos": tokens.end}
    rows["pad"] = tokens.end if rows["pad"] is None else rows["pad"]
    generation: dict[str, Any] = {
        "eos_token_id": tokens.end,
        "pad_token_id": rows["pad"],
        "bad_words_ids": [[token] for token in tokens.banned],
        "max_length": min(256, generator.longest),
    }
    if config.get("is_encoder_decoder"):
        forced = tokens.prefix[1] if len(tokens.prefix) > 1 else None
        generation |= {"decoder_start_token_id": tokens.prefix[0], "forced_bos_token_id": forced}
    if decode.beam > 1:
        generation |= {"num_beams": decode.beam, "length_penalty": penalty, "early_stopping": True}
    names = {f"{role}_token": tokenizer.id_to_token(row) for role, row in rows.items() if row is not None}
    names |= {"unk_token": "<unk>"} if tokenizer.token_to_id("<unk>") is not None else {}
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # a model's own class would restore its `<s>`
        "model_input_names": ["input_ids", "attention_mask"],
        "split_special_tokens": True,
        "clean_up_tokenization_spaces": False,
        "padding_side": "right" if config.get("is_encoder_decoder") else "left",
    }
    return {"generation_config.json": as_json(generation), "tokenizer_config.json": as_json(settings | names)}


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=2).encode() + b"\n"


def _save_weights(weights: dict[str, Tensor], path: Path) -> None:
    save_file(weights, path, metadata={"format": "pt"})
    path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors ignores the umask


def _over_base(index: Mapping[str, Any], changes: Mapping[str, Tensor], path: Path) -> dict[str, Tensor]:
    try:
        base = read_weights([fetch(index["name"], index["revision"], file) for file in index["files"]])
    except UserError as error:
        raise UserError(f"{path} holds only its changes to the model {index['name']}. {error}") from None
    if not is_base(index, base):
        raise UserError(f"{path} was made from other weights than {index['name']} now has.")
    return add(index, changes, base)
