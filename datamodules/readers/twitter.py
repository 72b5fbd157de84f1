"""Tweets as unlabeled informal text."""

import html
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from datamodules.readers.files import Reader, files_under
from restyle_io.errors import UserError
from restyle_io.records import Record, field, read_records
from restyle_io.tables import JSON, TABLES, read_columns, suffix

_RETWEET = re.compile(r"^(?:RT\s+@\w+:?\s*)+")
_HANDLE_OR_LINK = re.compile(
    r"(?=[.@hwp\ufe0f\u200b])"  # passes over most characters at once
    r"(?:(?<!\w)\.?@\w+:?|\b(?:https?://|www\.|pic\.twitter\.com/)\S*|[\ufe0f\u200b])"
)
_FEWEST_WORDS = 3


def clean_tweet(text: str) -> str:
    """Without retweet marks, handles and links; empty when fewer than three words remain."""
    words = _HANDLE_OR_LINK.sub(" ", _RETWEET.sub("", html.unescape(text).strip())).split()
    return " ".join(words) if len(words) >= _FEWEST_WORDS else ""


def read_tweets(reader: Reader, path: Path) -> Iterator[str]:
    """From one tweet a line, JSON as Twitter's APIs write it, or a table with a `text` column."""
    return filter(None, map(clean_tweet, chain.from_iterable(_texts(reader, f) for f in files_under(path))))


def _texts(reader: Reader, path: Path) -> Iterator[str]:
    if suffix(path) in JSON:
        reader.note(path)
        found = False
        for number, record in _tweets(path, reader.encoding):
            # A retweet's own text is cut short. Notices of deletions have no text at all.
            for wrapper in ("data", "tweet", "retweeted_status", "extended_tweet"):
                record = inner if isinstance(inner := record.get(wrapper), dict) else record
            if name := next((name for name in ("full_text", "text", "tweet") if name in record), None):
                found = True
                yield field(record, name, path, number)[0]
        if not found:
            raise UserError(f"{path}: no line has a `text` or `full_text` field.")
    elif suffix(path) in TABLES:
        reader.note(path)
        yield from (text for _, (text,) in read_columns(path, ["text"], reader.encoding))
    else:
        yield from reader.lines(path)


def _tweets(path: Path, encoding: str) -> Iterator[tuple[int, Record]]:
    """A search's results come in pages: `data` in version 2 of the API, and `statuses` before."""
    for number, record in read_records(path, encoding):
        page = next(
            (record[key] for key in ("data", "statuses") if isinstance(record.get(key), list)), [record]
        )
        yield from ((number, tweet) for tweet in page if isinstance(tweet, dict))
