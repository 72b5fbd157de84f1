"""The ratings here are synthetic."""

import csv

import pytest

from restyle_io.errors import UserError
from scorers.ratings import export_sheet, icc2k, summarise

INPUTS = ["=1+1 lol", "+44 ok", "@bo hi", '<script>"x", y', "-_- é", "plain"]
SYSTEMS = {"upper": [line.upper() for line in INPUTS], "same": INPUTS}


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def filled(sheet, path, shift=0, spell=str, delimiter=",", change=lambda rows: rows):
    """A rater who gives rewritten lines 5, 4 and 2, and unchanged ones 3, 2 and -2, plus `shift`."""
    rows = rows_of(sheet)
    rated = [
        [*row[:3], *(spell(v + shift) for v in ((3, 2, -2) if row[1] == row[2] else (5, 4, 2)))]
        for row in rows[5:]
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows[:5] + change(rated))
    return path


@pytest.fixture
def sheet(tmp_path):
    export_sheet(tmp_path / "sheet.csv", INPUTS, SYSTEMS, size=100, seed=1)
    return tmp_path / "sheet.csv"


def test_a_sheet_is_blind_seeded_and_holds_no_formula(sheet, tmp_path):
    rows = rows_of(sheet)[5:]
    assert sorted(row[2].removeprefix("'") for row in rows) == sorted(INPUTS + SYSTEMS["upper"])
    assert not any(cell.startswith(tuple("=+-@")) or cell in SYSTEMS for row in rows for cell in row)
    for seed in (1, 2):
        export_sheet(tmp_path / f"{seed}.csv", INPUTS, SYSTEMS, size=100, seed=seed)
    assert rows_of(tmp_path / "1.csv") == rows_of(sheet) != rows_of(tmp_path / "2.csv")
    with pytest.raises(UserError, match="exists"):
        export_sheet(sheet, INPUTS, SYSTEMS, size=100, seed=3)


def test_sheets_saved_and_sorted_in_a_spreadsheet_give_each_systems_means(sheet, tmp_path):
    european = {"spell": lambda v: f"{v},0".replace("-", "−"), "delimiter": ";", "change": sorted}
    sheets = [filled(sheet, tmp_path / "a.csv"), filled(sheet, tmp_path / "b.csv", 1, **european)]
    found = summarise(sheet.with_suffix(".key.json"), sheets)
    assert found["means"]["upper"] == {"content": 5.5, "fluency": 4.5, "formality": 2.5}
    assert found["means"]["same"] == {"content": 3.5, "fluency": 2.5, "formality": -1.5}
    # Items have mean square 24/11, raters 6, and the error none.
    assert found["icc2k"]["content"] == pytest.approx((24 / 11) / (24 / 11 + 6 / 12))


def test_icc_matches_the_example_of_shrout_and_fleiss():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc2k(table) == pytest.approx(0.62, abs=0.005)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"shift": 2}, r"line \d+: content \(1 to 6\) needs a whole number in that range, not '7'"),
        ({"spell": lambda v: ""}, "line 6: content"),
        ({"change": lambda rows: rows[1:]}, "lacks 1 rows"),
        ({"change": lambda rows: rows + rows[:1]}, "line 18: .* comes twice"),
    ],
)
def test_a_badly_filled_sheet_names_the_cause(settings, message, sheet, tmp_path):
    with pytest.raises(UserError, match=message):
        summarise(sheet.with_suffix(".key.json"), [filled(sheet, tmp_path / "a.csv", **settings)])
