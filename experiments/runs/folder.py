"""The run folder: `config.yaml`, `model/`, `checkpoints/`, `outputs/`, and `metrics.json`, written last."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from experiments.config import Experiment
from experiments.loading import RECORD, build_config, flat_config, flatten, parse_overrides, read_yaml
from restyle_io.atomic import write_json, write_text
from restyle_io.errors import UserError

FORMAT = 1
_PACKAGES = ("restyle", "torch", "pytorch-lightning", "transformers", "tokenizers", "sacrebleu", "nltk")
# Settings that say where and how a run executes, and so may differ when it is started again.
INCIDENTAL = (
    "run.",
    "wandb.",
    "device",
    "train.max_minutes",
    "train.checkpoint_minutes",
    "discriminator.shared",
)
_LOCK = ".lock"

Metrics = dict[str, Any]


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config_file = self.path / "config.yaml"
        self.model = self.path / "model"
        self.checkpoints = self.path / "checkpoints"
        self.outputs = self.path / "outputs"
        self.judge = self.path / "judge.json"
        self.history = self.path / "history.jsonl"
        self.evaluations = self.path / "evaluations"
        self.metrics_file = self.path / "metrics.json"

    @property
    def finished(self) -> bool:
        return self.metrics_file.exists()

    def config(self, overrides: Sequence[str] = ()) -> Any:
        """The run's config, as its kind's dataclass, with `key=value` overrides."""
        settings, _ = self._read_config()
        return build_config([flatten(settings), parse_overrides(overrides)])

    def config_for_use(self, overrides: Sequence[str], usable: tuple[str, ...]) -> Any:
        """The config for using the trained model. Only keys that start with `usable` may be overridden."""
        # The folder may have moved to a machine with other hardware.
        config = self.config(["device=auto", *overrides] if "device" in usable else overrides)
        if fixed := [key for key in parse_overrides(overrides) if not key.startswith(usable)]:
            keys = ", ".join(f"{start}*" if start.endswith(".") else start for start in usable)
            raise UserError(f"{fixed[0]} has no effect on a trained model. This command takes {keys}.")
        return config

    def metrics(self) -> Metrics:
        if not self.finished:
            raise UserError(f"{self.path} is not a finished run: it has no metrics.json.")
        try:
            return dict(json.loads(self.metrics_file.read_bytes()))
        except (ValueError, TypeError):
            raise UserError(f"{self.metrics_file} is damaged.") from None

    def finish(self, metrics: Mapping[str, Any]) -> None:
        write_json(self.metrics_file, dict(sorted(metrics.items())))

    @contextmanager
    def claim(self, config: Experiment, data_files: Sequence[Path]) -> Iterator["RunFolder"]:
        """Hold the folder for one process, to start `config` or go on with it. Check `finished` inside."""
        visible = [path for path in self.path.glob("*") if not path.name.startswith(".")]
        if self.path.is_file() or (visible and not self.config_file.exists()):
            raise UserError(f"{self.path} exists and is not a run folder. Choose another run.dir.")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(f"Another process is training in {self.path}. Choose another run.dir.") from None
        try:
            hashes = {str(path): _sha256(path) for path in data_files}
            if self.config_file.exists():
                self._read_config()  # someone else's config.yaml is never replaced
            if self.finished or self.model.exists() or any(self.checkpoints.glob("[!.]*")):
                self._check_same(config, hashes)
            if not self.finished:
                record = {"format": FORMAT, "versions": _versions(), "data": hashes}
                tree = asdict(config) | {RECORD: record}
                write_text(self.config_file, yaml.safe_dump(tree, sort_keys=False, allow_unicode=True))
                self.checkpoints.mkdir(exist_ok=True)
            yield self
        finally:
            lock.release()

    def _read_config(self) -> tuple[dict[str, Any], dict[str, Any]]:
        if not self.config_file.is_file():
            raise UserError(f"{self.path} is not a run folder: it has no config.yaml.")
        settings = read_yaml(self.config_file)
        record = settings.pop(RECORD, None)
        if not isinstance(record, dict) or not str(record.get("format")).isdecimal():
            raise UserError(f"{self.config_file} is damaged or not from restyle: it has no format version.")
        if int(record["format"]) > FORMAT:
            raise UserError(
                f"{self.path} has format {record['format']}, from a newer restyle; this one reads up to "
                f"{FORMAT}. Upgrade restyle."
            )
        return settings, record

    def _check_same(self, config: Experiment, hashes: Mapping[str, str]) -> None:
        old, new = flat_config(self.config()), flat_config(config)
        changes = [
            f"{key} was {old.get(key)}"
            for key in new
            if old.get(key) != new[key] and not key.startswith(INCIDENTAL)
        ]
        known = set(self._read_config()[1].get("data", {}).values())
        changes += [f"{path} has changed" for path, digest in hashes.items() if digest not in known]
        if changes:
            raise UserError(
                f"{self.path} holds {'a finished' if self.finished else 'an unfinished'} run with other "
                f"settings ({'; '.join(changes[:4])}). Choose another run.dir, or delete that folder."
            )


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _versions() -> dict[str, str]:
    versions = {}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
