"""Words as the symbols of other toolkits, which reserve `<s>`, `<eps>` and white space."""

import re
from urllib.parse import quote, unquote

from restyle_text.arrays import MARKERS, Vocabulary

_UNSAFE = re.compile(r"[\s\x00-\x1f]|%(?=[0-9a-fA-F]{2})|^<(?=.)|[\ud800-\udfff]")


def symbols(vocabulary: Vocabulary) -> list[str]:
    """The markers, then each word with whatever is unsafe in it percent-encoded."""
    return [
        *MARKERS,
        *(_UNSAFE.sub(lambda m: quote(m[0], errors="surrogatepass"), w) for w in vocabulary.ids),
    ]


def word_of(symbol: str) -> str:
    return unquote(symbol)
