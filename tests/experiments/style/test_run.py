"""Whole runs on tiny models."""

import json
import os
import shutil
import signal

import pytest
import sacrebleu
import torch
import transformers
import wandb
from safetensors.torch import load_file

import restyle
from experiments.loading import load_config, preset_names
from experiments.runs.folder import RunFolder
from experiments.runs.outputs import Outputs
from experiments.runs.supervisor import Supervisor
from restyle import UserError
from restyle_io.lines import read_lines
from tests.toy import TINY, toy_pairs, write, write_gyafc, write_sentiment, write_toy_corpus

INFORMAL, FORMAL = map(list, zip(*toy_pairs()[900:910], strict=True))  # in no split
UNPAIRED = [word for word in TINY if not word.startswith("train.validations")]  # which cannot apply
LAYOUTS = {"folder": write_toy_corpus, "gyafc": write_gyafc, "sentiment": write_sentiment}
LAYOUTS["sample"] = write_toy_corpus  # a tiny model takes minutes to rewrite the real samples badly


def weights(run):
    return (run / "model" / "model.safetensors").read_bytes()


def test_the_toy_task_is_learnt_in_both_directions(toy_run):
    metrics, model = RunFolder(toy_run).metrics(), restyle.load(toy_run)
    assert metrics["test/bleu"] > 95 > metrics["test/baselines/copy/bleu"]
    assert metrics["discriminator/valid/accuracy"] == 100
    assert (metrics["judge/accuracy"], metrics["test/baselines/copy/accuracy"]) == (100, 0)
    assert model.rewrite(INFORMAL) == FORMAL
    assert model.rewrite(FORMAL, to="Informal") == INFORMAL


def test_the_reported_score_is_that_of_the_written_outputs(toy_run, toy_corpus):
    scores = restyle.score(read_lines(toy_run / "outputs/test.txt"), read_lines(toy_corpus / "test.formal"))
    assert scores["bleu"] == RunFolder(toy_run).metrics()["test/bleu"]


def test_a_moved_run_works_here_and_in_plain_transformers(toy_run, tmp_path):
    moved = shutil.copytree(toy_run, tmp_path / "moved")
    assert restyle.load(moved).rewrite(INFORMAL) == FORMAL
    tokenizer = transformers.AutoTokenizer.from_pretrained(moved / "model")
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(moved / "model")
    outputs = model.generate(**tokenizer(INFORMAL, padding=True, return_tensors="pt"))
    assert [text.strip() for text in tokenizer.batch_decode(outputs, skip_special_tokens=True)] == FORMAL


@pytest.mark.smoke
@pytest.mark.parametrize("preset", [name for name in preset_names() if load_config(name).kind == "style"])
def test_every_style_preset_trains_to_a_usable_run(preset, tmp_path, capsys):
    data = load_config(preset).data
    settings = [f"data.root={LAYOUTS[data.layout](tmp_path / 'data')}"] if data.layout in LAYOUTS else []
    settings += ["data.source=informal", "data.target=formal"] if data.layout == "folder" else []
    settings += ["train.roughened=200"] if preset == "formality" else []
    run = restyle.train(
        preset,
        *(UNPAIRED if data.layout == "sentiment" else TINY),
        *settings,
        "decode.beam=2",
        f"run.dir={tmp_path / 'run'}",
    )
    metrics, printed = RunFolder(run).metrics(), capsys.readouterr().err
    test = Outputs.read(run / "outputs", "test")
    assert metrics["test/bleu"] == sacrebleu.corpus_bleu(test.outputs, test.references).score
    assert restyle.load(run).rewrite([test.inputs[0], ""]) == [test.outputs[0], ""]
    assert (restyle.load(run).model.fluency is not None) == (data.layout == "sentiment")
    if data.layout == "gyafc":
        assert metrics["test/nltk_bleu"] == metrics[f"test/{preset}/nltk_bleu"]
        assert {"test/em/bleu", "test/fr/bleu", "test/em-reverse/bleu"} < set(metrics)
        assert all(text in printed for text in ("50.28", "51.66", "Section 5.2"))


