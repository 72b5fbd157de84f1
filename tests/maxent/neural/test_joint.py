import numpy as np
import pytest
import torch
from pytorch_lightning import Trainer

from maxent.neural.training import JointModelTraining, Network, _plan
from maxent.word_classes import WordClasses
from restyle_text.arrays import EOS, Ragged


@pytest.mark.parametrize("seed", range(3))
def test_shared_prefixes_in_numpy_cost_what_each_sentence_costs_in_torch(seed):
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), Network(9, 6, width=8).eval()
    for parameter in network.parameters():
        parameter.data.normal_(std=0.5)
    sources = [rng.integers(2, 9, length).tolist() for length in (3, 0, 5, 1)]
    owners = np.array([0] * 8 + [1] + [3] * 8)  # so few words give shared prefixes, and some equal rows
    candidates = [rng.integers(2, 5, rng.integers(5)).tolist() for _ in owners]
    expected = [
        network(torch.tensor([[*sources[owner], EOS]]), torch.tensor([[*words, EOS]])).sum().item()
        for owner, words in zip(owners, candidates, strict=True)
    ]
    model = network.as_arrays(np.arange(9), np.arange(6))
    assert model.costs(Ragged.of(sources), owners, Ragged.of(candidates)) == pytest.approx(expected, abs=1e-4)


def test_it_learns_which_of_two_orders_a_source_calls_for(monkeypatch):
    monkeypatch.setattr("maxent.neural.training._BATCH_TOKENS", 100)
    sources, targets = Ragged.of([[3, 4], [4, 3], [3, 3, 4]] * 40), Ragged.of([[5, 6], [6, 5], [5]] * 40)
    classes = WordClasses(np.array([0, 1, 2, 3, 3]), np.array([0, 1, 2, 3, 3, 3, 3]))
    module = JointModelTraining(sources, targets, np.ones(120), classes, seed=1)
    Trainer(accelerator="cpu", max_epochs=1, barebones=True).fit(module)
    costs = module.model().costs(sources, np.array([0, 0, 1, 1]), Ragged.of([[5, 6], [6, 5]] * 2))
    assert costs[[0, 3]].max() + 2 < costs[[1, 2]].min()


def test_a_pair_comes_up_as_often_as_its_weight_says_among_sources_of_its_length():
    lengths, weights = np.array([2, 2, 3, 3]), np.array([1.0, 1, 1, 5])
    steps = list(_plan(lengths, lengths, weights / weights.mean(), epochs=12, seed=0))
    assert all(len(set(lengths[rows])) == 1 for rows in steps)
    assert np.bincount(np.concatenate(steps)) == pytest.approx([6, 6, 6, 30], abs=4)
