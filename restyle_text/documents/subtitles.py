"""SRT and WebVTT. Subtitle libraries write ids, times and tags anew, so cues are found by their lines."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from restyle_io.errors import UserError
from restyle_text.documents.parts import Part, Passage, Source, line_end, margins
from restyle_text.documents.wrapping import balance, unwrap

_TIME = re.compile(r"\s*\d+:[\d:.,]+\s*-->")
# A dash, chevrons, a voice tag, a name in capitals, a note or a sound in brackets opens a text of its own.
_TURN = re.compile(r"(?:<[^<>]*>|\{[^{}]*\})*?(?:[-–—♪\[]|>>|&gt;&gt;|<v[ .]|[A-Z][A-Z .]+:)")
_SOUND = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_VTT_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)\b")


def read(source: Source) -> Iterator[Part]:
    turn: list[str] = []
    in_cue = timed = is_vtt = False
    after_blank, number = True, 0
    for number, (line, following) in enumerate(pairwise(chain(source.lines, [""])), 1):
        text = line.strip()
        is_vtt |= not timed and text.startswith("WEBVTT")
        is_id = _TIME.match(following) and (text.isdecimal() or (after_blank and is_vtt))
        is_time = bool(_TIME.match(line))
        # An SRT cue goes on past a stray blank line.
        in_cue &= not (is_id or (after_blank and is_vtt and _VTT_BLOCK.match(line)))
        is_prose = in_cue and text and not is_time
        if turn and (not is_prose or _TURN.match(text) or _SOUND.fullmatch(turn[-1].strip())):
            yield _passage(number - len(turn), turn)
            turn = []
        if is_prose:
            turn.append(line)
        else:
            yield line
        if text and not (timed or is_time or is_id or is_vtt):
            raise UserError(
                f"{source.name}, line {number}: text before the first time line. Are these subtitles?"
            )
        in_cue, timed, after_blank = in_cue or is_time, timed or is_time, not text
    if turn:
        yield _passage(number + 1 - len(turn), turn)


def _passage(number: int, lines: list[str]) -> Passage:
    before, _, after = margins(raw := "".join(lines))

    def write(texts: list[str]) -> str:
        return before + line_end(lines[0]).join(balance(texts[0].replace("-->", "→"), len(lines))) + after

    return Passage(number, raw, [unwrap([line.strip() for line in lines])], write)
