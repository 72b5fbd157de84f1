from copy import copy

import numpy as np
import pytest
import torch
import transformers

from datamodules.corpus import Corpus, Pairs
from lightning_modules.config import TrainConfig
from lightning_modules.self_training import guide as module
from lightning_modules.self_training.guide import Guide, guide_for, seams
from scorers.neural.fluency import unigram_log_probs
from scorers.neural.loading import load
from tests.toy import toy_pairs

SIDES = [list(side) for side in zip(*toy_pairs()[:60], strict=True)]


@pytest.fixture
def guide(tiny_gpt2):
    return Guide(TrainConfig(guide_encoder=str(tiny_gpt2), guide_lm=str(tiny_gpt2)), SIDES)


@pytest.mark.parametrize(
    ("after", "places"), [([1, 2, 3, 4], []), ([1, 3, 4], [1]), ([1, 7, 8, 3, 4], [1, 2, 3]), ([1, 2, 3], [])]
)
def test_seams_are_the_new_tokens_and_the_one_after_each_edit(after, places):
    assert seams([1, 2, 3, 4], after) == places


def test_a_seam_costs_what_transformers_says_of_its_token(guide, tiny_gpt2):
    lm = load("AutoModelForCausalLM", str(tiny_gpt2), exact=True)
    before, after = "We will see the car today.", "We will see today."
    old, new = lm.tokenizer([before, after]).input_ids
    [place] = seams(old, new)
    logits = transformers.AutoModelForCausalLM.from_pretrained(tiny_gpt2)(
        torch.tensor([[lm.tokenizer.bos_token_id, *new]])
    ).logits
    gain = logits[0, place].log_softmax(-1)[new[place]].item() - unigram_log_probs(lm)[new[place]]
    expected = module._SEAM * np.logaddexp(0, module._EXPECTED - gain)
    assert guide.seam_costs([before] * 2, [after, before]) == pytest.approx([expected, 0], abs=0.05)
    assert guide.seam_costs([after], [after.lower()]) == [0]


def test_it_prefers_the_wanted_style_and_the_same_subject(guide):
    old, new = (list(side) for side in zip(*toy_pairs()[100:140], strict=True))
    assert guide.sense_costs(new, new, 1).mean() < guide.sense_costs(new, new, 0).mean()
    assert guide.sense_costs(old, old, 0).mean() < guide.sense_costs(old, old, 1).mean()
    assert guide.sense_costs(new, new, 1).mean() < guide.sense_costs(new[::-1], new, 1).mean()
    assert guide.approval(old, new, 1) > guide.approval(new, new, 1) == 0


def test_mixed_precision_around_it_changes_nothing(guide):
    old, new = (list(side) for side in zip(*toy_pairs()[100:110], strict=True))
    plain = copy(guide)
    plain._known_vectors, plain._known_seams = {}, {}
    with torch.autocast("cpu", torch.bfloat16):
        mixed = guide.approval(old, new, 1)
    assert mixed == plain.approval(old, new, 1)


def test_a_guide_that_is_out_of_reach_is_named_and_done_without(capsys):
    corpus = Corpus(Pairs(["u go"], ["You go."]), [], [], tuple(SIDES), {})
    assert guide_for(TrainConfig(self_trained=10), corpus) is None
    assert "intfloat/e5-small-v2" in capsys.readouterr().err