@pytest.mark.parametrize(
    ("recipe", "terms"),
    [
        ("base", {"forward"}),
        ("cnn", {"forward", "disc"}),
        ("lm", {"forward", "disc"}),
        ("lm-mmi", {"forward", "backward", "disc"}),
        ("best", {"forward", "backward"}),
        ("paper", {"forward", "backward", "disc", "cycle"}),
    ],
)
def test_each_recipe_logs_its_own_losses_to_wandb(recipe, terms, toy_settings, tmp_path, monkeypatch):
    logged = {}
    monkeypatch.setattr(wandb.Run, "log", lambda run, values: logged.update(values, config=dict(run.config)))
    restyle.train("style", *toy_settings, f"recipe={recipe}", f"run.dir={tmp_path}")
    assert {term for term in ("forward", "backward", "disc", "cycle") if f"train/{term}" in logged} == terms
    assert ("discriminator/valid/accuracy" in logged) == ("disc" in terms)
    assert {"test/bleu", "test/copy_rate", "valid/perplexity"} < set(logged)
    steps = [
        entry["step"]
        for entry in map(json.loads, read_lines(tmp_path / "history.jsonl"))
        if "train/disc" in entry
    ]
    assert steps == ([5] if "disc" in terms else [])  # the one step that has unlabeled text
    assert "test/samples" not in logged  # the corpus is the user's own
    assert (logged["config"]["recipe"], logged["config"]["train.steps"]) == (recipe, 8)


@pytest.fixture(scope="module")
def everything(toy_settings, toy_run):
    """Both stages, every loss, made-up pairs and adapters."""
    return [*toy_settings, f"model.name={toy_run}", "recipe=paper", "train.noised=400"]


@pytest.fixture(scope="module")
def unbroken(everything, tmp_path_factory):
    return restyle.train("style", *everything, f"run.dir={tmp_path_factory.mktemp('unbroken')}")


@pytest.mark.parametrize(
    ("stage", "step", "how"),
    [
        ("discriminator", 1, signal.SIGINT),
        ("generator", 4, signal.SIGTERM),  # a step that validates
        ("generator", 8, signal.SIGTERM),  # the last step
        ("generator", 6, None),
    ],
)
def test_a_stopped_run_resumes_to_the_same_weights(stage, step, how, unbroken, everything, tmp_path, capsys):
    """`how` is a signal, or None for a crash that leaves only the last periodic checkpoint."""
    after_step = Supervisor.on_train_batch_end

    def stop(self, trainer, *rest):
        if (self.name, trainer.global_step) == (stage, step):
            os.kill(os.getpid(), how) if how else pytest.fail("crash")
        after_step(self, trainer, *rest)

    command = ["style", *everything, f"run.dir={tmp_path}", f"train.checkpoint_minutes={5 if how else 0}"]
    with pytest.MonkeyPatch.context() as patch, pytest.raises((SystemExit, pytest.fail.Exception)) as stopped:
        patch.setattr(Supervisor, "on_train_batch_end", stop)
        restyle.train(*command)
    assert not how or stopped.value.code == 128 + how
    assert not RunFolder(tmp_path).finished
    capsys.readouterr()
    assert weights(restyle.train(*command)) == weights(unbroken)
    assert step == 8 or "resuming" in capsys.readouterr().err


def test_the_default_recipe_teaches_adapters_a_task_that_the_model_does_not_know(tiny_bart, tmp_path):
    swapped = {"today.": "soon.", "soon.": "today.", "We": "They", "They": "We"}
    rows = [f"{old},{' '.join(swapped.get(word, word) for word in new.split())}" for old, new in toy_pairs()]
    table = write(tmp_path / "pairs.csv", ["informal,formal", *rows[:400]])
    corpus = [f"data.root={table}", "data.source=informal", "data.target=formal"]
    run = restyle.train(
        "style", f"model.name={tiny_bart}", *corpus, "train.lr=1e-3", f"run.dir={tmp_path}/run"
    )
    assert restyle.load(run).rewrite(["we gonna fix it 2day"]) == ["They will repair it soon."]
    assert RunFolder(run).metrics()["test/bleu"] > 90
    before, after = (load_file(folder / "model.safetensors") for folder in (tiny_bart, run / "model"))
    change = (after[name := "model.decoder.layers.0.fc1.weight"] - before[name]).double()
    assert torch.linalg.matrix_rank(change, rtol=1e-4) == 16


@pytest.fixture(scope="module")
def without_pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")
    learn = ["train.steps=160", "train.lr=4e-3", "train.back_translated=100", "decode.beam=2"]
    data = write_sentiment(folder / "data")
    return restyle.train("yelp", *UNPAIRED, *learn, f"data.root={data}", f"run.dir={folder}/run")


