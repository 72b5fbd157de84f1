from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from pytorch_lightning import Callback, Trainer

from datamodules.batches import Examples, JointBatch, Labeled, Steps
from lightning_modules.backbones.packed_text import Text
from lightning_modules.config import LossConfig, TrainConfig
from lightning_modules.joint import JointTraining
from lightning_modules.lifecycle.base import Schedule
from lightning_modules.losses import style_log_probs
from lightning_modules.model_folder import StyleModel
from restyle_io.errors import UserError
from tests.lightning_modules.backbones.test_packed_bart import reloaded
from tests.lightning_modules.parts import tiny_discriminator, untrained
from tests.lightning_modules.tiny import CPU, random_sentences, tiny_generator
from tests.toy import toy_pairs

X, Y = random_sentences(3, 1), random_sentences(3, 2)
PAIRS = Examples(X + Y, Y + X, [1, 1, 1, 0, 0, 0])
UNLABELED = Labeled(random_sentences(6, 3), [0, 0, 0, 1, 1, 1])
TRAIN = TrainConfig(reverse_share=1, unlabeled_start=0, unlabeled_every=1, lr=1e-2)
relaxations = pytest.mark.parametrize("relaxation", ["straight-through", "expected"])


def assembled(model, discriminator, loss):
    module = JointTraining(
        loss=loss, train=replace(TRAIN, shortlist=None), discriminator=discriminator.freeze()
    )
    module.use(model)
    return module


def joint(kind="lm", dropout=0.0, **loss):
    return assembled(untrained(*tiny_generator(dropout=dropout)), tiny_discriminator(kind), loss)


def fit(module, *callbacks, **settings):
    trainer = Trainer(
        accelerator="cpu",
        max_steps=3,
        limit_val_batches=0,
        callbacks=list(callbacks),
        barebones=True,
        **settings,
    )
    trainer.fit(module, Steps(3, lambda step: JointBatch(PAIRS, UNLABELED)))


@pytest.mark.parametrize("steers", [True, False])
def test_the_whole_objective_matches_one_assembled_sentence_by_sentence_in_transformers(steers, tmp_path):
    generator, subwords = tiny_generator()
    reference, discriminator = reloaded(generator, subwords, tmp_path), tiny_discriminator("lm")
    loss = LossConfig(0.8, 0.5, 0.6, relaxation="straight-through", cycle_steers=steers, label_smoothing=0)
    module = assembled(untrained(generator, subwords), discriminator, loss)

    def nll(source, style, target):
        inputs = torch.tensor([[generator.tokens.directions[style], *source]])
        logits = reference(inputs, decoder_input_ids=torch.tensor([[2, 0, *target[:-1]]])).logits[0, 1:]
        return torch.nn.functional.cross_entropy(logits, torch.tensor(target), reduction="sum")

    expected = sum(0.8 * nll(x, 1, y) + 0.2 * nll(y, 0, x) for x, y in zip(X, Y, strict=True))
    for sentence, style in zip(UNLABELED.sentences, UNLABELED.styles, strict=True):
        [written] = module.generate([sentence], [1 - style])
        scores = discriminator(Text.of([written], CPU))[0]
        expected += 0.5 * (scores.logsumexp(0) - scores[1 - style])
        expected += 0.6 * nll(written, style, sentence) * (1 if steers else scores.softmax(0)[1 - style])
    tokens = sum(map(len, X + Y))
    assert module.objective(JointBatch(PAIRS, UNLABELED))[0].item() == pytest.approx(
        expected.item() / tokens, rel=1e-4
    )


def test_losses_that_join_one_step_in_four_have_their_whole_weight_on_average():
    every_step, some = joint(), joint()
    some.train_config = replace(some.train_config, unlabeled_every=4)
    steps = [some.objective(JointBatch(PAIRS, its))[0].item() for its in (UNLABELED, None, None, None)]
    assert sum(steps) / 4 == pytest.approx(every_step.objective(JointBatch(PAIRS, UNLABELED))[0].item())


def assert_moves_encoder_and_decoder(loss, generator):
    before = deepcopy(generator.state_dict())
    loss.backward()
    torch.optim.SGD(generator.parameters(), lr=0.1).step()
    for name in ("directions", "encoder.layers.0.fc1.weight", "decoder.layers.1.fc2.weight"):
        assert not torch.allclose(before[name], generator.state_dict()[name]), name


@pytest.mark.parametrize("forward_weight", [0.0, 1.0])
def test_each_direction_of_the_translation_loss_alone_changes_the_generator(forward_weight):
    module = joint(forward_weight=forward_weight)
    loss, _ = module.translation_loss(PAIRS, module.generator.output_layer())
    assert_moves_encoder_and_decoder(loss, module.generator)


@relaxations
@pytest.mark.parametrize(("kind", "term"), [("lm", 0), ("cnn", 0), ("lm", 1)], ids=["lm", "cnn", "cycle"])
def test_each_unlabeled_loss_alone_changes_the_generator(kind, term, relaxation):
    module = joint(kind, relaxation=relaxation)
    loss = module.unlabeled_losses(UNLABELED, module.generator.output_layer())[term]
    assert_moves_encoder_and_decoder(loss, module.generator)


@pytest.mark.parametrize("steers", [True, False])
def test_the_cycle_loss_reaches_back_through_the_generated_text_if_asked(steers):
    module = joint(cycle_steers=steers)
    informal = Labeled(UNLABELED.sentences, [0] * 6)
    module.unlabeled_losses(informal, module.generator.output_layer())[1].backward()
    # Only the first leg uses the token that asks for the formal style.
    assert module.generator.directions.grad[1].any() == steers


