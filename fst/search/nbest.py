"""n-best(...): the best paths with different outputs, by A* back through the search graph."""

import heapq

import numpy as np

from restyle_text.arrays import NONE, allocating

_START = 0


@allocating
def best_paths(
    hypotheses: np.ndarray, goal: int, options: np.ndarray, words: np.ndarray, count: int
) -> list[tuple[float, list[int]]]:
    """Up to `count` pairs of a cost and the options taken.

    Each hypothesis knows the best cost of reaching it, so an ending's priority is the exact cost of its
    best whole path, and a second ending with the same words from the same state can never win.
    """
    paths = [(0.0, [0]) for _ in range(0)]
    if goal == NONE:
        return paths
    endings = [(np.int64(NONE), NONE)]  # an option, and the ending that follows it
    # Among equal costs the newest ending comes first, which finishes one path before starting the next.
    queue = [(hypotheses[goal]["cost"], 0, np.int64(goal), 0)]
    seen = {(np.int64(NONE), 0)}
    while queue and len(paths) < count:
        cost, newness, index, output = heapq.heappop(queue)
        if (index, output) in seen:
            continue
        seen.add((index, output))
        if index == _START:
            paths.append((cost, _spell(endings, -newness)))
            continue
        way = index
        while way != NONE:
            arc = hypotheses[way]
            endings.append((np.int64(arc["option"]), -newness))
            detour = arc["cost"] - hypotheses[index]["cost"]
            longer = output if arc["option"] == NONE else _prepend(options[arc["option"]], words, output)
            heapq.heappush(queue, (cost + detour, 1 - len(endings), np.int64(arc["parent"]), longer))
            way = arc["rival"]
    return paths


@allocating
def _prepend(option: np.void, words: np.ndarray, output: int) -> int:
    """The 64-bit hash of an output with this option's words before it."""
    for position in range(option["last_word"] - 1, option["first_word"] - 1, -1):
        output = ((output ^ output >> 29) + words[position] + 1) * 0x2545F4914F6CDD1D
    return output


@allocating
def _spell(endings: list[tuple[np.int64, int]], ending: int) -> list[int]:
    path = []
    while ending != 0:
        option, ending = endings[ending]
        if option != NONE:  # a deletion
            path.append(int(option))
    return path
