from itertools import chain, product

import pytest

from datamodules.iwslt.lattices import Arc, Lattice, from_ranking
from fst.surface.tokens import Tokenizer
from maxent.punctuation.model import train_punctuation
from maxent.punctuation.punctuator import Punctuator
from restyle_text.arrays import Vocabulary

CHINESE = (
    ["{}在哪里？", "我喜欢{}。", "你好，这是{}。", "{}太好了！", "我要茶；他要{}。"],
    ["咖啡", "机场", "牛奶", "医院", "书", "车"],
)
ENGLISH = (
    ["Where is {}?", "I like {}.", "Hello, it's {}.", "Go, {}!"],
    ["Tom", "Mary", "Ann", "Bob", "Sue", "Joe"],
)


def trained(patterns, words):
    lines = [pattern.format(word) for pattern, word in product(patterns, words)] * 4
    tokenizer = Tokenizer.fit(lines)
    vocabulary = Vocabulary(chain(*map(tokenizer, lines)))
    return Punctuator(train_punctuation(lines, tokenizer, vocabulary), tokenizer, vocabulary)


@pytest.fixture(scope="module")
def chinese():
    return trained(*CHINESE)


def test_every_mark_is_written_as_the_corpus_writes_it_and_the_words_stay_as_they_were(chinese):
    lines = ["機場在哪裡", " 你好 这是 Zoë ", "ＡＢ太好了", "我要茶他要`a  b`"]
    assert chinese.punctuate(lines) == [
        "機場在哪裡？",
        " 你好， 这是 Zoë。 ",
        "ＡＢ太好了！",
        "我要茶；他要`a  b`。",
    ]
    assert trained(*ENGLISH).punctuate(["Hello it's www.a.org", "Where is Zoe"]) == [
        "Hello, it's www.a.org.",
        "Where is Zoe?",
    ]
    assert trained(["{} は どこ 。"], ["駅", "店"]).punctuate(["駅 は どこ"]) == ["駅 は どこ 。"]


def test_a_line_with_a_mark_or_with_no_known_word_is_left_alone(chinese):
    lines = ["你好这是书。", "", "  ", "4711", "https://example.org", "我喜欢："]
    assert chinese.punctuate(lines) == lines


def test_a_corpus_of_single_words_with_no_marks_teaches_none():
    punctuator = trained(["{}"], ["a", "b"])
    assert punctuator.punctuate(["a b", "a"]) == ["a b", "a"] and not punctuator.model.is_expected


def test_precision_and_recall_are_counted_for_each_class(chinese):
    scores = chinese.scores(["书在哪里？", "车在哪里。", "“我喜欢书。”", ""])
    assert [scores[f"question/{key}"] for key in ("count", "precision", "recall")] == [1, 50, 100]
    assert [scores[f"period/{key}"] for key in ("count", "precision", "recall")] == [2, 100, 50]
    assert scores["none/count"] == 9 and scores["comma/count"] == 0 and "comma/recall" not in scores


def test_an_nbest_list_and_a_lattice_get_their_marks(chinese):
    ranked = chinese.punctuate_lattice(from_ranking("a", ["书在哪里", "我喜欢书"]))
    assert [arc.word for arc in ranked.arcs] == ["书在哪里？", "我喜欢书。"]
    arcs = [Arc(5, 1, "你好", 0), Arc(1, 2, "这是书", 1), Arc(1, 2, "在哪里", 2), Arc(2, 3, "", 0)]
    marked = chinese.punctuate_lattice(Lattice("b", arcs))
    assert [arc.word for arc in marked.arcs] == ["你好，", "这是书", "在哪里", "。"]
    assert chinese.punctuate_lattice(marked) == marked
