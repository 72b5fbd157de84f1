"""The `RUN [FILE] [key=value ...]` that `rewrite` and `translate` share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from restyle_io.errors import UserError


def add_input_arguments(parser: ArgumentParser, example: str) -> None:
    parser.add_argument("run", metavar="RUN", help="a run folder")
    parser.add_argument("file", metavar="FILE", nargs="?", help="default: standard input")
    parser.add_argument("overrides", metavar="key=value", nargs="*", help=f"such as {example}")


def resolve_input(args: Namespace) -> tuple[Path | None, str]:
    """The file (None: standard input) and its encoding. A FILE that is a setting joins the overrides."""
    from experiments.loading import parse_overrides

    if args.file and "=" in args.file and not Path(args.file).exists():
        args.file, args.overrides = None, [args.file, *args.overrides]
    path = Path(args.file) if args.file not in (None, "-") else None
    if path and not path.exists():
        raise UserError(f"{path} does not exist. To give text directly, pipe it in.")
    # The training corpus's encoding says nothing about this input's.
    return path, parse_overrides(args.overrides).get("data.encoding", "utf-8")
