import math
import random
from pathlib import Path

import numpy as np
import pytest

from restyle_io.errors import UserError
from restyle_io.lines import read_lines
from restyle_text.arrays import BOS, EOS, UNK, Ragged, Vocabulary
from restyle_text.ngram.arpa import read_arpa, write_arpa
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import ARC, ngrams, start_state, step, step_range
from tests.fst.toy import SIZE, random_lm, sentence, sentence_cost

HERE = Path(__file__).parent
PRUNED = """\\data\\
ngram 1=4
ngram 2=1
ngram 3=1

\\1-grams:
-99 <s> -0.5
-0.6 </s>
-0.4 a -0.2
-0.7 b -0.1

\\2-grams:
-0.3 <s> a -0.25

\\3-grams:
-0.05 <s> a b

\\end\\"""


def trained(lines, order, **options):
    vocabulary = Vocabulary(" ".join(lines).split())
    text = Ragged.of(vocabulary.encode(line.split()) for line in lines)
    return estimate(text, len(vocabulary), order, **options), vocabulary


@pytest.mark.parametrize("count", [1, 2, 7, 400])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_every_history_sums_to_one(order, count):
    rng = random.Random(count)
    weights = np.array(rng.choices([0.3, 0.5, 1, 25], k=count))
    model = estimate(Ragged.of(sentence(rng, 0, 6) for _ in range(count)), SIZE + 2, order, weights)
    for state in range(len(model.states) - 1):
        total = sum(math.exp(-step(model, state, token)[0]) for token in range(SIZE + 2) if token != BOS)
        assert total == pytest.approx(1, abs=1e-5)


def test_a_tiny_corpus_gets_the_probabilities_worked_out_on_paper():
    model, vocabulary = trained(["a b", "a"], 2)
    # Words that precede: a 1, b 1, </s> 2. Discounts 0.5, 0.5 and 1 spare half of 4 for four tokens.
    unigram_a, unigram_b = 0.5 / 4 + 0.5 / 4, 0.5 / 4 + 0.5 / 4
    cost, state = step(model, start_state(model), vocabulary.ids["a"])
    assert math.exp(-cost) == pytest.approx((2 - 1) / 2 + 0.5 * unigram_a)
    assert math.exp(-step(model, state, vocabulary.ids["b"])[0]) == pytest.approx(0.5 / 2 + 0.5 * unigram_b)
    assert math.exp(-step(model, state, UNK)[0]) == pytest.approx(0.5 * 0.5 / 4)


def test_estimates_agree_with_kenlm():
    """`kenlm.arpa` is the output of KenLM's `lmplz -o 3 < kenlm.txt`."""
    ours, vocabulary = trained(read_lines(HERE / "kenlm.txt"), 3)
    theirs, _ = read_arpa(read_lines(HERE / "kenlm.arpa"), HERE, vocabulary)
    costs, expected = ({g: (c * (g != (BOS,)), b) for g, c, b in ngrams(model)} for model in (ours, theirs))
    assert costs.keys() == expected.keys()
    np.testing.assert_allclose([costs[g] for g in expected], list(expected.values()), atol=1e-4)


def test_a_weight_counts_as_that_many_copies():
    weighted, _ = trained(["a b c", "b a", "c c a"], 3, weights=np.array([25.0, 1, 2]))
    repeated, _ = trained(["a b c"] * 25 + ["b a"] + ["c c a"] * 2, 3)
    assert weighted.arcs.tolist() == repeated.arcs.tolist()


def test_a_range_of_steps_equals_single_steps():
    model, steps = random_lm(random.Random(1), 4), np.empty(SIZE - 2, ARC)
    for state in range(len(model.states) - 1):
        step_range(model, state, 2, steps)
        expected = [step(model, state, token) for token in range(2, SIZE)]
        np.testing.assert_allclose(steps[["cost", "next"]].tolist(), expected, rtol=1e-6)


def test_arpa_files_carry_any_word_there_and_back(tmp_path):
    words = ["<s>", "</s>", "<unk>", "two words", "100%", "%41", "\\end\\", "<", "\t", "咖"]
    vocabulary, rng = Vocabulary(words), random.Random(0)
    text = [vocabulary.encode(rng.choices(words, k=4)) for _ in range(60)]
    model = estimate(Ragged.of(text[:30]), len(vocabulary), 4)
    write_arpa(tmp_path / "lm.arpa", model, vocabulary)
    loaded, known = read_arpa(read_lines(tmp_path / "lm.arpa"), tmp_path, Vocabulary())
    assert known.words == vocabulary.words
    assert [sentence_cost(loaded, row) for row in text] == pytest.approx(
        [sentence_cost(model, row) for row in text]
    )


def test_a_pruned_arpa_file_backs_off_as_the_format_says():
    model, vocabulary = read_arpa(PRUNED.split("\n"), HERE, Vocabulary(["c"]))

    def log10(text):
        return -sentence_cost(model, vocabulary.encode(text.split())) / math.log(10)

    assert log10("a b") == pytest.approx(-0.3 - 0.05 - 0.1 - 0.6)
    assert log10("b a b") == pytest.approx(-0.5 - 0.7 - 0.1 - 0.4 - 0.2 - 0.7 - 0.1 - 0.6)
    assert log10("c") == log10("unseen") == pytest.approx(-0.5 - 0.7 - 0.6)
    assert step(model, 0, EOS)[0] == pytest.approx(0.6 * math.log(10))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plain text", "not an ARPA file"),
        (PRUNED.replace("-0.4 a", "x a"), "line 9"),
        (PRUNED.replace("-0.3 <s> a -0.25", "-0.3 a"), "line 13"),
        (PRUNED[: PRUNED.index("\\3-grams")], "cut short"),
        (PRUNED.replace("</s>", "z"), "no 1-gram for </s>"),
    ],
)
def test_a_bad_arpa_file_is_refused_with_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        read_arpa(text.split("\n"), HERE, Vocabulary())
