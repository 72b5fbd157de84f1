import json
import shutil
import subprocess
import sys

import kaldifst
import pytest
import sacrebleu

import restyle
from datamodules.readers.translation import SAMPLE
from restyle import UserError
from restyle.cli import main
from restyle_io.lines import read_lines, write_lines
from tests.datamodules.iwslt.test_iwslt import BTEC, TED, release

QUICK = ["wandb.mode=disabled", "train.max_minutes=0"]
COFFEE = "你想在咖啡里加奶油和糖吗？", "Would you like cream and sugar in your coffee?"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return restyle.train("demo-mt", f"run.dir={tmp_path_factory.mktemp('demo-mt')}")


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def translated(capsys, run, path, text, *words):
    path.write_bytes(text.encode())
    main(["translate", str(run), str(path), *words])
    return capsys.readouterr().out.split("\n")[:-1]


def train_on(root, files, *settings):
    """Training pairs are given; the held-out sets are the same three unless they are given too."""
    held = {"f": ["a b", "b", "c"], "e": ["x y", "y", "z"]}
    usual = {f"{split}.{side}": lines for split in ("valid", "test") for side, lines in held.items()}
    for name, lines in (usual | files).items():
        write_lines(root / name, lines)
    corpus = [f"data.root={root}", "data.source=f", "data.target=e", f"run.dir={root / 'run'}"]
    return restyle.train("fst", *corpus, *QUICK, *settings)


@pytest.mark.smoke
def test_the_demo_learns_to_translate_and_gains_from_reordering(run):
    scores = metrics(run)
    assert scores["test/bleu"] > 70
    assert scores["valid/lowercase_bleu"] > scores["tune/none/lowercase_bleu"] + 10
    assert restyle.load(run).translate(read_lines(SAMPLE / "test.zh")) == read_lines(run / "outputs/test.txt")
    assert list(run.glob("wandb/offline-run-*"))


def test_each_line_gets_one_line_whatever_it_holds(run, tmp_path, capsys):
    text = "\ufeff機場在哪裡？\r\n\n \n我叫Zoë。\n我的房间是4711。\n<s> <eps> |||\n机场在哪里?"
    traditional, empty, blank, name, number, reserved, simplified = translated(
        capsys, run, tmp_path / "in", text
    )
    assert "airport" in traditional and traditional == simplified
    assert (empty, blank) == ("", " ") and "Zoë" in name and "4711" in number
    assert sorted(reserved.replace(" ", "")) == sorted("<s><eps>|||")


def test_every_mode_can_be_chosen_after_training(run):
    lines = read_lines(SAMPLE / "valid.zh")
    references = [line.lower() for line in read_lines(SAMPLE / "valid.en")]
    for mode in ("none", "source", "target", "both"):
        outputs = [line.lower() for line in restyle.load(run, f"decode.reorder={mode}").translate(lines)]
        expected = metrics(run)[f"tune/{mode}/lowercase_bleu"]
        assert sacrebleu.corpus_bleu(outputs, [references]).score == pytest.approx(expected)


def test_nbest_lists_are_numbered_scored_and_ranked(run, tmp_path, capsys):
    rows = [
        row.split("\t") for row in translated(capsys, run, tmp_path / "in", f"\n{COFFEE[0]}", "--nbest", "4")
    ]
    assert [row[0] for row in rows] == ["1", "2", "2", "2", "2"]
    scores, texts = [float(row[1]) for row in rows[1:]], [row[2] for row in rows[1:]]
    assert scores == sorted(scores, reverse=True) and len(set(texts)) == 4
    assert texts[:1] == restyle.load(run).translate(COFFEE[:1])


@pytest.mark.parametrize("mode", ["target", "source"])
def test_recognised_speech_keeps_its_ids_and_the_model_picks_among_its_readings(run, tmp_path, capsys, mode):
    def output(text, form, *words):
        return translated(
            capsys, run, tmp_path / "in", text, "--format", form, f"decode.reorder={mode}", *words
        )

    airport, hospital = restyle.load(run, f"decode.reorder={mode}").translate(
        ["机场在哪里？", "医院在哪里？"]
    )
    ranked = "A_1\\01\\鸡场 在 哪里 ？\nA_1\\02\\机场 在 哪里 ？\nA_2\\01\\\n"
    assert output(ranked, "btec") == [f"A_1\\01\\{airport}", "A_2\\01\\"]
    assert output(ranked, "btec", "decode.asr_weight=100")[0] != f"A_1\\01\\{airport}"
    lattice = "UTTERANCE=B\nJ=0 S=0 E=1 W=银行 a=-90\nJ=1 S=0 E=1 W=医院 a=-1\nJ=2 S=1 E=2 W=在哪里？\n"
    assert output(lattice, "slf") == [f"B\\01\\{hospital}"]
    assert output('<doc docid="7"><seg id="2">医院在哪里？</seg></doc>', "ted") == [f"7_2\\01\\{hospital}"]


