import random

import pytest

from datamodules.corpus import Corpus, Pairs
from datamodules.statistics.conventions import Habits, observe
from restyle_text.literals import holds, protected_spans
from restyle_text.sentences import split_sentences


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("pay $3.50 by 12/05 at 9:30 or 5pm, ok", ["$3.50", "12/05", "9:30", "5"]),
        (
            "see https://example.com/a?b=1. mail a.b@example.com",
            ["https://example.com/a?b=1", "a.b@example.com"],
        ),
        ("ask @bo_1 re #12, INV-204, my_var, q3.pdf", ["@bo_1", "#12", "INV-204", "my_var", "q3.pdf"]),
        ("run `ls -l` on <mask> pls", ["`ls -l`", "<mask>"]),
        ("Tell Priya about eBay. Then SHOUT 你好", ["Priya", "eBay", "你好"]),
        ("Gr8, c u 2nite b4 da café <3", ["3"]),
    ],
)
def test_what_must_come_through_exactly(text, spans):
    assert [span[0] for span in protected_spans(text)] == spans


def test_a_span_is_not_found_inside_a_longer_number_or_word():
    assert [holds("15, 5.5 or 5pm, Anne", span) for span in ("5", "15", "Ann", "Anne")] == [1, 1, 0, 1]


def test_sentences_end_at_full_stops_but_not_after_titles_or_initials():
    parts = split_sentences('Dr. J. Lee left at 5 p.m. sharp.  "Why?" No idea... ok')
    assert parts[::2] == ["Dr. J. Lee left at 5 p.m. sharp.", '"Why?"', "No idea...", "ok"]


def test_splitting_loses_no_character():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices('aB .!?"\t', k=30))
        assert "".join(split_sentences(text)) == text


def habits_of(source, target):
    return observe(Corpus(Pairs(source, target, [0] * len(source)), [], [], ([], []), []), [5])


def test_input_is_put_in_the_form_of_a_tokenised_lower_cased_corpus():
    habits = habits_of(["it 's bad , sadly ."], ["it is n't bad ."])
    conformed = habits.conform("It wasn't GOOD (really), see https://example.com/A.")
    assert conformed == "it was n't good ( really ) , see https://example.com/A ."
    assert habits.conform(conformed) == conformed


def test_a_habit_of_only_one_style_is_left_to_the_model():
    assert habits_of(["hi , you"], ["Hello, you."]) == Habits(usual_tokens=5, most_tokens=64)


def test_spans_that_the_corpus_itself_rewrites_are_changeable():
    habits = habits_of(["go 2 bed at 11", "me 2 at 11"], ["Go to bed at 11.", "Me too, at 11."])
    assert habits.changeable == [[], ["2"]]
    assert habits_of(["hi ben"] * 2, ["Hello, Ben."] * 2).changeable == [["Ben"], []]


def test_a_shout_is_lower_cased_only_on_the_way_on_which_the_corpus_calms_shouts():
    habits, shout = habits_of(["WHERE R U"] * 3, ["Where are you?"] * 3), "PAY INV-204 NOW"
    assert [habits.calm(shout, 0), habits.calm(shout, 1)] == [shout, "pay INV-204 now"]
    assert habits.calm("ask the BBC now", 1) == "ask the BBC now"