def test_training_without_pairs_changes_the_style_and_keeps_the_rest(without_pairs):
    model, metrics = restyle.load(without_pairs, "decode.strength=0"), RunFolder(without_pairs).metrics()
    assert model.rewrite(["the e was bad ."], to="positive") == ["the e was good ."]
    assert model.rewrite(["the e was good ."], to="negative") == ["the e was bad ."]
    assert (metrics["test/accuracy"], metrics["test/baselines/copy/accuracy"]) == (100, 0)


def test_a_damaged_n_gram_model_is_named_as_such(without_pairs, tmp_path):
    run = shutil.copytree(without_pairs, tmp_path / "run")
    whole = (path := run / "model/fluency.npz").read_bytes()
    for broken in (b"", whole[:-100], whole[:500] + b"changed" + whole[507:]):
        path.write_bytes(broken)
        with pytest.raises(UserError, match="damaged"):
            restyle.load(run)


def test_a_full_disk_leaves_the_last_checkpoint(unbroken, everything, tmp_path):
    save = torch.save

    def until_full(checkpoint, path):
        if "generator" in path.name and checkpoint["global_step"] == 3:
            path.write_bytes(b"half")
            raise RuntimeError("PytorchStreamWriter failed writing file")
        save(checkpoint, path)

    command = ["style", *everything, f"run.dir={tmp_path}", "train.checkpoint_minutes=0"]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(UserError, match="is the disk full"):
        patch.setattr(torch, "save", until_full)
        restyle.train(*command)
    assert torch.load(tmp_path / "checkpoints/generator.ckpt")["global_step"] == 2
    assert weights(restyle.train(*command)) == weights(unbroken)


def test_a_finished_run_is_never_overwritten(unbroken, everything, capsys):
    written = (unbroken / "metrics.json").stat().st_mtime_ns
    restyle.train(unbroken / "config.yaml")
    assert "already finished" in capsys.readouterr().err
    with pytest.raises(UserError, match=r"finished run with other settings \(seed was 1\)"):
        restyle.train("style", *everything, f"run.dir={unbroken}", "seed=2")
    assert (unbroken / "metrics.json").stat().st_mtime_ns == written


def test_a_folder_with_other_files_or_another_process_is_refused(toy_settings, tmp_path):
    write(tmp_path / "notes" / "todo.txt", ["keep me"])
    with pytest.raises(UserError, match="not a run folder"):
        restyle.train("style", *toy_settings, f"run.dir={tmp_path / 'notes'}")
    with (
        RunFolder(tmp_path / "busy").claim(load_config("style"), {}),
        pytest.raises(UserError, match="Another"),
    ):
        restyle.train("style", *toy_settings, f"run.dir={tmp_path / 'busy'}")


def test_a_run_goes_on_from_an_earlier_one_and_reuses_its_discriminator(toy_run, toy_settings, tmp_path):
    earlier = ["recipe=paper", f"model.name={toy_run}", f"discriminator.reuse={toy_run}"]
    run = restyle.train("style", *toy_settings, *earlier, "train.lr=1e-6", f"run.dir={tmp_path}")
    saved = "checkpoints/discriminator.safetensors"
    assert (run / saved).read_bytes() == (toy_run / saved).read_bytes()
    assert RunFolder(run).metrics()["test/bleu"] > 95


def test_a_time_cap_ends_training_early_with_a_scored_run(toy_settings, tmp_path):
    endless = ["train.steps=1000000", "discriminator.max_steps=1000000", "discriminator.epochs=1e5"]
    run = restyle.train("style", *toy_settings, *endless, "train.max_minutes=0.01", f"run.dir={tmp_path}")
    metrics = json.loads((run / "metrics.json").read_text())
    assert 0 < metrics["train/steps"] < 1000
    assert "test/bleu" in metrics


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("config.yaml", lambda data: data.replace(b"format: 2", b"format: 99"), "newer restyle"),
        ("config.yaml", lambda data: data[:200], "damaged"),
        ("model/model.safetensors", lambda data: data[:5000], "damaged"),
        ("model/tokenizer.json", lambda data: data[:50], "damaged"),
    ],
)
def test_a_damaged_or_newer_run_is_named_as_such(name, change, message, unbroken, tmp_path):
    copy = shutil.copytree(unbroken, tmp_path / "copy")
    (copy / name).write_bytes(change((copy / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        restyle.load(copy)
