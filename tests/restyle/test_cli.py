"""The command line and the Makefile, in processes of their own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.toy import toy_pairs, write, write_toy_corpus

ROOT = Path(__file__).parents[2]
HEAVY = {"torch", "pytorch_lightning", "transformers", "wandb"}
COMMAND = [sys.executable, "-X", "importtime", "-m", "restyle"]
(INFORMAL, FORMAL), (INFORMAL_2, FORMAL_2) = toy_pairs()[900:902]


def restyle(*words, stdin=b""):
    """The exit status, standard output, messages, and the heavy libraries that were imported."""
    done = subprocess.run([*COMMAND, *map(str, words)], input=stdin, capture_output=True, cwd=ROOT)
    lines = done.stderr.decode().splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}
    messages = "\n".join(line for line in lines if not line.startswith("import time"))
    return done.returncode, done.stdout.decode(), messages, imported & HEAVY


@pytest.mark.parametrize(
    ("spoil", "setting", "cause"),
    [
        (lambda root: None, "train.epoch=2", "Unknown setting train.epoch. Did you mean train.epochs?"),
        (lambda root: (root / "train.formal").unlink(), "seed=1", "train.formal is missing"),
        (lambda root: write(root / "valid.formal", ["a"]), "seed=1", "valid.informal has 20 lines but"),
        (lambda root: None, "data.twitter=nowhere", "data.twitter: nowhere does not exist"),
    ],
)
def test_a_mistake_stops_training_before_any_model_loads(spoil, setting, cause, tmp_path):
    spoil(write_toy_corpus(tmp_path / "data"))
    data = [f"data.root={tmp_path / 'data'}", "data.source=informal", "data.target=formal"]
    status, output, messages, heavy = restyle("train", "style", *data, f"run.dir={tmp_path / 'run'}", setting)
    assert (status, output, heavy) == (2, "", set())
    assert cause in messages
    assert "Traceback" not in messages
    assert not (tmp_path / "run").exists()


def test_help_imports_nothing_heavy():
    status, output, _, heavy = restyle("--help")
    assert (status, heavy) == (0, set())
    assert "rewrite" in output


def test_rewrite_gives_a_line_for_each_line_without_lightning(toy_run):
    stdin = f"\ufeff{FORMAL}\r\n\r\n{FORMAL_2}".encode()
    status, output, messages, heavy = restyle(
        "rewrite", toy_run, "--to", "informal", "decode.beam=1", stdin=stdin
    )
    assert (status, output, messages, heavy) == (0, f"{INFORMAL}\n\n{INFORMAL_2}\n", "", {"torch"})


def test_rewrite_answers_each_line_as_it_arrives(toy_run):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "rewrite", toy_run], cwd=ROOT, text=True, **pipes) as process:
        for line, expected in ((INFORMAL, FORMAL), (INFORMAL_2, FORMAL_2)):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline() == f"{expected}\n"


def test_score_takes_several_references_without_torch(tmp_path):
    texts = {"output": "a b c d e", "first": "x y z w v", "second": "a b c d e"}
    status, output, _, heavy = restyle(
        "score", *(write(tmp_path / n, [t]) for n, t in texts.items()), "--json"
    )
    scores = json.loads(output)
    assert (status, heavy) == (0, set())
    assert (scores["bleu"], scores["nltk_bleu"]) == pytest.approx((100, 100))


def make(*words):
    return subprocess.run(["make", *words], capture_output=True, text=True, cwd=ROOT)


@pytest.mark.parametrize(
    ("target", "source"), [("train-em", "raosudha89/GYAFC-corpus"), ("train-iwslt", "wit3.fbk.eu")]
)
def test_make_without_a_licensed_corpus_says_what_to_do_before_installing(target, source):
    bare = f"PYTHON={sys.executable} -S"  # with no package installed
    done = make(target, "GYAFC=", "IWSLT=", "READY=never-built", bare)
    assert done.returncode != 0
    assert source in done.stderr
    assert "Traceback" not in done.stderr
    assert "pip" not in done.stdout


def test_make_passes_a_path_as_it_is():
    path = """my "data" $HOME `id`; it's"""
    done = make(
        "--silent",
        "train-fr",
        f"GYAFC={path}",
        "READY=Makefile.ready",
        "-o",
        "Makefile.ready",
        "RESTYLE=echo",
    )
    assert f"train fr data.root={path} data.twitter= data.bookcorpus=" in done.stdout


def test_make_help_lists_the_targets():
    assert {"demo", "train-em", "train-fr", "test", "smoke"} <= set(make("help").stdout.split())


def test_score_warns_of_a_mismatch_and_compares_two_systems(tmp_path):
    texts = {
        "ours": "it is very good .",
        "reference": "It is very good.",
        "theirs": "No.",
        "source": "its good",
    }
    ours, reference, theirs, source = (write(tmp_path / name, [text] * 9) for name, text in texts.items())
    _, output, messages, _ = restyle(
        "score", ours, reference, "--against", theirs, "--source", source, "--json"
    )
    scores = json.loads(output)
    assert "outputs look tokenised" in messages
    assert scores["bleu"] < 70 < 99.9 < scores["normalised_bleu"]
    assert (scores["bleu_p"] < 0.01, scores["length_ratio"]) == (True, 2.5)


def test_a_sheet_made_from_a_run_and_a_file_reads_back(toy_run, toy_corpus, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert restyle("sheet", sheet, toy_run, toy_corpus / "test.informal", "--size", 4)[0] == 0
    filled = write(tmp_path / "filled.csv", [sheet.read_text().replace('"","",""', "6,5,0")])
    found = json.loads(restyle("ratings", tmp_path / "sheet.key.json", filled, "--json")[1])
    assert found["means"][str(toy_run)] == {"content": 6, "fluency": 5, "formality": 0}
