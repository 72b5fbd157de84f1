"""Style against content on a run's validation sentences, as `decode.strength` rises."""

import json
from argparse import ArgumentParser
from pathlib import Path

from matplotlib.figure import Figure

import restyle
from datamodules.readers.style import read_corpus
from experiments.runs.folder import RunFolder
from scorers.bleu import sacre_bleu
from scorers.judge import Judge

STRENGTHS = (0, 0.5, 1, 1.5, 2, 3)


def curve(run: RunFolder, lines: int) -> dict[float, tuple[float, float]]:
    """For each strength: BLEU against the input, and the judge's accuracy."""
    config, judge, points = run.config(), Judge.load(run.judge), {}
    corpus, styles = read_corpus(config.data, config.seed), (config.data.source, config.data.target)
    sets = {
        styles[not held.reverse]: held.inputs[:lines] for held in corpus.valid[: 1 if corpus.train else 2]
    }
    inputs = [line for side in sets.values() for line in side]
    wanted = [style for style, side in sets.items() for _ in side]
    for strength in STRENGTHS:
        rewriter = restyle.load(run.path, f"decode.strength={strength}")
        outputs = [line for style, side in sets.items() for line in rewriter.rewrite(side, style)]
        scores = sacre_bleu(outputs, [inputs]), judge.accuracy(outputs, wanted)
        points[strength] = tuple(round(score.value, 1) for score in scores)
    return points


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.strength", description=__doc__)
    parser.add_argument(
        "run", metavar="RUN", type=Path, nargs="?", help="default: runs/demo, trained if need be"
    )
    parser.add_argument("--lines", type=int, default=100, help="for each direction")
    parser.add_argument("--plot", type=Path, help="a picture to write")
    args = parser.parse_args()
    points = curve(RunFolder(args.run or restyle.train("demo")), args.lines)
    if args.plot:
        figure = Figure((5, 3.2), layout="constrained")
        axes = figure.subplots(subplot_kw={"xlabel": "BLEU against the input", "ylabel": "Style accuracy"})
        axes.plot(*zip(*points.values(), strict=True), marker="o")
        axes.margins(0.1)
        for strength, point in points.items():
            axes.annotate(str(strength), point, xytext=(5, 5), textcoords="offset points")
        figure.savefig(args.plot)
    print(json.dumps({"bleu_and_accuracy": points, "ratios": {}}))


if __name__ == "__main__":
    main()