@relaxations
@pytest.mark.parametrize("kind", ["lm", "cnn"])
def test_the_discriminator_loss_alone_raises_the_target_styles_probability(kind, relaxation, toy_run):
    torch.manual_seed(0)
    model = StyleModel.load(toy_run / "model")
    generator, size = model.generator, model.generator.config["vocab_size"]
    informal, formal = (model.subwords.encode(side) for side in zip(*toy_pairs()[:32], strict=True))
    discriminator = tiny_discriminator(kind, size)
    optimizer = torch.optim.Adam(discriminator.parameters(), lr=5e-3)
    for _ in range(15):
        optimizer.zero_grad()
        discriminator.judge(Labeled(informal + formal, [0] * 32 + [1] * 32))[0].backward()
        optimizer.step()
    # With this token in place of its own, a request for formal text gets informal text.
    generator.directions.data[1] = generator.directions.data[0]
    module = assembled(model, discriminator, LossConfig(cycle_weight=0, relaxation=relaxation))

    def formal_probability():
        written = Text.of(module.generate(formal, [1] * 32), CPU)
        return style_log_probs(discriminator(written))[:, 1].exp().mean().item()

    before, optimizer = formal_probability(), torch.optim.Adam(generator.parameters(), lr=3e-3)
    for _ in range(25):
        optimizer.zero_grad()
        module.unlabeled_losses(Labeled(formal, [0] * 32), generator.output_layer())[0].backward()
        optimizer.step()
    assert before < 0.4
    assert formal_probability() > before + 0.4


@pytest.mark.parametrize(("kind", "precision"), [("lm", "32-true"), ("cnn", "32-true"), ("lm", "bf16-mixed")])
def test_fit_wakes_the_generators_dropout_and_never_changes_the_discriminator(kind, precision):
    module, modes = joint(kind, dropout=0.1), []
    judge, writer = deepcopy(module.discriminator.state_dict()), module.generator.directions.detach().clone()

    class Watch(Callback):
        def on_train_batch_end(self, *_):
            modes.append(
                [any(m.training for m in part.modules()) for part in (module.discriminator, module.generator)]
            )

    fit(module, Watch(), precision=precision)
    assert modes == [[False, True]] * 3
    assert all(torch.equal(tensor, module.discriminator.state_dict()[name]) for name, tensor in judge.items())
    assert not torch.equal(writer, module.generator.directions)


@pytest.mark.parametrize("size", [2, 7])
def test_the_mean_gradient_of_the_processes_is_that_of_the_whole_batch(size):
    module, batch = joint(), JointBatch(PAIRS, UNLABELED)
    parameters = list(module.generator.parameters())
    shares = sum(module.objective(batch, rank, size)[0] for rank in range(size)) / size
    whole = torch.autograd.grad(module.objective(batch)[0], parameters)
    torch.testing.assert_close(torch.autograd.grad(shares, parameters), whole, atol=1e-4, rtol=1e-3)


def test_a_shortlist_of_everything_is_the_full_softmax():
    full, listed = joint(), joint()
    listed.common_tokens = range(302)
    batch = JointBatch(PAIRS, UNLABELED)
    assert listed.objective(batch)[0].item() == pytest.approx(full.objective(batch)[0].item())


def test_a_sampled_softmax_estimates_the_full_one(monkeypatch):
    monkeypatch.setattr("lightning_modules.generator_training._SAMPLED_TOKENS", 60)
    full, sampled, batch = joint(), joint(), JointBatch(PAIRS, None)
    sampled.common_tokens = [2, 300, 301]
    estimates = torch.stack([sampled.objective(batch)[0] for _ in range(40)])
    assert estimates.std() > 0
    assert estimates.mean().item() == pytest.approx(full.objective(batch)[0].item(), abs=0.03)


def test_a_loss_that_is_not_finite_stops_training_before_the_weights_change():
    module = joint()
    module.generator.directions.data[0, 0] = torch.nan
    module.train_config = TrainConfig(unlabeled_start=0.99)
    with pytest.raises(UserError, match="not finite at step 1"):
        fit(module)
    assert module.generator.shared.weight.isfinite().all()


def test_the_learning_rate_rises_then_falls_to_zero():
    rates = [Schedule(lr=2.0, warmup=0.2).lr_at(progress) for progress in (0.05, 0.2, 0.6, 1.0)]
    assert rates == pytest.approx([0.5, 2.0, 1.0, 0.0])


def test_back_translation_pairs_a_sentence_with_what_is_written_for_its_other_style():
    module = joint()
    written = module.generate(UNLABELED.sentences, [1 - style for style in UNLABELED.styles])
    module.has_style = lambda sentence, style: style == 1
    pairs = module.back_translate(UNLABELED)
    expected = zip(written, UNLABELED.sentences, UNLABELED.styles, strict=True)
    assert list(zip(pairs.sources, pairs.targets, pairs.styles, strict=True)) == [
        e for e in expected if e[2] == 0
    ]


def test_back_translations_that_all_keep_their_style_teach_nothing():
    module = joint()
    module.has_style = lambda sentence, style: False
    loss, terms = module.objective(JointBatch(module.back_translate(UNLABELED), None))
    loss.backward()
    assert (loss.item(), terms) == (0, {})
    assert not module.generator.directions.grad.any()
