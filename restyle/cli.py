"""The command line."""

import io
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from restyle import api, rewrite
from restyle_io.errors import UserError
from restyle_io.lines import read_parallel
from restyle_io.messages import say


def _train_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "experiment", metavar="EXPERIMENT", help="a YAML file, or a preset such as demo, style or em"
    )
    parser.add_argument("overrides", metavar="key=value", nargs="*", help="such as data.root=DIR")


def _train(args: Namespace) -> None:
    api.train(args.experiment, *args.overrides)


def _score_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUTPUT", type=Path, help="a system's output, one sentence a line")
    parser.add_argument("references", metavar="REFERENCE", type=Path, nargs="+", help="line-parallel with it")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--encoding", default="utf-8", help="of all the files (default: utf-8)")


def _score(args: Namespace) -> None:
    scores = api.score(*read_parallel([args.output, *args.references], args.encoding, "--encoding"))
    if args.json:
        print(json.dumps(scores))
    else:
        for title, key in (("sacreBLEU", "bleu"), ("NLTK BLEU", "nltk_bleu")):
            print(f"{title} {scores[key]:6.2f}  {scores[f'{key}_signature']}")


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None], Callable[[Namespace], None]]] = {
    "train": ("train, test and write a run folder; run it again to resume", _train_arguments, _train),
    "rewrite": ("rewrite lines in another style", rewrite.add_arguments, rewrite.run),
    "score": ("score an output file against references", _score_arguments, _score),
}


def _parse(words: Sequence[str]) -> tuple[Callable[[Namespace], None], Namespace]:
    parser = ArgumentParser(prog="restyle", description="Train text rewriters and translators, and use them.")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (summary, add_arguments, _) in COMMANDS.items():
        add_arguments(subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False))
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words[:1] or ["--help"])  # exits
    # Only a command's own parser lets options stand between its other arguments.
    command = subparsers.choices[words[0]]
    args, unknown = command.parse_known_intermixed_args(words[1:])
    if unknown and "overrides" not in args:
        command.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.overrides = [*getattr(args, "overrides", []), *unknown]  # a sweep agent writes --key=value
    return COMMANDS[words[0]][2], args


def main(words: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    run, args = _parse(sys.argv[1:] if words is None else words)
    try:
        run(args)
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        say(f"restyle: {error}")
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
