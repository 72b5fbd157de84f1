import random
from itertools import chain, product

import pytest

from fst.surface.pieces import MOST_TOKENS, joined, pieces
from fst.surface.tokens import Tokenizer, plain


def split(line):
    return ["".join(map(plain, piece)) for piece in pieces(Tokenizer(characters=True).guarded(line))]


def test_a_line_is_cut_after_sentences():
    assert split("Mr. Li paid 3.50. Why? “好！”好吗。") == ["Mr.Lipaid3.50.", "Why?", "“好!”", "好吗。"]


def test_any_line_is_covered_by_short_pieces():
    rng = random.Random(0)
    for _ in range(50):
        line = "".join(rng.choices(["好", "，", "。", "<b>"], [200, 5, 1, 2], k=rng.randrange(600)))
        tokens = Tokenizer(characters=True).guarded(line)
        found = list(pieces(tokens))
        assert list(chain(*found)) == tokens and max(map(len, found)) <= MOST_TOKENS


@pytest.mark.parametrize("seed", range(10))
def test_the_best_joins_agree_with_brute_force(seed):
    rng = random.Random(seed)
    rankings = [sorted((rng.random(), [word]) for word in range(rng.randint(1, 6))) for _ in range(4)]
    every = sorted((sum(c for c, _ in way), [w for _, (w,) in way]) for way in product(*rankings))
    assert [words for _, words in joined(rankings, 6)] == [words for _, words in every[:6]]
