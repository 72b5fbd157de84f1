from math import exp

import pytest

from scorers.bleu import bleu_scores, nltk_bleu, word_tokenizer
from scorers.overlap import copy_rate


def test_both_scores_match_a_sum_on_paper():
    # Against the two references, 5/6 unigrams, 4/5 bigrams, 2/4 trigrams and 1/3 4-grams match.
    # The closest reference has 7 words.
    scores = bleu_scores(["a b c d e f"], [["a b c d x y z"], ["p q r s d e t u v"]])
    expected = 100 * exp(1 - 7 / 6) * (5 / 6 * 4 / 5 * 2 / 4 * 1 / 3) ** 0.25
    assert scores["bleu"] == pytest.approx(expected)
    assert scores["nltk_bleu"] == pytest.approx(expected)
    assert scores["bleu_signature"].startswith("nrefs:2|case:mixed")
    assert "tok:nltk-word+punkt-untrained" in scores["nltk_bleu_signature"]


def test_words_are_split_as_word_tokenize_splits_them():
    tokens = word_tokenizer()("Mr. Lee can't fix it. It costs $3.50, I think.")
    assert " ".join(tokens) == "Mr. Lee ca n't fix it . It costs $ 3.50 , I think ."


@pytest.mark.parametrize("output", ["", "a", "a b x y"])
def test_no_matching_4_gram_scores_zero_without_a_warning(output, recwarn):
    assert nltk_bleu([output], [["a b c d"]]).value == 0
    assert not recwarn


def test_copy_rate_ignores_spacing_but_not_case():
    assert copy_rate(["a b", "c", "d", "e"], ["a  b ", "C", "x", "y"]) == 25
