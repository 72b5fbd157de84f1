"""`restyle rewrite`."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from restyle.inputs import (
    Progress,
    add_document_arguments,
    add_input_arguments,
    kept_for_good,
    numbered,
    open_glossary,
    print_blocks,
    resolve_input,
)
from restyle_io.errors import UserError
from restyle_io.lines import stream_batches
from restyle_io.messages import say
from restyle_text.documents.formats import Document, choose_format

if TYPE_CHECKING:
    from lightning_modules.decoding.rewriter import Rewrite
    from restyle.rewriter import FileRewriter

_LINES_NAMED = 10
_WARNINGS = {"doubtful": "doubtful, so read before sending", "held": "held, with no safe rewrite"}


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "decode.beam=1")
    parser.add_argument("--to", metavar="STYLE", help="default: the run's target style")
    add_document_arguments(parser)
    parser.add_argument(
        "--json", action="store_true", help="print an object a line, with confidence and status"
    )
    parser.add_argument("--diff", action="store_true", help="mark the words that [-go-] and {+come+}")
    parser.add_argument(
        "--nbest",
        metavar="N",
        type=int,
        help="print up to N lines of line number, rank and text for each input",
    )


def run(args: Namespace) -> None:
    if args.json and args.diff:
        raise UserError("Choose --json or --diff, not both.")
    if args.nbest is not None and args.nbest < 1:
        raise UserError("--nbest must be at least 1.")
    path, encoding = resolve_input(args)
    form = choose_format(path, args.format, args.column)
    document = None if form == "text" else Document(path, form, args.column, encoding, translating=False)
    with kept_for_good():
        rewriter = load_rewriter(args.model, args.overrides)
        glossary = open_glossary(args.glossary, *rewriter.direction(args.to))  # a wrong style fails here
    tally, progress, reports = _Tally(), Progress(path, encoding), args.json or args.diff or args.nbest

    def change(texts: list[str], lines: Sequence[int]) -> list[str]:
        progress.at(lines)
        rewrites = rewriter.review(texts, args.to, glossary=glossary, nbest=args.nbest or 1)
        for line, rewrite in zip(lines, rewrites, strict=True):
            tally.add(line, rewrite)
            if reports or not document:
                print(_shown(args, line, rewrite, bool(document)))
        sys.stdout.flush()
        return [rewrite.output for rewrite in rewrites]

    if document:
        print_blocks(block for block in document.converted(change) if not reports)
    else:
        for texts, lines in numbered(stream_batches(path, encoding)):
            change(texts, lines)
    progress.end()
    tally.tell("texts" if document else "lines")


def record(rewrite: "Rewrite") -> dict[str, Any]:
    """A rewrite as the command and the server give it in JSON."""
    return {
        name: getattr(rewrite, name) for name in ("input", "output", "confidence", "status", "alternatives")
    }


def _shown(args: Namespace, line: int, rewrite: "Rewrite", in_document: bool) -> str:
    if args.json:
        return json.dumps(record(rewrite) | ({"line": line} if in_document else {}), ensure_ascii=False)
    outputs = [rewrite.output, *rewrite.alternatives]
    if args.diff:
        outputs = [_marked(rewrite.input, output) for output in outputs]
        outputs[0] += f"  ({rewrite.status})" * (rewrite.status in _WARNINGS)
    if args.nbest:
        return "\n".join(f"{line}\t{rank}\t{output}" for rank, output in enumerate(outputs, 1))
    return f"{line}\t{outputs[0]}" if in_document else outputs[0]


def _marked(old: str, new: str) -> str:
    """As `git diff --word-diff` marks them."""
    from restyle_text.diff import edits

    red, green, plain = ("\033[31m", "\033[32m", "\033[m") if sys.stdout.isatty() else ("", "", "")
    return "".join(
        gone
        if gone == come
        else (gone and f"{red}[-{gone}-]{plain}") + (come and f"{green}{{+{come}+}}{plain}")
        for gone, come in edits(old, new)
    )


class _Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.lines: dict[str, list[int]] = {status: [] for status in _WARNINGS}

    def add(self, line: int, rewrite: "Rewrite") -> None:
        self.counts[rewrite.status] += bool(rewrite.input.strip())
        if rewrite.status in self.lines and len(self.lines[rewrite.status]) < _LINES_NAMED:
            self.lines[rewrite.status].append(line)

    def tell(self, unit: str) -> None:
        for status, warning in _WARNINGS.items():
            if count := self.counts[status]:
                lines = list(dict.fromkeys(self.lines[status]))
                named = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" + ", ..." * (
                    count > _LINES_NAMED
                )
                say(f"{count:,} of {self.counts.total():,} {unit} {warning}: {named}")


def load_rewriter(model: str | Path, overrides: Sequence[str]) -> "FileRewriter":
    from experiments.runs.folder import RunFolder

    folder = RunFolder(model)
    if folder.kind != "style":
        raise UserError(f"{model} is a translation run: use `restyle translate`.")
    config = folder.config_for_use(overrides, ("decode.", "device", "data.encoding"))
    from restyle.rewriter import FileRewriter

    return FileRewriter.load(folder.model, config.decode, config.device)
