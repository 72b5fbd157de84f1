import numpy as np

from datamodules.statistics.style_odds import StyleOdds
from lightning_modules.decoding.decoder import Decoder
from lightning_modules.self_training.teacher import Teacher
from tests.lightning_modules.decoding.scripts import Scripted, scripted

ODDS = StyleOdds({"damn": -3.0, "crap": -3.0})


class Opinions:
    """A guide that minds a sentence which ends in "of"."""

    def sense_costs(self, inputs, outputs, style):
        return np.zeros(len(outputs))

    def seam_costs(self, inputs, outputs):
        return np.array([5.0 * output.endswith(" of") for output in outputs])


def chosen(proposals, guide=None):
    decoder = scripted(proposals.__getitem__, {"length_penalty": 0}, tables={"leaning": ODDS}).decoder
    texts = list(proposals)
    found = Teacher(decoder.model, guide).chosen(texts, decoder.candidates(texts, 1))
    return {texts[row]: one.text for row, one in found}


def test_a_proposal_that_keeps_the_style_or_loses_a_number_is_passed_over():
    text = "we pay 40 damn it"
    assert chosen({text: [text, "we pay", "we pay 40"]}) == {text: "we pay 40"}
    assert chosen({text: [text, "we pay"]}) == {}


def test_the_guide_overrules_the_generator():
    proposals = {"it is full of crap": ["it is full of", "it is full of it"]}
    assert list(chosen(proposals).values()) == ["it is full of"]
    assert list(chosen(proposals, Opinions()).values()) == ["it is full of it"]


def test_the_half_that_drops_the_least_content_is_kept():
    proposals = {"we go to the damn car": ["we go"], "we see the damn car": ["we see the car"]}
    assert chosen(proposals) == {"we see the damn car": "we see the car"}


def test_it_gives_pairs_of_ids_and_leaves_the_generator_in_training(monkeypatch):
    model = scripted(tables={"leaning": ODDS}).model
    script = scripted(lambda _: ["the car"]).decoder
    model.generator.train().requires_grad_(True)
    monkeypatch.setattr(Decoder, "search", lambda _, *asked: Scripted.search(script, *asked))
    before, after = model.subwords.encode(["the damn car", "the car"])
    pairs = Teacher(model, None).pairs([before])
    assert (pairs.sources, pairs.targets, pairs.styles) == ([before], [tuple(after)], [1])
    assert model.generator.training and model.generator.directions.requires_grad
    model.generator.eval()  # other tests share it
