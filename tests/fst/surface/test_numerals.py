import random

import cn2an
import pytest

from fst.surface.numerals import corrected, numerals, says, written
from fst.surface.tokens import Tokenizer, plain

spaced = Tokenizer(characters=True).spaced


def in_english(text):
    return [written(numeral, "english") for numeral in numerals(spaced(text), "han", "english")]


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("有1.15亿人和1,200万元", ["115 million", "12 million"]),
        ("三点五億，两千五，3千万", ["350 million", "2500", "30 million"]),
        ("一九八七年的第二十一个", ["1987", "21st"]),
        ("他有3个孩子和五本书", ["three", "five"]),
        ("十几个，七八十岁，几十万，三分之二，千万别，万一，十二月，3月，星期三，四处，十分好，25个", []),
    ],
)
def test_exact_numerals_are_read_and_estimates_and_idioms_are_not(text, english):
    assert in_english(text) == english


def test_any_number_written_in_chinese_is_read_back():
    rng = random.Random(0)
    for value in (rng.randrange(11, 10 ** rng.randint(2, 12)) for _ in range(200)):
        assert [one.value for one in numerals(spaced(cn2an.an2cn(value)), "han", "other")] == [value]


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("六十七", "he is sixty-seven", "he is seventeen"),
        ("一百零五", "a hundred and five", "one hundred and fifty"),
        ("二十", "20 of them", "twenty five"),
        ("第2名", "he came 2nd", "he is famous"),
    ],
)
def test_a_translation_may_say_a_value_in_its_own_way(text, right, wrong):
    [numeral] = numerals(spaced(text), "han", "english")
    assert [says(words.split(), numeral, "english") for words in (right, wrong)] == [True, False]


def test_english_scales_become_the_targets():
    [numeral] = numerals(spaced("some 1.4 billion people"), "english", "han")
    assert [written(numeral, target) for target in ("han", "other")] == ["14亿", "1400000000"]


def test_a_wrong_value_is_replaced_only_where_no_other_number_could_be_meant():
    def mended(text):
        words = corrected(
            ["i", "am", "eight", "years", "old"],
            spaced(text),
            numerals(spaced(text), "han", "english")[0],
            "english",
        )
        return words and " ".join(map(plain, words))

    assert [mended("我十八岁"), mended("我十八岁有八只猫")] == ["i am 18 years old", None]
