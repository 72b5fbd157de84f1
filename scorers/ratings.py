"""Human evaluation (Section 4.3): a blinded rating sheet, and what filled copies of it say."""

import csv
import json
import random
import statistics
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from restyle_io.atomic import new_path, write_json
from restyle_io.errors import UserError
from restyle_io.tables import read_columns

SCALES = {"content": range(1, 7), "fluency": range(1, 6), "formality": range(-3, 4)}
HEADINGS = {name: f"{name} ({scale[0]} to {scale[-1]})" for name, scale in SCALES.items()}
_INSTRUCTIONS = (
    "Rate every rewrite with whole numbers.",
    "Content: does it say what the source says? 6 is completely equivalent, 1 completely dissimilar.",
    "Fluency: is it clear and easy to understand? 5 is perfect, 1 incomplete.",
    "Formality: 3 is very formal, 0 neutral, -3 very informal.",
)

Ratings = dict[str, dict[str, int]]  # one rater's, by item and scale


def export_sheet(
    sheet: Path, inputs: Sequence[str], systems: Mapping[str, Sequence[str]], size: int, seed: int
) -> Path:
    """Write every system's rewrites of one sample of inputs, shuffled. Returns the key to their authors."""
    key = sheet.with_suffix(".key.json")
    if taken := next((path for path in (sheet, key) if path.exists()), None):
        raise UserError(f"{taken} exists, and may belong to ratings already made. Choose another name.")
    rng = random.Random(seed)
    items = [
        (name, line) for line in rng.sample(range(len(inputs)), min(size, len(inputs))) for name in systems
    ]
    rng.shuffle(items)
    # The ids differ between sheets, so that one sheet cannot be read with another's key.
    tag = random.Random(repr((items, [systems[name][line] for name, line in items]))).randrange(16**4)
    named = {f"item-{tag:04x}-{number}": item for number, item in enumerate(items, 1)}
    write_json(key, {item: {"system": name, "line": line + 1} for item, (name, line) in named.items()})
    # Excel reads a CSV file as UTF-8 only if it has a byte-order mark.
    with new_path(sheet) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerows([line] for line in _INSTRUCTIONS)
        writer.writerow(["item", "source", "rewrite", *HEADINGS.values()])
        for item, (name, line) in named.items():
            writer.writerow([item, _as_text(inputs[line]), _as_text(systems[name][line]), "", "", ""])
    return key


def _as_text(sentence: str) -> str:
    """An apostrophe stops a spreadsheet from taking a sentence for a formula, a number or a date."""
    return sentence if sentence[:1].isalpha() else f"'{sentence}"


def summarise(key: Path, sheets: Sequence[Path], encoding: str = "utf-8") -> dict[str, Any]:
    """Each system's means, and each scale's ICC(2,k) if there are several sheets. A sheet is one rater's."""
    try:
        system_of = {item: about["system"] for item, about in json.loads(key.read_bytes()).items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{key} is not the key file that came with the sheet.") from None
    raters = [_read_sheet(sheet, system_of, encoding) for sheet in sheets]
    means = {
        system: {
            scale: statistics.fmean(r[item][scale] for r in raters for item in r if system_of[item] == system)
            for scale in SCALES
        }
        for system in sorted(set(system_of.values()))
    }
    tables = {scale: [[rater[item][scale] for rater in raters] for item in system_of] for scale in SCALES}
    return {"raters": len(raters), "means": means, "icc2k": {scale: icc2k(t) for scale, t in tables.items()}}


def icc2k(table: Sequence[Sequence[int]]) -> float | None:
    """From a row for each item and a column for each rater. None where it is undefined."""
    if len(table[0]) < 2 or len(table) < 3 or len({sum(row) for row in table}) < 2:
        return None
    try:
        import pandas
        import pingouin
    except ImportError:
        raise UserError("ICC needs pingouin: install restyle with its `ratings` extra.") from None
    cells = [(item, rater, value) for item, row in enumerate(table) for rater, value in enumerate(row)]
    frame = pandas.DataFrame(cells, columns=["item", "rater", "value"])
    with warnings.catch_warnings(action="ignore"):  # its F-tests divide by zero when raters agree exactly
        found = pingouin.intraclass_corr(frame, "item", "rater", "value")
    return float(found.set_index("Type").ICC["ICC(A,k)"])


def _read_sheet(sheet: Path, items: Mapping[str, str], encoding: str) -> Ratings:
    ratings: Ratings = {}
    for line, (item, *cells) in read_columns(sheet, ["item", *HEADINGS.values()], encoding, "--encoding"):
        item = item.strip().lower()
        if item not in items or item in ratings:
            raise UserError(
                f"{sheet}, line {line}: {item!r} {'comes twice' if item in ratings else 'is not in the key'}."
            )
        ratings[item] = {
            name: _rating(f"{sheet}, line {line}", name, cell)
            for name, cell in zip(SCALES, cells, strict=True)
        }
    if missing := [item for item in items if item not in ratings]:
        raise UserError(f"{sheet} lacks {len(missing)} rows, such as {missing[0]}.")
    return ratings


def _rating(place: str, scale: str, cell: str) -> int:
    spelt = cell.strip().lstrip("'+").replace("−", "-").replace(",", ".")
    for value in SCALES[scale]:
        if spelt in (f"{value}", f"{value}.0", f"{value}.00"):
            return value
    raise UserError(f"{place}: {HEADINGS[scale]} needs a whole number in that range, not {cell!r}.")
