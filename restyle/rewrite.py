"""`restyle rewrite`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from restyle_io.errors import UserError
from restyle_io.lines import stream_batches

if TYPE_CHECKING:
    from lightning_modules.rewriter import Rewriter

_LINES_AT_ONCE = 256


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    parser.add_argument("--to", metavar="STYLE", help="default: the run's target style")
    parser.add_argument("overrides", metavar="key=value", nargs="*", help="such as decode.beam=1")


def run(args: Namespace) -> None:
    from experiments.loading import parse_overrides

    if args.file and "=" in args.file and not Path(args.file).exists():
        args.file, args.overrides = None, [args.file, *args.overrides]
    path = Path(args.file) if args.file not in (None, "-") else None
    if path and not path.exists():
        raise UserError(f"{path} does not exist. To rewrite text directly, pipe it in.")
    rewriter = load_rewriter(args.run, args.overrides)
    rewriter.style_index(args.to)  # fail before waiting for input
    # The training corpus's encoding says nothing about this input's.
    for lines in stream_batches(path, parse_overrides(args.overrides).get("data.encoding", "utf-8")):
        for start in range(0, len(lines), _LINES_AT_ONCE):
            print(*rewriter.rewrite(lines[start : start + _LINES_AT_ONCE], args.to), sep="\n", flush=True)


def load_rewriter(run: str | Path, overrides: Sequence[str]) -> "Rewriter":
    from experiments.run_folder import RunFolder

    folder = RunFolder(run)
    if folder.config().kind != "style":
        raise UserError(f"{run} is a translation run: use `restyle translate`.")
    config = folder.config_for_use(overrides, ("decode.", "device", "data.encoding"))
    from lightning_modules.rewriter import Rewriter

    return Rewriter.load(folder.model, config.decode, config.device)
