"""Choosing the reordering mode, the windows and the penalties that score best on held-out text."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, get_args

from fst.config import Constraint, Decoding, Reorder

Score = Callable[[Decoding], float]
Move = Callable[[Decoding, int], Decoding]

_WINDOWS = (1, 2, 3, 4, 6, 10, 16, 24)
_LEAST_GAIN = 0.05  # of BLEU; less is noise
_LONGEST_CLIMB = 12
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
        Decoding(mode)._replace(**{**start, **given})
        for mode, start in STARTS.items()
        if given.get("reorder", mode) == mode
    ]


def tune(score: Score, given: Mapping[str, Any], deadline: float = math.inf) -> dict[Decoding, float]:
    """Each mode's settings and score, best first. All get a coarse pass; the leader gets finer ones."""
    score = cache(score)
    tuned = [_improve(start, score, given, 1.0, deadline) for start in modes(given)]
    tuned.sort(key=score, reverse=True)
    for scale in (1.0, 0.5):
        tuned[0] = _improve(tuned[0], score, given, scale, deadline)
    return {decoding: score(decoding) for decoding in tuned}


def _improve(
    best: Decoding, score: Score, given: Mapping[str, Any], scale: float, deadline: float
) -> Decoding:
    """Climb along each move in turn, for as long as that pays."""
    for move in _moves(best, scale):
        for sign in (1, -1):
            origin = best
            for _ in range(_LONGEST_CLIMB):
                trial = move(best, sign)._replace(**given)
                if time.monotonic() > deadline or score(trial) < score(best) + _LEAST_GAIN:
                    break
                best = trial
            if best != origin:
                break
    return best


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
        return decoding._replace(**values)

    return move


def _widen(key: str) -> Move:
    def move(decoding: Decoding, sign: int) -> Decoding:
        now = getattr(decoding, key)
        window: Any = next((size for size in _WINDOWS[::sign] if sign * (size - now) > 0), now)
        return decoding._replace(**{key: window})

    return move


def _next_constraint(decoding: Decoding, sign: int) -> Decoding:
    choices = get_args(Constraint)
    return decoding._replace(constraint=choices[(choices.index(decoding.constraint) + sign) % len(choices)])
