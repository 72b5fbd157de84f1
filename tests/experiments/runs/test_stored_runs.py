"""Runs that restyle 0.3.0 wrote, on toy corpora and part of the sample, with some of their outputs."""

import json
import shutil
from pathlib import Path

import pytest

import restyle
from experiments.runs.folder import RunFolder
from restyle import UserError
from tests.toy import toy_pairs, write_sentiment, write_toy_corpus

RUNS = ["style", "unpaired", "fst", "combined"]
PHRASES = ["data.root=phrases", "data.source=zh", "data.target=en", "seed=2", "train.max_minutes=0"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("run", RUNS)
def test_it_gives_the_same_outputs(run):
    model = restyle.load(run)
    for case in json.loads(Path("outputs.json").read_bytes())[run]:
        made = model.rewrite(case["inputs"], case["to"]) if "to" in case else model.translate(case["inputs"])
        assert made == case["outputs"]


@pytest.mark.parametrize("run", RUNS[:3])
def test_it_is_scored_again_on_its_own_sets(run, tiny_gpt2):
    shutil.rmtree("phrases")
    write_sentiment(Path("reviews"))  # Li et al.'s BLEU needs more of this corpus than the run kept
    scores, own = restyle.evaluate(run, fluency_model=str(tiny_gpt2)), RunFolder(run).metrics()
    for key in own.keys() & {"valid/bleu", "test/bleu", "test/li_bleu", "test/reverse/accuracy"}:
        assert scores[key] == pytest.approx(own[key])


def test_its_command_finds_it_finished_and_sees_a_change_of_data(capsys):
    restyle.train("fst", *PHRASES, "run.dir=fst")
    write_toy_corpus(Path("toy"))
    restyle.train("style/config.yaml")
    assert capsys.readouterr().err.count("already finished") == 2
    Path("toy/unlabeled.formal").unlink()
    with pytest.raises(UserError, match="toy/unlabeled.formal is gone"):
        restyle.train("style/config.yaml")


def test_an_unfinished_one_keeps_its_split_however_often_it_is_resumed():
    inputs = Path("fst/outputs/test.input.txt").read_text()
    for _ in range(2):
        Path("fst/metrics.json").unlink()
        restyle.train("fst", *PHRASES, "run.dir=fst", "wandb.mode=disabled")
        assert Path("fst/outputs/test.input.txt").read_text() == inputs


def test_it_is_reported_and_trained_on_from(toy_settings):
    page = restyle.report(*RUNS, folder="report").read_text()
    assert all(title in page for title in ("informal to formal", "negative to positive", "zh to en"))
    run = restyle.train("style", *toy_settings, "model.name=style", "train.lr=1e-7", "wandb.mode=disabled")
    informal, formal = toy_pairs()[900]
    assert restyle.load(run).rewrite([informal]) == [formal]
