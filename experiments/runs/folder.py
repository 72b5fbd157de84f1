"""The run folder: `config.yaml`, `model/`, `checkpoints/`, `outputs/`, and `metrics.json`, written last.

An exported file, or a model folder by itself, opens as a run that has nothing but its model.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from experiments.config import Experiment
from experiments.loading import Layer, build_config, flat_config, parse_overrides, parse_run_config
from experiments.runs.record import changed_files, config_text, file_hashes
from restyle_io.atomic import write_json, write_text
from restyle_io.bundle import find_model, read_bundle
from restyle_io.errors import UserError
from restyle_io.integrity import CHECKSUMS, seal
from restyle_io.lines import read_lines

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
    def __init__(self, path: str | Path, *, shipped: bool = True) -> None:
        """With `shipped`, the name of a model in the package stands for its file."""
        self.path = find_model(path) if shipped else Path(path).expanduser()
        self.config_file = self.path / "config.yaml"
        self.checkpoints = self.path / "checkpoints"
        self.outputs = self.path / "outputs"
        self.judge = self.path / "judge.json"
        self.history = self.path / "history.jsonl"
        self.evaluations = self.path / "evaluations"
        self.metrics_file = self.path / "metrics.json"

    @property
    def is_model_only(self) -> bool:
        return self.path.is_file() or (self.path / "restyle.json").exists()

    @property
    def started(self) -> bool:
        return self.finished or (self.path / "model").exists() or any(self.checkpoints.glob("[!.]*"))

    @property
    def finished(self) -> bool:
        return self.metrics_file.exists()

    @property
    def model(self) -> Path:
        """What the kind's loader takes. An exported translator stays unpacked while this object lives."""
        if self.path.is_file() and self.kind != "style":
            return Path(self._unpacked.name)
        return self.path if self.is_model_only else self.path / "model"

    @cached_property
    def kind(self) -> str:
        return str(self.config().kind)

    def config(self, overrides: Sequence[str] = ()) -> Any:
        """The run's config, as its kind's dataclass, with `key=value` overrides."""
        return build_config([self._read_config()[0], parse_overrides(overrides)])

    def config_for_use(self, overrides: Sequence[str], usable: tuple[str, ...]) -> Any:
        """The config for using the trained model. Only keys that start with `usable` may be overridden."""
        # The folder may have moved to a machine with other hardware.
        config = self.config(["device=auto", *overrides] if "device" in usable else overrides)
        if fixed := [key for key in parse_overrides(overrides) if not key.startswith(usable)]:
            keys = ", ".join(f"{start}*" if start.endswith(".") else start for start in usable)
            raise UserError(f"{fixed[0]} has no effect on a trained model. This command takes {keys}.")
        return config

    def data_files(self) -> dict[str, str]:
        """The SHA-256 of each file that training read."""
        return dict(self._read_config()[1].get("data", {}))

    def metrics(self) -> Metrics:
        if self.is_model_only:
            raise UserError(f"{self.path} holds a model, but no scores or outputs. Give the run folder.")
        if not self.finished:
            raise UserError(f"{self.path} is not a finished run: it has no metrics.json.")
        try:
            return dict(json.loads(self.metrics_file.read_bytes()))
        except (ValueError, TypeError):
            raise UserError(f"{self.metrics_file} is damaged.") from None

    def finish(self, metrics: Mapping[str, Any]) -> None:
        seal(self.model)
        seal(self.outputs)
        write_json(self.metrics_file, dict(sorted(metrics.items())))

    @contextmanager
    def claim(
        self, config: Experiment, files: Mapping[Path, str], unsettled: Experiment | None = None
    ) -> Iterator["RunFolder"]:
        """Hold the folder for one process, to start `config` or go on with it. Check `finished` inside.

        `files` gives each file's part. A run of format 1 recorded its settings while still `unsettled`.
        """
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
            hashes = file_hashes(files)
            if self.config_file.exists():
                self._read_config()  # someone else's config.yaml is never replaced
            if self.started:
                self._check_same(config, unsettled or config, hashes)
            if not self.finished:
                parts = {str(path): part for path, part in files.items()}
                write_text(self.config_file, config_text(asdict(config), data=hashes, parts=parts))
                self.checkpoints.mkdir(exist_ok=True)
                for folder in (self.model, self.outputs):
                    (folder / CHECKSUMS).unlink(missing_ok=True)
            yield self
        finally:
            lock.release()

    @cached_property
    def _bundle(self) -> dict[str, bytes]:
        return read_bundle(self.path)

    @cached_property
    def _unpacked(self) -> "TemporaryDirectory[str]":
        folder = TemporaryDirectory(prefix="restyle-")
        for name, content in self._bundle.items():
            if name.startswith("model/"):
                Path(folder.name, Path(name).name).write_bytes(content)
        return folder

    def _read_config(self) -> tuple[Layer, dict[str, Any]]:
        if self.path.is_file() and "config.yaml" in self._bundle:
            return parse_run_config(self._bundle["config.yaml"].decode(errors="replace"), self.path)
        if self.is_model_only:
            return {}, {}
        if not self.config_file.is_file():
            lack = "it has no config.yaml" if self.path.exists() else "it does not exist"
            raise UserError(f"{self.path} is not a run folder or an exported model: {lack}.")
        return parse_run_config("\n".join(read_lines(self.config_file)), self.config_file)

    def _check_same(self, config: Experiment, unsettled: Experiment, hashes: Mapping[str, str]) -> None:
        recorded, old = self._read_config()[0], flat_config(self.config())
        new, given = flat_config(config), flat_config(unsettled)
        # A setting that is newer than the run counts only if it is asked for.
        keys = [key for key in new if key in recorded or key in unsettled.asked]
        changes = [
            f"{key} was {old.get(key)}"
            for key in keys
            if old.get(key) not in (new[key], given[key]) and not key.startswith(INCIDENTAL)
        ]
        if changes := [*changes, *changed_files(self.data_files(), hashes)]:
            raise UserError(
                f"{self.path} holds {'a finished' if self.finished else 'an unfinished'} run with other "
                f"settings ({'; '.join(changes[:4])}). Choose another run.dir, or delete that folder."
            )
