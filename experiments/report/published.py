"""Figures cited from Tables 3 and 5 of Chawla and Yang (2020). None of them is measured here."""

import csv
from pathlib import Path


def published(domain: str) -> dict[str, dict[str, float]]:
    """Each system's scores on a corpus. The authors' own rows go by the name of the matching recipe."""
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.pop("domain") == domain]
    return {row["system"]: {k: float(v) for k, v in row.items() if v and k != "system"} for row in rows}
