import random

import pytest

from fst.surface.segmentation import Segmenter
from fst.surface.spelling import Spelling
from fst.surface.tokens import Tokenizer, fold, is_verbatim, plain
from restyle_text.arrays import Vocabulary

ENGLISH = [
    "I don't know Tom, do you?",
    'Tom said "I like it" (twice), and I agree.',
    "It costs $3.50, I think. Do you like Tom's e-mail?",
    'The word "it" is short!',
]


def spelling_of(lines):
    tokenizer = Tokenizer.fit(lines)
    return tokenizer, Spelling.fit(map(tokenizer.spaced, lines))


def test_chinese_is_split_into_characters_in_either_script():
    tokenizer = Tokenizer.fit(["我 喜欢 咖啡 。"])
    expected = ["这", "个", "iphone", "卖", "3,500", "块", "吗", "?"]
    assert tokenizer("這個iPhone賣3,500塊嗎？") == tokenizer("这个 ｉＰｈｏｎｅ 卖3,500块吗?") == expected


def test_japanese_keeps_its_segmentation_and_its_kanji():
    segmented, raw = "私 は テニス 部員 で す 。", "私はテニス部員です。"
    assert Tokenizer.fit([segmented])(segmented) == segmented.split()
    assert Tokenizer.fit([raw])(raw) == list(raw)


def test_addresses_marks_and_emoji_stay_whole():
    tokens = ["see", "https://example.org/a?b=1", ",", "a.b@example.org", "हिन्दी", "👩‍👩‍👧", "10:30"]
    assert Tokenizer()(" ".join(tokens)) == tokens


def test_any_text_becomes_tokens_without_spaces_and_loses_nothing():
    rng, tokenizer = random.Random(0), Tokenizer(characters=True)
    for _ in range(2000):
        line = "".join(rng.choices("a1'.-@%<中\u0600\u0301\u200d \t\r\x1c\x85\u2028\0\ud800", k=8))
        tokens = [token.strip() for token in tokenizer.spaced(line)]
        assert all(token.split() == [token] for token in tokens)
        assert "".join(tokens) == "".join(tokenizer.normalize(line).split())


@pytest.mark.parametrize(
    "lines",
    [
        ENGLISH,
        ["i can 't tell .", "it 's late , tom ."],
        ["Où est l'hôtel ?", "C'est à Paris !"],
        ["你好，Tom。", "你喝咖啡吗？"],
        ["私 は テニス 部員 で す 。"],
    ],
)
def test_output_is_written_the_way_the_corpus_is(lines):
    tokenizer, spelling = spelling_of(lines)
    assert [spelling.write(tokenizer(line)) for line in lines] == lines


def test_case_follows_the_word_not_its_old_place():
    tokenizer, spelling = spelling_of(ENGLISH)
    assert spelling.write(tokenizer("you like it , tom . i do .")) == "You like it, Tom. I do."


def test_words_that_pass_through_keep_their_case_and_spacing():
    tokenizer, spelling = spelling_of(ENGLISH)
    source = "iPhone C++ <eps> McCoy"
    assert (
        spelling.write(spelling.passed([*tokenizer(source), "."], tokenizer.spaced(source))) == f"{source}."
    )


def test_what_is_not_language_is_one_token_even_between_chinese_characters():
    literals = [
        "Li.Ming@Example.org",
        "@Tom_1",
        "`x = 機場（1）`",
        '<a href="/A">',
        "$3.50",
        "-12%",
        "http://a.cn/X",
    ]
    tokens = Tokenizer(characters=True, simplify=True).guarded("請" + "發".join(literals) + "。")
    assert list(map(plain, tokens[1::2])) == literals
    assert [fold(token) for token in tokens[::2]] == ["请", *"发" * 6, "。"]


def test_guarding_loses_nothing_and_splits_ordinary_text_as_training_does():
    rng, tokenizer = random.Random(0), Tokenizer(characters=True)
    for _ in range(2000):
        line = "".join(rng.choices([*"aB1.-@%<>`$ \0中", "www.", "\t"], k=10))
        tokens = tokenizer.guarded(line)
        assert "".join("".join(map(plain, tokens)).split()) == "".join(line.split())
        assert any(map(is_verbatim, tokens)) or tokens == tokenizer.spaced(line)


@pytest.mark.parametrize(
    "lines",
    [
        ['"He is here," I said.', "I know he is."],
        ["¿Quieres té?", "Sé que quieres."],
        ["İnsanlar kızdı.", "O insanlar."],
    ],
)
def test_a_sentence_opens_with_its_languages_capital_even_after_a_mark(lines):
    tokenizer, spelling = spelling_of(lines)
    assert spelling.write(tokenizer(lines[0].replace("İ", "i"))) == lines[0]


def test_raw_text_is_segmented_into_the_words_that_the_corpus_has_most_often():
    lines = ["した", *["勉強 し た", "電話 し た"] * 10]  # the rare word comes first
    tokenizer = Tokenizer.fit(lines)
    segment = Segmenter(Vocabulary(" ".join(lines).split()), tokenizer.counts)
    assert segment("電話した").split() == ["電話", "し", "た"]


def test_a_turkish_word_has_one_form_whatever_opens_the_sentence():
    lines = ["İnsanlar alır.", "Bazı insanlar İzmir'de."]
    spelling = Spelling.fit(map(Tokenizer().spaced, lines))
    assert spelling.write(Tokenizer()("İnsanlar İnsanlar İzmir")) == "İnsanlar insanlar İzmir"
