"""Edits, noise and style odds, on corpora small enough to work out on paper."""

import math
import random
from collections import Counter

import pytest

from datamodules.augment.noise import Noise, nearest
from datamodules.augment.pseudo_pairs import make_up
from datamodules.corpus import Corpus, Pairs
from datamodules.statistics.edits import apply_edits, learn_edits, usual_edits
from datamodules.statistics.style_odds import StyleOdds

INFORMAL = ["c u at home lor", "he sleeping at home", "wat u want", "u at home?", "i c wat u want"]
FORMAL = ["see you at home", "he is sleeping at home", "what you want", "you at home?", "i see what you want"]


def test_edits_cover_replaced_dropped_and_added_words():
    edits = learn_edits(INFORMAL, FORMAL)
    assert edits[" u"] == {" you": 4} and edits[" home"] == {" home": 3}
    assert apply_edits("he want u 2, lor?", usual_edits(edits)) == "he is want you 2,?"


def test_noise_undoes_an_edit_as_often_as_the_pairs_make_it():
    noise, rng = Noise(["u go"] * 60 + ["you go"] * 20, ["you go"] * 80), random.Random(0)
    drawn = Counter(noise("you go", rng) for _ in range(2000))
    assert drawn.keys() == {"u go", "you go"}
    assert drawn["u go"] / 2000 == pytest.approx(60 / 81, abs=0.03)


def test_noise_respells_new_words_as_the_pairs_respell_rare_ones():
    verbs = ["walk", "talk", "read", "sleep", "cook", "play", "work", "wait", "look", "call"]
    noise, rng = Noise([f"{verb}in" for verb in verbs], [f"{verb}ing" for verb in verbs]), random.Random(0)
    assert Counter(noise("singing", rng) for _ in range(200)).most_common(1)[0][0] == "singin"


def test_the_nearest_sentences_share_the_domains_words():
    candidates = ["the treasury reports a surplus", "are you at home", "the senate is in session"]
    assert nearest(candidates, FORMAL, 1) == ["are you at home"]


def test_beside_pairs_unlabeled_text_gets_phrases_that_no_pair_has_and_is_rewritten_one_way():
    frames = [
        f"{who} {verb} the {{}}{thing}"
        for who in ("we", "you")
        for verb in ("see", "want", "sold")
        for thing in ("car", "bus", "van", "cat")
    ]
    rude, plain = ([frame.format(word) for frame in frames] * 3 for word in ("damn ", ""))
    corpus = Corpus(Pairs(["u go"], ["you go"]), [], [], (rude, plain), {})
    made = make_up(corpus, StyleOdds.learn([rude, plain]), noised=20, rewritten=5, seed=0)
    swapped = [pair for pair in zip(*made.noised, strict=True) if pair[1] != "you go"]
    assert len(swapped) == 10 and all(x == y.replace("the ", "the damn ") for x, y in swapped)
    assert len(made.originals[0]) == 5 and set(made.originals[0]) < set(rude) and not made.originals[1]


def test_odds_are_smoothed_ratios_of_counts():
    leaning = StyleOdds.learn([["so bad"] * 8, ["so good"] * 8])
    assert leaning.odds.keys() == {"bad", "so bad", "bad ", "good", "so good", "good "}
    assert leaning.of_text("so good", 1) == pytest.approx(math.log(10 / 2), abs=0.01)
    assert leaning.doubt("so bad", 1) == pytest.approx(-math.log(1 / 6), abs=0.01)
    assert leaning.against("so bad, so good", 1) == {"bad": pytest.approx(math.log(5), abs=0.01)}
