"""What holds for every kind of translation run, on those that `restyle compare` trains."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from nltk import edit_distance

import restyle
from datamodules.iwslt.lattices import Arc, Lattice
from datamodules.readers.translation import SAMPLE
from experiments.loading import load_config
from experiments.sweep import Sweep
from experiments.translation.compare import SYSTEMS, verdict
from experiments.translation.simulated_asr import simulate
from fst.surface.tokens import Tokenizer
from maxent.config import STARTS
from maxent.decode import decode
from restyle import UserError
from restyle.cli import main
from restyle_io.lines import read_lines, write_lines
from scorers.measurement import ratio
from tests.experiments.translation.test_run import COFFEE, metrics, translated
from tests.restyle.test_cli import restyle as command

CORPUS = ["data.layout=sample", "data.source=zh", "data.target=en", "wandb.mode=disabled"]
BEEF = "我的妻子喜欢牛肉。", "My wife likes beef."


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    main(["compare", *CORPUS, f"run.dir={(folder := tmp_path_factory.mktemp('compare'))}"])
    return folder


@pytest.fixture(params=["fst", *STARTS])
def run(study, request):
    return study / request.param


@pytest.mark.smoke
def test_the_saved_model_translates_as_training_scored_it(run):
    outputs = restyle.load(run).translate(read_lines(SAMPLE / "test.zh"))
    assert outputs == read_lines(run / "outputs/test.txt")
    scores = metrics(run)
    assert min(scores[f"test/{key}"] for key in ("bleu", "bag_precision", "bag_recall")) > 80
    assert scores["test/punctuation/question/recall"] > 90 and not list(run.glob("checkpoints/*"))


def test_a_batch_decoded_in_halves_gives_what_its_lines_do_alone(study, monkeypatch):
    monkeypatch.setattr("maxent.system.THREADS", 2)
    translator, lines = restyle.load(study / "combined"), read_lines(SAMPLE / "test.zh")[:25]
    together, alone = translator.nbest(lines, 3), [translator.nbest([line], 3)[0] for line in lines]
    for many, one in zip(together, alone, strict=True):
        assert many[0].text == one[0].text
        assert [found.score for found in many] == pytest.approx([found.score for found in one], abs=1e-3)


def test_the_table_holds_each_systems_scores_on_text_and_on_simulated_speech(study):
    page, references = (study / "results.md").read_text(), [read_lines(SAMPLE / "test.en")]
    for name in SYSTEMS:
        cells = next(line for line in page.splitlines() if line.startswith(f"| {name} ")).split("|")
        for cell, folder in zip(cells[4:6], ("outputs", "evaluations/simulated-asr"), strict=True):
            bleu = sacrebleu.corpus_bleu(
                read_lines(study / name / folder / "test.txt"), references, lowercase=True
            )
            assert cell.strip().startswith(f"{bleu.score:.1f} (")
    assert "Test, simulated ASR" in page and "The slides' ranking" in page


def test_the_verdict_follows_the_scores():
    def said(*means):
        noise = np.random.default_rng(0).normal(size=(4, 100))
        noise -= noise.mean(1, keepdims=True)
        names = "slides-fst", "slides-seq", "slides-bow", "combined"
        return verdict(
            {name: ratio(row + mean, 1, "") for name, mean, row in zip(names, means, noise, strict=True)}
        )

    assert said(1, 2, 3, 4).startswith("combined > slides-bow") and said(1, 2, 3, 4).endswith(", holds.")
    assert said(1, 1.01, 3, 4).endswith("not every gap is significant.")
    assert said(1, 3, 2, 4).endswith("does not hold.")


@pytest.mark.parametrize(
    ("name", "models"),
    [
        ("slides-fst", {"lm_weight"}),
        ("slides-seq", {"seq_weight", "lm_weight"}),
        ("slides-bow", {"bag_weight", "lm_weight"}),
    ],
)
def test_the_slides_systems_weigh_the_slides_models_alone(study, name, models):
    decoding = vars(restyle.load(study / name).decoding)
    assert {key for key in decoding if key.endswith("_weight") and decoding[key]} == {"asr_weight", *models}
    assert metrics(study / name)["test/lowercase_bleu"] > 50


def test_an_order_model_is_trained_only_if_it_is_weighed_and_its_size_follows_the_corpus(study):
    assert (study / "combined/model/order.npz").stat().st_size < 1000 * metrics(study / "combined")[
        "train/pairs"
    ]
    with pytest.raises(UserError, match="no order model"):
        restyle.load(study / "slides-seq", "decode.order_weight=1")


def test_the_work_on_a_lattice_is_bounded_for_each_word(study, monkeypatch):
    def lattice(repeats):
        words = list(BEEF[0] * repeats)
        choices = ((i, choice) for i, word in enumerate(words) for choice in ((word, 0.0), ("银", 50.0)))
        return Lattice("", [Arc(i, i + 1, *choice) for i, choice in choices])

    def counted(source, *settings):
        lengths.extend(source.acceptors.lengths.tolist())
        return decode(source, *settings)

    translator, lengths, counts = restyle.load(study / "combined"), [], (1, 60, 5)
    monkeypatch.setattr("maxent.system.decode", counted)
    short, long, middling = (found[0].text for found in translator.translate_lattices(map(lattice, counts)))
    assert (short, long) == (BEEF[1], " ".join([BEEF[1]] * 60)) and "beef" in middling
    assert sorted(lengths) == [9] * (20 + 60) + [45] * (500 // 45)


def test_simulated_speech_is_seeded_unpunctuated_and_a_quarter_wrong():
    lines, tokenizer = read_lines(SAMPLE / "train.zh"), Tokenizer(characters=True)
    heard = simulate(lines, tokenizer, 1)
    assert heard == simulate(lines, tokenizer, 1) != simulate(lines, tokenizer, 2)
    assert not set("。？，?,") & set("".join(heard))
    spoken = [list(filter(str.isalnum, tokenizer(line))) for line in lines]
    errors = sum(edit_distance(words, line.split()) for words, line in zip(spoken, heard, strict=True))
    assert errors / sum(map(len, spoken)) == pytest.approx(0.25, abs=0.03)


def test_what_is_not_language_comes_through_exactly(run):
    spans = [
        "4711",
        "17",
        "$3.50",
        "-12%",
        "2024-01-05",
        "https://example.org/A?b=1",
        "https://example.org/a?B=1",
    ]
    spans += ["Li.Ming@Example.org", "@Tom_1", "`x = 機場(1)`", "<mask>", '<a href="/A">', "snake_Case"]
    lines = [f"我想去{span}。" for span in spans] + ["我喜欢" + "和".join(spans)]
    *each, together = restyle.load(run).translate(lines)
    assert [output.count(span) for span, output in zip(spans, each, strict=True)] == [1] * len(spans)
    assert [span for span in spans if span not in together] == []


def test_markup_stays_around_its_words_and_a_line_its_indentation(run):
    outer, inner, blank, bare = restyle.load(run).translate(
        [f"\t <p>{BEEF[0]}</p>", "我<i>星期一</i>想去<b>市场</b>。", " ", "<br> 12 www.a.org/B"]
    )
    assert outer == f"\t <p>{BEEF[1]}</p>" and blank == " " and bare == "<br> 12 www.a.org/B"
    assert inner == "I would like to go to <b>the market</b> <i>on Monday</i>."


def test_a_line_of_five_thousand_words_is_translated_whole(run):
    translator = restyle.load(run)
    paragraph, endless = translator.translate([(BEEF[0] + COFFEE[0]) * 400, "我喜欢牛肉" * 100 + "4711"])
    assert paragraph == " ".join(translator.translate([BEEF[0], COFFEE[0]]) * 400)
    assert "4711" in endless and "beef" in endless


def test_words_are_never_answered_with_nothing(run):
    characters = sorted(set("".join(read_lines(SAMPLE / "train.zh"))))
    for character, output in zip(
        characters, restyle.load(run, "decode.punctuate=false").translate(characters), strict=True
    ):
        assert output and any(map(str.isalnum, output)) >= character.isalnum()


def test_nbest_lists_are_ranked_and_different(run):
    [found] = restyle.load(run).nbest([BEEF[0] + COFFEE[0]], 5)
    texts, scores = zip(*found, strict=True)
    assert len(set(texts)) == 5 and list(scores) == sorted(scores, reverse=True)
    assert texts[0] == f"{BEEF[1]} {COFFEE[1]}"


def test_speech_is_punctuated_before_it_is_translated(run, tmp_path, capsys):
    def output(text, *words):
        return translated(capsys, run, tmp_path / "in", text, *words)

    assert output("我的 妻子 喜欢 牛肉") == [BEEF[1]]
    assert output("A\\01\\我的 妻子 喜欢 牛肉\nB\\01\\\n", "--format", "btec") == [
        f"A\\01\\{BEEF[1]}",
        "B\\01\\",
    ]
    lattice = "UTTERANCE=B\nJ=0 S=0 E=1 W=银行 a=-900\nJ=1 S=0 E=1 W=我的妻子 a=-1\nJ=2 S=1 E=2 W=喜欢牛肉\n"
    assert output(lattice, "--format", "slf") == [f"B\\01\\{BEEF[1]}"]
    write_lines(tmp_path / "in", ["機場在哪裡", "", "我喜欢牛肉"])
    main(["punctuate", str(run), str(tmp_path / "in")])
    assert capsys.readouterr().out == "機場在哪裡？\n\n我喜欢牛肉。\n"


def test_runs_are_evaluated_and_reported(study, tmp_path):
    scores = restyle.evaluate(study / "bow-maxent", "decode.target_window=1")
    assert (
        scores["test/lowercase_bleu_low"]
        < scores["test/lowercase_bleu"]
        < metrics(study / "bow-maxent")["test/bleu"]
    )
    restyle.report(study, folder=tmp_path)
    cells = {line.split("|")[1].strip() for line in read_lines(tmp_path / "report.md") if "|" in line}
    kinds = [cell.partition(",")[0] for cell in cells]  # each is followed by the settings that differ
    assert [kinds.count(kind) for kind in ("fst", "seq-maxent", "bow-maxent", "combined")] == [2, 2, 2, 1]


def test_no_kind_imports_a_neural_library_to_translate(study):
    script = (
        "import sys, restyle; [restyle.load(run).translate(['\\u6211']) for run in sys.argv[1:]];"
        "print(sorted({'torch', 'pytorch_lightning', 'wandb'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, *(study / name for name in SYSTEMS)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_damaged_or_newer_model_is_named_as_such(study, tmp_path):
    model = shutil.copytree(study / "combined", tmp_path / "run") / "model"
    other = (study / "fst/model/reordered-tuples.npz").read_bytes()
    for path in [model / name for name in ("system.json", "tuples.npz", "punctuation.npz")]:
        good = path.read_bytes()
        for bad in (good[: len(good) // 2], other):
            path.write_bytes(bad)
            with pytest.raises(UserError, match="damaged"):
                restyle.load(model.parent)
        path.unlink()
        with pytest.raises(UserError, match=f"{path.name} is missing"):
            restyle.load(model.parent)
        path.write_bytes(good)
    (model / "system.json").write_text('{"format": 2}')
    with pytest.raises(UserError, match="newer restyle"):
        restyle.load(model.parent)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_code(study, tmp_path):
    run = shutil.copytree(study / "fst", tmp_path / "run")
    (run / "model/checksums.json").unlink()
    np.savez(run / "model/lm.npz", states=np.array([Trap(tmp_path / "sprung")]))
    with pytest.raises(UserError, match="damaged"):
        restyle.load(run)
    assert not (tmp_path / "sprung").exists()


def test_training_goes_on_after_a_kill_and_ends_with_the_unbroken_model(study, tmp_path, capsys):
    command = [sys.executable, "-m", "restyle", "train", "combined", *CORPUS, f"run.dir={tmp_path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Tuning" in line)
        process.kill()
    assert not (tmp_path / "metrics.json").exists()
    next(tmp_path.glob("checkpoints/order-*/arrays.npz")).write_bytes(b"PK")
    main(command[3:])
    said = capsys.readouterr().err
    assert "Reusing the sequential" in said and "Training the order" in said
    for path in (study / "combined/model").iterdir():
        assert path.read_bytes() == (tmp_path / "model" / path.name).read_bytes()


def test_the_bag_sweeps_trials_share_their_classifiers_and_are_plotted(tmp_path, capsys):
    sweep = Sweep("bag", "bow-maxent", [*CORPUS, "train.max_minutes=0", f"run.dir={tmp_path}"])
    experiment = sweep.write_for_wandb().with_name("experiment.yaml")
    runs = [
        restyle.train(experiment, f"decode.threshold={threshold}", f"run.dir={tmp_path / threshold}")
        for threshold in ("0.05", "0.99")
    ]
    assert capsys.readouterr().err.count("Training the bag") == 1
    assert metrics(runs[0])["valid/bag_recall"] > metrics(runs[1])["valid/bag_recall"]
    assert "BLEU over the sweep" in restyle.report(*runs, folder=tmp_path).read_text()


@pytest.mark.parametrize("kind", list(STARTS))
def test_a_tiny_corpus_trains_with_its_validation_pairs_and_given_settings_stay(kind, tmp_path):
    files = {"train": (["a", "b"], ["x", "y"]), "valid": (["k", "m"], ["r", "s"]), "test": (["a"], ["x"])}
    for split, sides in files.items():
        for name, lines in zip("fe", sides, strict=True):
            write_lines(tmp_path / f"{split}.{name}", lines)
    corpus = [f"data.root={tmp_path}", "data.source=f", "data.target=e", f"run.dir={tmp_path / 'run'}"]
    run = restyle.train(
        kind, *corpus, "wandb.mode=disabled", "train.valid_weight=25", "decode.target_jump=0.4"
    )
    first, second = read_lines(run / "outputs/cross-validation.txt")
    assert "r" not in first and "s" not in second
    assert restyle.load(run).translate(["k", "m"]) == ["r", "s"]
    assert json.loads((run / "model/system.json").read_text())["tuned"]["target_jump"] == 0.4


@pytest.mark.parametrize(
    ("kind", "setting", "message"),
    [
        ("seq-maxent", "decode.bag_weight=1", "seq-maxent has no use for decode.bag_weight"),
        ("bow-maxent", "decode.threshold=1", "at most 0.999"),
        ("bow-maxent", "data.alignments=links", "no use for data.alignments"),
        ("combined", "decode.reorder=none", "Unknown setting"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(kind, setting, message):
    with pytest.raises(UserError, match=message):
        load_config(kind, [setting])


def test_the_joint_model_is_trained_saved_and_used_without_torch(study, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="has no joint model"):  # the sample is too small to have one unasked
        restyle.load(study / "combined", "decode.joint_weight=0.4")
    monkeypatch.setattr("maxent.neural.training._SMALL_EPOCHS", 2)
    settings = ["decode.joint_weight=0.4", "train.max_minutes=0", f"run.shared={study / 'shared'}"]
    run = restyle.train("combined", *CORPUS, *settings, f"run.dir={tmp_path / 'run'}")
    assert "joint/train/loss" in (run / "history.jsonl").read_text()
    status, output, _, heavy = command("translate", run, SAMPLE / "test.zh")
    assert (status, output.splitlines(), heavy) == (0, read_lines(run / "outputs/test.txt"), set())
    lines = [BEEF[0], "", "Tom 牛"]
    assert restyle.load(run).translate(lines)[:2] == [BEEF[1], ""]
    costs = [
        restyle.load(run, f"decode.joint_weight={weight}").nbest(lines[:1], 2)[0][0].score
        for weight in (0, 1)
    ]
    assert costs[0] != costs[1]
