"""best(perm(F) o T o W o LM): a beam search that composes its automata on demand.

The state of a hypothesis is a state of the permutation automaton, one of the tuple model and one of the
target language model. Every decoding formula is this search with some of the three left out.
"""

from typing import NamedTuple

import numpy as np

from fst.permutations import REACH, cover, horizon, permits
from fst.search.nbest import best_paths
from fst.search.queries import Paths, Preferences, Problems, Settings
from fst.search.stacks import Stacks, State, Way, allocate, clear, offer, survivors, tighten
from fst.search.word_order import price_moves
from restyle_io.errors import UserError
from restyle_text.arrays import (
    EOS,
    NONE,
    THREADS,
    Ragged,
    allocating,
    in_parallel,
    inlined,
    kernel,
    offsets_of,
)
from restyle_text.ngram.model import ARC, MEMO, NgramModel, remembered_step, start_state, step, step_range

_TASKS_PER_THREAD = 6
_TUPLES_AT_ONCE = 128
_MEMO_SIZE = 1 << 12
_FIRST_CAPACITY, _MOST_HYPOTHESES = 1 << 12, 1 << 24


class _Problem(NamedTuple):
    length: int
    options: np.ndarray
    words: np.ndarray
    first_option: np.ndarray
    """Where each position's options begin."""
    remaining: np.ndarray
    """A guess at the cost of each position and all that follow it."""
    preferences: Preferences


class _Scorer(NamedTuple):
    tuples: NgramModel
    words: NgramModel
    settings: Settings
    steps: np.ndarray
    """Room for `step_range`."""
    memo: np.ndarray
    """Permutations ask the language model the same questions again and again."""
    moves: np.ndarray
    """What the model of word order charges one hypothesis for each position from its gap on."""


def search(problems: Problems, tuples: NgramModel, words: NgramModel, settings: Settings) -> Paths:
    """The best paths through each problem, on all cores. A problem with no way through has no path."""
    # A weight given as an int would have numba compile the search a second time.
    settings = Settings._make(type(usual)(given) for usual, given in zip(Settings(), settings, strict=True))
    count = len(problems.lengths)
    size = count // (_TASKS_PER_THREAD * THREADS) + 1

    def solve(first: int) -> tuple[np.ndarray, ...]:
        steps, memo = np.empty(_TUPLES_AT_ONCE, ARC), np.full(_MEMO_SIZE, NONE, MEMO)
        scorer = _Scorer(tuples, words, settings, steps, memo, np.zeros(REACH))
        return _solve(problems, first, min(first + size, count), scorer)

    parts = in_parallel(solve, range(0, max(count, 1), size))
    problem, cost, lengths, options = map(np.concatenate, zip(*parts, strict=True))
    return Paths(problem, cost, Ragged(options, offsets_of(lengths)))


@allocating
def _solve(problems: Problems, first: int, last: int, scorer: _Scorer) -> tuple[np.ndarray, ...]:
    settings = scorer.settings
    owners = []
    costs = []
    lengths = []
    taken = []
    longest, capacity = problems.lengths[first:last].max() if last > first else 0, _FIRST_CAPACITY
    memory = allocate(capacity, longest, settings.beam)
    for index in range(first, last):
        problem = _prepare(problems, index, settings.deletes)
        while not _fill(problem, scorer, memory):
            capacity *= 4
            if capacity > _MOST_HYPOTHESES:
                raise UserError("The search has too many states. Use a narrower beam or window.")
            memory = allocate(capacity, longest, settings.beam)
        goal = memory.stacks[problem.length]["top"]
        for cost, path in best_paths(memory.hypotheses, goal, problem.options, problem.words, settings.nbest):
            owners.append(index)
            costs.append(cost)
            lengths.append(len(path))
            for option in path:
                taken.append(problems.offsets[index] + option)
    return np.array(owners), np.array(costs), np.array(lengths), np.array(taken)


@allocating
def _prepare(problems: Problems, index: int, deletes: bool) -> _Problem:
    length, first, last = problems.lengths[index], problems.offsets[index], problems.offsets[index + 1]
    options, (rows, columns, scores) = problems.options[first:last], problems.preferences
    first_option, remaining = np.zeros(length + 1, np.int64), np.full(length + 1, 0.0 if deletes else np.inf)
    for option in options:
        first_option[option["start"] + 1] += 1
        share = (option["cost"] + option["guess"]) / (option["end"] - option["start"])
        for position in range(option["start"], option["end"]):
            remaining[position] = min(remaining[position], share)
    remaining[length] = 0.0
    for position in range(length):
        first_option[position + 1] += first_option[position]
        remaining[length - 1 - position] += remaining[length - position]
    preferences = Preferences(rows[first:last], columns[first:last], scores)
    return _Problem(length, options, problems.words, first_option, remaining, preferences)


@kernel
def _fill(problem: _Problem, scorer: _Scorer, memory: Stacks) -> bool:
    """Fill the stacks from left to right. False means that the memory is too small."""
    settings = scorer.settings
    clear(memory, problem.length)
    tuple_state, word_state = start_state(scorer.tuples), start_state(scorer.words)
    cost = _closing_cost(scorer, tuple_state, word_state) if problem.length == 0 else 0.0
    offer(memory, 0, (0, 0, 0, tuple_state, word_state), (cost, problem.remaining[0], NONE, NONE), False)
    for covered in range(problem.length):
        for rank in range(survivors(memory, covered)):
            index = memory.ranked[rank]
            gap, ahead = memory.hypotheses[index]["gap"], memory.hypotheses[index]["ahead"]
            stop = min(gap + horizon(settings.constraint, settings.window, ahead), problem.length)
            most_ways = problem.first_option[stop] - problem.first_option[gap] + 2 * settings.deletes
            if memory.used[0] + most_ways >= len(memory.hypotheses):
                return False
            if settings.order_weight != 0:
                previous = memory.hypotheses[index]["end"] - 1
                price_moves(problem.preferences, previous, gap, ahead, scorer.moves)
            if settings.deletes:
                # One word goes only if it holds the window back. No other deletion leads anywhere new,
                # and allowing them would fill the beam with their orders.
                for way in range(1 + (stop < problem.length)):
                    _delete(problem, scorer, memory, covered, index, way == 0)
            for start in range(gap, stop):
                if not ahead >> (start - gap) & 1:
                    _expand(problem, scorer, memory, covered, index, start)
    return True


