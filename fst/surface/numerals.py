"""Numerals keep their value. A model reads 六十七 a character at a time, and may make "seventeen" of it."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, groupby
from math import prod
from typing import Literal, NamedTuple

import regex

from fst.surface.tokens import fold, is_verbatim, plain, verbatim

Language = Literal["english", "han", "other"]
Script = Callable[[str], str]
"""From simplified Chinese to the target's own characters."""

_DIGIT, _SCALES = "[一二两三四五六七八九]", {"百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_FIGURE = "[0-9零〇一二两三四五六七八九十百千万亿]"
_MEASURE = "[万亿米克升吨度倍元块秒磅公厘毫英美]|千[米克]|个?小时"  # without one, 三点五 is a time of day
# Not an estimate such as 十几, a fraction, or the name of a month or a day.
_NUMERAL = regex.compile(
    rf"""(?<!{_FIGURE}|[几数周]|\d[.,:]|星期|礼拜|(?<!百)分之)(?P<percent>百分之)?(?P<ordinal>第)?
    (?P<figures>(?![百千万亿]|零(?!{_FIGURE}{{3}})){_FIGURE}++
        (?:(?<=\d)(?:[.,]\d++)++[百千万亿]*+
        | 点[零一二三四五六七八九]++(?(percent)|(?={_MEASURE}))[万亿]*+)?+)
    (?(ordinal)[名位个]?)(?![几月字]|分之)""",
    regex.VERBOSE,
)
_ANY_NUMBER = regex.compile(_FIGURE)
_IN_A_WORD = regex.compile(r"\d+(?=[-:])|(?<=:)\d+")  # 7:30, 25-year-old
_COUNTED = regex.compile("[个岁年天次本块元点位件张名]|小时|分钟")
_READ_OUT = regex.compile("(?=....|.[零〇].)[零〇一二三四五六七八九]+")
_TO_DIGITS = str.maketrans("零〇一二三四五六七八九", "00123456789")
_SIMPLIFIED = str.maketrans("萬億兩", "万亿两")
_SMALL = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_SMALL += [f"{stem}teen" for stem in ("thir", "four", "fif", "six", "seven", "eigh", "nine")]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_LARGE = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
_ORDINALS = [
    "zeroth",
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
]
_NUMBER_WORDS = {*_SMALL, *_TENS, *_LARGE, *_ORDINALS}
_TWO = {"both", "twice", "couple", "pair", "another", "next"}


class Numeral(NamedTuple):
    first: int
    last: int
    """Its tokens are `[first:last]`."""
    value: Decimal
    ordinal: bool = False
    unit: str = ""
    digits: str = ""
    """Those of a year or a telephone number, which is read out one by one."""


def numerals(tokens: Sequence[str], source: Language, target: Language) -> list[Numeral]:
    """Those that a translation can get wrong, and can be checked for. Plain figures are always copied."""
    if source == target or source == "other":
        return []
    words = ["\0" if is_verbatim(token) else fold(token) for token in tokens]
    return list(_scaled(words) if source == "english" else _chinese(words, target))


def _scaled(words: Sequence[str]) -> Iterator[Numeral]:
    for index, (figures, scale) in enumerate(zip(words, words[1:], strict=False)):
        if scale in _LARGE and regex.fullmatch(r"[0-9,]{1,9}(?:\.[0-9]{1,9})?", figures.lstrip(",")):
            yield Numeral(index, index + 2, Decimal(figures.replace(",", "")) * _LARGE[scale])


def _chinese(words: Sequence[str], target: Language) -> Iterator[Numeral]:
    text = "".join(words).translate(_SIMPLIFIED)
    tokens = {place: index for index, place in enumerate(accumulate(map(len, words), initial=0))}
    for found in _NUMERAL.finditer(text):
        figures, after = found["figures"], text[found.end() : found.end() + 2]
        # A lone figure is often part of a word, and only English number words can be recognised.
        counts = found["ordinal"] or figures.isascii() or _COUNTED.match(after)
        is_lone = len(figures) == 1 and counts and target == "english" and figures not in "1一"
        is_compound = 1 < len(figures) < 32 and not figures.isascii()
        first, last = tokens.get(found.start()), tokens.get(found.end())
        digits = figures.translate(_TO_DIGITS) if _READ_OUT.fullmatch(figures) else ""
        value = _value(digits or figures) if is_lone or is_compound or found["percent"] else None
        if first is not None and last is not None and value is not None:
            yield Numeral(first, last, value, bool(found["ordinal"]), "%" * bool(found["percent"]), digits)


def _value(figures: str) -> Decimal | None:
    number, scales = figures.replace(",", ""), ""
    if "点" in number or number.rstrip("百千万亿").isascii():
        number, scales = regex.fullmatch("(.*?)([百千万亿]*)", number).groups()
    elif regex.search(f"{_DIGIT}{{2}}", number):
        return None  # 七八十 is seventy or eighty
    try:
        scale = prod(_SCALES[name] for name in scales)
        return Decimal(number if number.isascii() else str(_read(number))) * scale
    except (ValueError, ArithmeticError):
        return None


def _read(number: str) -> float:
    if len(number) == 1:
        return "〇一二三四五六七八九十".index(number.replace("两", "二"))
    import cn2an  # it takes a tenth of a second

    return cn2an.cn2an(number, "smart")


def says(words: Sequence[str], numeral: Numeral, target: Language) -> bool:
    """Whether these words of a translation hold the numeral's value, in figures or in English."""
    places = [run for run in _numbers(words) if not numeral.unit or _is_percent(words, run)]
    runs = (regex.split("[- ]", " ".join(map(plain, words[run.start : run.stop]))) for run in places)
    said = {" ".join(run).replace(" and", "").removeprefix("one ") for run in runs}
    said |= {part for word in words for part in _IN_A_WORD.findall(word)}
    value = numeral.value
    ways = {written(numeral._replace(ordinal=False, unit=""), target), _figures(value), _figures(value, ",")}
    if value == int(value) and target == "english" and not numeral.digits:
        ways |= {_ordinal(int(value)), _ordinal(int(value), False)}
        ways |= {_spelt(int(value)).removeprefix("one ")} if not numeral.ordinal or value < 100 else set()
    return bool(ways & said) or (value == 2 and not numeral.ordinal and not _TWO.isdisjoint(words))


def _numbers(words: Sequence[str]) -> list[range]:
    """Where the words hold a number, in figures or in English."""

    def is_number(at: int) -> bool:
        word = plain(words[at])
        if word == "and":
            return 0 < at < len(words) - 1 and words[at - 1] in _LARGE and is_number(at + 1)
        return word[:1].isdigit() or word.split("-")[0] in _NUMBER_WORDS

    runs = (list(run) for is_one, run in groupby(range(len(words)), is_number) if is_one)
    return [range(run[0], run[-1] + 1) for run in runs]


def _is_percent(words: Sequence[str], number: range) -> bool:
    return not {"%", "percent"}.isdisjoint(words[number.stop : number.stop + 1])


def corrected(
    words: list[str], tokens: Sequence[str], numeral: Numeral, target: Language, script: Script = str
) -> list[str] | None:
    """The translation with the right value for a wrong one, if its sentence has no other number."""
    others = (*tokens[: numeral.first], *tokens[numeral.last :])
    places = _numbers(words)
    if len(places) != 1 or any(_ANY_NUMBER.search(fold(token)) for token in others):
        return None
    if numeral.digits or bool(numeral.unit) != _is_percent(words, places[0]):
        return None
    start = places[0].start
    start -= words[start] in _LARGE and words[start - 1 : start] == ["a"]
    right = script(written(numeral, target))
    word = right if right.isalpha() and right.isascii() else verbatim(right)
    return [*words[:start], word, *words[places[0].stop + bool(numeral.unit) :]]


def written(numeral: Numeral, target: Language) -> str:
    value, large = numeral.value, {"english": _LARGE, "han": {"亿": 10**8, "万": 10**4}, "other": {}}[target]
    if numeral.digits:
        return numeral.digits
    if target == "english" and value == int(value) and not numeral.unit and (numeral.ordinal or value < 10):
        return _ordinal(int(value)) if numeral.ordinal else _SMALL[int(value)]
    for name, scale in large.items():
        if 1000 < scale <= value and not value % (scale // 1000):
            return f"{_figures(value / scale)}{' ' * name.isascii()}{name}"
    return _figures(value, "," * (target == "english" and value >= 10_000)) + numeral.unit


def replaced(tokens: Sequence[str], found: Sequence[Numeral], target: Language, script: Script) -> list[str]:
    """The tokens with each of these numerals as the target writes it, which then passes through."""
    result = list(tokens)
    for numeral in reversed(found):
        text = script(written(numeral, target))
        is_word = text.isascii() and text.replace(",", "").isalnum() and len(text) > 1
        result[numeral.first : numeral.last] = [f" {text if is_word else verbatim(text)}"]
    return result


def _figures(value: Decimal, grouping: str = "") -> str:
    return format(value.normalize(), f"{grouping}f")


def _ordinal(value: int, spelt: bool = True) -> str:
    if spelt and value < len(_ORDINALS):
        return _ORDINALS[value]
    return f"{value}{'th' if 10 < value % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(value % 10, 'th')}"


def _spelt(value: int) -> str:
    if value < 20:
        return _SMALL[value]
    name, scale = next(((name, scale) for name, scale in _LARGE.items() if scale <= value), ("", 10))
    head = f"{_spelt(value // scale)} {name}" if name else _TENS[value // 10 - 2]
    return f"{head} {_spelt(value % scale)}" if value % scale else head
