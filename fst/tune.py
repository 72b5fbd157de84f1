"""Choosing the reordering mode, the windows and the penalties that score best on held-out text."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, get_args

from fst.config import Constraint, Decoding, Reorder
from scorers.coordinate_search import Coordinate, coordinate_search

Score = Callable[[Decoding], float]
Move = Callable[[Decoding, int], Decoding]

_WINDOWS = (1, 2, 3, 4, 6, 10, 16, 24)
_LEAST_GAIN = 0.05  # of BLEU; less is noise
_NEVER_NEGATIVE = ("lexical_weight", "source_jump", "target_jump", "lm_weight")
_CHOICE = {"insertion_penalty": -1.5, "lexical_weight": 0.25}
_SOURCE = {"source_window": 10, "source_jump": 0.3}
_TARGET = {"target_window": 10, "target_jump": 0.2, "lm_weight": 0.45, "length_penalty": -1.2}
# Simpler modes come first, and win ties.
STARTS: dict[Reorder, dict[str, Any]] = {
    "none": _CHOICE,
    "source": _CHOICE | _SOURCE,
    "target": _CHOICE | _TARGET,
    "both": _CHOICE | _SOURCE | _TARGET | {"target_window": 2, "target_jump": 0.6},
}


def modes(given: Mapping[str, Any]) -> list[Decoding]:
    """Where tuning starts, for each mode that the user's settings leave open."""
    return [
        Decoding(**{"reorder": mode, **start, **given})
        for mode, start in STARTS.items()
        if given.get("reorder", mode) == mode
    ]


def tune(score: Score, given: Mapping[str, Any], deadline: float = math.inf) -> dict[Decoding, float]:
    """Each mode's settings and score, best first. All get a coarse pass; the leader gets finer ones."""
    score = cache(score)

    def both_ways(move: Move) -> Coordinate[Decoding]:
        return lambda best: (replace(move(best, sign), **given) for sign in (1, -1))

    def improved(start: Decoding, scale: float) -> Decoding:
        return coordinate_search(start, map(both_ways, _moves(start, scale)), score, _LEAST_GAIN, deadline)[0]

    tuned = sorted((improved(start, 1.0) for start in modes(given)), key=score, reverse=True)
    for scale in (1.0, 0.5):
        tuned[0] = improved(tuned[0], scale)
    return {decoding: score(decoding) for decoding in tuned}


def _moves(decoding: Decoding, scale: float) -> Iterator[Move]:
    # A heavier model shortens the output, so its move also pays for the words that it would cost.
    yield _shift(scale, insertion_penalty=0.3)
    yield _shift(scale, lexical_weight=0.15, insertion_penalty=-0.3)
    if decoding.permutes_source:
        yield _shift(scale, source_jump=0.2)
        yield _widen("source_window")
    if decoding.permutes_target:
        yield _shift(scale, length_penalty=0.6)
        yield _shift(scale, lm_weight=0.15, length_penalty=-0.6)
        yield _shift(scale, target_jump=0.12)
        yield _widen("target_window")
    if decoding.reorder != "none":
        yield _next_constraint


def _shift(scale: float, **steps: float) -> Move:
    def move(decoding: Decoding, sign: int) -> Decoding:
        values: dict[str, Any] = {}
        for key, step in steps.items():
            value = round(getattr(decoding, key) + sign * scale * step, 3)
            values[key] = max(value, 0.0) if key in _NEVER_NEGATIVE else value
        return replace(decoding, **values)

    return move


def _widen(key: str) -> Move:
    def move(decoding: Decoding, sign: int) -> Decoding:
        now = getattr(decoding, key)
        window: Any = next((size for size in _WINDOWS[::sign] if sign * (size - now) > 0), now)
        return replace(decoding, **{key: window})

    return move


def _next_constraint(decoding: Decoding, sign: int) -> Decoding:
    choices = get_args(Constraint)
    return replace(decoding, constraint=choices[(choices.index(decoding.constraint) + sign) % len(choices)])
