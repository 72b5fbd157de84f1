"""A back-off n-gram model as a deterministic automaton, over tuples or over words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from restyle_text.arrays import BOS, EOS, NONE, UNK, Ragged, inlined, kernel, offsets_of

ROOT = 0
ARC = np.dtype([("token", np.int32), ("cost", np.float32), ("next", np.int32)])
MEMO = np.dtype([("state", np.int32), *ARC.descr])
STATE = np.dtype([("first_arc", np.int32), ("backoff_cost", np.float32), ("backoff", np.int32)])


class NgramModel(NamedTuple):
    """A state is a history and an arc is an n-gram. Costs are negative natural logarithms.

    A state's arcs are sorted by token and end where the next state's begin; one last row of `states`
    closes the list. The root, the empty history, has an arc for every token.
    """

    states: np.ndarray
    arcs: np.ndarray


class Level(NamedTuple):
    """The n-grams of one order, sorted by history and then token."""

    history: np.ndarray
    """The row, one level down, of the n-gram without its last token."""
    suffix: np.ndarray
    """The row, one level down, of the n-gram without its first token."""
    token: np.ndarray
    cost: np.ndarray
    backoff_cost: np.ndarray


@inlined
def _seek(arcs: np.ndarray, first: int, last: int, token: int) -> int:
    """The first of these arcs whose token is not below `token`. The loop compiles without a branch."""
    count = last - first
    while count > 1:
        half = count >> 1
        first += half if arcs[first + half - 1]["token"] < token else 0
        count -= half
    return first + 1 if count == 1 and arcs[first]["token"] < token else first


@inlined
def step(model: NgramModel, state: int, token: int) -> tuple[float, int]:
    """The cost of `token` and the state after it, backing off only where the n-gram is missing."""
    states, arcs = model
    token = token if token < states[ROOT + 1]["first_arc"] else UNK
    cost = 0.0
    while state != ROOT:
        last = states[state + 1]["first_arc"]
        arc = _seek(arcs, states[state]["first_arc"], last, token)
        if arc < last and arcs[arc]["token"] == token:
            return cost + arcs[arc]["cost"], arcs[arc]["next"]
        cost += states[state]["backoff_cost"]
        state = states[state]["backoff"]
    return cost + arcs[token]["cost"], arcs[token]["next"]


@inlined
def remembered_step(model: NgramModel, memo: np.ndarray, state: int, token: int) -> tuple[float, int]:
    """`step` through a small table of recent answers, whose size is a power of two."""
    entry = memo[(state * 40503 + token) * 2654435761 >> 16 & len(memo) - 1]
    if entry["state"] != state or entry["token"] != token:
        entry["state"], entry["token"] = state, token
        entry["cost"], entry["next"] = step(model, state, token)
    return entry["cost"], entry["next"]


@inlined
def step_range(model: NgramModel, state: int, first: int, steps: np.ndarray) -> None:
    """`step` for the tokens from `first` on, into `steps`, with one search for each order of n-gram."""
    states, arcs = model
    for offset in range(len(steps)):
        steps[offset]["next"] = NONE
    cost = 0.0
    while state != ROOT:
        last = states[state + 1]["first_arc"]
        arc = _seek(arcs, states[state]["first_arc"], last, first)
        while arc < last and arcs[arc]["token"] < first + len(steps):
            found = steps[arcs[arc]["token"] - first]
            if found["next"] == NONE:
                found["cost"], found["next"] = cost + arcs[arc]["cost"], arcs[arc]["next"]
            arc += 1
        cost += states[state]["backoff_cost"]
        state = states[state]["backoff"]
    for offset in range(min(len(steps), states[ROOT + 1]["first_arc"] - first)):
        found, unigram = steps[offset], arcs[first + offset]
        if found["next"] == NONE:
            found["cost"], found["next"] = cost + unigram["cost"], unigram["next"]


@inlined
def start_state(model: NgramModel) -> int:
    return model.arcs[BOS]["next"]


def sentence_costs(model: NgramModel, sentences: Ragged) -> np.ndarray:
    costs = np.zeros(len(sentences.offsets) - 1)
    _add_costs(model, sentences.values.astype(np.int32), sentences.offsets, costs)
    return costs


@kernel
def _add_costs(model: NgramModel, tokens: np.ndarray, offsets: np.ndarray, costs: np.ndarray) -> None:
    for index in range(len(costs)):
        state, end = start_state(model), offsets[index + 1]
        for position in range(offsets[index], end + 1):
            cost, state = step(model, state, tokens[position] if position < end else EOS)
            costs[index] += cost


def from_levels(levels: Sequence[Level]) -> NgramModel:
    """Number the histories as states, and point each n-gram at its longest suffix that is one."""
    states, arcs, sources = [np.zeros(1, STATE)], [], []
    below, state_count = np.array([ROOT]), 1
    for order, level in enumerate(levels, 1):
        is_state = level.backoff_cost != 0
        if order < len(levels):
            is_state[levels[order].history] = True
        here = np.where(is_state, state_count + np.cumsum(is_state) - 1, below[level.suffix])
        states.append(np.zeros(is_state.sum(), STATE))
        states[-1]["backoff_cost"] = level.backoff_cost[is_state]
        states[-1]["backoff"] = below[level.suffix[is_state]]
        arcs.append(np.empty(len(here), ARC))
        arcs[-1]["token"], arcs[-1]["cost"], arcs[-1]["next"] = level.token, level.cost, here
        sources.append(below[level.history])
        below, state_count = here, state_count + len(states[-1])
    table = np.concatenate([*states, np.zeros(1, STATE)])
    table["first_arc"] = offsets_of(np.bincount(np.concatenate(sources), minlength=state_count))
    return NgramModel(table, np.concatenate(arcs))


def ngrams(model: NgramModel) -> Iterator[tuple[tuple[int, ...], float, float]]:
    """Each n-gram with its cost and its back-off cost, shortest first."""
    first_arcs, backoff_costs = model.states["first_arc"].tolist(), model.states["backoff_cost"].tolist()
    histories: dict[int, tuple[int, ...]] = {ROOT: ()}
    for state in range(len(model.states) - 1):
        for token, cost, following in model.arcs[first_arcs[state] : first_arcs[state + 1]].tolist():
            ngram = (*histories[state], token)
            # States are numbered shortest first, so the first arc to reach one spells its history.
            is_history = histories.setdefault(following, ngram) == ngram
            yield ngram, cost, backoff_costs[following] if is_history else 0.0


def uniform() -> NgramModel:
    """The model that charges nothing, for a search that has no use for one of its two models."""
    rows = np.zeros(UNK + 1, np.int64)
    return from_levels([Level(rows, rows, np.arange(UNK + 1), np.zeros(UNK + 1), np.zeros(UNK + 1))])


def unigram_costs(model: NgramModel, tokens: np.ndarray) -> np.ndarray:
    return model.arcs["cost"][np.where(tokens < model.states[ROOT + 1]["first_arc"], tokens, UNK)]
