import random
from itertools import permutations, product

import kaldifst
import numpy as np
import pytest

from fst.config import Decoding
from fst.decode import decode
from fst.export.openfst import to_openfst
from fst.permutations import CONSTRAINTS
from fst.search.beam import search
from fst.search.compose import compose
from fst.search.queries import Preferences, Settings, bags
from restyle_text.arrays import EOS, NONE, UNK, Ragged
from restyle_text.ngram.kneser_ney import estimate
from restyle_text.ngram.model import start_state, step, uniform
from tests.fst.toy import (
    FIRST,
    WORDS,
    cheapest,
    distance,
    order_cost,
    orders,
    random_lm,
    random_transducer,
    sentence,
    sentence_cost,
    source_of,
)

SEEDS = range(12)


def acceptor(strings):
    """The union of (words, cost) pairs."""
    machine = kaldifst.StdVectorFst()
    machine.start = machine.add_state()
    for words, cost in strings:
        state = machine.start
        for word in words:
            machine.add_arc(state, kaldifst.StdArc(word, word, 0, state := machine.add_state()))
        machine.set_final(state, cost)
    return machine


def expanded(transducer):
    """T with every back-off spelled out as an arc, which is what failure arcs would mean."""
    machine, model = kaldifst.StdVectorFst(), transducer.model
    states = [machine.add_state() for _ in model.states[:-1]]
    machine.start = start_state(model)
    tuples = list(enumerate(zip(transducer.words.tolist(), transducer.phrases.rows(), strict=True)))[FIRST:]
    for state in states:
        machine.set_final(state, step(model, state, EOS)[0])
        for number, (word, phrase) in tuples:
            cost, following = step(model, state, number)
            middle, (first, second) = machine.add_state(), [*phrase, 0, 0][:2]
            machine.add_arc(state, kaldifst.StdArc(word, first, cost, middle))
            machine.add_arc(middle, kaldifst.StdArc(0, second, 0, following))
    return machine


def insertion_penalty(cost):
    return kaldifst.compile("".join(f"0 0 {word} {word} {cost}\n" for word in WORDS) + "0")


def openfst_best(*machines):
    composed = machines[0]
    for machine in machines[1:]:
        kaldifst.arcsort(composed, sort_type="olabel")
        composed = kaldifst.compose(composed, machine)
    _, _, words, cost = kaldifst.get_linear_symbol_sequence(kaldifst.shortest_path(composed))
    return tuple(words), cost.value


def found(candidates):
    return dict(zip(map(tuple, candidates.words.rows()), candidates.cost.tolist(), strict=True))


def tuple_sequences(transducer, words):
    """Every way to read the words, as (output, cost)."""
    phrases, first = list(transducer.phrases.rows()), transducer.first_tuple
    for numbers in product(*(range(first[word], first[word + 1]) for word in words)):
        yield (
            [word for number in numbers for word in phrases[number]],
            sentence_cost(transducer.model, numbers),
        )


