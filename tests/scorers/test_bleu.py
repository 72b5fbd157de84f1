import random
import subprocess
import sys
from math import exp

import pytest
import sacrebleu
from nltk.tokenize import NLTKWordTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer
from nltk.translate.bleu_score import corpus_bleu

from scorers.bleu import bleu_scores, chrf, li_bleu, nltk_bleu, normalised_bleu, sacre_bleu
from scorers.tokens import mismatch
from scorers.treebank import ABBREVIATIONS, word_tokenizer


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


def awkward_lines(seed, count):
    parts = [
        *"..,,:;!?\"\"''`()[]<>-*&$_«”’…—\t\n\xa0",
        *[" "] * 20,
        "...",
        "--",
        "&amp;",
        "<skipped>",
        "-\n",
    ]
    parts += "a B it It Mr. u.s J. 3 4.5 can not cannot gonna wanna 't is 's n't 'll d'ye ΟΣ é".split()  # noqa: SIM905
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randint(0, 14))) for _ in range(count)]


def test_tokenising_word_by_word_equals_nltk_on_the_whole_line():
    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS.split())
    punkt, treebank = PunktSentenceTokenizer(parameters), NLTKWordTokenizer()
    for line in awkward_lines(0, 2000):
        expected = [token for sentence in punkt.tokenize(line) for token in treebank.tokenize(sentence)]
        assert word_tokenizer()(line) == expected, line


@pytest.mark.parametrize("lowercase", [False, True])
def test_each_sentences_counts_equal_sacrebleus_on_awkward_text(lowercase):
    outputs = awkward_lines(0, 600)
    references = [
        awkward_lines(1, 600),
        [line[2:] + line for line in outputs],
        [line[:5] for line in outputs],
    ]
    ours, metric = sacre_bleu(outputs, references, lowercase), sacrebleu.BLEU(lowercase, effective_order=True)
    for row, output, *given in zip(ours.statistics.tolist(), outputs, *references, strict=True):
        theirs = metric.sentence_score(output, given)
        assert row == [theirs.sys_len, theirs.ref_len, *theirs.counts, *theirs.totals], output
    assert ours.signature == str(metric.get_signature()).replace("eff:yes", "eff:no")


def test_scoring_leaves_nltk_unimported_and_importable():
    code = (
        "import restyle, sys; restyle.score(['a. b'], ['a b'])\n"
        "assert not {'nltk', 'scipy'} & set(sys.modules)\n"
        "sys.modules['scipy'] = sys.modules['sklearn'] = None  # NLTK does without them, and loads sooner\n"
        "import nltk; assert nltk.tokenize.punkt.PunktSentenceTokenizer and nltk.word_tokenize"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("output", ["", "a", "a b x y"])
def test_no_matching_4_gram_scores_zero_without_a_warning(output, recwarn):
    assert nltk_bleu([output], [["a b c d"]]).value == 0
    assert not recwarn


@pytest.mark.parametrize("seed", range(5))
def test_scores_from_sentence_statistics_equal_the_libraries_own(seed, monkeypatch):
    monkeypatch.setattr("scorers.bleu._CHUNK", 7)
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
