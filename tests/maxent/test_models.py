import random
from itertools import permutations

import numpy as np
import pytest

from fst.search.queries import Preferences
from maxent.bag import train_bag
from maxent.ordering import _slopes, in_source_order, train_order
from maxent.sequential import train_sequential
from maxent.tuning.risk import least_risk
from maxent.word_classes import WordClasses, cluster
from restyle_text.arrays import Ragged
from tests.fst.toy import order_cost

SIZE = 20
ONE_CLASS = np.zeros(SIZE, np.int32)


def random_sentences(count, length, words=range(3, 9)):
    rng = random.Random(0)
    return [rng.sample(words, length) for _ in range(count)]


def test_the_bag_needs_no_alignment_and_holds_a_word_twice():
    sources = random_sentences(300, 3)
    targets = [sorted(word + 10 for word in row) + [13] * (3 in row) for row in sources]
    model = train_bag(Ragged.of(sources), Ragged.of(targets), np.ones(300), SIZE, 2)
    owners, words, _, _ = model.choose(Ragged.of([[3, 8], [], [5, 6, 7]]), 0.5)
    assert [sorted(words[owners == row]) for row in range(3)] == [[13, 13, 18], [], [15, 16, 17]]
    right, once, thrice = model.costs(
        Ragged.of([[3, 8]]), np.zeros(3, int), Ragged.of([[13, 18, 13], [13, 18], [13, 13, 13, 18]])
    )
    assert right < min(once, thrice)


@pytest.mark.parametrize(("reach", "sees"), [(3, False), (4, True)])
def test_the_sequential_model_sees_d_words_each_side_and_no_more(reach, sees):
    """Word 3 takes tuple 3 or 4, by the word that stands four places on."""
    sources = Ragged.of([[3, 4, 4, 4, 5], [3, 4, 4, 4, 6]] * 20)
    first_tuple = np.array([0, 1, 2, 3, 5, 6, 7, 8])
    labels = np.array([[3, 5, 5, 5, 6, 4, 5, 5, 5, 7] * 20])
    model = train_sequential(sources, np.ones(40), labels, first_tuple, ONE_CLASS, reach, 2)
    chances = np.exp(-model.costs(sources, ONE_CLASS, np.array([0, 0, 5, 5]), np.array([3, 4, 3, 4])))
    assert chances == pytest.approx([1, 0, 0, 1] if sees else [0.5] * 4, abs=0.05)


def test_words_that_stand_in_like_places_share_a_class():
    rng, kinds = random.Random(0), [range(3, 7), range(7, 13), range(13, 18)]
    classes = cluster(Ragged.of(map(rng.choice, kinds) for _ in range(300)), SIZE, 3)
    assert sorted(tuple(set(classes[kind])) for kind in kinds) == [(3,), (4,), (5,)]
    assert classes[[0, 1, 2, 19]].tolist() == [0, 1, 2, 2]


def test_the_order_models_gradient_is_that_of_its_likelihood():
    scores, order = np.random.default_rng(0).normal(size=(4, 4, 2)), [2, 0, 3, 1]
    assert sum(np.exp(-order_cost(scores, way)) for way in permutations(range(4))) == pytest.approx(1)
    slopes = np.empty((16, 2), np.float32)
    preferences = Preferences(4 * np.arange(4), np.arange(4), scores.reshape(-1, 2).astype(np.float32))
    _slopes(preferences, np.array(order), slopes, np.empty(4))
    steps = 1e-6 * np.eye(32).reshape(32, 4, 4, 2)
    numeric = [(order_cost(scores + step, order) - order_cost(scores, order)) / 1e-6 for step in steps]
    assert slopes.ravel() == pytest.approx(numeric, abs=1e-4)


def test_word_order_is_learnt_from_a_particle_in_the_source():
    """The two words swap after particle 9 and stay after particle 10, so no language model could tell."""
    rows = [(a, 9 + index % 2, b) for index, (a, b) in enumerate(random_sentences(400, 2))]
    anchors = [(2, 0) if particle == 9 else (0, 2) for _, particle, _ in rows]
    targets = [[row[place] for place in places] for row, places in zip(rows, anchors, strict=True)]
    corpus = [Ragged.of(side) for side in (rows, targets, anchors)]
    classes = WordClasses(ONE_CLASS, ONE_CLASS)
    model = train_order(*corpus, classes, seed=1)
    preferences = model.preferences(corpus[0], classes, in_source_order(*corpus)[0])
    swapped, kept = (
        np.exp(-order_cost(scores, (1, 0))) for scores in preferences.scores[:8].reshape(2, 2, 2, 2)
    )
    assert swapped > 0.9 and kept < 0.1


def test_tuning_raises_the_weight_of_the_feature_that_foretells_bleu_and_holds_a_fixed_one():
    rng = np.random.default_rng(0)
    matches = rng.integers(1, 10, 1000)
    counts = np.column_stack([np.full((1000, 2), 10), *[matches] * 4, np.full((1000, 4), 10)]).astype(float)
    features = np.column_stack([rng.normal(size=(1000, 2)), -matches / 3 + rng.normal(0, 0.1, 1000)])
    start, bounds = np.array([0.5, 1, 0]), [(0.5, 0.5), (None, None), (None, None)]
    fixed, noise, telling = least_risk(np.arange(1000) // 10, features, counts, start, bounds)
    assert fixed == 0.5 and telling > 1 > noise
