"""The modules under a user's own Trainer."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import LambdaCallback, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from torch.utils.data import DataLoader

import restyle
from datamodules.batches import Example
from datamodules.modules import (
    AmazonDataModule,
    BookCorpusDataModule,
    GYAFCDataModule,
    StyleDataModule,
    TwitterDataModule,
    YelpDataModule,
)
from lightning_modules.discriminators import CNNDiscriminator, LMDiscriminator
from lightning_modules.generator_training import GeneratorTraining
from lightning_modules.joint import JointTraining
from restyle_io.errors import UserError
from tests.toy import toy_pairs, write, write_gyafc, write_sentiment

MODEL = {"name": "scratch", "layers": 1, "width": 48, "vocabulary": 400}
TRAIN = {"lr": 5e-3, "batch_tokens": 120, "dropout": 0, "reverse_share": 1}
TWEETS = ["RT @sam: u gonna c da game http://t.co/x", "we cant find it lol"]


def trainer(*callbacks, **settings):
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    return Trainer(
        accelerator="cpu", callbacks=list(callbacks), enable_model_summary=False, **quiet | settings
    )


class Rates(Callback):
    def __init__(self):
        self.seen, self.batches = [], []

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        self.seen.append(trainer.optimizers[0].param_groups[0]["lr"])
        self.batches.append(batch)


@pytest.fixture(scope="module")
def data(toy_corpus):
    return StyleDataModule(toy_corpus, "informal", "formal")


def test_the_generator_learns_by_epochs_and_comes_back_from_a_checkpoint_or_a_folder(data, tmp_path):
    torch.manual_seed(0)
    module, fitted = GeneratorTraining(MODEL, train=TRAIN, decode={"beam": 1}), trainer(max_epochs=8)
    fitted.fit(module, data)
    assert fitted.test(module, data, verbose=False)[0]["test/bleu"] > 90
    [outputs] = fitted.predict(module, data)
    fitted.save_checkpoint(tmp_path / "last.ckpt", weights_only=False)
    again = GeneratorTraining.load_from_checkpoint(tmp_path / "last.ckpt", weights_only=True)
    inputs = [informal for informal, _ in toy_pairs()[20:40]]
    assert trainer().predict(again, DataLoader(inputs, 20)) == [outputs]
    assert trainer().validate(again, data, verbose=False) == fitted.validate(module, data, verbose=False)
    again.save(tmp_path / "mine")
    assert restyle.load(tmp_path / "mine", "decode.beam=1").rewrite(inputs) == outputs


@pytest.mark.parametrize(
    "length",
    [
        {"max_epochs": 2},
        {"max_steps": 25},
        {"max_epochs": 9, "max_steps": 25},
        {"max_steps": 12, "accumulate_grad_batches": 2},
        {"max_epochs": 3, "limit_train_batches": 6},
    ],
    ids=str,
)
def test_the_schedule_rises_and_ends_with_the_trainer_and_no_batch_repeats(length, data):
    rates = Rates()
    module = GeneratorTraining(MODEL, train=TRAIN | {"batch_tokens": 500, "warmup": 0.2})
    (fitted := trainer(rates, limit_val_batches=0, **length)).fit(module, data)
    assert fitted.global_step == fitted.estimated_stepping_batches
    assert max(rates.seen) == pytest.approx(5e-3, rel=0.15)
    assert 0 < rates.seen[-1] < 5e-4
    assert len({str(batch) for batch in rates.batches}) == len(rates.batches)


def test_gradients_are_kept_only_while_they_accumulate(data):
    module, kept = GeneratorTraining(MODEL, train=TRAIN), []
    watch = LambdaCallback(
        on_train_batch_start=lambda *_: kept.append(any(p.grad is not None for p in module.parameters()))
    )
    trainer(watch, max_steps=2, accumulate_grad_batches=2, limit_val_batches=0).fit(module, data)
    assert kept == [False, True, False, True]


def test_a_fit_resumed_between_epochs_goes_on_with_the_same_batches(data, tmp_path):
    runs, settings = [Rates(), Rates()], TRAIN | {"batch_tokens": 1500}
    each_epoch = ModelCheckpoint(tmp_path, "{epoch}", save_top_k=-1)
    trainer(runs[0], each_epoch, max_epochs=2, enable_checkpointing=True).fit(
        GeneratorTraining(MODEL, train=settings), data
    )
    trainer(runs[1], max_epochs=2).fit(
        GeneratorTraining(MODEL, train=settings), data, ckpt_path=tmp_path / "epoch=0.ckpt"
    )
    half = len(runs[0].batches) // 2
    assert (runs[1].batches, runs[1].seen) == (runs[0].batches[half:], runs[0].seen[half:])


def test_training_without_an_end_keeps_learning(data):
    class Stop(Rates):
        def on_train_epoch_end(self, trainer, _):
            trainer.should_stop = trainer.current_epoch == 1

    trainer(rates := Stop(), max_epochs=-1).fit(
        GeneratorTraining(MODEL, train=TRAIN | {"batch_tokens": 900}), data
    )
    assert rates.seen[-1] == pytest.approx(5e-3 * 0.5 / 0.94)


@pytest.mark.parametrize("kind", [LMDiscriminator, CNNDiscriminator])
def test_a_discriminator_learns_alone_and_then_guides_joint_training(kind, data, tmp_path):
    discriminator, first = kind(MODEL, {"width": 16, "batch_tokens": 200, "lr": 5e-3}), trainer(max_steps=20)
    first.fit(discriminator, data)
    assert first.test(discriminator, data, verbose=False)[0]["test/accuracy"] == 100
    first.save_checkpoint(tmp_path / "first.ckpt", weights_only=False)
    discriminator.save(tmp_path / "saved")
    lines = list(toy_pairs()[0])
    [(informal, formal)] = trainer().predict(
        kind.load_from_checkpoint(tmp_path / "first.ckpt"), DataLoader(lines, 2)
    )
    assert informal < 0.5 < formal
    assert restyle.load(tmp_path / "saved").probabilities(lines) == [informal, formal]

    module = JointTraining(MODEL, train=TRAIN | {"unlabeled_every": 2}, discriminator=discriminator)
    second = trainer(max_steps=4, logger=CSVLogger(tmp_path), log_every_n_steps=1)
    second.fit(module, data)
    logs = Path(second.logger.log_dir)
    columns = (logs / "metrics.csv").read_text().splitlines()[0].split(",")
    assert {f"train/{name}" for name in ("loss", "forward", "backward", "disc", "cycle", "lr")} < set(columns)
    assert "cycle_weight: 0.6" in (logs / "hparams.yaml").read_text()
    second.save_checkpoint(tmp_path / "second.ckpt", weights_only=False)
    again = JointTraining.load_from_checkpoint(tmp_path / "second.ckpt", weights_only=True)
    torch.testing.assert_close(again.state_dict(), module.state_dict())
    trainer(max_steps=2).fit(again, data)
    assert not torch.equal(again.generator.directions, module.generator.directions)


def test_what_is_missing_is_named(data):
    with pytest.raises(UserError, match="needs a discriminator that has been fitted"):
        trainer(max_steps=1).fit(JointTraining(MODEL, discriminator=LMDiscriminator(MODEL)), data)
    with pytest.raises(UserError, match="give the Trainer a StyleDataModule"):
        trainer(max_steps=1).fit(GeneratorTraining(MODEL), DataLoader(["some text"]))


def test_unlabeled_modules_join_a_parallel_one_and_all_serve_plain_text(tmp_path):
    tweets = TwitterDataModule(write(tmp_path / "tweets.txt", TWEETS))
    books = BookCorpusDataModule(write(tmp_path / "book.txt", ["It rained all day. We stayed at home."]))
    gyafc = GYAFCDataModule(write_gyafc(tmp_path / "gyafc"), domain="fr", batch_size=100)
    assert {one.source for one in next(iter(tweets.train_dataloader()))} == {"u gonna c da game", TWEETS[1]}
    [examples] = (tweets + gyafc + books).train_dataloader()
    assert len(examples) == 64 and len(gyafc.corpus.train) == 60 and gyafc.corpus.unlabeled == ([], [])
    assert {Example("We stayed at home.", (), 1), Example(TWEETS[1], (), 0)} < set(examples)
    assert [len(one.references) for batch in gyafc.test_dataloader() for one in batch] == [4, 4, 4]


@pytest.mark.parametrize("kind", [YelpDataModule, AmazonDataModule])
def test_reviews_are_tested_in_both_directions(kind, tmp_path):
    [examples] = kind(write_sentiment(tmp_path)).test_dataloader()
    assert [(one.style, "good" in one.source) for one in examples] == [(0, False)] * 3 + [(1, True)] * 3


def test_the_documented_examples_run(tiny_bart, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_gyafc(tmp_path / "GYAFC_Corpus")
    write(tmp_path / "tweets.txt", TWEETS)
    write(tmp_path / "books" / "one.txt", ["It rained all day. We stayed at home."])
    page = (Path(__file__).parents[2] / "docs" / "lightning.md").read_text(encoding="utf-8")
    program = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(program.replace("facebook/bart-base", str(tiny_bart)).replace("max_steps=20", "max_steps=50"), {})
    assert (tmp_path / "mine" / "model.safetensors").exists()
    assert "train/confidence" in sorted(tmp_path.glob("lightning_logs/*/metrics.csv"))[-1].read_text()


def test_train_takes_callbacks_and_works_in_a_thread(toy_settings, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(
            restyle.train, "style", *toy_settings, f"run.dir={tmp_path}", callbacks=[rates := Rates()]
        )
    assert (run.result() / "metrics.json").exists() and len(rates.seen) == 8
