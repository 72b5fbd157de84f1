import base64
import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest
import yaml

import restyle
from experiments.loading import RECORD
from experiments.report.charts import charts
from experiments.report.examples import flags
from experiments.report.runs import comparisons
from experiments.report.tables import scores
from experiments.runs.outputs import Outputs
from experiments.style.baselines import formalise_by_rule
from tests.toy import write

HOSTILE = [r"<script>alert(1)</script> & co", r"=1+1 | 50% of $x_1$ \input{a} #2 ~^", "[*] `a` **b**"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).parents[1] / "runs/format-1.tar.xz", folder, filter="data")
    return folder


@pytest.fixture
def variant(stored, tmp_path):
    """A copy of a stored run with another test BLEU, and other settings and metrics."""

    def make(bleu, metrics=(), **settings):
        folder = tmp_path / "runs" / str(bleu)
        shutil.copytree(stored / "style", folder, ignore=shutil.ignore_patterns("model"))
        config = yaml.safe_load((folder / "config.yaml").read_text())
        for key, value in settings.items():
            config[key] = config[key] | value if isinstance(value, dict) else value
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        recorded = json.loads((folder / "metrics.json").read_text())
        (folder / "metrics.json").write_text(json.dumps(recorded | {"test/bleu": bleu} | dict(metrics)))
        return folder

    return make


def rows_of(report):
    """The first table of report.md, by system and column."""
    lines = report.with_suffix(".md").read_text().split("\n\n")[1].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_runs_on_other_text_are_not_seeds_and_are_named_by_what_differs(variant, tmp_path):
    def on(pairs, bleu, path="train"):
        record = {RECORD: {"data": {path: f"hash of {pairs}"}}}
        return variant(bleu, {"train/pairs": pairs}, seed=bleu, **record)

    rows = rows_of(restyle.report(on(100, 1), on(400, 4), on(400, 6, "moved"), folder=tmp_path))
    assert (rows["100 pairs"]["BLEU"], rows["400 pairs"]["BLEU"]) == ("1.0", "5.0 ± 1.4")
    assert "1" in rows_of(restyle.report(tmp_path / "runs/1", folder=tmp_path))


def test_a_log_axis_is_labelled_with_the_values_tried(variant):
    [comparison] = comparisons([variant(n, train={"lr": 10.0**-n}) for n in (2, 3, 4)])
    image = base64.b64decode(next(charts(comparison)).address.partition(",")[2]).decode()
    assert {"0.01", "0.001", "0.0001"} < set(re.findall(r"<!-- (.*?) -->", image))
    assert "mathdefault" not in image


def test_removed_and_new_words_are_marked_and_latex_names_its_package(variant, tmp_path):
    Outputs(["lol c u 在这"], ["c you 在这"], []).write((run := variant(1)) / "outputs", "test")
    assert (
        "<del>lol </del>c <del>u</del><ins>you</ins> 在这" in restyle.report(run, folder=tmp_path).read_text()
    )
    assert r"\usepackage{xeCJK}" in (tmp_path / "report.tex").read_text()


def test_a_file_of_the_users_is_never_replaced(variant, tmp_path):
    (tmp_path / "report.tex").write_text("mine")
    with pytest.raises(restyle.UserError, match="report.tex is not as restyle wrote it"):
        restyle.report(variant(1), folder=tmp_path)
    assert (tmp_path / "report.tex").read_text() == "mine" and not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("kind", ["style", "unpaired", "fst"])
def test_another_systems_file_is_scored_as_the_run_was(kind, stored, tmp_path):
    theirs = shutil.copy(stored / kind / "outputs/test.txt", tmp_path / "theirs.txt")
    rows = rows_of(restyle.report(stored / kind, theirs, folder=tmp_path))
    [ours] = [row for row in rows.values() if row["Runs"]]
    columns = ours.keys() & {"BLEU", "chrF", "Accuracy", "Copied"}
    assert len(columns) > 1 and all(rows["theirs.txt"][column] == ours[column] for column in columns)
    with pytest.raises(restyle.UserError, match="short.txt has 1 lines, and must match one test set"):
        restyle.report(stored / kind, write(tmp_path / "short.txt", ["a"]), folder=tmp_path)


