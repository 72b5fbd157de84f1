"""Weights & Biases: online when the user is logged in or in a sweep, otherwise offline, never a prompt."""

import json
import os
import secrets
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import wandb
from wandb.env import DATA_DIR

from experiments.config import Experiment
from experiments.loading import flat_config
from experiments.runs.folder import RunFolder
from restyle_io.atomic import naming, write_text
from restyle_io.messages import say

# How long to wait for the server. Left alone, W&B waits at the end of a run for as long as an outage lasts.
_START_SECONDS, _FINISH_SECONDS = 30, 60
_PUBLIC_SAMPLES = 50


class Tracker:
    """Logs to W&B, whose failures never reach the run."""

    def __init__(self, run: wandb.Run, samples: int, history: Path) -> None:
        self.run = run
        self._samples, self._history = samples, history
        self._curves: set[str] = set()
        self._warned = False

    def log(self, metrics: Mapping[str, Any]) -> None:
        with self._spared():
            self.run.log(dict(metrics))

    def log_step(self, metrics: Mapping[str, float]) -> None:
        """A point on the curves. It is kept in the run folder too, since W&B's own file is private."""
        axis = next((name for name in metrics if name.rpartition("/")[2] == "step"), None)
        with self._spared():
            for name in metrics.keys() - self._curves - {axis}:
                self.run.define_metric(name, step_metric=axis)
        self._curves |= metrics.keys()
        self.log(metrics)
        with naming(self._history), self._history.open("a", encoding="utf-8") as file:
            print(json.dumps(metrics), file=file)

    def log_samples(self, name: str, columns: Mapping[str, Sequence[str]]) -> None:
        """A table of the first `wandb.samples` rows. It is the only way that sentences reach W&B."""
        if self._samples > 0:
            rows = zip(*(column[: self._samples] for column in columns.values()), strict=True)
            with _staging_in(self._history.with_name("wandb")):
                self.log({name: wandb.Table(columns=list(columns), data=[list(row) for row in rows])})

    def finish(self, exit_code: int) -> None:
        with self._spared():
            self.run.finish(exit_code)

    @contextmanager
    def _spared(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # an outage shows as anything from a login error to a broken pipe
            if not self._warned:
                say(
                    f"W&B is failing ({_first_line(error)}). The run folder keeps every curve and score. "
                    + _how_to_upload(self.run)
                )
            self._warned = True


@contextmanager
def track(config: Experiment, folder: RunFolder, public: bool = False) -> Iterator[Tracker]:
    """One W&B run, however often training stops, holding the config under the dotted keys of a sweep.

    Unless the user asks, only a run whose text is all `public` sends sentences.
    """

    def start(mode: Any) -> wandb.Run:
        return wandb.init(
            project=None if in_sweep else config.wandb.project,
            entity=None if in_sweep else config.wandb.entity,
            name=None if in_sweep else folder.path.resolve().name,
            id=os.environ.get("WANDB_RUN_ID") or id_file.read_text().strip(),
            resume="allow" if resumed and mode == "online" else None,
            allow_val_change=True,
            save_code=False,  # its patch of uncommitted changes could hold a corpus
            dir=folder.path.absolute(),  # its service keeps the working folder that it started in
            config=flat_config(config),
            mode=mode,
            # Captured console output would carry sentences past `wandb.samples`, and W&B's links would
            # dangle in a folder that has been moved.
            settings=wandb.Settings(
                console="off",
                symlink=False,
                silent=True,
                init_timeout=_START_SECONDS,
                finish_timeout=_FINISH_SECONDS,
                finish_timeout_raises=True,
            ),
        )

    in_sweep = "WANDB_SWEEP_ID" in os.environ
    samples = _PUBLIC_SAMPLES * public if config.wandb.samples is None else config.wandb.samples
    if not (resumed := (id_file := folder.path / "wandb" / "id").exists()):
        write_text(id_file, secrets.token_hex(4))
    mode = _mode(config.wandb.mode, in_sweep)
    try:
        run = start(mode)
    except (wandb.Error, TimeoutError) as error:
        say(f"W&B could not start online ({_first_line(error)}).")
        wandb.teardown()
        run = start(mode := "offline")
    if mode == "offline":
        say(f"W&B is offline. {_how_to_upload(run)}")
    elif mode != "disabled":
        sent = f"{samples} test sentences with their outputs" if samples else "no sentences"
        say(f"W&B: {run.url} gets the config, the scores and {sent} (wandb.samples).")
    tracker, exit_code = Tracker(run, samples, folder.history), 1
    try:
        yield tracker
        exit_code = 0
    finally:
        tracker.finish(exit_code)


@contextmanager
def _staging_in(folder: Path) -> Iterator[None]:
    """W&B would keep a copy of each table in the user's home, long after the run is deleted."""
    before = os.environ.get(DATA_DIR)
    os.environ[DATA_DIR] = str(folder.resolve())
    try:
        yield
    finally:
        os.environ.pop(DATA_DIR, None)
        os.environ.update({} if before is None else {DATA_DIR: before})


def _how_to_upload(run: wandb.Run) -> str:
    return f"To upload this run later: wandb sync {shlex.quote(run.settings.sync_dir)}"


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".: ") or type(error).__name__


def _mode(asked: str, in_sweep: bool) -> str:
    if asked != "auto":
        return asked
    chosen = wandb.setup().settings.mode  # from WANDB_MODE or `wandb offline`
    if chosen != "online":
        return chosen
    return "online" if in_sweep or wandb.login(prompt=False, verify=False) else "offline"
