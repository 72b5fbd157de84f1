"""`restyle translate` and `restyle punctuate`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee
from pathlib import Path
from typing import TYPE_CHECKING

from datamodules.iwslt.lattices import Lattice, from_ranking
from datamodules.iwslt.segments import btec_line, by_id, read_btec, read_ted_xml
from datamodules.iwslt.slf import read_slf
from datamodules.readers.files import files_under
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
from restyle.translator import Translator, checked_nbest
from restyle_io.errors import UserError
from restyle_io.lines import stream_batches
from restyle_io.messages import say
from restyle_text.documents.formats import Document, choose_format

if TYPE_CHECKING:
    from fst.system import Translation

_IWSLT_FORMATS = ("btec", "ted", "slf")
_WORDS_NAMED = 10


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "decode.reorder=none")
    add_document_arguments(
        parser,
        "; or with their ids, btec (ID\\01\\text lines: text, or a recogniser's 1-best or n-best), "
        "ted (TED's XML) or slf (HTK lattices, in a file or a folder)",
    )
    add = parser.add_argument
    add("--nbest", metavar="N", type=int, help="print N lines of id, score and text for each input")
    add("--lmscale", metavar="X", type=float, help="for lattices that state none, such as Kaldi's")


def run(args: Namespace) -> None:
    path, encoding = resolve_input(args)
    count = checked_nbest(1 if args.nbest is None else args.nbest)
    if args.lmscale is not None and args.format != "slf":
        raise UserError("--lmscale is for lattices, with --format slf.")
    translate = _translate_lattices if args.format in _IWSLT_FORMATS else _translate_prose
    _tell_unknown(translate(args, path, encoding, count).unknown)


def _translate_prose(args: Namespace, path: Path | None, encoding: str, count: int) -> Translator:
    form = choose_format(path, args.format, args.column)
    document = None if form == "text" else Document(path, form, args.column, encoding, translating=True)
    with kept_for_good():
        translator = Translator(args.model, args.overrides)
        glossary = open_glossary(args.glossary, *translator.directions[0])
    progress = Progress(path, encoding)

    def change(texts: list[str], lines: Sequence[int]) -> list[str]:
        progress.at(lines)
        found = translator.nbest(texts, count, glossary=glossary)
        if args.nbest:
            _print(map(_ranking, lines, found))
        elif not document:
            _print(translations[0].text for translations in found)
        return [translations[0].text for translations in found]

    if document:
        print_blocks(block for block in document.converted(change) if not args.nbest)
    else:
        for texts, lines in numbered(_read_text(path, encoding)):
            change(texts, lines)
    progress.end()
    return translator


def _translate_lattices(args: Namespace, path: Path | None, encoding: str, count: int) -> Translator:
    if args.column or args.glossary:
        raise UserError(f"--column and --glossary do not apply to --format {args.format}.")
    translator = Translator(args.model, args.overrides)
    named, lattices = tee(_read_lattices(path, encoding, args.format, args.lmscale))
    for lattice, found in zip(named, translator.translate_lattices(lattices, count), strict=True):
        _print([_ranking(lattice.id, found) if args.nbest else btec_line(lattice.id, found[0].text)])
    return translator


def _ranking(name: object, translations: list["Translation"]) -> str:
    return "\n".join(f"{name}\t{score:.3f}\t{text}" for text, score in translations)


def _print(lines: Iterable[str]) -> None:
    print("".join(f"{line}\n" for line in lines), end="", flush=True)


def _tell_unknown(unknown: Counter[str]) -> None:
    if total := unknown.total():
        named = [word[:40] for word, _ in unknown.most_common(_WORDS_NAMED)] + ["..."] * (
            len(unknown) > _WORDS_NAMED
        )
        say(
            f"{total:,} {'words were' if total > 1 else 'word was'} not known, and copied: {', '.join(named)}"
        )


def punctuate_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "data.encoding=gb18030")


def punctuate(args: Namespace) -> None:
    path, encoding = resolve_input(args)
    translator = Translator(args.model, args.overrides)
    for lines in _read_text(path, encoding):
        _print(translator.punctuate(lines))


def _read_text(path: Path | None, encoding: str) -> Iterator[list[str]]:
    """Lines as they arrive."""
    from fst.search.inputs import check_lengths

    done = 0
    for lines in stream_batches(path, encoding):
        check_lengths(lines, path or "standard input", done + 1)
        done += len(lines)
        yield lines


def _read_lattices(path: Path | None, encoding: str, form: str, lm_scale: float | None) -> Iterator[Lattice]:
    from fst.search.inputs import check_lengths

    files: Sequence[Path | None] = files_under(path) if path and path.is_dir() else [path]
    for file in files:
        origin, lines = str(file or "standard input"), chain.from_iterable(stream_batches(file, encoding))
        if form == "slf":
            name = Path(file.name.removesuffix(".gz")).stem if file else "stdin"
            yield from read_slf(lines, origin, name, encoding, lm_scale)
            continue
        for name, ranked in by_id(
            (read_btec if form == "btec" else read_ted_xml)(lines, origin), origin
        ).items():
            for segment in ranked:
                check_lengths([segment.text], origin, segment.line)
            yield from_ranking(name, [segment.text for segment in ranked])
