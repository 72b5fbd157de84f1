"""What a run keeps, what it sends, and what it refuses. A translator is the quickest kind to train."""

import os
import shlex
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
import wandb

import restyle
from datamodules.readers.translation import SAMPLE
from experiments.export import export
from experiments.loading import load_config
from experiments.runs.folder import RunFolder
from experiments.runs.tracking import track
from experiments.sweep import Sweep
from experiments.translation.run import TranslationRun
from restyle import UserError
from restyle_io.lines import read_lines
from tests.toy import TINY, toy_pairs, write, write_sentiment

QUICK = ["data.source=informal", "data.target=formal", "decode.reorder=none", "train.max_minutes=0"]
COMMAND = ["fst", *QUICK, "data.root=secret-corpus", "run.dir=my run", "wandb.mode=disabled"]
INFORMAL, FORMAL = map(list, zip(*toy_pairs()[:100], strict=True))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    home = tmp_path_factory.mktemp("owned")
    for name, lines in {
        "train.informal": INFORMAL,
        "train.formal": FORMAL,
        "unlabeled.formal": ["Call 5550143987, or write to zed.quill@example.com."],
    }.items():
        write(home / "secret-corpus" / name, lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        restyle.train(*COMMAND)
    return home


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path("my run")


def scored_inputs(run, *overrides):
    shutil.rmtree(run / "evaluations", ignore_errors=True)
    restyle.evaluate(run, *overrides)
    return read_lines(*run.glob("evaluations/*/test.input.txt"))


def test_a_run_is_scored_on_its_own_sets_whatever_becomes_of_the_corpus(run):
    own = read_lines(run / "outputs/test.input.txt")
    moved = Path("secret-corpus").rename("moved")
    assert scored_inputs(run) == scored_inputs(run, "data.root=moved") == own
    write(moved / "train.informal", INFORMAL[1:]), write(moved / "train.formal", FORMAL[1:])
    with pytest.raises(UserError, match="has no test set, and one split off now might have been trained on"):
        restyle.evaluate(run, "data.root=moved")
    write(moved / "test.tsv", ["u c it\tYou see it."])
    assert (
        scored_inputs(run, "data.root=moved") == scored_inputs(run, "data.test=moved/test.tsv") == ["u c it"]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["data.split_seed=2"], "no effect"),
        (["data.source=formal", "data.target=informal"], "from informal to"),
    ],
)
def test_a_setting_that_would_not_be_scored_as_asked_is_refused(run, words, message):
    with pytest.raises(UserError, match=message):
        restyle.evaluate(run, *words)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"train.informal": FORMAL, "train.formal": INFORMAL},
            "train.informal has changed; .*formal has changed",
        ),
        ({"unlabeled.formal": None}, "unlabeled.formal is gone"),
        ({"test.tsv": ["u c it\tYou see it."]}, "test.tsv is new"),
    ],
)
def test_any_change_to_the_files_is_named(run, files, message):
    for name, lines in files.items():
        write(Path("secret-corpus", name), lines) if lines else Path("secret-corpus", name).unlink()
    with pytest.raises(UserError, match=message):
        restyle.train(*COMMAND)


def test_the_line_to_use_a_run_can_be_copied(run, capsys):
    restyle.train(*COMMAND)
    line = capsys.readouterr().err.partition("To use it: ")[2]
    assert shlex.split(line) == ["restyle", "translate", "my run", "FILE"]


def test_a_lost_reference_is_named_as_damage(run):
    (run / "outputs/test.ref0.txt").unlink()
    for use in (restyle.report, restyle.evaluate):
        with pytest.raises(UserError, match="test.ref0.txt is missing"):
            use(run)


def test_weights_that_end_in_zeros_are_named_as_damaged(toy_run, tmp_path):
    path = shutil.copytree(toy_run, tmp_path / "copy") / "model/model.safetensors"
    path.write_bytes(path.read_bytes()[:-4000] + bytes(4000))
    with pytest.raises(UserError, match="model.safetensors is damaged"):
        restyle.load(tmp_path / "copy")


def test_a_sweep_leaves_the_users_own_files(run):
    files = [
        write(Path("sweep.yaml"), ["method: grid"]),
        write(Path("experiment.yaml"), ["extends: demo-mt"]),
    ]
    with pytest.raises(UserError, match="experiment.yaml is not as restyle wrote it"):
        Sweep("sweep.yaml", "experiment.yaml", ["run.dir=."]).write_for_wandb()
    assert list(map(read_lines, files)) == [["method: grid"], ["extends: demo-mt"]]


def test_a_setting_that_cannot_apply_is_refused_before_anything_is_written(run):
    reviews = f"data.root={write_sentiment(Path('reviews'))}"
    with pytest.raises(UserError, match="loss.forward_weight=0.6 cannot apply.*always 0.5"):
        Sweep("lambda", "yelp", [reviews]).run_locally()
    write(Path("mine.yaml"), ["extends: demo", "train: {rank: 4}"])
    with pytest.raises(UserError, match="train.rank=4 cannot apply"):
        restyle.train("mine.yaml", *TINY)
    assert not Path("runs").exists()


