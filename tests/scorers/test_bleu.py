import random
import unicodedata
from math import exp

import pytest
import sacrebleu
from nltk.translate.bleu_score import corpus_bleu

import restyle
from scorers.bleu import chrf, li_bleu, nltk_bleu, normalised_bleu, sacre_bleu, word_tokenizer
from scorers.tokens import mismatch

BY_REFERENCES = ["bleu", "nltk_bleu", "lowercase_bleu", "normalised_bleu", "chrf", "li_bleu"]


def test_both_scores_match_a_sum_on_paper():
    # Against the two references, 5/6 unigrams, 4/5 bigrams, 2/4 trigrams and 1/3 4-grams match.
    # The closest reference has 7 words.
    scores = restyle.score(["a b c d e f"], ["a b c d x y z"], ["p q r s d e t u v"])
    expected = 100 * exp(1 - 7 / 6) * (5 / 6 * 4 / 5 * 2 / 4 * 1 / 3) ** 0.25
    assert scores["bleu"] == pytest.approx(expected)
    assert scores["nltk_bleu"] == pytest.approx(expected)
    assert scores["bleu_signature"].startswith("nrefs:2|case:mixed")
    assert "tok:nltk-word+punkt-untrained" in scores["nltk_bleu_signature"]


def test_words_are_split_as_word_tokenize_splits_them():
    tokens = word_tokenizer()("Mr. Lee can't fix it. It costs $3.50, I think.")
    assert tokens == "Mr. Lee ca n't fix it . It costs $ 3.50 , I think ."


@pytest.mark.parametrize(
    ("tokenizer", "reference", "output"),
    [
        ("zh", "我明天要去Berlin看我的朋友。", "我明天要去Berlin看她的朋友。"),
        ("char", "私は毎日学校に行きます。", "私は毎日学校へ行きます。"),
        ("char", "วันนี้อากาศดีมาก เราจะไปเที่ยวทะเลกัน", "วันนี้อากาศร้อนมาก เราจะไปเที่ยวทะเลกัน"),
        ("13a", "私 は 毎日 学校 に 行き ます 。", "私 は 毎日 学校 に 行く 。"),
        ("13a", "The sign on the door said 出口 in red.", "The sign on the door said 出口 in blue."),
    ],
)
def test_each_script_has_its_tokeniser(tokenizer, reference, output):
    same = restyle.score([reference], [reference], metrics=BY_REFERENCES)
    assert [same[name] for name in BY_REFERENCES] == pytest.approx([100] * 6)
    scores = restyle.score([output], [reference], metrics="bleu")
    assert scores["bleu"] == pytest.approx(
        sacrebleu.corpus_bleu([output], [[reference]], tokenize=tokenizer).score
    )
    assert f"tok:{tokenizer}" in scores["bleu_signature"]


def test_a_blank_is_no_reference():
    outputs, whole = (
        ["the cat sat down", "a b c d"],
        ["the cat sat down on the old red mat by the door", "a b c d"],
    )
    alone = restyle.score(outputs, whole, metrics=BY_REFERENCES)
    assert alone["bleu"] == pytest.approx(100 * exp(1 - 16 / 8))
    for scores in (
        restyle.score(outputs, whole, ["", " "], metrics=BY_REFERENCES),
        restyle.score(outputs, ["", whole[1]], [whole[0], ""], metrics=BY_REFERENCES),
        restyle.score([*outputs, "x y"], [*whole, ""], metrics=BY_REFERENCES),
    ):
        assert scores == alone


def test_composed_and_decomposed_accents_are_the_same_text():
    line = "Việt Nam là một quốc gia đẹp"
    apart = unicodedata.normalize("NFD", line)
    for ours, theirs in ((line, apart), (apart, line)):
        scores = restyle.score([ours], [theirs], source=[theirs], metrics=[*BY_REFERENCES, "copy_rate"])
        assert [value for value in scores.values() if not isinstance(value, str)] == pytest.approx([100] * 7)


def test_a_short_line_by_itself_is_scored_on_the_orders_that_it_has():
    assert restyle.score(["a b", "x"], ["a b", "y"], metrics="bleu", per_line=True) == [
        {"bleu": 1},
        {"bleu": 0},
    ]


@pytest.mark.parametrize("output", ["", "a", "a b x y"])
def test_no_matching_4_gram_scores_zero_without_a_warning(output, recwarn):
    assert nltk_bleu([output], [["a b c d"]]).value == 0
    assert not recwarn


@pytest.mark.parametrize("seed", range(5))
def test_scores_from_sentence_statistics_equal_the_libraries_own(seed):
    rng = random.Random(seed)
    outputs, *references = (
        [" ".join(rng.choices("abc", k=rng.randint(0 if side == 0 else 1, 9))) for _ in range(40)]
        for side in range(4)
    )
    tokenised = [[line.split() for line in lines] for lines in zip(*references, strict=True)]
    expected = 100 * corpus_bleu(tokenised, [line.split() for line in outputs])
    assert nltk_bleu(outputs, references).value == pytest.approx(expected)
    assert sacre_bleu(outputs, references).value == pytest.approx(
        sacrebleu.corpus_bleu(outputs, references).score
    )
    assert chrf(outputs, references).value == pytest.approx(sacrebleu.corpus_chrf(outputs, references).score)


def test_li_bleu_matches_a_sum_on_paper():
    # Without "Z", the first has precisions 4/5, 3/4, 2/3 and 1/2. The second matches wholly but is a third as
    # long as its reference. The third is empty.
    score = li_bleu(["a b Z c d e", "a b", ""], ["a b c d f", "a b c d e f", "a"], known=set("abcdef"))
    assert score.value == pytest.approx(100 * (0.2**0.25 + exp(-1) + 0) / 3)


def test_a_mismatch_in_tokenisation_is_noticed_and_can_be_ignored():
    raw, tokenised = ["It wasn't very good, he's sure."], ["it was n't very good , he 's sure ."]
    assert "outputs look tokenised" in mismatch(tokenised, [raw])
    assert "references look tokenised" in mismatch(raw, [raw, tokenised])
    assert mismatch(raw, [raw]) is None
    assert sacre_bleu(tokenised, [raw]).value < 50 < 99.9 < normalised_bleu(tokenised, [raw]).value
