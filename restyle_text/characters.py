"""Reading entities, ligatures and invisible characters as the plain text that they show."""

import html
import unicodedata

import regex

PUNCTUATION = r"[\p{P}--[#%&*@\\/_{}\[\]§¶†‡•‰‱]]"
"""The marks of ordinary writing. It needs `regex.V1`."""
ENTITY = regex.compile(r"&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\dA-Fa-f]{1,6});")

# Persian and the scripts of India spell with the two joiners, so they go only beside Latin letters.
_INVISIBLE = regex.compile(
    r"[\xad\u034f\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0e\ufe0f\ufeff]"
    r"|(?<![^\p{Latin}\p{Common}\p{Inherited}])[\u200c\u200d]"
)
# Ligatures, full-width and mathematical letters, and the marks within full-width numbers.
_COMPATIBLE = regex.compile(
    r"[Ĳĳ\ufb00-\ufb06０-９Ａ-Ｚａ-ｚ\U0001d400-\U0001d7ff]|(?<=\d)[．：](?=\d)|(?<=\d)％"
)
_READABLE = regex.compile(rf"[\p{{L}}\p{{M}}\p{{Zs}}\p{{Cf}}{PUNCTUATION}]", regex.V1)


def plain(text: str) -> str:
    if "&" in text:
        text = ENTITY.sub(lambda entity: shown(entity[0]) or entity[0], text)
    if text.isascii():
        return text
    return _COMPATIBLE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _INVISIBLE.sub("", text))


def shown(entity: str) -> str:
    """The character of prose that an entity stands for. One like `&lt;` must stay escaped, and gives none."""
    character = html.unescape(entity)
    return character if _READABLE.fullmatch(character) else ""
