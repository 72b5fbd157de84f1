"""Writing a report's three files."""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from experiments.report import examples, tables
from experiments.report.charts import charts
from experiments.report.others import Given, compare_all
from experiments.report.runs import Comparison
from restyle_io.atomic import check_replaceable, publish
from restyle_text.diff import edits

_NOTE = "Test scores: mean ± standard deviation over runs that differ only in seed."
_CITED = "Cited rows are from Chawla and Yang (2020), with their own style judge, and were not measured here."
_JUDGES_DIFFER = "These runs have different judges of style. `--judge` gives all rows the same."
_MOST_OUTPUTS = 20_000  # for each test set; a browser slows down beyond this


def write_report(systems: Sequence[Path], folder: Path, given: Given) -> Path:
    """`report.html`, `report.md` and `report.tex`, with a section for each test set. Returns the page."""
    sections, markdown, latex = [], [], []
    paths = [folder / f"report.{suffix}" for suffix in ("html", "md", "tex")]
    check_replaceable(*paths)
    for comparison in compare_all(systems, given):
        scores, samples = tables.scores(comparison), tables.samples(comparison)
        note = _note(comparison)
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
    page = environment.get_template("page.html").render(sections=sections, examples=examples, edits=edits)
    texts = page, "\n\n".join(markdown) + "\n\n", "\n\n".join([tables.latex_needs("".join(latex)), *latex])
    publish(dict(zip(paths, texts, strict=True)))
    return paths[0]


def _note(comparison: Comparison) -> str:
    differ = any(
        len({run.metrics.get(f"test/{score}_signature") for run in comparison.runs} - {None}) > 1
        for score in ("accuracy", "style")
    )
    return " ".join([_NOTE, *[_CITED] * bool(comparison.domain), *[_JUDGES_DIFFER] * differ])
