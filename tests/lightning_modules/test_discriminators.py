import itertools
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from datamodules.batches import Labeled
from lightning_modules.backbones.packed_text import Text
from lightning_modules.discriminators import LanguageModel, load_discriminator
from restyle_io.errors import UserError
from tests.lightning_modules.parts import tiny_discriminator, untrained
from tests.lightning_modules.tiny import CPU, random_sentences, tiny_generator

both_kinds = pytest.mark.parametrize("kind", ["lm", "cnn"])


def test_a_language_models_sentences_of_one_length_sum_to_one():
    torch.manual_seed(0)
    model = LanguageModel(size=4, width=16).eval()
    model.table.data *= 30
    every = Text.of(list(itertools.product(range(4), repeat=3)), CPU)
    assert model(every).exp().sum().item() == pytest.approx(1.0, rel=1e-4)


def test_the_sizes_are_the_papers():
    layers = tiny_discriminator("lm").models[0].stack.layers
    assert (len(layers), layers[0].self_attn.heads, len(tiny_discriminator("cnn").layers)) == (4, 8, 3)


@both_kinds
def test_a_sentences_score_does_not_depend_on_its_batch(kind):
    discriminator, sentences = tiny_discriminator(kind), random_sentences(6)
    alone = torch.cat([discriminator(Text.of([sentence], CPU)) for sentence in sentences])
    torch.testing.assert_close(discriminator(Text.of(sentences, CPU)), alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("blind", [True, False])
def test_case_and_spacing_alone_teach_it_nothing_if_it_is_blind_to_form(blind):
    discriminator, shown = tiny_discriminator("cnn"), []
    discriminator.config.blind_to_form = blind
    discriminator.trainer = SimpleNamespace(global_rank=0, world_size=1)
    discriminator.log = lambda *_, **__: None
    discriminator.judge = lambda batch: (shown.extend(batch.sentences), None)
    lines = ["we see it , ann", "we see it , ann", "We see it, Ann.", "We see it, Ann."]
    discriminator.training_step(Labeled(discriminator.subwords.encode(lines), [0, 0, 1, 1]))
    expected = ["We see it, ann.", "we see it , ann ."] * 2 if blind else lines
    assert list(map(discriminator.subwords.decode, shown)) == expected


@both_kinds
def test_a_saved_discriminator_comes_back_frozen_and_only_for_its_own_task(kind, tmp_path):
    discriminator = tiny_discriminator(kind)
    text = Text.of(random_sentences(3), CPU)
    discriminator.save(tmp_path)
    model = untrained(*tiny_generator())
    for loaded in (load_discriminator(tmp_path), load_discriminator(tmp_path, model)):
        assert torch.equal(loaded.train()(text), discriminator(text))
        assert not any(parameter.requires_grad for parameter in loaded.parameters())
    with pytest.raises(UserError, match="other styles or another tokenizer"):
        load_discriminator(tmp_path, replace(model, styles=["rude", "polite"]))
