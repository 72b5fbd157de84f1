import random

import pytest

from datamodules.iwslt.lattices import Arc, Lattice
from fst.config import Decoding
from fst.search.inputs import from_lattices, from_lines
from fst.surface.languages import Languages
from fst.surface.spelling import Spelling
from fst.surface.tokens import Tokenizer
from fst.system import System
from restyle_text.arrays import Vocabulary
from tests.fst.toy import cheapest, random_lm, random_transducer


def spoken(lattice, node, last):
    """Every sentence from `node` on, with its cost."""
    if node == last:
        yield "", 0.0
    for arc in lattice.arcs:
        if arc.start == node:
            yield from ((arc.word + rest, arc.cost + cost) for rest, cost in spoken(lattice, arc.end, last))


@pytest.mark.parametrize("reorder", ["none", "source"])
@pytest.mark.parametrize("seed", range(8))
def test_a_lattice_scores_as_the_best_of_its_sentences(seed, reorder):
    rng = random.Random(seed)
    transducer, tokenizer = random_transducer(rng), Tokenizer(characters=True)
    languages = Languages(
        tokenizer, tokenizer, Vocabulary("甲乙丙丁"), Vocabulary("abcd"), Spelling({}, [], [], False, False)
    )
    system = System(languages, random_lm(rng), {False: transducer, True: transducer})
    nodes = rng.sample(range(5), 5)  # numbered in no useful order
    spans = [(i, i + 1) for i in range(4)] + [sorted(rng.sample(range(5), 2)) for _ in range(4)]
    words = ["", "甲", "乙", "丙丁", "甲丁乙", "外"]
    lattice = Lattice("", [Arc(nodes[i], nodes[j], rng.choice(words), rng.uniform(0, 4)) for i, j in spans])
    decoding = Decoding(reorder, source_window=2, insertion_penalty=-1, asr_weight=0.5)

    def decoded(inputs):
        found, write = system.decode(languages.source(inputs), decoding, 3), languages.writer(inputs)
        return [(write(0, ids), cost) for ids, cost in zip(found.words.rows(), found.cost, strict=True)]

    expected = cheapest(
        ([text], 0.5 * heard + cost)
        for sentence, heard in spoken(lattice, nodes[0], nodes[4])
        for text, cost in decoded(from_lines([sentence], tokenizer))
    )
    ours = decoded(from_lattices([lattice], tokenizer))
    assert [cost for _, cost in ours] == pytest.approx(sorted(expected.values())[:3], abs=1e-3)
