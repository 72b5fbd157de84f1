import json
import shutil
from html.parser import HTMLParser

import pytest
import yaml

import restyle
from experiments.report.examples import edits, flags
from experiments.report.runs import comparisons
from experiments.report.tables import scores
from experiments.runs.outputs import Outputs
from experiments.style.baselines import formalise_by_rule

HOSTILE = [r"<script>alert(1)</script> & co", r"=1+1 | 50% of $x_1$ \input{a} #2 ~^", "[*] `a` **b**"]


@pytest.fixture
def variant(toy_run, tmp_path):
    """A copy of the toy run with another test BLEU and other settings."""

    def make(bleu, **settings):
        folder = tmp_path / "runs" / str(bleu)
        shutil.copytree(toy_run, folder, ignore=shutil.ignore_patterns("model"))
        config, metrics = (
            yaml.safe_load((folder / name).read_text()) for name in ("config.yaml", "metrics.json")
        )
        for key, value in settings.items():
            config[key] = config[key] | value if isinstance(value, dict) else value
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        (folder / "metrics.json").write_text(
            json.dumps(json.loads((toy_run / "metrics.json").read_text()) | {"test/bleu": bleu})
        )
        return folder

    return make


def test_seeds_share_a_row_and_published_figures_are_marked_as_cited(variant):
    gyafc = {"layout": "gyafc"}
    base = {"recipe": "base", "loss": {"forward_weight": 1, "disc_weight": 0, "cycle_weight": 0}}
    runs = [variant(60 + 2 * seed, seed=seed, data=gyafc) for seed in range(3)] + [
        variant(50, data=gyafc, **base)
    ]
    [comparison] = comparisons(runs)
    rows = {row[0]: row[1:4] for row in scores(comparison).rows}
    assert (rows["paper"][:2], rows["base"][:2]) == (["3", "62.0 ± 2.0"], ["1", "50.0"])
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
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), text.append
    parser.feed(page)
    assert (tags.count("script"), tags.count("b"), tags.count("img")) == (1, 0, 4)
    assert all("".join(text).count(sentence) == 4 for sentence in HOSTILE)
    assert "http" not in page
    assert "paper, loss.forward_weight=0.5" in page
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


def test_only_new_words_are_marked_as_edits():
    assert [text for text, new in edits("c u at noon", "c you at noon.") if new] == ["you", "."]


def test_the_rules_mend_case_slang_contractions_and_punctuation():
    assert (
        formalise_by_rule("lol, u aren't gonna win!!! i'm sooo sure")
        == "You are not going to win! I am so sure."
    )


def test_evaluate_adds_fluency_and_intervals_and_leaves_the_run_as_it_was(toy_run, tiny_gpt2, tmp_path):
    run = shutil.copytree(toy_run, tmp_path / "run")
    before = json.loads((run / "metrics.json").read_text())
    metrics = restyle.evaluate(run, fluency_model=str(tiny_gpt2))
    assert metrics["test/bleu"] == before["test/bleu"]
    rules = "test/baselines/rules/bleu"
    assert metrics[f"{rules}_low"] < metrics[rules] < metrics[f"{rules}_high"]
    assert json.loads((run / "metrics.json").read_text()) == before
    assert "Perplexity" in restyle.report(run, folder=tmp_path).read_text()
    with pytest.raises(restyle.UserError, match="train.lr has no effect"):
        restyle.evaluate(run, "train.lr=1")
