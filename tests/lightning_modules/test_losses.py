"""Each equation against a value worked out on paper."""

from math import log

import pytest
import torch

from lightning_modules import losses
from lightning_modules.backbones.packed_text import Layout, Text
from lightning_modules.generator import OutputLayer
from tests.lightning_modules.tiny import CPU

PROBABILITIES = torch.tensor([[0.5, 0.25, 0.25], [0.1, 0.2, 0.7], [0.3, 0.3, 0.4]])


def test_eq_1_multiplies_the_token_probabilities_of_each_sentence():
    scores = losses.sentence_log_probs(PROBABILITIES.log(), Text.of([[0, 2], [2]], CPU))
    assert scores.exp().tolist() == pytest.approx([0.5 * 0.7, 0.4])


def test_eq_1_on_a_mixture_is_the_expected_log_probability():
    text = Text(torch.tensor([[0, 1]]), Layout([1], CPU), torch.tensor([[0.75, 0.25]]))
    expected = 0.75 * log(0.5) + 0.25 * log(0.25)
    assert losses.sentence_log_probs(PROBABILITIES[:1].log(), text).item() == pytest.approx(expected)


def test_eq_2_tells_tiny_probabilities_apart():
    scores = torch.tensor([[log(1e-60), log(3e-60)]])
    assert losses.style_log_probs(scores).exp()[0].tolist() == pytest.approx([0.25, 0.75], rel=1e-4)


def test_eq_3_sums_the_cross_entropy_of_the_right_style():
    scores = torch.tensor([[0.01, 0.03], [0.08, 0.02]]).log()
    loss = losses.discriminator_loss(scores, torch.tensor([1, 1]))
    assert loss.item() == pytest.approx(-log(0.75) - log(0.2))


def test_eq_4_is_the_negative_log_likelihood():
    each = losses.token_losses(PROBABILITIES.log(), torch.tensor([0, 2, 1]))
    assert each.sum().item() == pytest.approx(-log(0.5 * 0.7 * 0.3))


def test_label_smoothing_agrees_with_torch():
    right = torch.tensor([0, 2, 1])
    expected = torch.nn.functional.cross_entropy(PROBABILITIES.log(), right, label_smoothing=0.1)
    assert losses.token_losses(PROBABILITIES.log(), right, 0.1).mean().item() == pytest.approx(
        expected.item()
    )


def test_eq_6_weights_the_two_directions():
    assert losses.mutual_information_loss(torch.tensor(2.0), torch.tensor(7.0), 0.8) == pytest.approx(3.0)


def test_eq_7_weights_the_three_losses():
    assert losses.total_loss(*torch.tensor([2.0, 3.0, 5.0]), 0.5, 0.6) == pytest.approx(6.5)


@pytest.mark.parametrize(("straight_through", "value"), [(True, 20.0), (False, 19.0)])
def test_relaxed_text_has_the_gradient_of_the_expected_embedding(straight_through, value):
    # Tokens 10, 20 and 30 have probabilities 0.4, 0.3 and 0.3, and each embeds as its own number.
    output = OutputLayer(torch.arange(1, 9) * 10, logits=None)
    logits = torch.tensor([[0.4, 0.3, 0.3, *[1e-20] * 5]]).log().requires_grad_()
    relaxed = losses.relax(Text.of([[20]], CPU), logits.log_softmax(-1), output, straight_through)
    embedding = relaxed.embed(torch.arange(81.0)[:, None])
    embedding.backward()
    assert relaxed.ids.tolist() == [20]
    assert embedding.item() == pytest.approx(value)
    assert logits.grad[0, :3].tolist() == pytest.approx([0.4 * -9, 0.3 * 1, 0.3 * 11], rel=1e-4)
