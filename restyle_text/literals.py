"""What in a text is not prose.

Prose is words, numbers and ordinary punctuation. Any other token is literal, with no need to be on a list.
The patterns here only say what prose is, and where a literal that holds spaces ends.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import regex

from restyle_text.characters import ENTITY, PUNCTUATION, plain, shown
from restyle_text.markup import FILLER, mask, pairs
from restyle_text.words import SPACED, UNSPACED

Kind = Literal[
    "literal", "name", "quantity", "emoji", "emoticon", "entity", "term", "layout", "open", "close"
]
Knows = Callable[[str], bool]
"""Whether a token that would be literal is language to a model, because its corpus treats it so."""


class Span(NamedTuple):
    text: str
    start: int
    end: int
    kind: Kind


_FLAGS = regex.V1 | regex.VERBOSE

# What may hold spaces or paired marks, and so must be found before the text is split into tokens.
_CODE = rf"""
      (?<!{SPACED})(?:```.{{1,1000}}?``` | ``\S.{{0,1000}}?`` | (?<!`)`[^`]++`)
    | <(?P<code>code|kbd|pre|samp|script|style)\b[^<>]*+>.{{0,1000}}?</(?P=code)> | <!--.{{0,1000}}?-->
    | <%.{{0,200}}?%> | <\?.{{0,200}}?\?>                                           # a template's code
    | \\[!-/:-@\[-`{{-~]                                                            # a Markdown escape
    | \{{(?!\\)(?:[^{{}}]++|\{{(?:[^{{}}]++|\{{[^{{}}]*+\}})*+\}})*+\}}             # a template's field
    | \[\[[^\[\]]++\]\] | \[(?:[[!-~]--[\[\]]]++|[A-Z]\w*+(?:[ ][A-Z]\w*+)++)\](?![(\[])  # [Your Name]
    | (?<=[A-Za-z\d_])\([^()]*+\)                                                   # a call's arguments
    | \b[A-Za-z]:\\(?:[\w.()-]++(?:[ ][\w.()-]++){{0,3}}\\)++                       # C:\Program Files\ etc.
    | \p{{M}}{{9,}}"""
_LAYOUT = r"</?(?i:br|hr|p|div|li|[ou]l|t[dhr]|table|h[1-6]|blockquote)\b[^<>]*+> | (?<!\S)\|(?!\S)"
# Of HTML and of subtitles, and the end of a Markdown link.
_TAG = r"</?[A-Za-z|][^<>]*+> | \{\\[^{}]*+\} | \]\((?:[^()]++|\([^()]*+\))*+\) | \]\[[^\[\]]*+\]"
_EMOJI = rf"""(?:
      (?:[\p{{RI}}\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}--[©®™]] | [\#*\d]\ufe0f?\u20e3)
        [\u200d\ufe0e\ufe0f\U000e0020-\U000e007f]*+
    | (?<!{SPACED}):[a-z\d_+-]{{2,40}}:(?!{SPACED}))++"""
_GAP = r"(?:[ \xa0\u202f]|&nbsp;)?"
_FIGURES = r"\d++(?:[ \xa0\u202f]\d{3}\b){0,4}+(?:[-–.,:/．]\d++)*+"
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|INR|SGD)"
_UNIT = rf"""{_GAP}(?:[%％‰℃℉] | °[CF]? | (?:
      {_CURRENCY} | [kMGTmµμn]?(?:[gLVW]|Hz|Wh|Ah|Pa|bps|mol) | [kcdmµμn]?m[²³23]? | [KMGTk]i?[Bb] | [kmgt]b
    | [mcd]l | [mµμn]s | mA|kJ|k?cal|mcg|IU|mph|kph|rpm|psi|lbs?|oz|ft|px|dB
    )(?:/\w{{1,4}})?(?!{SPACED}|['’]\w))"""
_SIGN = rf"""(?:(?<![)%-])[-+−]
    | (?:[<>]=? | [=≤≥≈≠~±] | &[lg]t;=? | \+/- | \b(?i:nos?|nr|figs?|vol|pp?|ch|ext|apt|approx)\.){_GAP})"""
_QUANTITY = rf"""(?<!{SPACED}|\d[-–.,:/．])(?:
      \+\d(?:[ -]?\d){{7,14}}+ | (?:\(\d{{2,4}}\)[ ]?|\d{{2,4}}[ ])\d{{3,4}}[ -]\d{{3,4}}  # a phone number
    | {_FIGURES}(?:[ ][-+*/×x=<>][ ]{_FIGURES}){{2,9}}                                  # a sum
    | (?:{_SIGN}(?:{_CURRENCY}{_GAP})?|{_CURRENCY}{_GAP})[-−]?{_FIGURES}(?:{_UNIT}|(?:[kKMB]|bn)\b)?
    | {_FIGURES}{_UNIT})"""
_EMOTICON = rf"""(?:[:;=]['-]?[)(]++
    | (?<![^\s.,!?])(?:[:;=]-?[DPpOoS/|*] | [xX]D++ | </?3++ | [-^>T][_.]*+[-^<T](?<![-T]{{2}}))
    )(?![^\s.,!?])(?!{_UNIT}|[.,]\d)"""
_ENCLOSED = regex.compile(
    rf"""(?P<literal>{_CODE}) | (?P<layout>{_LAYOUT}) | (?P<tag>{_TAG}) | (?P<emoji>{_EMOJI})
    | (?P<emoticon>{_EMOTICON}) | (?P<quantity>{_QUANTITY})
    | (?P<entity>(?<!{SPACED})&amp;|&(?:[mn]dash|hellip);)""",
    _FLAGS,
)

# Scripts without spaces write none around a literal either, so they are part of one only after a slash.
_IN_TOKEN = rf"[^\s{UNSPACED}\u3000-\u303f・！（），：；？“”…—]"
_TOKEN = regex.compile(
    rf"""(?!\p{{M}} | (?<={UNSPACED})(?:[,;:!?]|/(?!{SPACED})))
    {_IN_TOKEN}(?:{_IN_TOKEN}|(?<=[/\\]){UNSPACED}++)*+""",
    _FLAGS,
)
_LEADING = regex.compile(rf"(?:[{PUNCTUATION}--[-.:!?]]|\.{{2,}}+(?![/\\]))*+", _FLAGS)
_TRAILING = regex.compile(rf"(?r)[{PUNCTUATION}--[-]]*+", _FLAGS)

_WORD = r"""(?>(?:
      \d++(?:,\d{3}\b)*+(?:[.,:/]\d++)?(?<!\d{5})                           # a number, with any ending
        (?:(?i:[ap]\.?m|st|nd|rd|th|s|k|ish|mins?|hrs?|secs?|yrs?)|[a-z]{4,}+)?
    | [1248][a-z]++ | (?i:[24][a-z]{3,}+ | (?:b4|(?!k8|utf)[a-z]{1,3}8)[a-z]*+  # a digit for a syllable
        | (?:in|on|up|go|me|u|there)[24] | (?:some|sum|any|every|no|ne)1)
    | (?i:w/\p{L}*+ | b/c | and/or)
    | [a-z]{1,3}\*\*++[a-z]{0,4} | [a-z]{1,2}\*[a-z]{1,5}(?<!\b.\*.)        # an oath with stars in it
    | [a-z](?:\.[a-z]\b)++                                                  # e.g.
    | \p{L}[\p{L}\p{M}\u200c\u200d]*+
    )(?![\p{L}\d]))"""
# Without a space after it, a full stop is taken for that of a file name unless a sentence plainly follows.
_OPENER = r"""(?:It|So|No|My|If|Do|Is|(?i:i|u|ur|im|you|your|we|he|she|they|its|the|that|this|there|and|but
    |then|what|wat|why|when|where|who|how|did|can|will|are|r|ok|yes|just|pls|please|thanks|sorry|see|hope))"""
_JOINER = rf"""(?:['’`´·] | [.,;!?]{{2,}}+ | [,;!?–] | -- | \.(?={_OPENER}\b) | -(?!\d)
    | (?<=\d)(?<!\d-\d++)-(?!\d{{4}}(?<!\d{{4}}-\d{{4}})))"""  # a range, but no date or phone number
_PROSE = regex.compile(
    rf"{_LEADING.pattern}{_WORD}(?:{_JOINER}{_WORD})*+[{PUNCTUATION}~]*+ | {PUNCTUATION}*+ | & | @(?:\d\S*)?",
    _FLAGS,
)
# Most lines are so plain that one match settles it.
_SURELY_PROSE = regex.compile(
    rf"""(?:[A-Za-z]++(?:['’-][A-Za-z]++)?[.,;:!?]*+(?:[ ]|$)
    | {UNSPACED}(?!\p{{M}}) | [ 。，！？、] | [.,!?](?:[ ]|$))*+""",
    _FLAGS,
)
_NAME = regex.compile(r"\p{Lu}{1,3}(?:&(?:amp;)?\p{Lu}{1,3}|(?:\.\p{Lu})+\.?)")
_NUMERIC = regex.compile(r"[\d.,:/-]+|%[\d$.]*l?[dfiu]")
_SECRET = regex.compile(r"(?=.*\d)(?=.*\p{Lu})(?=.*\p{Ll})[^/]*")
_LONG_NUMBER = regex.compile(r"\d{5}|(?:\d[ .()-]{0,2}){7}")
_FORMATTING = regex.compile(r"</|\{|<(?i:[biu]|em|strong)>|<\w+\s")


def literal_spans(text: str, knows: Knows | None = None) -> list[Span]:
    """All that is not prose, and the marks of each pair, in order and never overlapping."""
    if _SURELY_PROSE.fullmatch(text):
        return []
    enclosed = {found.span(): found.lastgroup for found in _ENCLOSED.finditer(text)}
    masked = ENTITY.sub(lambda entity: (shown(entity[0]) or FILLER) * len(entity[0]), text)
    masked = mask(masked, [(start, end, FILLER) for start, end in enclosed])
    spans = list(_marks(text, masked, [place for place, kind in enclosed.items() if kind == "tag"], knows))
    taken = {span.start for span in spans}
    first, last = len(masked) - len(masked.lstrip(f"{FILLER} ")), len(masked.rstrip(f"{FILLER} "))
    for (start, end), kind in enclosed.items():
        at_edge = kind == "tag" and (end <= first or start >= last) and _FORMATTING.match(text, start)
        if start not in taken and (at_edge or kind in ("layout", "emoji", "emoticon", "entity")):
            spans.append(Span(text[start:end], start, end, "layout" if at_edge else kind))
    masked = mask(masked, sorted((span.start, span.end, " ") for span in spans))
    for token in _TOKEN.finditer(masked):
        if FILLER in token[0] or not _PROSE.fullmatch(plain(text[token.start() : token.end()])):
            start, end = (token.start() + edge for edge in _core(token[0]))
            core = text[start:end]
            if core and (FILLER in token[0] or not (knows and knows(plain(core)))):
                is_quantity = enclosed.get((start, end)) == "quantity" or _NUMERIC.fullmatch(core)
                other: Kind = "name" if _NAME.fullmatch(core) else "literal"
                spans.append(Span(core, start, end, "quantity" if is_quantity else other))
    return sorted(spans, key=lambda span: span.start)


def _marks(text: str, masked: str, tags: list[tuple[int, int]], knows: Knows | None) -> Iterator[Span]:
    for opening, closing in pairs(text, masked, tags):
        word = text[opening.start : closing.end] if closing.start - opening.end < 30 else ""
        if not (re.fullmatch(r"_\w+_", word) and (word.startswith("__") or (knows and knows(word)))):
            yield Span(text[opening.start : opening.end], opening.start, opening.end, "open")
            yield Span(text[closing.start : closing.end], closing.start, closing.end, "close")


def _core(token: str) -> tuple[int, int]:
    """Where a literal lies between the punctuation of its sentence."""
    start, end = _LEADING.match(token).end(), _TRAILING.search(token).start()
    core, after = token[start:end], token[end : end + 1]
    while (
        after
        and (
            (after == ")" and core.count("(") > core.count(")"))
            or (after in "\"'" and core.count(after) % 2)
            or (after == "." and "." in core and _NAME.fullmatch(core + after))
            or (after == "!" and len(core) < 40 and _SECRET.fullmatch(core))
        )
        and end - start < 1000
    ):
        end += 1
        core, after = token[start:end], token[end : end + 1]
    return start, max(start, end)


def masked_secrets(text: str) -> str:
    """`text` with FILLER for each character of what may be private: addresses, codes and long numbers."""
    private = [
        (span.start + part.start(), span.start + part.end(), FILLER)
        for span in literal_spans(text)
        if (span.kind == "quantity" and _LONG_NUMBER.search(span.text))
        or (span.kind in ("literal", "open", "close") and any(map(str.isalnum, span.text)))
        for part in re.finditer(r"\S+", span.text)
    ]
    return mask(text, private)


def redact(text: str) -> str:
    """`text` without what may be private. Tables that are kept with a model are counted on this."""
    return re.sub(f" ?{FILLER}+", "", masked_secrets(text))
