"""Writing a report's three files."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from experiments.report import examples, tables
from experiments.report.charts import charts
from experiments.report.runs import comparisons
from restyle_io.atomic import write_text

_NOTE = "Test scores: mean ± standard deviation over runs that differ only in seed."
_CITED = "Cited rows are from Chawla and Yang (2020), with their own style judge, and were not measured here."
_MOST_OUTPUTS = 20_000  # for each test set; a browser slows down beyond this


def write_report(runs: Sequence[Path], folder: Path) -> Path:
    """`report.html`, `report.md` and `report.tex`, with a section for each test set. Returns the page."""
    sections, markdown, latex = [], [], []
    for comparison in comparisons(runs):
        scores, samples = tables.scores(comparison), tables.samples(comparison)
        note = f"{_NOTE} {_CITED}" if comparison.domain else _NOTE
        title = tables.markdown_text(comparison.title)
        markdown += [f"## {title}", scores.markdown(), note, samples.markdown()]
        latex += [f"% {' '.join(comparison.title.split())}\n% {note}", scores.latex(), samples.latex()]
        signed = comparison.first.metrics.items()
        sections.append(
            {
                "comparison": comparison,
                "scores": scores,
                "note": note,
                "charts": list(charts(comparison)),
                "signatures": {
                    found[1]: v for k, v in signed if (found := re.fullmatch(r"test/(\w+)_signature", k))
                },
                "shown": min(len(comparison.first.test.inputs), _MOST_OUTPUTS // len(comparison.systems)),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    write_text(
        folder / "report.html",
        environment.get_template("page.html").render(sections=sections, examples=examples),
    )
    write_text(folder / "report.md", "\n\n".join(markdown) + "\n")
    write_text(folder / "report.tex", "\n\n".join(["% Needs \\usepackage{booktabs}.", *latex]) + "\n")
    return folder / "report.html"
