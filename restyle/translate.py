"""`restyle translate` and `restyle punctuate`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from datamodules.iwslt.lattices import Lattice, from_ranking
from datamodules.iwslt.segments import btec_line, by_id, read_btec, read_ted_xml
from datamodules.iwslt.slf import read_slf
from datamodules.readers.files import files_under
from restyle.inputs import add_input_arguments, resolve_input
from restyle_io.errors import UserError
from restyle_io.lines import stream_batches

if TYPE_CHECKING:
    from fst.system import Translation

MOST_NBEST = 1000


class Translator:
    """A translation run's system, with its tuned settings and any `decode.*` overrides."""

    def __init__(self, run: str | Path, overrides: Sequence[str] = ()) -> None:
        from experiments.runs.folder import RunFolder

        folder = RunFolder(run)
        if folder.config().kind == "style":
            raise UserError(f"{run} is a style run: use `restyle rewrite`.")
        config = folder.config_for_use(overrides, ("decode.", "data.encoding"))
        from experiments.translation.pipeline import Pipeline

        self.pipeline = Pipeline.load(folder.model, config)
        self.system, self.decoding = self.pipeline.system, self.pipeline.decoding

    def translate(self, lines: Iterable[str]) -> list[str]:
        return [translations[0].text for translations in self.nbest(lines, 1)]

    def nbest(self, lines: Iterable[str], count: int) -> list[list["Translation"]]:
        """Up to `count` translations of each line, best first, each a `text` and a `score`."""
        return list(self.pipeline.translate_lines(_listed(lines), _checked(count)))

    def punctuate(self, lines: Iterable[str]) -> list[str]:
        """Source-language lines as they were written, with marks added to those that have none."""
        from fst.system import batches

        if not (punctuator := self.pipeline.punctuator):
            raise UserError("This run has no punctuation model. Train it again to get one.")
        parts = batches(_listed(lines), len, self.system.batch_characters)
        return [line for batch in parts for line in punctuator.punctuate(batch)]

    def translate_lattices(
        self, lattices: Iterable[Lattice], count: int = 1
    ) -> Iterator[list["Translation"]]:
        return self.pipeline.translate_lattices(lattices, _checked(count))


def _listed(lines: Iterable[str]) -> list[str]:
    from fst.search.inputs import check_lengths

    if isinstance(lines, str):
        raise TypeError("a translator takes a list of lines, not a string")
    check_lengths(lines := list(lines), "The input")
    return lines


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
    results: Iterator[tuple[object, list[Translation]]]
    if args.format == "text":
        found = (translator.pipeline.translate_lines(lines, count) for lines in _read_text(path, encoding))
        results = enumerate(chain.from_iterable(found), 1)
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
            print(text if args.format == "text" else btec_line(str(name), text), flush=True)


def punctuate_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "data.encoding=gb18030")


def punctuate(args: Namespace) -> None:
    path, encoding = resolve_input(args)
    translator = Translator(args.run, args.overrides)
    for lines in _read_text(path, encoding):
        print(*translator.punctuate(lines), sep="\n", flush=True)


def _read_text(path: Path | None, encoding: str) -> Iterator[list[str]]:
    """Lines as they arrive."""
    from fst.search.inputs import check_lengths

    done = 0
    for lines in stream_batches(path, encoding):
        check_lengths(lines, path or "standard input", done + 1)
        done += len(lines)
        yield lines


def _read_lattices(path: Path | None, encoding: str, form: str) -> Iterator[Lattice]:
    from fst.search.inputs import check_lengths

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
