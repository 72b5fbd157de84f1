import random
from itertools import chain

import numpy as np
import pytest

from fst.align import align, alignment_of, parse_pharaoh, symmetrize
from fst.bilanguage import in_source_order, in_target_order
from fst.lexicon import Lexicon
from restyle_io.errors import UserError
from restyle_text.arrays import Ragged

CHINESE = list("你想在咖啡里加奶油和糖吗?")
ENGLISH = ["Would", "you", "like", "cream", "and", "sugar", "in", "your", "coffee", "?"]
PAIRS = "你-Would 你-you 想-like 在-in 咖-your 啡-coffee 奶-cream 和-and 糖-sugar ?-?"
LINKS = [(CHINESE.index(pair[0]), ENGLISH.index(pair[2:])) for pair in PAIRS.split()]


def shown(tuples):
    return " ".join(f"({' '.join([word + ',', *phrase])})" for word, phrase in tuples)


def test_the_coffee_example_gives_the_slides_tuples():
    assert shown(in_source_order(CHINESE, ENGLISH, LINKS)) == (
        "(你, Would you) (想, like) (在, in) (咖, your) (啡, coffee) (里,) (加,) (奶, cream) (油,) "
        "(和, and) (糖, sugar) (吗,) (?, ?)"
    )


def test_reordering_the_source_leaves_the_english_in_order():
    assert shown(in_target_order(CHINESE, ENGLISH, LINKS)) == (
        "(你, Would you) (想, like) (里,) (加,) (奶, cream) (油,) (和, and) (糖, sugar) (在, in) (咖, your) "
        "(啡, coffee) (吗,) (?, ?)"
    )


def test_an_unlinked_target_word_goes_with_the_next_linked_one():
    tuples = in_source_order("xy", ["the", "cat", "sat", "down"], [(1, 1), (0, 2)])
    assert tuples == [("x", ("sat",)), ("y", ("the", "cat", "down"))]


def test_no_word_is_lost_whatever_the_links():
    rng = random.Random(0)
    for _ in range(500):
        source, target = (list(range(rng.randint(1, 7))) for _ in range(2))
        links = [(rng.choice(source), rng.choice(target)) for _ in range(rng.randint(0, 9))]
        words, phrases = zip(*in_source_order(source, target, links), strict=True)
        assert (list(words), sorted(chain(*phrases))) == (source, target)
        words, phrases = zip(*in_target_order(source, target, links), strict=True)
        assert (sorted(words), list(chain(*phrases))) == (source, target)


def test_alignment_recovers_a_cipher_and_repeats_with_its_seed():
    rng = random.Random(0)
    words = ["NULL", "UNKNOWN_WORD", "<UNUSED_WORD>", *map(str, range(20))]
    sources = [rng.sample(words, 4) for _ in range(100)]
    targets = [[f"{word}'" for word in reversed(row)] for row in sources]
    first, again = align(sources, targets, 7), align(sources, targets, 7)
    assert all(np.array_equal(a.values, b.values) for a, b in zip(first, again, strict=True))
    merged = [symmetrize(*pair) for pair in zip(first[0].rows(), first[1].rows(), strict=True)]
    assert merged.count({(0, 3), (1, 2), (2, 1), (3, 0)}) >= 95


def test_pharaoh_links_between_words_cover_all_their_tokens():
    assert parse_pharaoh("0-1 1-0", [2, 1], [1, 2], "") == [(0, 1), (0, 2), (1, 1), (1, 2), (2, 0)]


@pytest.mark.parametrize(("line", "message"), [("0:1", "not a link"), ("0-2", "outside a pair of 2 and 2")])
def test_bad_pharaoh_links_are_refused(line, message):
    with pytest.raises(UserError, match=f"links, line 3.*{message}"):
        parse_pharaoh(line, [1, 1], [1, 1], "links, line 3")


def test_lexical_costs_match_ibm_1_on_paper():
    sources, targets = Ragged.of([[0], [0, 1]]), Ragged.of([[0], [0, 1]])
    lexicon = Lexicon.of(sources, targets, [alignment_of([[(0, 0)], [(0, 0)]])], np.ones(2), (2, 2))
    linked = 2 / 2.5  # word 0 is always linked to word 0, and the empty word accounts for word 1
    costs = lexicon.costs(np.array([0, 1]), Ragged.of([[0, 1], []]))
    assert costs == pytest.approx(-np.log([linked / 2 * 1 / 2 * linked / 3, 1]), abs=1e-5)
