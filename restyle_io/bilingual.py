"""The files in which translators keep their work: TMX translation memories and gettext catalogues."""

from pathlib import Path
from typing import NamedTuple
from xml.parsers import expat

from restyle_io.errors import UserError
from restyle_io.lines import read_lines


class Bilingual(NamedTuple):
    language: str  # that the header names, in lower case: a memory's source, or a catalogue's target
    units: list[tuple[int, dict[str, str]]]  # each with its line number


def read_tmx(path: Path, encoding: str = "utf-8") -> Bilingual:
    """A unit's texts go by language, in lower case. Inline markup is as in the translated document."""
    parser, source, language = expat.ParserCreate(), "", ""
    units: list[tuple[int, dict[str, str]]] = []
    pieces: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal source, language
        if tag == "header":
            source = attributes.get("srclang", "").casefold()
        elif tag == "tu":
            units.append((parser.CurrentLineNumber, {}))
        elif tag == "tuv":
            language = attributes.get("xml:lang", attributes.get("lang", "")).casefold()
        elif tag == "seg":
            pieces.clear()

    def end(tag: str) -> None:
        if tag == "seg" and units:
            units[-1][1].setdefault(language, "".join(pieces))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = pieces.append
    try:
        parser.Parse("\n".join(read_lines(path, encoding)), True)
    except expat.ExpatError as error:
        raise UserError(f"{path}, line {error.lineno}: not TMX ({expat.ErrorString(error.code)}).") from None
    return Bilingual(source, units)


def read_po(path: Path, encoding: str = "utf-8") -> Bilingual:
    """A unit has `msgid` and `msgstr`. Entries that are fuzzy, obsolete or untranslated are left out."""
    import polib

    try:
        catalogue = polib.pofile("\n".join(read_lines(path, encoding)) + "\n")
    except OSError as error:
        raise UserError(f"{path}: {error}.") from None
    units = []
    for entry in catalogue.translated_entries():
        forms = [entry.msgstr_plural[number] for number in sorted(entry.msgstr_plural)] or [entry.msgstr]
        # A language with a single form uses it for the plural too.
        for source, target in ((entry.msgid, forms[0]), (entry.msgid_plural, forms[:2][-1])):
            if source:
                units.append((entry.linenum, {"msgid": source, "msgstr": target}))
    return Bilingual(catalogue.metadata.get("Language", "").casefold(), units)
