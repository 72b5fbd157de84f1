"""`restyle score`, for anyone's output files, and `restyle evaluate`, for a run."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from restyle import api
from restyle_io.errors import UserError
from restyle_io.lines import read_lines
from scorers.neural.models import Models

if TYPE_CHECKING:
    from experiments.style.judges import Judges
    from scorers.measurement import Measurement


def score_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("output", metavar="OUTPUT", type=Path, help="a system's output, one sentence a line")
    add("references", metavar="REFERENCE", type=Path, nargs="*", help="line-parallel with it")
    add("--source", metavar="FILE", type=Path, help="the inputs, which meaning and j need")
    add("--metrics", metavar="NAMES", help="`all`, or a list such as style,meaning,fluency,j")
    judge_arguments(parser)
    add("--judge-text", metavar=("FROM", "TO"), type=Path, nargs=2, help="or text in each style, for a judge")
    add("--json", action="store_true", help="print one JSON object")
    add("--per-line", action="store_true", help="print a JSON object a line, with scores from 0 to 1")
    add("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    add("--against", metavar="FILE", type=Path, help="another system's output, for a paired bootstrap test")
    add("--tokenize", metavar="NAME", help="sacreBLEU's tokeniser (default: by the references' script)")
    add("--word-list", metavar="FILE", type=Path, help="for li_bleu: Li et al.'s zhi.dict.orgin")
    add("--encoding", default="utf-8", help="of all the files (default: utf-8)")


def judge_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--judge", metavar="JUDGE", help="of style: a run, a Hugging Face classifier, or `formality`")
    add("--to", metavar="STYLE", help="the style that the judge should find (default: a run's target)")
    add("--sentiment", action="store_true", help="a rewrite reverses the opinion, whatever the styles' names")
    for model in fields(Models):
        flag = f"--{model.name.replace('_', '-')}"
        add(flag, metavar="NAME", help=f"{model.metadata['help']} (default: {model.default})")


def judge_options(args: Namespace) -> dict[str, Any]:
    names = ("judge", "to", "sentiment", *(model.name for model in fields(Models)))
    return {name: getattr(args, name) for name in names}


def score(args: Namespace) -> None:
    from datamodules.readers.sentiment import word_list
    from scorers.files import read_scored
    from scorers.measurement import flat_scores, paired_p_value, per_line
    from scorers.suite import Task

    if args.per_line and (args.intervals or args.against):
        raise UserError("--intervals and --against are about whole files, and do not go with --per-line.")
    paths = [args.output, *args.references, *filter(None, (args.source, args.against))]
    lines = dict(zip(paths, read_scored(paths, args.encoding), strict=True))
    outputs, references = lines[args.output], [lines[path] for path in args.references]
    judges, listed = _judges(args), args.word_list
    known = word_list(listed, read_lines(listed, args.encoding, "--encoding")) if listed else None
    wanted = [args.to or judges.target] * len(outputs)
    task = Task(
        references, lines.get(args.source, ()), judges.words, wanted, known, (), judges.panel, args.tokenize
    )
    warning = task.warn(outputs)
    measured = task.measure_chosen(outputs, args.metrics, args.per_line)
    if warning and not args.per_line:
        measured |= task.measure(outputs, ["normalised_bleu"])
    scores = flat_scores(measured, args.intervals) | ({"warning": warning} if warning else {})
    for name, other in task.measure(lines[args.against], measured).items() if args.against else ():
        scores |= {f"{name}_against": other.value, f"{name}_p": paired_p_value(measured[name], other)}
    if args.per_line:
        print(*map(json.dumps, per_line(measured)), sep="\n")
    else:
        print(json.dumps(scores) if args.json else _table(measured, scores))


def _table(measured: Mapping[str, "Measurement"], scores: Mapping[str, Any]) -> str:
    rows = []
    for name, measurement in measured.items():
        low, high, other, p = (scores.get(f"{name}_{part}") for part in ("low", "high", "against", "p"))
        interval = "" if low is None else f" [{low:.2f}, {high:.2f}]"
        test = "" if other is None else f" against {other:.2f}, p = {p:.3f}"
        rows.append(f"{name:15} {measurement.value:6.2f}{interval}{test}  {measurement.signature}")
    return "\n".join(rows)


def _judges(args: Namespace) -> "Judges":
    from experiments.style.judges import Judging, find_judges, text_judges

    judging = Judging.of(**judge_options(args))
    if not args.judge_text:
        return find_judges(judging)
    sides: Sequence[list[str]] = [
        [line for line in read_lines(path, args.encoding, "--encoding") if line.strip()]
        for path in args.judge_text
    ]
    if args.judge or not all(sides):
        raise UserError("--judge-text takes the place of --judge, and both its files must hold text.")
    return text_judges(args.to or "to", sides, judging)


def evaluate_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a finished run")
    parser.add_argument(
        "overrides", metavar="key=value", nargs="*", help="such as decode.beam=10 or data.test=FILE"
    )
    judge_arguments(parser)


def evaluate(args: Namespace) -> None:
    api.evaluate(args.run, *args.overrides, **judge_options(args))
