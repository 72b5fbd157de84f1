"""W&B sweep files: aiming one at an experiment, and running its grid with no account."""

import itertools
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from experiments.loading import Layer, load_config, read_yaml, slug
from experiments.runs.folder import RunFolder
from restyle_io.atomic import write_text
from restyle_io.errors import UserError
from restyle_io.messages import say

SWEEPS = Path(__file__).parent / "sweeps"


class Sweep:
    def __init__(self, sweep: str, experiment: str, overrides: Sequence[str]) -> None:
        """`sweep` names a file or one that ships. `experiment` and `overrides` replace its command."""
        shipped = {path.stem: path for path in SWEEPS.glob("*.yaml")}
        self.path = shipped.get(sweep, Path(sweep))
        if not self.path.is_file():
            raise UserError(f"{sweep} is neither a sweep file nor one of {', '.join(sorted(shipped))}.")
        self.settings = read_yaml(self.path)
        home = [f"run.dir=runs/{Path(experiment).stem}-{self.path.stem}"]
        self.config = load_config(experiment, [*home, *overrides])
        self.folder = Path(self.config.run.dir).expanduser()
        if self.config.kind == "style" and not self.config.discriminator.shared:
            self.config.discriminator.shared = str(self.folder / "discriminators")
        if self.config.kind != "style" and not self.config.run.shared:
            self.config.run.shared = str(self.folder / "shared")

    def write_for_wandb(self) -> Path:
        """The file for `wandb sweep`. The user's settings go beside it, safe from the agent's macros."""
        start = ["${env}", "${interpreter}", "-m", "restyle", "train", str(self._write_experiment())]
        sweep = yaml.safe_load(self.path.read_bytes()) | {"command": [*start, "${args_no_hyphens}"]}
        write_text(self.folder / "sweep.yaml", yaml.safe_dump(sweep, sort_keys=False))
        return self.folder / "sweep.yaml"

    def run_locally(self) -> list[Path]:
        """One process a trial. A finished trial is skipped, and a stopped one resumes."""
        experiment = str(self._write_experiment())
        trials = {self.folder / slug(point): [f"{k}={v}" for k, v in point.items()] for point in self._grid()}
        for words in trials.values():
            load_config(experiment, words)  # a bad value stops the sweep before its first trial
        for number, (run, words) in enumerate(trials.items(), 1):
            say(f"Trial {number} of {len(trials)}: {' '.join(words)}")
            command = [sys.executable, "-m", "restyle", "train", experiment, *words, f"run.dir={run}"]
            if status := subprocess.run(command, check=False).returncode:
                raise SystemExit(status)
        self._announce_best(list(trials))
        return list(trials)

    def _write_experiment(self) -> Path:
        write_text(self.folder / "experiment.yaml", yaml.safe_dump(asdict(self.config), sort_keys=False))
        return self.folder / "experiment.yaml"

    def _grid(self) -> list[Layer]:
        if self.settings.get("method") != "grid" or not isinstance(self.settings.get("parameters"), dict):
            raise UserError(f"{self.path}: only `method: grid` with `parameters` runs locally. Use --wandb.")
        axes = {}
        for key, given in self.settings["parameters"].items():
            if not isinstance(given, dict) or not ("value" in given or isinstance(given.get("values"), list)):
                raise UserError(f"{self.path}: {key} needs a `value` or a list of `values`.")
            axes[key] = given.get("values") or [given["value"]]
        return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]

    def _announce_best(self, runs: Sequence[Path]) -> None:
        metric: dict[str, Any] = self.settings.get("metric", {})
        scores = {run: RunFolder(run).metrics().get(metric.get("name", "")) for run in runs}
        if scored := {run: score for run, score in scores.items() if score is not None}:
            best = (max if metric.get("goal") == "maximize" else min)(scored, key=scored.__getitem__)
            say(f"Best {metric['name']}: {scored[best]:.2f}, in {best}.")
