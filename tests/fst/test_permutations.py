import random
from collections import defaultdict

import numpy as np
import pytest

from fst.export import draw
from fst.permutations import CONSTRAINTS, REACH, explore
from fst.search.beam import search
from fst.search.queries import Settings, bags
from restyle_text.arrays import Ragged
from restyle_text.ngram.model import uniform
from tests.fst.toy import orders, random_lm, sentence, sentence_cost


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_automata_accept_exactly_the_permutations_that_brute_force_allows(constraint):
    for length in range(1, 7):
        for window in range(1, length + 2):
            arcs = defaultdict(list)
            for state, position, following in explore(length, window, CONSTRAINTS[constraint]):
                arcs[state].append((position, following))
            paths = [((), "0" * length)]
            for _ in range(length):
                paths = [((*path, position), to) for path, state in paths for position, to in arcs[state]]
            assert sorted(path for path, _ in paths) == orders(length, window, constraint)


def test_the_slides_automaton_is_drawn_with_its_eight_states_and_ten_arcs(capsys):
    draw.main(["4", "2"])
    drawing = capsys.readouterr().out
    states = ["0000", "1000", "0100", "1100", "1010", "1110", "1101", "1111"]
    assert all(f'label = "{state}"' in drawing for state in states)
    assert (drawing.count("shape ="), drawing.count("->")) == (8, 10)


@pytest.mark.parametrize("constraint", CONSTRAINTS.values())
def test_a_sentence_longer_than_the_coverage_word_keeps_every_word(constraint):
    rng = random.Random(0)
    lm, words = random_lm(rng), sentence(rng, 300, 300)
    problems = bags(Ragged.of([words]))
    paths = search(problems, uniform(), lm, Settings(0, 1, constraint, REACH, beam=4))
    assert sorted(paths.options.values) == list(range(300))
    assert not np.array_equal(paths.options.values, range(300))
    assert paths.cost[0] == pytest.approx(sentence_cost(lm, paths.words(problems).values.tolist()), rel=1e-5)
