import pickle

import pytest

import restyle
from tests.lightning_modules.decoding.scripts import scripted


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
    assert [(r.output, r.status) for r in careful.review([line])] == [(kept, "doubtful")]
    assert bold.rewrite([line]) == [written]


def test_alternatives_are_whole_lines_that_pass_the_same_checks():
    model = scripted(lambda text: [text.title(), "Pay.", text.upper(), f"{text}!"])
    [line] = model.review(["- pay $5"], nbest=3)
    assert (line.output, line.alternatives) == ("- Pay $5", ["- PAY $5", "- pay $5!"])


def test_a_loaded_rewriter_pickles(toy_run):
    model, lines = restyle.load(toy_run), ["we gonna buy it tmr"]
    assert pickle.loads(pickle.dumps(model)).review(lines) == model.review(lines)
