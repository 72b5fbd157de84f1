"""`restyle rewrite`."""

import gc
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from restyle.inputs import add_input_arguments, resolve_input
from restyle_io.errors import UserError
from restyle_io.lines import stream_batches
from restyle_io.memory import no_collection

if TYPE_CHECKING:
    from lightning_modules.decoding.rewriter import Rewriter

_LINES_AT_ONCE = 256


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "decode.beam=1")
    parser.add_argument("--to", metavar="STYLE", help="default: the run's target style")


def run(args: Namespace) -> None:
    path, encoding = resolve_input(args)
    with no_collection():
        rewriter = load_rewriter(args.run, args.overrides)
        gc.freeze()  # torch and the model stay until the process ends
    rewriter.style_index(args.to)  # fail before waiting for input
    for lines in stream_batches(path, encoding):
        for start in range(0, len(lines), _LINES_AT_ONCE):
            print(*rewriter.rewrite(lines[start : start + _LINES_AT_ONCE], args.to), sep="\n", flush=True)


def load_rewriter(run: str | Path, overrides: Sequence[str]) -> "Rewriter":
    from experiments.runs.folder import RunFolder

    folder = RunFolder(run)
    if folder.config().kind != "style":
        raise UserError(f"{run} is a translation run: use `restyle translate`.")
    config = folder.config_for_use(overrides, ("decode.", "device", "data.encoding"))
    from lightning_modules.decoding.rewriter import Rewriter

    return Rewriter.load(folder.model, config.decode, config.device)
