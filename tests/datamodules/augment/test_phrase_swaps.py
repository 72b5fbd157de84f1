"""Pairs made up without parallel text, on corpora whose true pairs are known."""

import random
from itertools import product

import numpy as np
import pytest

from datamodules.augment.phrase_swaps import _is_attested, _matches, _spliced, swapped_pairs
from datamodules.augment.style_phrases import phrases_at, words_in
from datamodules.statistics.style_odds import StyleOdds
from restyle_text.arrays import Ragged

FRAMES = [
    ("The {} was bad {}.", "The {} was good {}."),
    ("I hate their {} {}!", "I love their {} {}!"),
    ("We won't order {} {}.", "We will gladly order {} {}."),
    ("Do not try my {} {}.", "Do try my {} {}."),
]
FILLINGS = list(product(["soup", "rice", "tea", "cake", "fish", "pie"], ["today", "here", "now", "again"]))
TRUE_PAIRS = [(one.format(*words), other.format(*words)) for one, other in FRAMES for words in FILLINGS]


def made_from(sides, seed=0):
    return [list(zip(*side, strict=True)) for side in swapped_pairs(sides, StyleOdds.learn(sides), seed)]


def test_the_true_pairs_are_found_from_disjoint_halves():
    pairs = random.Random(0).sample(TRUE_PAIRS, len(TRUE_PAIRS))
    sides = [[one for one, _ in pairs[::2]] * 4, [other for _, other in pairs[1::2]] * 4]
    negative, positive = made_from(sides)
    for made in (set(positive), {pair[::-1] for pair in negative}):
        assert len(made & set(TRUE_PAIRS)) >= max(40, 0.85 * len(made))


def test_a_sentence_with_two_marked_phrases_has_both_swapped():
    sides = [list(side) for side in zip(*TRUE_PAIRS * 3, strict=True)]
    sides[0].append("The tea was bad today. I hate their soup now!")
    assert ("The tea was good today. I love their soup now!", sides[0][-1]) in made_from(sides)[0]


@pytest.mark.parametrize("text", [["one"], ["!", "?"], ["the same words ."] * 20, ["没有空格的句子"] * 5])
def test_styles_that_nothing_marks_start_from_copying(text):
    assert [sorted(pairs) for pairs in made_from([text, text])] == [sorted(zip(text, text, strict=True))] * 2


def test_a_line_too_long_to_train_on_is_left_alone():
    assert made_from([["so bad " * 100_000, "so bad"], ["so good"]]) == [
        [("so bad",) * 2],
        [("so good",) * 2],
    ]
    assert made_from([["so bad " * 100_000], ["so good"]]) == [[], []]


def test_a_word_keeps_its_vowel_signs():
    frames = [(f"यह {thing} बुरी है।", f"यह {thing} अच्छी है।") for thing in ("चाय", "रोटी", "दाल", "मछली")]
    _, positive = made_from([list(side) for side in zip(*frames * 10, strict=True)])
    assert set(positive) == set(frames)


@pytest.mark.parametrize("seed", range(5))
def test_every_pair_has_a_real_side_and_two_styles(seed):
    rng = random.Random(seed)
    sides = [
        [" ".join(rng.choices([*"abcde", *marks], k=rng.randint(1, 12))) for _ in range(300)]
        for marks in ("wx", "yz")
    ]
    leaning = StyleOdds.learn(sides)
    for style, pairs in enumerate(made_from(sides, seed)):
        assert len(pairs) > 100
        for source, target in pairs:
            assert source in sides[1 - style] or target in sides[style]
            assert leaning.of_text(source, style) < 0 < leaning.of_text(target, style)


@pytest.mark.parametrize("seed", range(5))
def test_matching_and_splicing_agree_with_lists(seed):
    rng = random.Random(seed)
    rows = [rng.choices([3, 4, 5], k=rng.randint(1, 6)) for _ in range(8)]
    sentences = Ragged.of(rows)
    wanted = np.unique(
        [phrases_at(Ragged.of([p]))[n, 0] for p, n in [([3], 0), ([4], 1), ([3, 5, 4], 3), ([5, 5], 2)]]
    )
    index, owner, start, stop = _matches(sentences, wanted)
    put = np.full(len(index), phrases_at(Ragged.of([[7, 8]]))[2, 0])
    spliced = _spliced(
        sentences.values, sentences.offsets[owner], start, stop, sentences.offsets[owner + 1], put
    )
    assert sorted(spliced.rows()) == sorted(
        [*row[:at], 7, 8, *row[at + len(phrase) :]]
        for row in rows
        for phrase in words_in(wanted).rows()
        for at in range(len(row) + 1)
        if row[at : at + len(phrase)] == phrase
    )


def test_a_rewrite_is_attested_if_real_text_has_its_new_runs_of_three():
    before, after = Ragged.of([[3, 4, 5, 9]] * 2), Ragged.of([[3, 6, 5, 9], [3, 7, 5, 9]])
    real = Ragged.of([[3, 6, 5], [8, 6, 5, 9, 8], [3, 7, 5]])  # it lacks 7 5 9
    assert _is_attested(before, after, real).tolist() == [True, False]
