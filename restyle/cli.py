"""The command line."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence

from restyle import align, api, rewrite, scoring, studies, translate
from restyle.server import command as serve
from restyle_io.errors import UserError
from restyle_io.memory import enough_memory
from restyle_io.messages import say


def _train_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "experiment", metavar="EXPERIMENT", help="a YAML file, or a preset such as demo, style or em"
    )
    parser.add_argument("overrides", metavar="key=value", nargs="*", help="such as data.root=DIR")


def _train(args: Namespace) -> None:
    api.train(args.experiment, *args.overrides)


def _export_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a finished run")
    parser.add_argument("file", metavar="FILE", help="the new file, such as mine.restyle")


def _export(args: Namespace) -> None:
    print(api.export(args.run, args.file))


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None], Callable[[Namespace], None]]] = {
    "train": ("train, test and write a run folder; run it again to resume", _train_arguments, _train),
    "rewrite": ("rewrite lines or a document in another style", rewrite.add_arguments, rewrite.run),
    "translate": (
        "translate lines, a document, n-best lists or lattices",
        translate.add_arguments,
        translate.run,
    ),
    "serve": ("serve models over HTTP, with a page to try them on", serve.add_arguments, serve.run),
    "export": ("write a run's model as one small file to share", _export_arguments, _export),
    "punctuate": (
        "punctuate lines of a translation run's source language",
        translate.punctuate_arguments,
        translate.punctuate,
    ),
    "align": ("print the word alignment of two line-parallel files", align.add_arguments, align.run),
    "score": (
        "score outputs: by references, or by judges of style, meaning and fluency",
        scoring.score_arguments,
        scoring.score,
    ),
    "evaluate": (
        "score a run again, with the pretrained judges and intervals",
        scoring.evaluate_arguments,
        scoring.evaluate,
    ),
    "report": ("compare runs in a page and in tables", studies.report_arguments, studies.report),
    "sweep": ("run a grid of trials, here or through W&B", studies.sweep_arguments, studies.sweep),
    "compare": (
        "train every translation system, and score them on text and simulated speech",
        studies.compare_arguments,
        studies.compare,
    ),
    "sheet": ("write a blinded sheet for human raters", studies.sheet_arguments, studies.sheet),
    "ratings": ("report means and agreement from filled sheets", studies.ratings_arguments, studies.ratings),
    "fetch": ("download the Yelp, Amazon or ParaDetox corpus", studies.fetch_arguments, studies.fetch),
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
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    run, args = _parse(sys.argv[1:] if words is None else words)
    try:
        with enough_memory("Free some, or give it less at once."):
            run(args)
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(141) from None  # as SIGPIPE would: the work is not done
    except (UserError, OSError) as error:
        say(f"restyle: {error}")
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
