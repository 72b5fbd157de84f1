"""Markdown. markdown-it finds the paragraphs, headings and rows, whose words change where they stand."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from mdit_py_plugins.footnote import footnote_plugin

from restyle_text.documents.parts import Part, Passage, Source, line_end, margins
from restyle_text.documents.wrapping import unwrap, wrap

# Only the blocks are parsed: the text layer carries what is inline.
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": 100})
    .enable("table")
    .use(footnote_plugin, move_to_end=False)
    .disable("inline")
)
_FRONT_MATTER = r"\A(---|\+\+\+)[ \t]*\n+(?=\S).*?\n(?:\1|\.\.\.)[ \t]*$"
_MATHS = r"^[ \t>]*+\$\$[^$`]*\$\$[ \t]*$"
_HIDDEN = re.compile(f"{_FRONT_MATTER}|{_MATHS}", re.DOTALL | re.MULTILINE)
_TASK = re.compile(r"\[[ xX]\][ \t]+")
# What site generators add to Markdown, and a CommonMark parser takes for a paragraph's lines.
_DIRECTIVE = re.compile(r"(?::::|!!!|\?\?\?\+? |\[!\w+\]|\[TOC\]|\{%|\{\{[<%]|\{:|\$\$)")
_HARD_BREAK = re.compile(r"(?:  |\\|<br ?/?>[ \t]*)[\r\n]")
_PIPE = re.compile(r"(?<!\\)\|")
_SHORT_LINK = re.compile(r"(`++)(?:[^`]{1,500}+\1)?|(?<![\]\\])\[([^\[\]]+)\](?:\[\]|(?![(\[]))")
_FULL_LINK = re.compile(r"\[([^\[\]]+)\]\[([^\[\]]+)\]")
_NARROWEST = 40  # lines shorter than this were not broken for their width

_Line = tuple[str, str, str]  # what stands before a line's prose, the prose, and what follows


def read(source: Source) -> Iterator[Part]:
    lines = list(source.lines)
    text = "\n".join(line.rstrip("\r\n") for line in lines)
    found: dict[str, dict] = {}
    tokens = _PARSER.parse(_HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), text), found)
    done = 0
    for before, token in pairwise(tokens):
        if token.type != "inline" or not token.map or token.map[0] < done:
            continue
        start = token.map[0]
        yield "".join(lines[done:start])
        if before.type in ("th_open", "td_open"):
            done = start + 1
            yield from _row(start + 1, lines[start], token.content)
        else:
            contents = token.content.split("\n")
            done = start + len(contents)
            located = list(map(_locate, lines[start:done], contents))
            yield from _paragraph(
                start + 1, located, found.get("references", {}), before.type == "heading_open"
            )
    yield "".join(lines[done:])


def _locate(line: str, content: str) -> _Line:
    text = content.strip()
    text = text[task.end() :] if (task := _TASK.match(text)) else text.removesuffix("\\").rstrip()
    start = line.rfind(text)
    if start < 0 or not text or _DIRECTIVE.match(text):
        return line, "", ""
    return line[:start], text, line[start + len(text) :]


def _paragraph(number: int, lines: list[_Line], labels: Collection[str], is_heading: bool) -> Iterator[Part]:
    """One text, but for hard breaks and directives."""
    start = 0
    for end, (before, text, after) in enumerate(lines, 1):
        if not text:
            yield before
            start = end
        elif end == len(lines) or not lines[end][1] or _HARD_BREAK.search(text + after):
            yield _passage(number + start, lines[start:end], labels)._replace(is_label=is_heading)
            start = end


def _passage(number: int, lines: list[_Line], labels: Collection[str]) -> Passage:
    def with_label(link: re.Match[str]) -> str:
        """In `[the docs]` the words are the label too, so the link would break when they change."""
        return f"[{link[2]}][{link[2]}]" if link[2] and normalizeReference(link[2]) in labels else link[0]

    def write(texts: list[str]) -> str:
        text = _as_paragraph(_FULL_LINK.sub(shortened, texts[0]), prose)
        if len(lines) == 1:
            return lines[0][0] + text + lines[0][2]
        width = max(_NARROWEST, *(len(line[1]) for line in lines))
        return lines[0][0] + (line_end(lines[0][2]) + lines[1][0]).join(wrap(text, width)) + lines[-1][2]

    def shortened(link: re.Match[str]) -> str:
        return f"[{link[1]}]" if link[1] == link[2] and link.groups() not in full else link[0]

    prose = unwrap([text for _, text, _ in lines])
    full = set(_FULL_LINK.findall(prose))
    raw = "".join(piece for line in lines for piece in line)
    return Passage(number, raw, [_SHORT_LINK.sub(with_label, prose) if labels else prose], write)


def _as_paragraph(text: str, original: str) -> str:
    """Escape a first mark that would open a list, a heading or another block."""
    if text[0].isalpha() or text[:3] == original[:3] or _opens(text) in ("paragraph_open", _opens(original)):
        return text
    return re.sub(r"^\d*", r"\g<0>\\", text)


def _opens(text: str) -> str:
    return next((token.type for token in _PARSER.parse(text)), "")


def _row(number: int, line: str, first: str) -> Iterator[Part]:
    """`first` is the first cell, which shows where the marks of an enclosing list or quotation end."""
    for place, cell in enumerate(_PIPE.split(line)):
        if not place:
            content = first.replace("|", "\\|")
            start = cell.rfind(content) if content and content in cell else len(cell)
            yield cell[:start]
            cell = cell[start:]
        before, text, after = margins(cell)
        yield "|" * bool(place) + before
        yield text and Passage(number, text, [text], lambda new: _PIPE.sub(r"\\|", new[0]), is_label=True)
        yield after
