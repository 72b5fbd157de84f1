"""`restyle translate`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from datamodules.files import files_under
from datamodules.lattices import Lattice, from_ranking
from datamodules.segments import btec_line, by_id, read_btec, read_ted_xml
from datamodules.slf import read_slf
from restyle.inputs import add_input_arguments, resolve_input
from restyle_io.errors import UserError
from restyle_io.lines import stream_batches

if TYPE_CHECKING:
    from fst.system import Translation

MOST_NBEST = 1000


class Translator:
    """A translation run's system, with its tuned settings and any `decode.*` overrides."""

    def __init__(self, run: str | Path, overrides: Sequence[str] = ()) -> None:
        from experiments.run_folder import RunFolder

        folder = RunFolder(run)
        if folder.config().kind == "style":
            raise UserError(f"{run} is a style run: use `restyle rewrite`.")
        given = folder.config_for_use(overrides, ("decode.", "data.encoding")).decode.given()
        from fst import store

        self.system, self.decoding = store.load(folder.model, given)

    def translate(self, lines: Iterable[str]) -> list[str]:
        return [translations[0].text for translations in self.nbest(lines, 1)]

    def nbest(self, lines: Iterable[str], count: int) -> list[list["Translation"]]:
        """Up to `count` translations of each line, best first, each a `text` and a `score`."""
        from fst.inputs import check_lengths

        if isinstance(lines, str):
            raise TypeError("translate takes a list of lines, not a string")
        check_lengths(lines := list(lines), "The input")
        return list(self.system.translate_lines(lines, self.decoding, _checked(count)))

    def translate_lattices(
        self, lattices: Iterable[Lattice], count: int = 1
    ) -> Iterator[list["Translation"]]:
        return self.system.translate_lattices(lattices, self.decoding, _checked(count))


def _checked(count: int) -> int:
    if not 1 <= count <= MOST_NBEST:
        raise UserError(f"An n-best list holds from 1 to {MOST_NBEST:,} translations, not {count}.")
    return count


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "decode.reorder=none")
    parser.add_argument(
        "--format",
        choices=("text", "btec", "ted", "slf"),
        default="text",
        help="plain lines (default); ID\\01\\text lines, be they text or a recogniser's 1-best or n-best; "
        "TED's XML; or HTK lattices, in a file or a folder. All but text keep their ids",
    )
    parser.add_argument(
        "--nbest", metavar="N", type=int, help="print N lines of id, score and text for each input"
    )


def run(args: Namespace) -> None:
    path, encoding = resolve_input(args)
    count = _checked(1 if args.nbest is None else args.nbest)
    translator = Translator(args.run, args.overrides)
    if args.format == "text":
        results = _translate_text(translator, path, encoding, count)
    else:
        named, lattices = tee(_read_lattices(path, encoding, args.format))
        results = zip(
            (lattice.id for lattice in named), translator.translate_lattices(lattices, count), strict=True
        )
    for name, translations in results:
        if args.nbest:
            print(*(f"{name}\t{score:.3f}\t{text}" for text, score in translations), sep="\n", flush=True)
        else:
            text = translations[0].text
            print(text if args.format == "text" else btec_line(name, text), flush=True)


def _translate_text(
    translator: Translator, path: Path | None, encoding: str, count: int
) -> Iterator[tuple[str, list["Translation"]]]:
    """Lines are answered as they arrive, and named by their numbers."""
    from fst.inputs import check_lengths

    done = 0
    for lines in stream_batches(path, encoding):
        check_lengths(lines, path or "standard input", done + 1)
        for translations in translator.system.translate_lines(lines, translator.decoding, count):
            done += 1
            yield str(done), translations


def _read_lattices(path: Path | None, encoding: str, form: str) -> Iterator[Lattice]:
    from fst.inputs import check_lengths

    files: Sequence[Path | None] = files_under(path) if path and path.is_dir() else [path]
    for file in files:
        origin, lines = str(file or "standard input"), chain.from_iterable(stream_batches(file, encoding))
        if form == "slf":
            yield from read_slf(lines, origin, Path(file.name.removesuffix(".gz")).stem if file else "stdin")
            continue
        for name, ranked in by_id(
            (read_btec if form == "btec" else read_ted_xml)(lines, origin), origin
        ).items():
            for segment in ranked:
                check_lengths([segment.text], origin, segment.line)
            yield from_ranking(name, [segment.text for segment in ranked])
