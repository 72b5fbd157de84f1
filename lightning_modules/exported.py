"""The model's part of an exported file: its tables, and how its weights differ from its base model's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from omegaconf import OmegaConf
from safetensors.torch import save

from lightning_modules import model_files as saved
from lightning_modules.backbones.differences import subtract
from lightning_modules.backbones.lora import Factors
from lightning_modules.config import SCRATCH
from restyle_io.hub import weight_files
from restyle_io.messages import say
from restyle_text.literals import redact


def export_files(folder: Path, started_from: str = SCRATCH) -> dict[str, bytes]:
    """`started_from`, the run's `model.name`, is for a model that does not name its own base."""
    with saved.reading(folder):
        files, weights = saved.read_model(folder)
        card = _without_literals(json.loads(files[saved.CARD]))
        adapters = _adapters(folder / saved.ADAPTERS)
    base = card["base"] if "base" in card else _first_base(started_from)
    revision, base_files = weight_files(base) if base else (None, [])
    index, changes = subtract(weights, saved.read_weights(base_files), adapters)
    if index["sources"]:
        say(f"The file holds what differs from {base}, and needs that model to open.")
    else:
        reason = f", since {base} is out of reach" if base and not base_files else ""
        say(f"The file holds every weight{reason}.")
        base, base_files = None, []
    index |= {"name": base, "revision": revision, "files": [file.name for file in base_files]}
    files |= {saved.CARD: json.dumps(card | {"base": base}).encode(), saved.BASE: json.dumps(index).encode()}
    return {
        saved.INSIDE + name: content for name, content in (files | {saved.CHANGES: save(changes)}).items()
    }


def _first_base(name: str) -> str | None:
    """Through any earlier runs that it went on from."""
    passed = set()
    while (config := Path(name).expanduser() / "config.yaml").exists() and name not in passed:
        passed.add(name)
        name = OmegaConf.load(config).model.name
    path = Path(name).expanduser()
    return None if name == SCRATCH else str(path.resolve()) if path.exists() else name


def _adapters(path: Path) -> dict[str, Factors]:
    if not path.exists():
        return {}
    with np.load(path) as archive:
        factors = {name: torch.from_numpy(array) for name, array in archive.items()}
    names = [name.removesuffix(":up") for name in factors if name.endswith(":up")]
    return {name: (factors[f"{name}:up"], factors[f"{name}:down"]) for name in names}


def _without_literals(card: Mapping[str, Any]) -> dict[str, Any]:
    """The tables, less each entry that holds an address, a long number or the like from the corpus."""

    def public(text: str) -> bool:
        return redact(text) == text

    changeable = [list(filter(public, spans)) for spans in card["habits"]["changeable"]]
    return dict(card) | {
        "habits": card["habits"] | {"changeable": changeable},
        "lexicons": [{word: its for word, its in each.items() if public(word)} for each in card["lexicons"]],
        "edits": [
            {a: b for a, b in each.items() if public(f"{a} {b}")} for each in card.get("edits", ({}, {}))
        ],
        "odds": {words: odds for words, odds in card.get("odds", {}).items() if public(words)},
    }
