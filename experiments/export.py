"""`restyle export`: a run's model in one file, with none of its sentences or paths."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from datamodules.readers.folder import SAMPLES, sample_root
from experiments.runs.folder import RunFolder
from experiments.runs.record import config_text
from restyle_io.bundle import write_bundle
from restyle_io.errors import UserError
from restyle_io.integrity import CHECKSUMS, FOR_OTHER_TOOLS, verify
from restyle_io.messages import say


def export(run: str | Path, file: str | Path) -> Path:
    folder, path = RunFolder(run), Path(file).expanduser()
    config = folder.config()
    if folder.path.is_file():
        raise UserError(f"{folder.path} is exported already. Copy it as it is.")
    if not folder.model.is_dir():
        raise UserError(f"{folder.path} has no model yet. Run its training command again to go on.")
    if config.kind == "style":
        from lightning_modules.exported import export_files

        files = export_files(folder.model, started_from=config.model.name)
    else:
        verify(folder.model)
        parts = (part for part in sorted(folder.model.glob("[!.]*")) if part.suffix not in FOR_OTHER_TOOLS)
        files = {f"model/{part.name}": part.read_bytes() for part in parts if part.name != CHECKSUMS}
    write_bundle(path, {"config.yaml": config_text(_shareable(config)).encode(), **files})
    say(f"Wrote {path}, {path.stat().st_size / 1e6:.1f} MB.")
    return path


def _shareable(config: Any) -> dict[str, Any]:
    """The settings, less those that name anything on this machine or in its owner's accounts."""
    settings, data = asdict(config), config.data
    del settings["run"], settings["wandb"]
    settings["data"] = {"source": data.source, "target": data.target}
    if data.layout == "sample" and data.root and Path(sample_root(data.root, "")).parent == SAMPLES:
        settings["data"] |= {"layout": "sample", "root": Path(data.root).name}
    for group, key in (
        ("model", "name"),
        ("model", "lm"),
        ("discriminator", "reuse"),
        ("discriminator", "shared"),
    ):
        settings.get(group, {}).pop(key, None)
    return settings
