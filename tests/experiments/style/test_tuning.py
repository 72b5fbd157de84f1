"""Tuning the decoding weights, on scripted searches."""

import json
import shutil
from types import SimpleNamespace

import pytest

import restyle
from datamodules.corpus import Corpus, EvalSet, Pairs
from experiments.loading import load_config
from experiments.style.tuning import tune_decoding
from lightning_modules.decoding.beam import Written
from lightning_modules.decoding.decoder import Decoder

REFERENCE = "We will see the car soon today."


def written(tokens, log_prob, length):
    return Written(tuple(tokens), log_prob, length, (0.0,) * len(tokens))


def unsealed(run, folder):
    """A copy, as it was before its checksums were taken."""
    return shutil.copytree(run, folder / "run", ignore=shutil.ignore_patterns("checksums.json"))


@pytest.fixture
def run(toy_run, tmp_path, monkeypatch):
    """Its search finds the reference, which ranks first only with a length penalty above 2."""

    def search(self, texts, style):
        short, long = self.model.subwords.encode(["We will see the car.", REFERENCE])
        return [[written(short, -1.0, 1), written(long, -6.0, 2)] for _ in texts]

    monkeypatch.setattr(Decoder, "search", search)
    return unsealed(toy_run, tmp_path)


def test_only_unset_weights_are_tuned_and_a_users_setting_still_wins(run):
    valid = EvalSet(["we gonna c da car"] * 50, [[REFERENCE] * 50])
    tune_decoding(
        load_config("style", ["decode.fidelity=0"]), Corpus(Pairs(), [valid], [], ([], []), {}), run / "model"
    )
    assert json.loads((run / "model/decoding.json").read_text()) == {"length_penalty": 3, "coverage": 0}
    assert restyle.load(run).rewrite(["we gonna c da car"]) == [REFERENCE]
    assert restyle.load(run, "decode.length_penalty=1").rewrite(["we gonna c da car"]) == [
        "We will see the car."
    ]


def test_a_guide_can_outweigh_bleu_and_has_more_weights_tuned(run, monkeypatch):
    guide = SimpleNamespace(approval=lambda inputs, outputs, style: 100 * (outputs[0] != REFERENCE))
    monkeypatch.setattr("experiments.style.tuning.guide_for", lambda *_: guide)
    valid = EvalSet(["we gonna c da car"] * 50, [[REFERENCE] * 50])
    tune_decoding(load_config("style"), Corpus(Pairs(), [valid], [], ([], []), {}), run / "model")
    assert restyle.load(run).rewrite(["we gonna c da car"]) == ["We will see the car."]
    assert json.loads((run / "model/decoding.json").read_text()).keys() >= {"leftover", "dropping"}


def test_a_model_folder_with_only_the_first_releases_tables_still_rewrites(toy_run, tmp_path):
    card = unsealed(toy_run, tmp_path) / "model/restyle.json"
    tables = json.loads(card.read_text())
    card.write_text(json.dumps({key: tables[key] for key in tables.keys() - {"edits", "odds"}}))
    assert restyle.load(tmp_path / "run").rewrite(["u gotta fix it tmr"]) == ["You must repair it tomorrow."]
