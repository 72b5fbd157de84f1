from dataclasses import replace

import pytest
import sacrebleu

from datamodules.config import StyleDataConfig
from datamodules.readers.style import read_corpus
from experiments.style.judges import Judges
from experiments.style.scoring import Scoring
from restyle_io.errors import UserError
from scorers.judge import Judge
from scorers.neural.panel import Panel
from scorers.suite import Task
from tests.toy import write, write_gyafc, write_sentiment

SENTIMENT = StyleDataConfig(layout="sentiment", source="negative", target="positive")
GYAFC = StyleDataConfig(layout="gyafc", domain="em", source="informal", target="formal")


def score_copying(config, root):
    corpus, styles = read_corpus(replace(config, root=str(root)), 0), (config.source, config.target)
    judges, held = Judges(Panel(), Judge.train(styles, [["bad u"], ["good You"]])), corpus.for_scoring()
    return Scoring(held, styles, styles, lambda lines, _: list(lines), str, judges, root / "outputs").run()


def test_four_references_serve_every_bleu_but_lis(tmp_path):
    alone = score_copying(SENTIMENT, write_sentiment(tmp_path))
    inputs, references = [], [[], [], [], []]
    for label in (0, 1):
        inputs += (lines := (tmp_path / f"sentiment.test.{label}").read_text().splitlines())
        for number, (old, new) in enumerate([("was", "is"), ("the", "a"), (" .", " !"), (" d ", " x ")]):
            references[number] += (rewrites := [f"{line.replace(old, new).upper()} yes" for line in lines])
            write(tmp_path / "multiref" / f"reference{number}.{label}", rewrites)
    metrics = score_copying(SENTIMENT, tmp_path)
    expected = sacrebleu.corpus_bleu(inputs, references, lowercase=True).score
    assert 50 < expected < 100 and metrics["test/lowercase_bleu"] == pytest.approx(expected)
    assert metrics["test/li_bleu"] == alone["test/li_bleu"] > 0

    write(tmp_path / "multiref" / "reference2.1", ["one", "two"])
    with pytest.raises(UserError, match=r"reference2\.1 has 2 rewrites for 3 test sentences"):
        score_copying(SENTIMENT, tmp_path)


def test_the_headline_set_is_scored_once_and_recorded_under_both_names(tmp_path, monkeypatch):
    scored, measure = [], Task.measure
    monkeypatch.setattr(Task, "measure", lambda task, *args: scored.append(task) or measure(task, *args))
    metrics = score_copying(GYAFC, write_gyafc(tmp_path))
    assert metrics["test/baselines/rules/chrf"] == metrics["test/em/baselines/rules/chrf"] > 0
    assert len({id(task) for task in scored}) == len({tuple(task.inputs) for task in scored})
    assert (tmp_path / "outputs/test.txt").read_text() == (tmp_path / "outputs/test.em.txt").read_text()
