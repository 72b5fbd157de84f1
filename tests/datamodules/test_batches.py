import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from datamodules.augment.pseudo_pairs import MadeUp
from datamodules.batches import Epochs, Examples
from datamodules.config import StyleDataConfig
from datamodules.readers.style import read_corpus
from datamodules.steps import JointBatches
from datamodules.subwords import Subwords, learn_subwords
from datamodules.tokenised import tokenise


@pytest.mark.parametrize("seed", range(5))
def test_an_epoch_uses_each_sentence_once_within_the_budget(seed):
    lengths = random.Random(seed).choices(range(1, 40), k=300)
    epochs = Epochs(lengths, 200, [seed])
    batches = [epochs[step] for step in range(epochs.steps_per_epoch)]
    assert sorted(index for batch in batches for index in batch) == list(range(300))
    assert max(sum(lengths[index] for index in batch) for batch in batches) <= 200
    assert len(batches) < 1.15 * sum(lengths) / 200


def test_a_batch_depends_only_on_the_seed_and_its_step():
    in_order, jumping = (Epochs(range(1, 30), 60, [7]) for _ in range(2))
    batches = [in_order[step] for step in range(40)]
    assert [jumping[step] for step in (39, 3, 20)] == [batches[39], batches[3], batches[20]]


@pytest.fixture(scope="module")
def tokenised(toy_corpus):
    corpus = read_corpus(StyleDataConfig(str(toy_corpus), "informal", "formal"), 1)
    return tokenise(corpus, MadeUp(), Subwords(learn_subwords(corpus.train.source, 300), 2), 128)


def batches_of(tokenised, steps=200, **settings):
    usual = {"batch_tokens": 300, "reverse_share": 1, "unlabeled_every": 1, "on_parallel": False, "seed": 1}
    return list(JointBatches(tokenised, **usual | settings).plan(steps or 100, exactly=bool(steps)))


def test_the_reverse_direction_gets_its_share_of_the_same_pairs(tokenised):
    styles = Counter()
    for batch in batches_of(tokenised, reverse_share=0.25):
        examples = list(zip(batch.pairs.sources, batch.pairs.targets, batch.pairs.styles, strict=True))
        assert all((target, source, 1) in examples for source, target, style in examples if style == 0)
        styles.update(batch.pairs.styles)
    assert styles[0] / styles[1] == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(("share", "styles"), [(0, {0}), (0.2, {0, 1})])
def test_unlabeled_text_goes_only_the_ways_that_pairs_go(share, styles, tokenised):
    assert set(batches_of(tokenised, reverse_share=share, steps=1)[0].unlabeled.styles) == styles


@pytest.mark.parametrize("on_parallel", [False, True])
def test_section_5_2_adds_the_parallel_sentences_to_the_unlabeled_ones(on_parallel, tokenised):
    unlabeled = [batch.unlabeled for batch in batches_of(tokenised, on_parallel=on_parallel, steps=5)]
    assert all(set(batch.styles) == {0, 1} for batch in unlabeled)
    parallel = tokenised.outputs[0] + tokenised.outputs[1]
    assert any(ids in parallel for batch in unlabeled for ids in batch.sentences) == on_parallel


@pytest.mark.parametrize("steps", [None, 50])
def test_noised_batches_end_before_the_real_ones_do_and_fit_the_steps(steps, tokenised):
    noised = Examples([[7, 2]] * 3000, [[8, 2]] * 3000, [1] * 3000)
    batches = batches_of(replace(tokenised, noised=noised), steps=steps)
    kinds = "".join("n" if [8, 2] in batch.pairs.targets else "r" for batch in batches)
    assert re.fullmatch("[rn]+nr{14,}", kinds)
    assert len(kinds) == steps or Counter(kinds) == {"r": 100, "n": 20}


def test_without_pairs_back_translation_takes_over_halfway(tokenised):
    unsupervised = replace(tokenised, parallel=False, originals=[[[9, 2]] * 3000] * 2)
    kinds = "".join("b" if batch.originals else "m" for batch in batches_of(unsupervised, steps=None))
    assert re.fullmatch("m{70,}[mb]+b{10,}", kinds) and kinds.count("b") == 20


def test_without_pairs_an_epoch_has_a_limit(tokenised):
    many = [[[7, 8, 9, 2]] * 40_000] * 2
    settings = {
        "batch_tokens": 1000,
        "reverse_share": 1,
        "unlabeled_every": 1,
        "on_parallel": False,
        "seed": 1,
    }
    for parallel, steps in ((True, 160), (False, 50)):
        corpus = replace(tokenised, inputs=many, outputs=many, parallel=parallel)
        assert JointBatches(corpus, **settings).steps_per_epoch == steps
