"""A report's charts, as SVG images."""

import base64
import io
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.report.runs import Comparison
from experiments.report.tables import BASELINES
from experiments.style.summary import TITLES

_CURVE_POINTS = 60
_LOSSES = ("forward", "backward", "disc", "cycle")


class Chart(NamedTuple):
    title: str
    address: str  # a data URL


def charts(comparison: Comparison) -> Iterator[Chart]:
    """Those for which the runs have data."""
    plots: dict[str, Callable[[Axes, Comparison], None]] = {
        "Validation BLEU over the sweep": _sweep,
        "Style against meaning": partial(_trade_off, "meaning", "style"),
        "Style accuracy against BLEU": partial(_trade_off, "bleu", "accuracy"),
        "Validation loss": _validation,
        "Training losses": _training,
    }
    for title, plot in plots.items():
        with rc_context({"text.parse_math": False, "font.size": 8, "svg.hashsalt": "restyle"}):
            figure = Figure((3.9, 2.7), layout="constrained")
            axes = figure.subplots()
            plot(axes, comparison)
            if axes.has_data():
                axes.spines[["top", "right"]].set_visible(False)
                if axes.get_legend_handles_labels()[0]:
                    axes.legend(frameon=False, fontsize=6.5).set_in_layout(False)
                figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
                yield Chart(title, f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}")


def _sweep(axes: Axes, comparison: Comparison) -> None:
    """Against the first varied number, with a line for each value of whatever else varies."""
    systems = [seeds for seeds in comparison.systems.values() if "valid/bleu" in seeds[0].metrics]
    numeric = (
        k for k in comparison.varied if all(type(s[0].settings.get(k)) in (int, float) for s in systems)
    )
    if len(systems) < 2 or not (key := next(numeric, None)):
        return
    lines: dict[str, list[tuple[float, float, float]]] = {}
    for seeds in systems:
        settings, scores = seeds[0].settings, [run.metrics["valid/bleu"] for run in seeds]
        others = [
            f"recipe={settings.get('recipe')}" * (len({s[0].settings.get("recipe") for s in systems}) > 1),
            *(f"{k}={settings.get(k)}" for k in comparison.varied if k != key),
        ]
        spread = statistics.stdev(scores) if len(scores) > 1 else 0
        lines.setdefault(", ".join(filter(None, others)), []).append(
            (settings[key], statistics.fmean(scores), spread)
        )
    for label, points in sorted(lines.items(), key=lambda line: (len(line[0]), line[0])):  # 5 before 10
        values, means, spreads = zip(*sorted(points), strict=True)
        axes.errorbar(values, means, spreads, marker="o", markersize=4, label=label)
    axes.set(xlabel=key, ylabel="BLEU")
    tried = sorted({seeds[0].settings[key] for seeds in systems})
    if key.endswith(("lr", "threshold")) and tried[0] > 0:
        axes.set_xscale("log")
        axes.set_xticks(tried, [f"{value:g}" for value in tried])  # its own labels would be TeX source
        axes.minorticks_off()
    low, high = axes.get_ylim()
    axes.set_ylim(low - 0.1 * min(len(lines) - 1, 5) * (high - low), high)  # room for the legend


def _trade_off(across: str, up: str, axes: Axes, comparison: Comparison) -> None:
    points = [(title, f"test/baselines/{name}", [comparison.first], "x") for name, title in BASELINES.items()]
    points += [(name, "test", seeds, "o") for name, seeds in comparison.systems.items()]
    for label, prefix, runs, marker in points:
        keys = f"{prefix}/{across}", f"{prefix}/{up}"
        if all(key in run.metrics for key in keys for run in runs):
            x, y = ([run.metrics[key] for run in runs] for key in keys)
            axes.scatter(x, y, 22, marker=marker, label=label)
    axes.set(xlabel=TITLES[across], ylabel=TITLES[up])


def _validation(axes: Axes, comparison: Comparison) -> None:
    for name, seeds in comparison.systems.items():
        if len(points := seeds[0].curve("valid/loss")) > 1:
            axes.plot(list(points), list(points.values()), marker=".", label=name)
    axes.set(xlabel="step", ylabel="nats a token")


def _training(axes: Axes, comparison: Comparison) -> None:
    """Of the system that has the most of them."""
    firsts = {name: seeds[0] for name, seeds in comparison.systems.items()}
    system = max(firsts, key=lambda name: sum(bool(firsts[name].curve(f"train/{loss}")) for loss in _LOSSES))
    run = firsts[system]
    axes.set_title(system, fontsize=7, wrap=True)
    for name in _LOSSES:
        if points := list(run.curve(f"train/{name}").items()):
            size = -(-len(points) // _CURVE_POINTS)
            windows = (zip(*points[at : at + size], strict=True) for at in range(0, len(points), size))
            steps, losses = zip(*(map(statistics.fmean, window) for window in windows), strict=True)
            axes.plot(steps, losses, marker="." if len(steps) < 10 else "", label=name)
    axes.set(xlabel="step", ylabel="nats a token; disc, a sentence")