@inlined
def _expand(problem: _Problem, scorer: _Scorer, memory: Stacks, covered: int, index: int, start: int) -> None:
    """Extend one hypothesis by each option that begins at `start`."""
    settings, parent = scorer.settings, memory.hypotheses[index]
    paid = parent["cost"] + _jump_cost(settings, parent["end"], start)
    paid += settings.order_weight * scorer.moves[start - parent["gap"]]
    left = parent["outlook"] - parent["cost"] - _jump_cost(settings, parent["end"], parent["gap"])
    end, gap, ahead, total, guess, looked_up = start, 0, 0, 0, 0.0, (0, 0)
    last = problem.first_option[start + 1]
    for choice in range(problem.first_option[start], last):
        option = problem.options[choice]
        if option["end"] != end:
            end, offset = option["end"], start - parent["gap"]
            if not permits(settings.constraint, settings.window, parent["ahead"], offset, end - start):
                return  # the options that follow are longer still
            gap, ahead = cover(parent["gap"], parent["ahead"], offset, end - start)
            total = covered + end - start
            guess = left - problem.remaining[start] + problem.remaining[end]
            guess += _jump_cost(settings, end, gap) if total < problem.length else 0.0
        cost, tuple_state, bound = paid + option["cost"], parent["tuple_state"], memory.stacks[total]["bound"]
        if settings.tuple_weight != 0 and option["tuple"] != NONE:
            # One word's tuples have consecutive ids, so a single look-up serves the options that follow.
            if not looked_up[0] <= option["tuple"] < looked_up[1]:
                steps = scorer.steps[: last - choice]
                step_range(scorer.tuples, tuple_state, option["tuple"], steps)
                looked_up = option["tuple"], option["tuple"] + len(steps)
            taken = scorer.steps[option["tuple"] - looked_up[0]]
            cost, tuple_state = cost + settings.tuple_weight * taken["cost"], taken["next"]
        if cost + guess > bound:
            continue
        word_cost, word_state = _write(scorer, parent["word_state"], option, problem.words)
        cost += word_cost
        if total == problem.length:
            cost += _closing_cost(scorer, tuple_state, word_state)
            _arrive(memory, settings, total, (0, gap, gap, 0, 0), (cost, cost, index, choice))
        elif cost + guess <= bound:
            # Where order costs nothing, as in a bag, it does not matter which position came last.
            is_free = settings.deletes and settings.jump_cost == settings.order_weight == 0
            state = (ahead, gap, 0 if is_free else end, tuple_state, word_state)
            _arrive(memory, settings, total, state, (cost, cost + guess, index, choice))


@kernel
def _delete(
    problem: _Problem, scorer: _Scorer, memory: Stacks, covered: int, index: int, every: bool
) -> None:
    """Delete every word that is left and stop, or else the word at the gap."""
    settings, parent = scorer.settings, memory.hypotheses[index]
    cost, end = parent["cost"], parent["end"]
    if every:
        cost += _closing_cost(scorer, parent["tuple_state"], parent["word_state"])
        total, outlook, state = problem.length, cost, (0, problem.length, problem.length, 0, 0)
    else:
        gap, ahead = cover(parent["gap"], parent["ahead"], 0, 1)
        outlook = parent["outlook"] - problem.remaining[parent["gap"]] + problem.remaining[parent["gap"] + 1]
        outlook += _jump_cost(settings, end, gap) - _jump_cost(settings, end, parent["gap"])
        total, state = covered + 1, (ahead, gap, end, parent["tuple_state"], parent["word_state"])
    _arrive(memory, settings, total, state, (cost, outlook, index, NONE))


@inlined
def _arrive(memory: Stacks, settings: Settings, covered: int, state: State, way: Way) -> None:
    is_new = offer(memory, covered, state, way, settings.nbest > 1)
    tighten(memory, covered, way[1], is_new, settings.threshold)


@inlined
def _jump_cost(settings: Settings, end: int, start: int) -> float:
    return settings.jump_cost * abs(start - end)


@inlined
def _write(scorer: _Scorer, state: int, option: np.void, words: np.ndarray) -> tuple[float, int]:
    """What the target language model charges for an option's words, and its state after them."""
    total = 0.0
    if scorer.settings.word_weight != 0:
        for position in range(option["first_word"], option["last_word"]):
            cost, state = remembered_step(scorer.words, scorer.memo, state, words[position])
            total += cost
    return scorer.settings.word_weight * total, state


@inlined
def _closing_cost(scorer: _Scorer, tuple_state: int, word_state: int) -> float:
    tuple_cost, _ = step(scorer.tuples, tuple_state, EOS)
    word_cost, _ = remembered_step(scorer.words, scorer.memo, word_state, EOS)
    return scorer.settings.tuple_weight * tuple_cost + scorer.settings.word_weight * word_cost
