import random

import pytest

from restyle_text.literals import literal_spans, redact
from restyle_text.names import holds, protected_spans
from restyle_text.sentences import split_sentences
from tests.literals import random_literal


@pytest.mark.parametrize(
    "text",
    [
        "Gr8, c u 2nite b4 10am w/ some1 @ da café & w/o my 2nd ex... ok?!",
        "It's a well-known 5-star place, e.g. at 5p.m. on 12/05, for 3-5 days—1,000.50 in all.",
        "f**k it.i quit,ok..bye",
        "¿Qué? می‌خواهم हिन्दी। 我有3个,你呢？",
    ],
)
def test_words_numbers_and_punctuation_are_prose(text):
    assert literal_spans(text) == []


def test_any_other_token_is_found_whole_between_the_marks_of_its_sentence():
    rng = random.Random(0)
    for _ in range(1000):
        literal, frame = random_literal(rng), rng.choice(["see {}.", "{}, ok", "is it {}?", "请看{}吧。"])
        assert [span.text for span in literal_spans(frame.format(literal))] == [literal]


@pytest.mark.parametrize(
    "literal",
    [
        "C:\\Program Files\\My App\\x.exe",
        "{n, plural, one {# file} other {# files}}",
        "https://zh.wikipedia.org/wiki/北京",
        "https://a.org/Foo_(bar)",
        "<code>if a: b</code>",
        'x="abc"',
        "a[i]",
        "2*x*y",
        "un<b>believ</b>able",
        "../run.sh",
        "2 + 2 = 4",
        "(555) 123-4567",
        "10&nbsp;km/h",
        "Fig. 3",
        "<%= user.name %>",
        "<?php echo $a; ?>",
        "1 250 000,50 €",
    ],
)
def test_literals_with_spaces_or_marks_inside(literal):
    assert [span.text for span in literal_spans(f"so {literal}, then")] == [literal]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("pay $3.50 by 12/05 at 9:30 or 5pm, ok", ["$3.50", "12/05", "9:30", "5"]),
        ("Tell *me* about eBay. Then SHOUT 你好 :)", ["eBay", "你好"]),
        ("ask Priya re #12, INV-204", ["Priya", "#12", "INV-204"]),
    ],
)
def test_what_must_come_through_exactly(text, spans):
    assert [span.text for span in protected_spans(text)] == spans


def test_a_span_is_not_found_inside_a_longer_number_or_word():
    assert [holds("15, 5.5 or 5pm, Anne", span) for span in ("5", "15", "Ann", "Anne")] == [1, 1, 0, 1]


def test_redacting_takes_out_addresses_and_long_numbers_only():
    line = "Mail a@b.org, ring 020 7946 0958 or 91234567 (U.S. only) for $5 in 2024."
    assert redact(line) == "Mail, ring or (U.S. only) for $5 in 2024."


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Lee left at 5 p.m. sharp. ", ' "Why?"', " No idea...", " ok"],
        ["no. 5 is the U.S. team.", " it won!!", " yes"],
        ["他说：“好。”", "你呢？", "好"],
    ],
)
def test_sentences_end_at_full_stops_but_not_after_abbreviations(sentences):
    assert split_sentences("".join(sentences))[::2] == [sentence.strip() for sentence in sentences]


def test_splitting_loses_no_character():
    rng = random.Random(0)
    for _ in range(200):
        text = "".join(rng.choices('aB .!?"\t。', k=30))
        assert "".join(split_sentences(text)) == text
