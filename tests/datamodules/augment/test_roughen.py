import random

import pytest

from datamodules.augment import roughen
from datamodules.augment.roughen import Roughener

PAIRS = [("i recieve the parcel", "I receive the parcel."), ("they deceive us", "They deceive us.")]
VOCABULARY = [" parcel", " Oslo", " lute", " Lute", "ish", "?!"]


def made(monkeypatch, **rates):
    for name in ("_JOINED", "_RARE", "_COINED", "_FINISHED", "_MISSPELT", "_BARE", "_SWAPPED", "_COMMON"):
        monkeypatch.setattr(roughen, name, rates.get(name, 0))
    sources, targets = Roughener(*zip(*PAIRS, strict=True), VOCABULARY).pairs(200, random.Random(0))
    assert len(sources) == 200
    return set(zip(sources, targets, strict=True))


def test_a_slip_seen_in_one_word_is_made_in_others_and_the_target_stays(monkeypatch):
    pairs = made(monkeypatch, _MISSPELT=1)
    assert {target for _, target in pairs} == {target for _, target in PAIRS}
    assert ("they decieve us", "They deceive us.") in pairs


def test_an_unknown_word_stands_on_both_sides_and_only_a_name_gains_a_capital(monkeypatch):
    assert {pair for pair in made(monkeypatch, _RARE=1) if "recieve" in pair[0]} == {
        ("i recieve the oslo", "I receive the Oslo."),
        ("i recieve the lute", "I receive the lute."),
    }


def test_a_finished_sentence_is_never_misspelt(monkeypatch):
    assert made(monkeypatch, _FINISHED=1, _MISSPELT=1, _BARE=1) == {(target, target) for _, target in PAIRS}


@pytest.mark.parametrize("text", ["你好", "İİİİ İİİİ.", "a", "ßßßß ǅǅǅǅ", "?"])
def test_any_script_can_be_roughened(text):
    sources, targets = Roughener([text], [f"{text}."], VOCABULARY).pairs(50, random.Random(0))
    assert all(sources) and all(target.endswith(".") for target in targets)
