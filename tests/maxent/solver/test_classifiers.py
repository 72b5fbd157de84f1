import numpy as np
import pytest
from scipy.sparse import csc_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from maxent.solver.classifiers import Classifiers, fit
from restyle_text.arrays import Ragged


def problem(seed, size=400, width=120):
    """Features and classes from the very common to the very rare, as in text."""
    rng = np.random.default_rng(seed)
    matrix = rng.random((size, width)) < 0.9 / np.arange(1, width + 1)
    truth = rng.normal(0, 3, (width, 4)) * (rng.random((width, 4)) < 0.3)
    scores = matrix @ truth + rng.logistic(size=(size, 4))
    labels = scores > [
        np.quantile(column, share) for column, share in zip(scores.T, (0.1, 0.6, 0.95, 0.995), strict=True)
    ]
    return matrix, labels, Ragged.of(map(np.flatnonzero, matrix))


def every_logit(model, samples):
    rows, classes = np.indices((len(samples.lengths), len(model.biases)))
    return model.logits(samples, rows.ravel(), classes.ravel()).reshape(rows.shape)


def objective(logits, labels, c, norm):
    return norm + c @ (np.logaddexp(0, logits) - labels * logits)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("tolerance", "slack"), [(1e-11, 1e-5), (3e-3, 0.02)], ids=["exact", "usual"])
def test_the_objective_and_the_probabilities_are_scikit_learns(seed, tolerance, slack):
    (matrix, labels, samples), c = problem(seed), (0.3, 1, 5)[seed % 3]
    weights = np.random.default_rng(seed).uniform(0.2, 3, len(matrix)) if seed > 2 else np.ones(len(matrix))
    model = fit(samples, csc_array(labels), c, weights, tolerance=tolerance)
    for label, (column, logits) in enumerate(zip(labels.T, every_logit(model, samples).T, strict=True)):
        peer = LogisticRegression(
            C=c, l1_ratio=1, solver="liblinear", tol=1e-7, max_iter=5000, random_state=0
        )
        peer.fit(matrix, column, weights)
        norms = [
            abs(model.weights[model.classes == label]).sum() + abs(model.biases[label]),
            abs(peer.coef_).sum() + abs(peer.intercept_[0]),
        ]
        assert objective(logits, column, c * weights, norms[0]) == pytest.approx(
            objective(peer.decision_function(matrix), column, c * weights, norms[1]), rel=slack
        )
        gaps = abs(expit(logits) - peer.predict_proba(matrix)[:, 1])
        assert gaps.max() < 1e-3 if slack < 1e-3 else gaps.mean() < 0.02


def test_half_a_label_counts_as_two_half_samples():
    _, labels, samples = problem(0)
    first, second = labels[:, [1]], labels[:, [2]]
    halves = fit(samples, csc_array(first / 2 + second / 2), 2, tolerance=1e-10)
    doubled = fit(samples.followed_by(samples), csc_array(np.vstack((first, second))), 1, tolerance=1e-10)
    assert every_logit(halves, samples) == pytest.approx(every_logit(doubled, samples), abs=0.01)


def test_threads_and_repeated_features_change_nothing():
    _, labels, samples = problem(1)
    twice = Ragged.of(row + row for row in samples.rows())
    one, many = fit(samples, csc_array(labels), 1, threads=1), fit(twice, csc_array(labels), 1, threads=3)
    assert all(map(np.array_equal, one, many))
    assert np.array_equal(every_logit(one, samples), every_logit(one, twice))


def test_a_class_with_every_sample_or_none_and_samples_with_no_features_are_learnt():
    samples = Ragged.of([[]] * 50)
    model = fit(samples, csc_array(np.tile([1.0, 0.0], (50, 1))), 1, tolerance=1e-10)
    assert expit(every_logit(model, Ragged.of([[7]]))[0]) == pytest.approx([49 / 50, 1 / 50], abs=1e-4)


@pytest.mark.parametrize("least", [-6, -1, 0, 2])
def test_the_answers_above_a_threshold_are_those_of_asking_every_classifier(least):
    _, labels, samples = problem(2)
    model = Classifiers.joined(
        [fit(samples, csc_array(labels), 2), Classifiers.constant(np.array([1.0, -9]))]
    )
    logits, (rows, classes, found) = every_logit(model, samples), model.above(samples, least)
    assert np.array_equal(np.column_stack((rows, classes)), np.argwhere(logits > least))
    assert found == pytest.approx(logits[logits > least], abs=1e-5)
