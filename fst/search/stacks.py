"""The search's memory: one hypothesis for each state, in stacks by the number of positions covered."""

from typing import NamedTuple

import numpy as np

from restyle_text.arrays import NONE, allocating, inlined

HYPOTHESIS = np.dtype(
    [
        ("cost", np.float64),
        ("outlook", np.float64),  # the cost plus a guess at what is left
        ("ahead", np.int64),  # these five fields are the state
        ("gap", np.int32),
        ("end", np.int32),
        ("tuple_state", np.int32),
        ("word_state", np.int32),
        ("parent", np.int32),
        ("option", np.int32),
        ("rival", np.int32),  # the next of the costlier ways into this state, kept for n-best lists
        ("below", np.int32),  # the next hypothesis in this stack
        ("slot", np.int64),
    ]
)
STACK = np.dtype([("top", np.int32), ("best", np.float64), ("bound", np.float64)], align=True)

State = tuple[int, int, int, int, int]
Way = tuple[float, float, int, int]
"""A way into a state: cost, outlook, parent and option."""


class Stacks(NamedTuple):
    hypotheses: np.ndarray
    used: np.ndarray
    """One number: how many of them are in use."""
    slots: np.ndarray
    """A hash table from a state to its hypothesis."""
    stacks: np.ndarray
    leaders: np.ndarray
    """For each stack, the best outlooks so far, in order."""
    ranked: np.ndarray


@allocating
def allocate(capacity: int, length: int, beam: int) -> Stacks:
    """`capacity` is a power of two."""
    return Stacks(
        np.empty(capacity, HYPOTHESIS),
        np.zeros(1, np.int64),
        np.full(2 * capacity, NONE, np.int32),
        np.empty(length + 1, STACK),
        np.empty((length + 1, beam)),
        np.empty(capacity, np.int32),
    )


@inlined
def clear(memory: Stacks, length: int) -> None:
    for index in range(memory.used[0]):
        memory.slots[memory.hypotheses[index]["slot"]] = NONE
    memory.used[0] = 0
    for covered in range(length + 1):
        stack = memory.stacks[covered]
        stack["top"], stack["best"], stack["bound"] = NONE, np.inf, np.inf
        for rank in range(memory.leaders.shape[1]):
            memory.leaders[covered, rank] = np.inf


@inlined
def _find_slot(memory: Stacks, state: State) -> int:
    ahead, gap, end, tuple_state, word_state = state
    mixed = (((ahead * 1000003 + gap) * 8191 + end) * 1000003 + tuple_state) * 1000003 + word_state
    mask = len(memory.slots) - 1
    slot = ((mixed ^ mixed >> 31) * 0x2545F4914F6CDD1D >> 32) & mask
    while memory.slots[slot] != NONE:
        held = memory.hypotheses[memory.slots[slot]]
        if (held["ahead"], held["gap"], held["end"], held["tuple_state"], held["word_state"]) == state:
            break
        slot = (slot + 1) & mask
    return slot


@inlined
def offer(memory: Stacks, covered: int, state: State, way: Way, keep_rivals: bool) -> bool:
    """Record a way into a state, and say whether the state is new."""
    slot, index = _find_slot(memory, state), memory.used[0]
    new = memory.hypotheses[index]
    new["cost"], new["outlook"], new["parent"], new["option"] = way
    new["slot"], new["rival"] = slot, NONE
    if memory.slots[slot] == NONE:
        new["ahead"], new["gap"], new["end"], new["tuple_state"], new["word_state"] = state
        new["below"], memory.stacks[covered]["top"] = memory.stacks[covered]["top"], index
        memory.slots[slot] = index
        memory.used[0] += 1
        return True
    held = memory.hypotheses[memory.slots[slot]]
    if new["cost"] < held["cost"]:
        new["cost"], new["parent"], new["option"] = held["cost"], held["parent"], held["option"]
        held["cost"], held["outlook"], held["parent"], held["option"] = way
    if keep_rivals:
        new["rival"], held["rival"] = held["rival"], index
        memory.used[0] += 1
    return False


@inlined
def tighten(memory: Stacks, covered: int, outlook: float, is_new: bool, threshold: float) -> None:
    """Lower the outlook that a hypothesis must reach to enter this stack, or to go on from it."""
    stack, leaders = memory.stacks[covered], memory.leaders
    stack["best"] = min(stack["best"], outlook)
    stack["bound"] = min(stack["bound"], stack["best"] + threshold)
    last = leaders.shape[1] - 1
    if is_new and last >= 0:
        rank = last
        while rank > 0 and leaders[covered, rank - 1] > outlook:
            leaders[covered, rank] = leaders[covered, rank - 1]
            rank -= 1
        leaders[covered, rank] = outlook
        stack["bound"] = min(stack["bound"], leaders[covered, last])


@inlined
def survivors(memory: Stacks, covered: int) -> int:
    """List the stack in `memory.ranked`, best first if there is a beam, and count those that go on."""
    hypotheses, ranked, beam = memory.hypotheses, memory.ranked, memory.leaders.shape[1]
    count, index = 0, memory.stacks[covered]["top"]
    while index != NONE:
        outlook = hypotheses[index]["outlook"]
        if outlook <= memory.stacks[covered]["bound"]:
            rank = count
            while beam and rank > 0 and hypotheses[ranked[rank - 1]]["outlook"] > outlook:
                ranked[rank] = ranked[rank - 1]
                rank -= 1
            ranked[rank] = index
            count += 1
        index = hypotheses[index]["below"]
    return min(count, beam) if beam else count
