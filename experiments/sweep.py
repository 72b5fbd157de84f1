"""W&B sweep files: aiming one at an experiment, and running its grid with no account."""

import itertools
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml

from datamodules.corpus import Corpus
from experiments.idle import idle_settings
from experiments.kinds import KINDS
from experiments.loading import Layer, load_config, read_yaml, slug
from experiments.runs.folder import RunFolder
from restyle_io.atomic import publish
from restyle_io.errors import UserError
from restyle_io.lines import read_lines
from restyle_io.messages import say

SWEEPS = Path(__file__).parent / "sweeps"
_EXPERIMENT = "experiment.yaml"


class Sweep:
    def __init__(self, sweep: str, experiment: str, overrides: Sequence[str]) -> None:
        """`sweep` names a file or one that ships. `experiment` and `overrides` replace its command."""
        shipped = {path.stem: path for path in SWEEPS.glob("*.yaml")}
        self.path = shipped.get(sweep, Path(sweep))
        if not self.path.is_file():
            raise UserError(f"{sweep} is neither a sweep file nor one of {', '.join(sorted(shipped))}.")
        self.settings = read_yaml(self.path)
        home = [f"run.dir=runs/{Path(experiment).stem}-{self.path.stem}"]
        self._command = experiment, [*home, *overrides]
        self.config = load_config(*self._command)
        self.folder = Path(self.config.run.dir).expanduser()
        if self.config.kind == "style" and not self.config.discriminator.shared:
            self.config.discriminator.shared = str(self.folder / "discriminators")
        if self.config.kind != "style" and not self.config.run.shared:
            self.config.run.shared = str(self.folder / "shared")

    def write_for_wandb(self) -> Path:
        """The file for `wandb sweep`. The user's settings go beside it, safe from the agent's macros."""
        experiment, path = self.folder / _EXPERIMENT, self.folder / "sweep.yaml"
        # The agent's own `${interpreter}` is whatever `python` comes first on its path.
        command = ["${env}", sys.executable, "-m", "restyle", "train", str(experiment), "${args_no_hyphens}"]
        sweep = yaml.safe_load("\n".join(read_lines(self.path))) | {"command": command}
        publish({experiment: _as_yaml(asdict(self.config)), path: _as_yaml(sweep)})
        return path

    def run_locally(self) -> list[Path]:
        """One process a trial. A finished trial is skipped, and a stopped one resumes."""
        trials = {self.folder / slug(point): [f"{k}={v}" for k, v in point.items()] for point in self._grid()}
        self._check(trials.values())
        publish({self.folder / _EXPERIMENT: _as_yaml(asdict(self.config))})
        experiment = str(self.folder / _EXPERIMENT)
        for number, (run, words) in enumerate(trials.items(), 1):
            say(f"Trial {number} of {len(trials)}: {' '.join(words)}")
            command = [sys.executable, "-m", "restyle", "train", experiment, *words, f"run.dir={run}"]
            if status := subprocess.run(command, check=False).returncode:
                raise SystemExit(status)
        self._announce_best(list(trials))
        return list(trials)

    def _check(self, trials: Iterable[list[str]]) -> None:
        """A value that is bad, or cannot apply, stops the sweep before its first trial."""
        experiment, overrides = self._command
        corpora: dict[str, Corpus] = {}  # the last one read
        idle = []
        for config in [load_config(experiment, [*overrides, *words]) for words in trials]:
            run = resolve_name(KINDS[config.kind].run)(config)
            if (key := repr(config.data)) not in corpora:
                corpora = {key: run.read()}
            run.check_applies(corpora[key])
            idle.append(idle_settings(config, corpora[key]))
        for key in self.settings["parameters"]:
            if all(key in its for its in idle):
                raise UserError(f"{self.path}: {idle[0][key]} Its values would all train the same model.")

    def _grid(self) -> list[Layer]:
        if self.settings.get("method") != "grid" or not isinstance(self.settings.get("parameters"), dict):
            raise UserError(f"{self.path}: only `method: grid` with `parameters` runs locally. Use --wandb.")
        axes = {}
        for key, given in self.settings["parameters"].items():
            match given:
                case {"values": [_, *_] as values}:
                    axes[key] = values
                case {"value": value}:
                    axes[key] = [value]
                case _:
                    raise UserError(f"{self.path}: {key} needs a `value` or a list of `values`.")
        return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]

    def _announce_best(self, runs: Sequence[Path]) -> None:
        metric: dict[str, Any] = self.settings.get("metric", {})
        scores = {run: RunFolder(run).metrics().get(metric.get("name", "")) for run in runs}
        if scored := {run: score for run, score in scores.items() if score is not None}:
            best = (max if metric.get("goal") == "maximize" else min)(scored, key=scored.__getitem__)
            say(f"Best {metric['name']}: {scored[best]:.2f}, in {best}.")


def _as_yaml(settings: dict[str, Any]) -> str:
    return yaml.safe_dump(settings, sort_keys=False)
