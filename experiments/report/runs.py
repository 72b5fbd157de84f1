"""Finished runs, sorted into the test sets that they share and the systems that they are seeds of."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from experiments.loading import Layer, flat_config, load_config, recipe_settings
from experiments.runs.evaluation import PLAIN
from experiments.runs.folder import INCIDENTAL, Metrics, RunFolder
from experiments.runs.outputs import Outputs
from restyle_io.lines import read_lines

# A time cap may change on resuming, but it does make for another system.
_NOT_THE_SYSTEM = (
    "seed",
    "data.split_seed",
    "data.root",
    "data.train",
    "data.valid",
    "data.test",
    "discriminator.reuse",
    *set(INCIDENTAL) - {"train.max_minutes"},
)


@dataclass
class Run:
    """Another system's file of outputs is one with no settings."""

    path: Path
    test: Outputs
    settings: Layer = field(default_factory=dict)
    metrics: Metrics = field(default_factory=dict)
    data: tuple[str, ...] = ()  # the hashes of the files that it read
    judged: list[dict[str, float]] = field(default_factory=list)  # each line's scores, if the report judges

    @classmethod
    def read(cls, path: Path) -> "Run":
        folder = RunFolder(path)
        settings, metrics = flat_config(folder.config()), folder.metrics()
        evaluation = RunFolder(folder.evaluations / PLAIN)
        more = evaluation.metrics() if evaluation.finished else {}
        data = tuple(sorted(folder.data_files().values()))
        return cls(path, Outputs.read(folder.outputs, "test"), settings, more | metrics, data)

    def curve(self, key: str) -> dict[float, float]:
        """A logged value by step. A resumed run's later entry for a step replaces its earlier one."""
        points, history = {}, RunFolder(self.path).history
        for line in read_lines(history) if self.settings and history.exists() else ():
            with suppress(ValueError, KeyError):  # a line cut short by a crash, or one about something else
                entry = json.loads(line)
                points[entry["step"]] = entry[key]
        return points


@dataclass
class Comparison:
    """Runs on one test set, by system."""

    systems: dict[str, list[Run]]
    varied: list[str]  # the settings that tell the systems apart

    @property
    def first(self) -> Run:
        return next(iter(self.systems.values()))[0]

    @property
    def runs(self) -> list[Run]:
        return [run for seeds in self.systems.values() for run in seeds]

    @property
    def title(self) -> str:
        if not (settings := self.first.settings):
            return "Outputs"
        corpus = self.domain or Path(settings["data.root"]).name or "sample"
        return f"{corpus}: {settings['data.source']} to {settings['data.target']}"

    @property
    def domain(self) -> str:
        """The corpus's name in the published tables, if it has one."""
        settings = self.first.settings
        return settings["data.domain"] if settings.get("data.layout") in ("gyafc", "sentiment") else ""


def comparisons(paths: Sequence[Path]) -> list[Comparison]:
    """A path is a run, or a folder whose finished runs are meant."""
    inside = ([file.parent for file in sorted(path.glob("*/metrics.json"))] or [path] for path in paths)
    by_test_set = defaultdict(list)
    for run in map(Run.read, dict.fromkeys(path.resolve() for found in inside for path in found)):
        by_test_set[json.dumps([run.test.inputs, run.test.references])].append(run)
    return [_compare(runs) for runs in by_test_set.values()]


def _compare(runs: Sequence[Run]) -> Comparison:
    """A system goes by what sets it apart from the other runs of its kind, or else by its folder."""
    systems = defaultdict(list)
    every_varied: dict[str, None] = {}
    for run in runs:
        kin = [other for other in runs if other.settings["kind"] == run.settings["kind"]]
        keys = dict.fromkeys(key for other in kin for key in _own_settings(other))
        varied = [key for key in keys if len({str(other.settings[key]) for other in kin}) > 1]
        one_recipe = len({other.settings.get("recipe") for other in kin}) == 1
        shown = [f"{key}={run.settings[key]}" for key in varied if one_recipe or key in _own_settings(run)]
        method = run.settings.get("recipe") or run.settings["kind"]
        if method == "best":  # by itself it would read as a verdict
            method = "" if one_recipe else "recipe=best"
        name = ", ".join(filter(None, [method, *shown, _own_corpus(run, kin)]))
        systems[name or (run.path.name if len(kin) == 1 else run.path.parent.name)].append(run)
        every_varied |= dict.fromkeys(varied)
    return Comparison(dict(systems), list(every_varied))


def _own_corpus(run: Run, kin: Sequence[Run]) -> str:
    """Runs that read different text are not seeds of one system, wherever their files lay."""
    corpora = {other.data: other for other in reversed(kin)}
    if len(corpora) == 1:
        return ""
    descriptions: list[Callable[[Run], str]] = [
        lambda one: f"{one.metrics['train/pairs']:,} pairs" if "train/pairs" in one.metrics else "",
        lambda one: f"data.root={Path(one.settings['data.root']).name}",
        lambda one: f"data of {one.path.name}",
        lambda one: f"data of {one.path}",
    ]
    describe = next(d for d in descriptions if len(set(map(d, corpora.values())) - {""}) == len(corpora))
    return describe(corpora[run.data])


def _own_settings(run: Run) -> list[str]:
    """The keys that describe the system, less those that merely follow from its recipe."""
    keys = [
        key for key in run.settings if not key.startswith(_NOT_THE_SYSTEM) and key not in ("kind", "recipe")
    ]
    if "recipe" not in run.settings:
        return keys
    implied = _implied_by(run.settings["recipe"])
    return [key for key in keys if key not in implied or run.settings[key] != implied[key]]


@cache
def _implied_by(recipe: str) -> Layer:
    settings = flat_config(load_config("style", [f"recipe={recipe}"]))
    return {key: settings[key] for key in recipe_settings(recipe)}