def assert_agrees(candidates, best):
    """Several outputs may tie for the best cost."""
    (words, cost), costs = best, found(candidates)
    assert candidates.cost[0] == pytest.approx(cost, abs=1e-3)
    assert costs[words] == pytest.approx(cost, abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_monotone_search_agrees_with_openfst(seed):
    rng = random.Random(seed)
    transducer, words, penalty = random_transducer(rng, 2 + seed % 3), sentence(rng, 1, 9), rng.uniform(-1, 1)
    ours = decode(source_of(words), transducer, uniform(), Decoding(insertion_penalty=penalty), 20)
    assert_agrees(
        ours, openfst_best(acceptor([(words, 0)]), expanded(transducer), insertion_penalty(penalty))
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_source_reordering_agrees_with_openfst(seed):
    rng = random.Random(seed)
    transducer, words = random_transducer(rng), sentence(rng, 3, 6)
    constraint, window = list(CONSTRAINTS)[seed % 3], rng.randint(2, 4)
    permuted = [([words[i] for i in o], 0.1 * distance(o)) for o in orders(len(words), window, constraint)]
    decoding = Decoding("source", constraint, window, source_jump=0.1)
    ours = decode(source_of(words), transducer, uniform(), decoding, 20)
    assert_agrees(ours, openfst_best(acceptor(permuted), expanded(transducer)))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_exported_transducer_is_exact_for_bigrams_and_never_dearer_beyond(seed):
    rng = random.Random(seed)
    for order in (2, 4):
        transducer, words = random_transducer(rng, order), sentence(rng, 1, 9)
        ours = decode(source_of(words), transducer, uniform(), Decoding(), 20)
        best = openfst_best(acceptor([(words, 0)]), to_openfst(transducer))
        if order == 2:
            assert_agrees(ours, best)
        assert best[1] <= ours.cost[0] + 1e-3


@pytest.mark.parametrize("seed", SEEDS)
def test_nbest_lists_hold_the_cheapest_different_outputs(seed):
    rng = random.Random(seed)
    transducer, words = random_transducer(rng), sentence(rng, 3, 5)
    expected = cheapest(tuple_sequences(transducer, words))
    ours = decode(source_of(words), transducer, uniform(), Decoding(), 15)
    assert ours.cost == pytest.approx(sorted(expected.values())[:15], abs=1e-3)
    assert found(ours) == pytest.approx({output: expected[output] for output in found(ours)}, abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_target_reordering_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    transducer, lm, words = random_transducer(rng), random_lm(rng), sentence(rng, 2, 3)
    constraint = list(CONSTRAINTS)[seed % 3]
    expected = cheapest(
        (moved, cost + 0.7 * sentence_cost(lm, moved) + 0.2 * distance(order) - 0.5 * len(moved))
        for output, cost in cheapest(tuple_sequences(transducer, words)).items()
        for order in orders(len(output), 3, constraint)
        for moved in [[output[i] for i in order]]
    )
    weights = {"lm_weight": 0.7, "target_jump": 0.2, "length_penalty": -0.5}
    decoding = Decoding("target", constraint, target_window=3, candidates=27, **weights)
    ours = decode(source_of(words), transducer, lm, decoding, 5)
    assert ours.cost == pytest.approx(sorted(expected.values())[:5], abs=1e-3)
    assert found(ours) == pytest.approx({output: expected[output] for output in found(ours)}, abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_search_can_weigh_both_models_at_once(seed):
    rng = random.Random(seed)
    transducer, lm, words = random_transducer(rng), random_lm(rng), sentence(rng, 3, 4)
    expected = min(
        0.8 * cost + 0.6 * sentence_cost(lm, output) + 0.3 * distance(order)
        for order in permutations(range(len(words)))
        for output, cost in tuple_sequences(transducer, [words[i] for i in order])
    )
    problems = compose(source_of(words), transducer, Decoding())
    paths = search(problems, transducer.model, lm, Settings(0.8, 0.6, window=4, jump_cost=0.3))
    assert paths.cost == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_bag_with_deletions_agrees_with_brute_force(seed):
    """Within a window, the deleted words may be passed over at any time."""
    rng = random.Random(seed)
    lm, words, window = random_lm(rng), sentence(rng, 5, 5), (1, 2, 3, 5)[seed % 4]
    problems, costs = bags(Ragged.of([words])), [rng.uniform(-3, 0) for _ in words]
    problems.options["cost"] = costs
    kept = {
        tuple(i for i in order if keeps[i])
        for order in orders(5, window, "local")
        for keeps in product((False, True), repeat=5)
    }
    expected = cheapest(
        (output, sentence_cost(lm, output) + sum(costs[i] for i in order))
        for order in kept
        for output in [[words[i] for i in order]]
    )
    paths = search(problems, uniform(), lm, Settings(0, 1, window=window, nbest=8, deletes=True))
    assert paths.cost == pytest.approx(sorted(expected.values())[:8], abs=1e-3)
    assert paths.cost == pytest.approx(
        [expected[tuple(row)] for row in paths.words(problems).rows()], abs=1e-3
    )


def test_a_bag_of_thirty_words_is_ordered_with_no_window():
    rng, wanted = random.Random(0), list(range(FIRST, FIRST + 30))
    lm = estimate(Ragged.of([wanted] * 5 + [[word] for word in range(FIRST, FIRST + 40)]), FIRST + 40, 3)
    problems = bags(Ragged.of([rng.sample(range(FIRST, FIRST + 40), 40)]))
    problems.options["cost"] = -1.5
    paths = search(problems, uniform(), lm, Settings(0, 1, window=62, beam=40, deletes=True))
    assert list(paths.words(problems).rows()) == [wanted]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_model_of_word_order_is_weighed_as_brute_force_weighs_it(seed):
    lm, words = random_lm(rng := random.Random(seed)), sentence(rng, 5, 5)
    scores = np.random.default_rng(seed).normal(size=(5, 5, 2)).astype(np.float32)
    expected = cheapest(
        (output, sentence_cost(lm, output) + 0.7 * order_cost(scores, order))
        for order in orders(5, 3, "local")
        for output in [[words[i] for i in order]]
    )
    preferences = Preferences(5 * np.arange(5), np.arange(5), scores.reshape(-1, 2))
    problems = bags(Ragged.of([words]))._replace(preferences=preferences)
    paths = search(problems, uniform(), lm, Settings(0, 1, window=3, nbest=3, order_weight=0.7))
    assert paths.cost == pytest.approx(sorted(expected.values())[:3], abs=1e-3)


def test_a_pruned_search_reports_the_true_cost_of_what_it_finds():
    rng = random.Random(0)
    lm, sentences = random_lm(rng), [sentence(rng, 0, 8) for _ in range(300)]
    problems, settings = bags(Ragged.of(sentences)), Settings(0, 1, window=8, jump_cost=0.2)
    exact, pruned = (search(problems, uniform(), lm, settings._replace(beam=beam)) for beam in (0, 2))
    assert pruned.problem.tolist() == list(range(300))
    assert (pruned.cost >= exact.cost - 1e-6).all() and (pruned.cost > exact.cost + 0.01).any()
    for options, words, cost in zip(
        pruned.options.rows(), pruned.words(problems).rows(), pruned.cost, strict=True
    ):
        order = problems.options["start"][options].tolist()
        assert cost == pytest.approx(sentence_cost(lm, words) + 0.2 * distance(order), abs=1e-3)


def test_a_word_that_no_tuple_reads_passes_through():
    transducer = random_transducer(random.Random(0))
    source = source_of([0])._replace(reads_as=np.array([UNK]), passes_as=np.array([99]))
    assert found(decode(source, transducer, uniform(), Decoding(), 5)) == pytest.approx(
        {(99,): sentence_cost(transducer.model, [UNK])}
    )


def test_a_problem_with_no_way_through_has_no_path():
    problems = bags(Ragged.of([[3, 4], [5]]))
    problems = problems._replace(options=problems.options[1:], offsets=np.array([0, 1, 2]))
    problems.options["tuple"] = NONE
    assert search(problems, uniform(), uniform(), Settings()).problem.tolist() == [1]
