"""N-gram models as ARPA files, which KenLM, SRILM and OpenGrm read and write."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from restyle_io.errors import UserError
from restyle_io.lines import write_lines
from restyle_text.arrays import BOS, EOS, MARKERS, UNK, Vocabulary
from restyle_text.ngram.model import Level, NgramModel, from_levels, ngrams
from restyle_text.ngram.symbols import symbols, word_of

_NATS = -math.log(10)  # a cost, for each unit of an ARPA file's base-10 logarithm
_SECTION = re.compile(r"\\(\d+)-grams:")
_DECLARED = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_FIELD = re.compile(r"[^ \t]+")
_MARKER_IDS = {marker: index for index, marker in enumerate(MARKERS)} | {"<UNK>": UNK}

Table = dict[tuple[int, ...], tuple[float, float]]  # an n-gram's cost and back-off cost


def write_arpa(path: Path, model: NgramModel, vocabulary: Vocabulary) -> None:
    names, header, body = symbols(vocabulary), ["\\data\\"], []
    for order, entries in groupby(ngrams(model), key=lambda entry: len(entry[0])):
        lines = [
            f"{-99 if ngram == (BOS,) else cost / _NATS:.7g}\t{' '.join([names[token] for token in ngram])}"
            + (f"\t{backoff / _NATS:.7g}" if backoff else "")
            for ngram, cost, backoff in entries
        ]
        header.append(f"ngram {order}={len(lines)}")
        body += ["", f"\\{order}-grams:", *lines]
    write_lines(path, [*header, *body, "", "\\end\\"])


def read_arpa(lines: Iterable[str], origin: Path, known: Vocabulary) -> tuple[NgramModel, Vocabulary]:
    """The model, over `known` and then the file's other words. A word that it lacks costs as `<unk>`."""
    ids = dict(known.ids)
    tables: list[Table] = []
    for order, names, cost, backoff in _entries(lines, origin):
        ngram = tuple(
            _MARKER_IDS[name]
            if name in _MARKER_IDS
            else ids.setdefault(word_of(name), len(MARKERS) + len(ids))
            for name in names
        )
        tables += [{} for _ in range(order - len(tables))]
        tables[order - 1][ngram] = cost, backoff
    if not tables or (EOS,) not in tables[0]:
        raise UserError(f"{origin} has no 1-gram for </s>, so it cannot score sentences.")
    rarest = max(cost for ngram, (cost, _) in tables[0].items() if ngram != (BOS,))
    unknown_cost, _ = tables[0].get((UNK,), (rarest, 0.0))
    for token in range(len(MARKERS) + len(ids)):
        tables[0].setdefault((token,), (unknown_cost, 0.0))
    for table in reversed(tables[1:]):
        for ngram in table:
            _restore(tables, ngram[1:])
            _restore(tables, ngram[:-1])
    return from_levels(list(_levels(tables))), Vocabulary(ids)


def _entries(lines: Iterable[str], origin: Path) -> Iterator[tuple[int, list[str], float, float]]:
    order, missing = 0, dict[int, int]()
    for number, line in enumerate((line.strip(" \t") for line in lines), 1):
        if section := _SECTION.fullmatch(line):
            order = int(section[1])
            if order not in missing or order > len(missing):
                raise UserError(f"{origin}, line {number}: the \\data\\ section does not list {order}-grams.")
        elif line == "\\end\\":
            break
        elif not order and (declared := _DECLARED.fullmatch(line)):
            missing[int(declared[1])] = int(declared[2])
        elif order and line:
            fields = _FIELD.findall(line)
            try:
                cost, backoff = (float(field) * _NATS for field in (fields[0], *(fields[order + 1 :] or "0")))
                if len(fields) <= order or math.isnan(cost + backoff):
                    raise ValueError
            except ValueError:
                raise UserError(
                    f"{origin}, line {number}: expected a log-probability and {order} word(s)."
                ) from None
            missing[order] -= 1
            yield order, fields[1 : order + 1], min(cost, -99 * _NATS), min(backoff, -99 * _NATS)
    if not order:
        raise UserError(f"{origin} is not an ARPA file: it has no \\1-grams: section.")
    if wrong := [order for order, count in missing.items() if count]:
        raise UserError(f"{origin} does not hold as many {wrong[0]}-grams as it declares. Is it cut short?")


def _restore(tables: list[Table], ngram: tuple[int, ...]) -> float:
    """An n-gram's cost. If pruning removed one that a longer n-gram needs, backing off gives it back."""
    table = tables[len(ngram) - 1]
    if ngram not in table:
        _, backoff = tables[len(ngram) - 2].get(ngram[:-1], (0.0, 0.0))
        table[ngram] = backoff + _restore(tables, ngram[1:]), 0.0
    return table[ngram][0]


def _levels(tables: list[Table]) -> Iterator[Level]:
    below: dict[tuple[int, ...], int] = {(): 0}
    for table in tables:
        ordered = sorted(table)
        history, suffix, token = (
            np.array([(below[g[:-1]], below[g[1:]], g[-1]) for g in ordered], int).reshape(-1, 3).T
        )
        cost, backoff = np.array([table[ngram] for ngram in ordered]).reshape(-1, 2).T
        yield Level(history, suffix, token, cost, backoff * (table is not tables[-1]))
        below = {ngram: row for row, ngram in enumerate(ordered)}