def test_a_run_is_scored_again_with_other_decoding(run):
    scores = restyle.evaluate(run, "decode.reorder=none")
    assert scores["valid/lowercase_bleu"] == metrics(run)["tune/none/lowercase_bleu"]
    assert scores["test/bleu_low"] < scores["test/bleu"] < metrics(run)["test/bleu"]


def test_the_saved_transducer_composes_in_openfst(run):
    machine = kaldifst.StdVectorFst.read(str(run / "model/T.fst"))
    labels = [machine.input_symbols.find(token) for token in "谢谢。"]
    best = kaldifst.shortest_path(kaldifst.compose(kaldifst.make_linear_acceptor(labels), machine))
    words = [machine.output_symbols.find(label) for label in kaldifst.get_linear_symbol_sequence(best)[2]]
    assert sorted(words) == [".", "thank", "you"]
    assert f"thank\t{machine.output_symbols.find('thank')}" in read_lines(run / "model/target.syms")


def test_translating_a_moved_run_imports_no_neural_library(run, tmp_path):
    moved = shutil.copytree(run, tmp_path / "moved", ignore=shutil.ignore_patterns("wandb"))
    script = (
        f"import sys, restyle; print(*restyle.load({str(moved)!r}).translate(['\\u6211\\u53ebZoe\\u3002']));"
        "print(sorted({'torch', 'pytorch_lightning', 'wandb'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "Zoe" in result.stdout and result.stdout.endswith("\n[]\n")
    (moved / "model/lm.npz").write_bytes(b"PK\3\4")
    with pytest.raises(UserError, match="damaged"):
        restyle.load(moved)


def test_the_same_seed_gives_the_same_model_and_an_exported_lm_comes_back(tmp_path):
    def train(name, *settings):
        return restyle.train(
            "demo-mt", f"run.dir={tmp_path / name}", "decode.reorder=target", *QUICK, *settings
        )

    first = train("first")
    again, other = train("again"), train("other", "seed=2", f"model.lm={first / 'model/lm.arpa'}")
    for path in (first / "model").iterdir():
        assert path.read_bytes() == (again / "model" / path.name).read_bytes()
    assert (first / "model/T.fst").read_bytes() != (other / "model/T.fst").read_bytes()
    assert restyle.load(other).system.lm.arcs["cost"][1:] == pytest.approx(
        restyle.load(first).system.lm.arcs["cost"][1:], abs=1e-5
    )
    with pytest.raises(UserError, match="tuned only for decode.reorder=target"):
        restyle.load(first, "decode.reorder=none")


def test_empty_and_overlong_pairs_are_skipped_with_their_line_numbers(tmp_path, capsys):
    files = {"train.f": ["a", "", "b " * 101, "b", "c"], "train.e": ["x", "y", "y", "y", "z" * 20_000]}
    scores = metrics(train_on(tmp_path, files))
    said = capsys.readouterr().err
    assert "skipped 1 pairs with an empty side (line 2)" in said
    assert "skipped 2 pairs with a side over data.max_tokens=100 (line 3, 5)" in said
    assert (scores["train/pairs"], scores["train/overlong_pairs"]) == (2, 2)


def test_a_users_links_and_weights_decide_the_model(tmp_path):
    files = {
        "train.f": ["a b", "skipped", "c", "c", "c", "d"],
        "train.e": ["x y", "", "z", "z", "w", "v"],
        "links": ["0-1 1-0", "", "0-0", "0-0", "0-0", "0-0"],
        "weights": ["1", "1", "1", "1", "25", "0"],
    }
    settings = [f"data.alignments={tmp_path / 'links'}", f"data.weights={tmp_path / 'weights'}"]
    run = train_on(tmp_path, files, *settings, "decode.reorder=none")
    assert restyle.load(run).translate(["a", "b", "c", "d"]) == ["y", "x", "w", "d"]


def test_without_thot_training_says_so_at_once_and_takes_a_users_links(tmp_path, monkeypatch):
    for module in ("thot.alignment", "thot.common"):
        monkeypatch.setitem(sys.modules, module, None)
    files = {"train.f": ["a 020 7946 0958 b"], "train.e": ["x y"], "links": ["0-1 4-0"]}
    with pytest.raises(UserError, match="needs sil-thot"):
        train_on(tmp_path, files)
    assert not (tmp_path / "run").exists()
    run = train_on(tmp_path, files, f"data.alignments={tmp_path / 'links'}", "decode.reorder=none")
    assert restyle.load(run).translate(["a", "b"]) == ["y", "x"]


def test_a_long_number_passes_through_even_if_training_changed_it(tmp_path):
    run = train_on(
        tmp_path, {"train.f": ["1990", "4", "u"], "train.e": ["born", "for", "you"]}, "decode.reorder=none"
    )
    assert restyle.load(run).translate(["1990 u", "4 u"]) == ["1990 you", "for you"]


def test_a_known_number_is_read_only_by_the_tuples_that_write_it(tmp_path):
    files = {"train.f": ["25 a"] * 4, "train.e": ["52"] * 3 + ["aged 25"], "links": ["0-0"] * 3 + ["0-0 0-1"]}
    run = train_on(tmp_path, files, f"data.alignments={tmp_path / 'links'}", "decode.reorder=none")
    assert restyle.load(run).translate(["25 a"]) == ["aged 25"]


def test_unlabeled_target_text_teaches_the_word_order(tmp_path):
    files = {"train.f": ["p", "q"], "train.e": ["u", "v"], "unlabeled.e": ["v u", "v u w", "w v u"]}
    run = train_on(tmp_path, files, "decode.reorder=target", "decode.target_jump=0")
    assert restyle.load(run).translate(["p q"]) == ["v u"]


def test_cross_validation_never_sees_the_sentence_that_it_translates(tmp_path):
    files = {
        "train.f": ["a"],
        "train.e": ["x"],
        "valid.f": ["k", "k", "m", "n"],
        "valid.e": ["r", "r", "s", "t"],
    }
    run = train_on(tmp_path, files, "train.valid_weight=25", "decode.reorder=none")
    assert (
        read_lines(run / "outputs/cross-validation.txt")
        == read_lines(run / "outputs/valid.txt")
        == files["valid.f"]
    )
    assert restyle.load(run).translate(files["valid.f"]) == files["valid.e"]


def test_chinese_output_is_scored_by_characters(tmp_path):
    corpus = [f"data.root={SAMPLE}", "data.source=en", "data.target=zh", "decode.reorder=target"]
    run = restyle.train("fst", *corpus, f"run.dir={tmp_path}", *QUICK)
    assert (
        "tok:zh" in metrics(run)["test/lowercase_bleu_signature"] and metrics(run)["test/lowercase_bleu"] > 50
    )
    assert restyle.load(run).translate(["My wife likes beef."]) == ["我的妻子喜欢牛肉。"]


@pytest.mark.smoke
@pytest.mark.parametrize(
    ("files", "output", "ids"),
    [
        (BTEC, "IWSLT10_BTEC.testset.ids.txt", ["X1"]),
        (TED, "IWSLT17.TED.tst2010.zh-en.ids.txt", ["69_1", "93_1"]),
    ],
)
def test_iwslt_outputs_keep_their_ids(tmp_path, files, output, ids):
    root = release(tmp_path / "data", files).root
    run = restyle.train(
        "iwslt", f"data.root={root}", f"run.dir={tmp_path / 'run'}", "train.valid_weight=25", *QUICK
    )
    assert [line.split("\\01\\")[0] for line in read_lines(run / "outputs" / output)] == ids


@pytest.mark.parametrize(
    ("setting", "lines", "message"),
    [
        ("data.weights=given", ["1", "1,5"], "given, line 2: '1,5' is not a weight"),
        ("data.weights=given", ["1"], "has 2 lines but given has 1"),
        ("data.weights=given", ["1", "1", "1"], "has 3 lines but .* has 2"),
        ("data.weights=given", ["0", "0"], "No pair"),
        ("data.alignments=given", ["0-0", "0-1"], "given, line 2: link 0-1 lies outside"),
        ("model.lm=given", ["text"], "not an ARPA file"),
        ("decode.target_window=63", [], "at most 62"),
        ("decode.lm_weight=nan", [], "at least 0"),
    ],
)
def test_a_mistake_stops_training_before_a_folder_is_made(tmp_path, monkeypatch, setting, lines, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=message):
        train_on(tmp_path, {"train.f": ["a", "b"], "train.e": ["x", "y"], "given": lines}, setting)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("好\n" + "好" * 1_000_001, [], "line 2: over 1,000,000 characters"),
        ("好", ["--nbest", "0"], "from 1 to 1,000"),
        ("好", ["model.order=3"], "no effect"),
        ("好", ["--format", "btec"], "line 1: expected ID"),
    ],
    ids=["long", "nbest", "key", "format"],
)
def test_a_mistake_in_translating_exits_with_a_message(run, tmp_path, capsys, text, words, message):
    with pytest.raises(SystemExit, match="2"):
        translated(capsys, run, tmp_path / "in", text, *words)
    assert message in capsys.readouterr().err
