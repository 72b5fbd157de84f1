"""The commands around a study: `fetch`, `sweep`, `compare`, `report`, `sheet` and `ratings`."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from zipfile import is_zipfile

from restyle import api
from restyle.scoring import judge_arguments, judge_options
from restyle_io.atomic import published
from restyle_io.errors import UserError
from restyle_io.lines import read_parallel
from restyle_io.messages import say


def fetch_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="CORPUS", choices=("yelp", "amazon", "paradetox"), help="%(choices)s"
    )
    parser.add_argument("folder", metavar="DIR", type=Path, nargs="?", help="default: data/CORPUS")


def fetch(args: Namespace) -> None:
    from datamodules.readers.fetch import fetch

    fetch(args.corpus, args.folder or Path("data", args.corpus))


def sweep_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sweep", metavar="SWEEP", help="a W&B sweep file, or lambda, weights, lr, ablation or bag"
    )
    parser.add_argument("experiment", metavar="EXPERIMENT", help="a preset or a YAML file")
    parser.add_argument("overrides", metavar="key=value", nargs="*", help="for every trial")
    parser.add_argument(
        "--wandb", action="store_true", help="write the file for `wandb sweep`, and run nothing"
    )


def sweep(args: Namespace) -> None:
    from experiments.sweep import Sweep

    aimed = Sweep(args.sweep, args.experiment, args.overrides)
    if args.wandb:
        print(path := aimed.write_for_wandb())
        command = shlex.join(["wandb", "sweep", str(path)])
        say(f"Run `{command}`, then, in this folder, the `wandb agent` command that it prints.")
    else:
        say(f"Report: {api.report(*aimed.run_locally(), folder=aimed.folder)}")


def compare_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "overrides", metavar="key=value", nargs="*", help="for every system, such as data.root=DIR"
    )


def compare(args: Namespace) -> None:
    from experiments.translation.compare import compare

    print(published(path := compare(args.overrides)), end="")
    say(f"These tables are in {path}, and beside it in LaTeX.")


def report_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "systems",
        metavar="SYSTEM",
        type=Path,
        nargs="+",
        help="a run, a folder of runs, or a file of outputs",
    )
    add("--out", metavar="DIR", type=Path, default="runs", help="where to write (default: runs)")
    add("--source", metavar="FILE", type=Path, help="the files' inputs, if they are not a run's test set")
    add("--reference", metavar="FILE", type=Path, action="append", default=[], help="for them; may repeat")
    judge_arguments(parser)


def report(args: Namespace) -> None:
    given = {"source": args.source, "references": args.reference} | judge_options(args)
    print(api.report(*args.systems, folder=args.out, **given))


def sheet_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sheet", metavar="SHEET", type=Path, help="the CSV file to write")
    parser.add_argument("systems", metavar="SYSTEM", type=Path, nargs="+", help="a run, or a file of outputs")
    parser.add_argument("--source", metavar="FILE", type=Path, help="the inputs, if no system is a run")
    parser.add_argument("--size", type=int, default=100, help="how many inputs to sample (default: 100)")
    parser.add_argument("--seed", type=int, default=1)


def sheet(args: Namespace) -> None:
    from experiments.runs.folder import RunFolder
    from experiments.runs.outputs import Outputs
    from scorers.ratings import export_sheet

    for path in args.systems:
        if is_zipfile(path):
            raise UserError(f"{path} holds no outputs. Give a file of what it makes of the --source lines.")
    runs = {path: Outputs.read(RunFolder(path).outputs, "test") for path in args.systems if path.is_dir()}
    files = [path for path in (args.source, *args.systems) if path and path not in runs]
    texts: dict[Path, Sequence[str]] = dict(zip(files, read_parallel(files), strict=True)) if files else {}
    given = [run.inputs for run in runs.values()] + ([texts[args.source]] if args.source else [])
    if not given or args.size < 1:
        raise UserError("Give a run or --source, so that raters see the inputs, and a --size of at least 1.")
    texts |= {path: run.outputs for path, run in runs.items()}
    if any(inputs != given[0] for inputs in given) or any(
        len(lines) != len(given[0]) for lines in texts.values()
    ):
        raise UserError("These systems did not all rewrite the same inputs.")
    key = export_sheet(
        args.sheet, given[0], {str(path): texts[path] for path in args.systems}, args.size, args.seed
    )
    say(f"Give each rater a copy of {args.sheet}, and keep {key} from them.")


def ratings_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY", type=Path, help="the key that `restyle sheet` wrote")
    parser.add_argument(
        "sheets", metavar="SHEET", type=Path, nargs="+", help="one filled sheet for each rater"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--encoding", default="utf-8", help="of the sheets (default: utf-8)")


def ratings(args: Namespace) -> None:
    from tabulate import tabulate

    from scorers.ratings import SCALES, summarise

    found = summarise(args.key, args.sheets, args.encoding)
    rows = [
        [name, *scales.values()] for name, scales in (found["means"] | {"ICC(2,k)": found["icc2k"]}).items()
    ]
    print(
        json.dumps(found)
        if args.json
        else tabulate(rows, ["", *SCALES], "plain", floatfmt=".2f", missingval="-")
    )
