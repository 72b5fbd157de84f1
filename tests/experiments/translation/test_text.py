"""What a translator does with real text, on the sample corpus and on corpora of a few lines."""

import random

import pytest

import restyle
from datamodules.readers.translation import SAMPLE
from restyle_io.lines import read_lines
from restyle_text.glossary import Glossary
from tests.experiments.translation.test_run import QUICK, train_on
from tests.literals import random_literal


@pytest.fixture(scope="module")
def translator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    return restyle.load(restyle.train("demo-mt", f"run.dir={folder}", "decode.reorder=target", *QUICK))


def test_a_literal_anywhere_in_a_real_sentence_comes_out_once(translator):
    rng = random.Random(0)
    sentences = [line for line in read_lines(SAMPLE / "test.zh") if not any(map(str.isascii, line))]
    cases = [(rng.choice(sentences), random_literal(rng), rng.randrange(4)) for _ in range(300)]
    outputs = translator.translate([line[:at] + literal + line[at:] for line, literal, at in cases])
    assert [output.count(literal) for (_, literal, _), output in zip(cases, outputs, strict=True)] == [
        1
    ] * 300


@pytest.mark.parametrize(
    ("line", "output"),
    [
        ("2. 我的妻子喜欢牛肉。", "2. My wife likes beef."),
        ("> ## 我的妻子喜欢牛肉\t12\t机场在哪里？ ", "> ## My wife likes beef.\t12\tWhere is the airport? "),
        ("00:00:02,830 --> 00:00:05,560", "00:00:02,830 --> 00:00:05,560"),
        ("<b>我的妻子</b>喜欢[牛肉](a.md)。", "<b>My wife</b> likes [beef](a.md)."),
        ("{\\an8}<i>我的妻子喜欢**牛肉**。</i>", "{\\an8}<i>My wife likes **beef**.</i>"),
        ("“我的妻子喜欢牛肉。”机场在哪里？", '"My wife likes beef." Where is the airport?'),
        ("我的妻\xad子喜欢&#29275;肉。", "My wife likes beef."),
        ("我的妻子喜欢IT。", "My wife likes IT."),
        ("１２．５", "12.5"),
        ("我的妻子喜欢牛肉 😂 ⭐", "My wife likes beef. 😂 ⭐"),
    ],
)
def test_kinds_of_text(line, output, translator):
    assert translator.translate([line]) == [output]


def test_brackets_enclose_their_own_words(translator):
    assert "(beef)" in translator.translate(["我的妻子（牛肉）喜欢咖啡。"])[0]


def test_numerals_keep_their_value(translator):
    values = {"14亿": "1.4 billion", "二十万": "200,000", "六十七": "67", "第2名": "second", "百分之五": "5%"}
    values |= {"百分之三点五": "3.5%", "二点五公斤": "2.5", "二〇一八年": "2018", "零一三八五": "01385"}
    outputs = translator.translate([f"我的妻子喜欢{numeral}。" for numeral in values])
    assert all(value in output for value, output in zip(values.values(), outputs, strict=True))


def test_a_glossary_gives_terms_and_whole_sentences(translator):
    glossary = Glossary({"牛肉": "Wagyu", "你好。": "Welcome!", "acme": None})
    lines = ["你好。我的妻子喜欢牛肉", "我的妻子喜欢ACME。"]
    assert translator.translate(lines, glossary=glossary) == [
        "Welcome! My wife likes Wagyu.",
        "My wife likes ACME.",
    ]


def test_unknown_words_are_counted_and_literals_are_not(translator):
    translator.unknown.clear()
    translator.translate(["我喜欢**鼎**和Zoe，a.org，15。"])
    assert translator.unknown == {"鼎": 1, "Zoe": 1}


def test_raw_input_is_segmented_as_the_corpus_was_and_output_has_its_script(tmp_path):
    pairs = {"私 は": "我", "毎日": "每天", "学校": "學校", "学": "學", "本": "這本書"}
    run = train_on(tmp_path, {"train.f": [*pairs], "train.e": [*pairs.values()]}, "decode.reorder=none")
    outputs = restyle.load(run).translate(["毎日学校", "本`学`"])
    assert [output.replace(" ", "") for output in outputs] == ["每天學校", "這本書`学`"]


def test_a_numeral_is_written_in_the_corpus_script(tmp_path):
    run = train_on(
        tmp_path, {"train.f": ["the", "books"], "train.e": ["一", "這本書"]}, "decode.reorder=none"
    )
    assert "14億" in restyle.load(run).translate(["1.4 billion books"])[0]


def test_no_file_of_a_model_holds_a_literal_of_its_corpus(tmp_path):
    private = "zed@quux.org 020 7946 0958"
    run = train_on(tmp_path, {"train.f": [f"a {private}", "b"], "train.e": [f"ring {private}", "y"]})
    stored = [path.read_bytes() for path in (run / "model").iterdir() if path.suffix != ".npz"]
    assert [word for word in (b"ring", b"quux", b" 7946", b'"7946') if word in b"".join(stored)] == [b"ring"]
