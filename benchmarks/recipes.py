"""`j` and BLEU of finished runs that share a test set, by recipe and number of pairs, under one judge.

Runs that differ only in seed are averaged. An output that several runs wrote is judged once.
"""

import json
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import restyle
from experiments.runs.folder import RunFolder
from experiments.runs.outputs import Outputs
from restyle_io.errors import UserError

JUDGED = ["style", "meaning", "fluency", "j"]

Figures = dict[str, list[float]]  # each score's mean and standard deviation
Table = dict[str, dict[int, Figures]]  # by recipe, and then by pairs


def measure(runs: Sequence[RunFolder], judge: str, lines: int) -> Table:
    tests = [Outputs.read(run.outputs, "test") for run in runs]
    if any(test.inputs != tests[0].inputs for test in tests):
        raise UserError("These runs have different test sets.")
    written = [list(zip(test.inputs, test.outputs, strict=True))[:lines] for test in tests]
    distinct = sorted({pair for pairs in written for pair in pairs})
    inputs, outputs = zip(*distinct, strict=True)
    scores = restyle.score(outputs, source=inputs, judge=judge, metrics=JUDGED, per_line=True)
    verdicts = dict(zip(distinct, ([100 * line[name] for name in JUDGED] for line in scores), strict=True))
    rows = defaultdict(list)
    for run, pairs in zip(runs, written, strict=True):
        metrics, judged = run.metrics(), np.mean([verdicts[pair] for pair in pairs], axis=0)
        rows[run.config().recipe, metrics["train/pairs"]].append([metrics["test/bleu"], *judged])
    table: Table = defaultdict(dict)
    for (recipe, count), seeds in sorted(rows.items()):
        spread = np.std(seeds, axis=0, ddof=len(seeds) > 1)
        figures = np.transpose([np.mean(seeds, axis=0), spread]).round(1).tolist()
        table[recipe][count] = dict(zip(["bleu", *JUDGED], figures, strict=True))
    return table


def plot(table: Mapping[str, Mapping[int, Figures]], path: Path) -> None:
    counts = sorted({count for points in table.values() for count in points})
    figure = Figure((5, 3.2), layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Training pairs", "ylabel": "j"})
    for recipe, points in table.items():
        heights = [figures["j"][0] for figures in points.values()]
        axes.plot(list(map(counts.index, points)), heights, marker="o", label=recipe)
    axes.set_xticks(range(len(counts)), [f"{count:,}" for count in counts])
    axes.legend()
    figure.savefig(path)


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.recipes", description=__doc__)
    parser.add_argument("runs", metavar="RUN", type=RunFolder, nargs="+")
    parser.add_argument("--judge", required=True, help="as for `restyle score`")
    parser.add_argument("--lines", type=int, default=400, help="the first so many test lines are judged")
    parser.add_argument("--plot", type=Path, help="a picture to write, of j against pairs")
    args = parser.parse_args()
    table = measure(args.runs, args.judge, args.lines)
    if args.plot:
        plot(table, args.plot)
    print(json.dumps({"recipes": table, "ratios": {}}))


if __name__ == "__main__":
    main()
