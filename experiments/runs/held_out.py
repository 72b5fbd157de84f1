"""The validation and test sets that a run keeps, so that no later change to its corpus reaches its scores."""

import json
from dataclasses import asdict

from datamodules.corpus import EvalSet, HeldOut
from datamodules.readers.folder import SPLITS, read_own_set, sample_root
from experiments.runs.folder import RunFolder
from experiments.runs.outputs import Outputs
from restyle_io.atomic import write_text
from restyle_io.integrity import verify

_FILE = "held-out.json"


def keep_held_out(folder: RunFolder, held: HeldOut) -> None:
    text = json.dumps(asdict(held), default=sorted, ensure_ascii=False)
    write_text(folder.outputs / _FILE, text)


def has_held_out(folder: RunFolder) -> bool:
    return (folder.outputs / _FILE).exists()


def kept_held_out(folder: RunFolder) -> HeldOut:
    """An exported model has none, unless they are those of a sample in the package."""
    verify(folder.outputs)
    if has_held_out(folder):
        kept = json.loads((folder.outputs / _FILE).read_bytes())
        valid, test = ([EvalSet(**held) for held in kept[split]] for split in SPLITS)
        return HeldOut(valid, test, kept["parallel"], set(kept["li_words"]) if kept["li_words"] else None)
    if folder.finished:
        valid, test = (_as_scored(folder, split) for split in SPLITS)
        return HeldOut(valid, test, parallel=not any(held.reverse for held in valid + test))
    data = folder.config().data
    data.root = sample_root(data.root, "") if folder.is_model_only and data.layout == "sample" else ""
    valid, test = (read_own_set(data, split) if data.root else [] for split in SPLITS)
    return HeldOut(valid, test, parallel=True)


def _as_scored(folder: RunFolder, split: str) -> list[EvalSet]:
    """A run of format 1 has its sets only among its outputs: one for each direction, or else one."""
    sets = []
    for name in ("forward", "reverse") if (folder.outputs / f"{split}.forward.txt").exists() else ("",):
        inputs, _, references = Outputs.read(folder.outputs, f"{split}.{name}".rstrip("."))
        sets.append(EvalSet(list(inputs), list(map(list, references)), name, name == "reverse"))
    return sets