def test_seeds_share_a_row_and_published_figures_are_marked_as_cited(variant):
    gyafc = {"layout": "gyafc"}
    base = {"recipe": "base", "loss": {"forward_weight": 1}, "train": {"noised": 0, "back_translated": 0}}
    runs = [variant(60 + 2 * seed, seed=seed, data=gyafc) for seed in range(3)] + [
        variant(50, data=gyafc, **base)
    ]
    [comparison] = comparisons(runs)
    rows = {row[0]: row[1:4] for row in scores(comparison).rows}
    assert (rows["recipe=best"][:2], rows["base"][:2]) == (["3", "62.0 ± 2.0"], ["1", "50.0"])
    assert (rows["Target"][1], rows["paper (cited)"]) == ("100.0", ["", "", "76.52"])
    assert {"SimpleCopy", "Rule-based"} < set(rows)


def test_runs_on_other_test_sets_are_never_averaged_or_tabled_together(variant):
    first, second = variant(1), variant(2, seed=2)
    Outputs(["x"], ["y"], [["z"]]).write(second / "outputs", "test")
    assert len(comparisons([first.parent])) == 2


def test_sentences_stay_text_in_the_page_and_the_tables(variant, tmp_path):
    runs = [variant(n, loss={"forward_weight": n / 10}, data={"source": "<b>$_"}) for n in (5, 9)]
    for run in runs:
        Outputs(HOSTILE, HOSTILE[::-1], [HOSTILE]).write(run / "outputs", "test")
    page, tags, text = restyle.report(*runs, folder=tmp_path).read_text(), [], []
    page = re.sub("<del>.*?</del>", "", page)
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed(page)
    assert (tags.count("script"), tags.count("b"), tags.count("img")) == (1, 0, 4)
    assert all("".join(text).count(sentence) == 4 for sentence in HOSTILE)
    assert "http" not in page
    assert "<td>loss.forward_weight=0.5</td>" in page
    assert r"\<script\>alert(1)\</script\> \& co" in (tmp_path / "report.md").read_text()
    latex = (tmp_path / "report.tex").read_text()
    assert r"=1+1 \textbar{} 50\% of \$x\_1\$ \textbackslash{}input\{a\} \#2 \textasciitilde{}\^{}" in latex


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ("Ask Ann at 10.", []),
        ("Ask Anna at 10.", ["changed name or number"]),
        ("Ask Ann at at 100.", ["changed name or number", "repetition"]),
        ("ask Ann at 10", ["unchanged"]),
    ],
)
def test_detectable_errors_are_flagged(output, found):
    assert flags("ask Ann at 10", output) == found


def test_the_rules_mend_case_slang_contractions_and_punctuation():
    assert (
        formalise_by_rule("lol, u aren't gonna win!!! i'm sooo sure")
        == "You are not going to win! I am so sure."
    )


def test_evaluate_adds_the_judges_in_reach_and_leaves_the_run_as_it_was(stored, tiny_gpt2, tmp_path, capsys):
    run = shutil.copytree(stored / "style", tmp_path / "run")
    before = json.loads((run / "metrics.json").read_text())
    metrics = restyle.evaluate(run, fluency_model=tiny_gpt2)
    assert "test/j" not in metrics and capsys.readouterr().err.count("No meaning score and no j.") == 1
    assert metrics["test/bleu"] == pytest.approx(before["test/bleu"])
    rules = "test/baselines/rules/bleu"
    assert metrics[f"{rules}_low"] < metrics[rules] < metrics[f"{rules}_high"]
    assert json.loads((run / "metrics.json").read_text()) == before
    assert (
        rows_of(restyle.report(run, folder=tmp_path))["run"]["Perplexity"]
        == f"{metrics['test/perplexity']:.1f}"
    )
    with pytest.raises(restyle.UserError, match="train.lr has no effect"):
        restyle.evaluate(run, "train.lr=1")
