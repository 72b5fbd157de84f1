"""`restyle score`, for anyone's output files, and `restyle evaluate`, for a run."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from restyle import api
from restyle_io.errors import UserError
from restyle_io.lines import read_lines, read_parallel
from restyle_io.messages import say

if TYPE_CHECKING:
    from scorers.judge import Judge


def score_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("output", metavar="OUTPUT", type=Path, help="a system's output, one sentence a line")
    add("references", metavar="REFERENCE", type=Path, nargs="+", help="line-parallel with it")
    add("--json", action="store_true", help="print one JSON object")
    add(
        "--source",
        metavar="FILE",
        type=Path,
        help="the inputs: adds content kept, copy rate and length ratio",
    )
    add("--judge", metavar="RUN", help="a style run, whose judge adds accuracy and G-score")
    add("--to", metavar="STYLE", help="the style that this judge should find (default: the run's target)")
    add(
        "--judge-text",
        metavar=("FROM", "TO"),
        type=Path,
        nargs=2,
        help="or train a judge on text in each style",
    )
    add("--metrics", metavar="NAMES", help="`all`, or a list such as chrf,li_bleu,perplexity")
    add("--word-list", metavar="FILE", type=Path, help="for li_bleu: Li et al.'s zhi.dict.orgin")
    add("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    add("--against", metavar="FILE", type=Path, help="another system's output, for a paired bootstrap test")
    add("--encoding", default="utf-8", help="of all the files (default: utf-8)")
    _fluency_argument(parser)


def score(args: Namespace) -> None:
    from datamodules.readers.sentiment import word_list
    from scorers.measurement import flat_scores, paired_p_value
    from scorers.suite import FLUENCY_MODEL, Task
    from scorers.tokens import mismatch

    paths = [args.output, *args.references, *filter(None, (args.source, args.against))]
    lines = dict(zip(paths, read_parallel(paths, args.encoding, "--encoding"), strict=True))
    outputs, references = lines[args.output], [lines[path] for path in args.references]
    if not outputs:
        raise UserError(f"{args.output} has no lines.")
    judge, style = _judge(args)
    listed = args.word_list
    known = word_list(listed, read_lines(listed, args.encoding, "--encoding")) if listed else None
    task = Task(references, lines.get(args.source, ()), judge, [style] * len(outputs), known)
    task.fluency_model = args.fluency_model or FLUENCY_MODEL
    names = (
        task.possible()
        if args.metrics == "all"
        else args.metrics.split(",")
        if args.metrics
        else task.usual()
    )
    if warning := mismatch(outputs, references):
        say(f"{warning} That lowers every BLEU but normalised_bleu, which ignores it.")
        names.append("normalised_bleu")

    measured = task.measure(outputs, names)
    scores = flat_scores(measured, args.intervals) | ({"warning": warning} if warning else {})
    for name, other in task.measure(lines[args.against], names).items() if args.against else ():
        scores |= {f"{name}_against": other.value, f"{name}_p": paired_p_value(measured[name], other)}
    if args.json:
        print(json.dumps(scores))
        return
    for name, measurement in measured.items():
        interval = f" [{scores[f'{name}_low']:.2f}, {scores[f'{name}_high']:.2f}]" if args.intervals else ""
        test = (
            f" against {scores[f'{name}_against']:.2f}, p = {scores[f'{name}_p']:.3f}" if args.against else ""
        )
        print(f"{name:15} {measurement.value:6.2f}{interval}{test}  {measurement.signature}")


def _judge(args: Namespace) -> tuple["Judge | None", str]:
    """The judge, and the style that it should find."""
    if not (args.judge or args.judge_text):
        return None, ""
    from experiments.runs.folder import RunFolder
    from scorers.judge import Judge

    if args.judge:
        judge = Judge.load(RunFolder(args.judge).judge)
        return judge, args.to or judge.styles[1]
    sides = [
        [line for line in read_lines(path, args.encoding, "--encoding") if line.strip()]
        for path in args.judge_text
    ]
    if not all(sides):
        raise UserError("Both files of --judge-text must hold text.")
    return Judge.train(("from", "to"), sides), "to"


def evaluate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a finished run")
    parser.add_argument(
        "overrides", metavar="key=value", nargs="*", help="such as decode.beam=10 or data.test=FILE"
    )
    _fluency_argument(parser)


def evaluate(args: Namespace) -> None:
    api.evaluate(args.run, *args.overrides, fluency_model=args.fluency_model)


def _fluency_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fluency-model", metavar="NAME", help="the language model for perplexity (default: GPT-2)"
    )
