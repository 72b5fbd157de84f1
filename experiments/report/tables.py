"""The tables of a report, as rows of text, and their Markdown and LaTeX forms."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

import regex
from tabulate import tabulate

from experiments.report.published import published
from experiments.report.runs import Comparison
from experiments.style.summary import TITLES

BASELINES = {"copy": "SimpleCopy", "rules": "Rule-based", "target": "Target"}
_SAMPLES = 3
_CJK = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u3000-\u30ff\uff00-\uffef]")
_BEYOND_LATIN = regex.compile(r"[^\x00-\u017f\u2010-\u2026€]")  # which pdfLaTeX reads by itself


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        header, *rows = ([markdown_text(cell) for cell in row] for row in (self.header, *self.rows))
        return tabulate(rows, header, "pipe", disable_numparse=True)

    def latex(self) -> str:
        table = tabulate(self.rows, self.header, "latex_booktabs", disable_numparse=True)
        # After a row's `\\`, a bracket or a star would be read as its argument.
        table = re.sub(r"(?m)^(\s*)([\[*])", r"\1{\2}", table)
        return table.replace("±", r"$\pm$").replace("|", r"\textbar{}")


def latex_needs(text: str) -> str:
    """A comment that names what the including document must load."""
    needs = [r"% Needs \usepackage{booktabs}."]
    if _CJK.search(text):
        needs.append(r"% For its Chinese, Japanese or Korean: \usepackage{xeCJK}, under XeLaTeX.")
    if _BEYOND_LATIN.search(_CJK.sub("", text)):
        needs.append(
            r"% For its other characters: \usepackage{fontspec} and a font with them, under XeLaTeX."
        )
    return "\n".join(needs)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(text.split()))


def scores(comparison: Comparison) -> Table:
    """Baselines, then each system's mean and standard deviation over its seeds, then cited figures."""
    runs = comparison.runs
    columns = [key for key in TITLES if any(f"test/{key}" in run.metrics for run in runs)]

    def known(prefix: str, key: str) -> list[float]:
        return [run.metrics[f"{prefix}/{key}"] for run in runs if f"{prefix}/{key}" in run.metrics][:1]

    rows = [
        [title, "", *(_cell(known(f"test/baselines/{name}", key), key) for key in columns)]
        for name, title in BASELINES.items()
        if known(f"test/baselines/{name}", "copy_rate")
    ]
    for name, seeds in comparison.systems.items():
        values = (
            [run.metrics[f"test/{key}"] for run in seeds if f"test/{key}" in run.metrics] for key in columns
        )
        rows.append([name, str(len(seeds)) if seeds[0].settings else "", *map(_cell, values, columns)])
    for name, cited in published(comparison.domain).items():
        rows.append([f"{name} (cited)", "", *(f"{cited[key]:g}" if key in cited else "" for key in columns)])
    return Table(["System", "Runs", *(TITLES[key] for key in columns)], rows)


def samples(comparison: Comparison) -> Table:
    """The first few test sentences as each system wrote them, like the paper's Table 4."""
    test, rows = comparison.first.test, []
    for line, source in enumerate(test.inputs[:_SAMPLES]):
        rows.append(["Source", source])
        rows += [[name, seeds[0].test.outputs[line]] for name, seeds in comparison.systems.items()]
        rows += [["Reference", lines[line]] for lines in test.references[:1]]
    return Table(["System", "Sentence"], rows)


def _cell(values: Sequence[float], key: str) -> str:
    digits = 2 if key == "length_ratio" else 1
    spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.{digits}f}{spread}" if values else ""
