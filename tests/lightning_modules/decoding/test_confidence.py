import pickle

import pytest

import restyle
from datamodules.statistics.word_rates import learn_word_rates
from datamodules.tokenised import commonest
from lightning_modules.decoding.trust.spelling import Speller
from tests.lightning_modules.decoding.scripts import formalise, scripted


def test_each_line_says_what_became_of_it():
    outputs = {"u go": ["You go."], "Go.": ["Go."], "pay 15": ["Pay."], "eod": ["End of dax."]}
    lines = [*outputs, "", "u go\tpay 15"]
    reviews = scripted(lambda text: outputs.get(text, []), unsure=("x",)).review(lines)
    assert [(line.output, line.status) for line in reviews] == [
        ("You go.", "rewritten"),
        ("Go.", "unchanged"),
        ("pay 15", "held"),
        ("End of dax.", "doubtful"),
        ("", "unchanged"),
        ("You go.\tpay 15", "doubtful"),
    ]
    assert [line.confidence for line in reviews] == pytest.approx([1, 1, 0, 0.01, 1, 0], abs=0.005)


@pytest.mark.parametrize(
    ("line", "written", "kept"),
    [
        ("u go by eod if u can", "You go by fax if you can.", "You go by eod if you can."),
        ("eod is ok for u", "Fax is ok for you.", "Eod is ok for you."),
        ("u go by eod", "You go by fax.", "You go by eod."),
        ("so u go now", "So you go now by fax.", "So you go now."),
    ],
)
def test_with_caution_only_the_unsure_edit_is_undone(line, written, kept):
    careful, bold = (scripted(lambda _: [written], {"caution": c}, unsure=("x",)) for c in (0.1, 0))
    [review] = careful.review([line])
    assert review.output == kept and review.confidence <= 0.6
    assert bold.rewrite([line]) == [written]


PAIRS = [
    ("i dunno if it sux", "I do not know if it is lax."),
    ("dunno, the red box sux", "I do not know; the red box is bad."),
    ("the van sux and i dunno why", "The van is poor, and I do not know why."),
    ("dunno if the old van is red", "I do not know if the old van is red."),
    ("dunno why", "I do not know why."),
] * 3


def trained(written, unsure):
    """With the tables that `PAIRS` give, and a tokenizer that has their words and those of `written`."""
    words = " ".join([*(side for pair in PAIRS[:4] for side in pair), "max six six"])
    subwords = scripted(words=words).model.subwords
    sources, targets = zip(*PAIRS, strict=True)
    tables = {"lexicons": [{}, learn_word_rates(sources, targets, subwords)]}
    tables["edits"] = [{}, {}]
    tables["seen"] = commonest(subwords.encode(targets))
    return scripted(lambda _: [written], {"caution": 0.3}, words=words, unsure=unsure, tables=tables)


@pytest.mark.parametrize(
    ("line", "written", "unsure", "kept"),
    [
        ("the van sux", "The van is lax.", "lax", "The van is lax."),  # slang has many plain equivalents
        ("the six is red", "The max is red.", "x", "The six is red."),  # an ordinary word has none
        ("i dunno why", "I do why.", "do", "I dunno why."),  # what the pairs always write for it is missing
        ("the van is not red", "The van is red.", "red", "The van is not red."),
        ("the van w/o the box", "The van with the box.", (), "The van w/o the box."),
        ("the van is red", "The van is not red.", "not", "The van is red."),
        ("Six. The van is red", "The van is red.", ("T", "The"), "Six. The van is red."),
    ],
)
def test_an_unsure_edit_stands_only_if_the_pairs_make_such_edits(line, written, unsure, kept):
    assert trained(written, unsure).rewrite([line]) == [kept]


def test_a_word_that_the_pairs_always_replace_makes_a_line_doubtful_while_it_stays():
    assert trained("The van sux.", ()).review(["the van sux"])[0].status == "doubtful"


@pytest.mark.parametrize(
    ("line", "written", "kept"),
    [
        ("It isn't red.", "It is not red.", "It isn't red."),
        ("it isn't red", "It is not red.", "It is not red."),
        ("It isn't red and i know why.", "It is not red and I know why.", "It is not red and I know why."),
        ("It isn't red and it sux.", "It is not red and it is bad.", "It is not red and it is bad."),
    ],
)
def test_a_contraction_alone_is_no_reason_to_change_a_finished_sentence(line, written, kept):
    assert trained(written, ()).rewrite([line]) == [kept]


def test_alternatives_are_whole_lines_that_pass_the_same_checks():
    model = scripted(lambda text: [text.title(), "Pay.", text.upper(), f"{text}!"])
    [line] = model.review(["- pay $5"], nbest=3)
    assert (line.output, line.alternatives) == ("- Pay $5", ["- PAY $5", "- pay $5!"])


def test_a_loaded_rewriter_pickles(toy_run):
    model, lines = restyle.load(toy_run), ["we gonna buy it tmr"]
    assert pickle.loads(pickle.dumps(model)).review(lines) == model.review(lines)


def test_an_undone_edit_still_gets_the_replacements_that_are_certain():
    model = trained("The max.", "x")
    model.model.edits[1][" van"] = " box"
    model.model.edits[1][" dunno"] = " do not know"
    assert model.rewrite(["the six van dunno"]) == ["The six van do not know."]


@pytest.mark.parametrize(
    ("typed", "mended", "doubts"),
    [
        ("it occured yesturday", "it occurred yesterday", 0),
        ("we keep thesame packege", "we keep the same package", 0),
        ("YESTERDAY it OCCURRED at UNESCO", "YESTERDAY it occurred at UNESCO", 0),
        ("under the PACKAGE Act", "under the PACKAGE Act", 0),
        ("potentialy talkin to robin", "potentially talking to robin", 0),
        ("a dear frend", "a dear frend", 1),  # too short to be sure of
        ("Occured met the luthiers", "Occured met the luthiers", 0),
        ("we apologise for the behaviour", "we apologise for the behaviour", 0),
    ],
)
def test_only_plain_misspellings_are_mended(typed, mended, doubts):
    known = {"occurred", "yesterday", "same", "package", "friend", "apologize", "behavior"}
    known |= {"potentially", "talking", "robing"}
    assert Speller(known.__contains__).mend(typed) == (mended, doubts)


@pytest.mark.parametrize(
    ("line", "written", "kept", "confidence"),
    [
        ("we won", "We won.", "We won.", 1),
        ("we won 🎉", "We won.", "We won. 🎉", 0.1),
        ("we won #proud today", None, "We won #proud today.", 0.6),
        ("we are on the cusp", "We are on theusp.", "We are on the cusp.", 0.3),
        ("we are genuinely glad", "We are uinely glad.", "We are genuinely glad.", 0.3),
        ("we met zoltana", "We met Zoltanaia.", "We met zoltana.", 0.3),
        ("we saw zoltana's van", "We saw Zolna's van.", "We saw zoltana's van.", 0.3),
        ("we met zoltana", "We met Zoltana.", "We met Zoltana.", 1),
    ],
)
def test_standard_english_doubts_what_it_must_keep_and_coins_no_word(line, written, kept, confidence):
    write = (lambda _: [written]) if written else formalise
    [review] = scripted(write, {"respell": True, "caution": 0.1}).review([line])
    assert (review.output, review.confidence) == (kept, pytest.approx(confidence))