def test_what_is_recorded_is_what_ran(toy_run):
    train = RunFolder(toy_run).config().train
    assert (train.rank, train.freeze_embeddings) == (None, False)


def test_a_few_corrections_all_train_and_are_scored_on_the_earlier_runs_sets(toy_run, tmp_path):
    fixes = write(tmp_path / "fixes.tsv", map("\t".join, toy_pairs()[900:940]))
    words = [
        f"data.root={fixes}",
        *QUICK[:2],
        f"model.name={toy_run}",
        "train.steps=2",
        "wandb.mode=disabled",
    ]
    run = restyle.train("style", *words, f"run.dir={tmp_path / 'run'}")
    assert RunFolder(run).metrics()["train/pairs"] == 40
    assert read_lines(run / "outputs/test.input.txt") == read_lines(toy_run / "outputs/test.input.txt")


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        (["data.root=secret-corpus"], 0),
        (["data.root=secret-corpus", "wandb.samples=3"], 3),
        ([f"data.root={SAMPLE}", "data.source=zh", "data.target=en"], 50),
        ([f"data.root={SAMPLE}", "data.source=zh", "data.target=en", "data.unlabeled_target=own.txt"], 0),
    ],
)
def test_only_public_sentences_go_to_wandb_unasked(run, words, sent, monkeypatch):
    logged = {}
    monkeypatch.setattr("experiments.runs.tracking.Tracker.log", lambda _, values: logged.update(values))
    write(Path("own.txt"), ["Mine."])
    training = TranslationRun(config := load_config("fst", [*QUICK, *words, "wandb.mode=disabled"]))
    with track(config, RunFolder(run), training.has_only_public_text(training.read())) as tracker:
        tracker.log_samples("samples", {"input": INFORMAL})
    assert sum(len(value.data) for value in logged.values() if isinstance(value, wandb.Table)) == sent


def test_wandb_keeps_nothing_outside_the_run_and_a_resumed_run_keeps_its_id(run, monkeypatch):
    monkeypatch.setenv("WANDB_DATA_DIR", home := str(Path("home").absolute()))
    for _ in range(2):
        with track(load_config("fst", ["wandb.samples=3"]), RunFolder(run)) as tracker:
            tracker.log_samples("samples", {"input": INFORMAL})
    assert list(run.glob("wandb/artifacts/staging/*"))
    assert not Path(home).exists() and os.environ["WANDB_DATA_DIR"] == home
    names = [path.name for path in run.glob("wandb/offline-run-*/*.wandb")]
    assert len(names) == 2 and names[0] == names[1]


def test_an_exported_translator_works_alone_and_holds_no_sentence_or_path(run):
    expected, tested = restyle.load(run).translate(INFORMAL), read_lines(run / "outputs/test.input.txt")
    file = export(run, "shared.restyle")
    with pytest.raises(UserError, match="exists"):
        export(run, file)
    shutil.rmtree(run)
    assert restyle.load(file).translate(INFORMAL) == expected
    with ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert not any(
        text.encode() in content for text in ("secret-corpus", "my run", "quill", "5550143987", *tested)
    )
    with pytest.raises(UserError, match="holds no test sentences"):
        restyle.evaluate(file)
    write(Path("new.tsv"), map("\t".join, zip(INFORMAL, expected, strict=True)))
    assert restyle.evaluate(file, "data.test=new.tsv")["test/bleu"] == pytest.approx(100)
    with pytest.raises(UserError, match="no scores"):
        restyle.report(file)


def test_an_exported_rewriter_is_used_scored_and_trained_on_from(toy_run, toy_corpus, run, tiny_gpt2):
    file = export(toy_run, "toy.restyle")
    assert restyle.load(file).rewrite(INFORMAL[:5]) == FORMAL[:5]
    scores = restyle.evaluate(file, f"data.root={toy_corpus}", fluency_model=str(tiny_gpt2))
    assert scores["test/bleu"] == RunFolder(toy_run).metrics()["test/bleu"]
    fixes = write(Path("fixes.tsv"), map("\t".join, toy_pairs()[900:910]))
    words = [f"data.root={fixes}", *QUICK[:2], f"model.name={file}", "train.steps=2", "wandb.mode=disabled"]
    assert RunFolder(restyle.train("style", *words)).metrics()["train/pairs"] == 10


def test_each_curve_is_drawn_against_its_own_stages_step(tmp_path, monkeypatch):
    axes = {}
    with track(load_config("style", ["wandb.mode=disabled"]), RunFolder(tmp_path)) as tracker:
        monkeypatch.setattr(
            tracker.run, "define_metric", lambda name, step_metric: axes.update({name: step_metric})
        )
        tracker.log_step({"discriminator/train/loss": 2.0, "discriminator/step": 1})
        tracker.log_step({"train/loss": 3.0, "step": 1})
    assert axes == {"discriminator/train/loss": "discriminator/step", "train/loss": "step"}
