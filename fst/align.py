"""Step 1: word alignment in both directions, by Thot's eflomal sampler or from a Pharaoh file."""

import os
import re
import time
from collections.abc import Sequence
from importlib import import_module
from itertools import accumulate, chain, product
from threading import Thread
from types import ModuleType

import numpy as np
import regex
from joblib import Parallel, delayed

from fst.surface.tokens import Tokenizer, is_segmented
from restyle_io.errors import UserError
from restyle_text.arrays import THREADS, Ragged, offsets_of
from restyle_text.words import UNSPACED

Sentences = Sequence[Sequence[str]]
Link = Sequence[int]
"""A source position and a target position. An alignment is a `Ragged` with a row of links a sentence."""

_STEM = 5  # words that begin alike share their counts, which helps most where data is scarce
_SAMPLERS = 2
_PAIRS_WORTH_A_PROCESS = 1000
_PHARAOH_LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_WORD = regex.compile(r"\S+")
_CHARACTER_OR_WORD = regex.compile(
    rf"{UNSPACED}[\p{{GCB=Extend}}\p{{GCB=SpacingMark}}\u200d]*|[\S--{UNSPACED}]+", regex.V1
)


def thot(module: str) -> ModuleType:
    """Thot has no wheel for Linux on Arm, where restyle installs without it."""
    try:
        return import_module(f"thot.{module}")
    except ImportError:
        raise UserError(
            "Word alignment needs sil-thot, which is not installed. Run `pip install sil-thot`. If it "
            "does not build here, train with another aligner's links as data.alignments, or train bow-maxent."
        ) from None


def align(sources: Sentences, targets: Sentences, seed: int) -> tuple[Ragged, Ragged]:
    """In the first alignment a target word has at most one link, and in the second a source word does."""
    # The sampler is sequential and holds the interpreter lock, so each direction gets a process.
    jobs = min(2, THREADS) if len(sources) >= _PAIRS_WORTH_A_PROCESS else 1
    left, right = _stems(sources), _stems(targets)
    # A name or number that both sides spell alike most likely translates itself.
    shared = sorted(set(" ".join(left).split()) & set(" ".join(right).split()))
    forward, backward = Parallel(jobs)(
        delayed(_sample)(given + shared, made + shared, len(sources), seed, os.getpid())
        for given, made in ((left, right), (right, left))
    )
    return forward, Ragged(backward.values[:, ::-1], backward.offsets)


def _stems(sentences: Sentences) -> list[str]:
    return [" ".join([word[:_STEM] if word.isalpha() else word for word in words]) for words in sentences]


def _end_with(parent: int) -> None:
    """A worker whose parent is killed would otherwise wait for ever to hand its result over."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _sample(given: list[str], made: list[str], count: int, seed: int, caller: int) -> Ragged:
    if os.getppid() == caller:
        Thread(target=_end_with, args=(caller,), daemon=True).start()
    model = thot("alignment").EflomalAlignmentModel()
    model.seed, model.deterministic, model.num_samplers = seed, True, _SAMPLERS
    model.emit_training_alignments = True
    # Thot reserves a few strings, such as NULL, and never sees them if it reads numbers.
    numbers: dict[str, str] = {}
    for pair in zip(given, made, strict=True):
        left, right = (
            [numbers.setdefault(word, str(len(numbers))) for word in side.split()] for side in pair
        )
        model.add_sentence_pair(left, right)
    model.start_training()
    for _ in range(model.scheduled_iterations):
        model.train()
    model.end_training()
    return _pack([np.argwhere(model.get_training_alignment(i)[1].to_numpy()) for i in range(count)])


def _pack(rows: Sequence[np.ndarray]) -> Ragged:
    return Ragged(np.concatenate(rows, dtype=np.int16), offsets_of([len(row) for row in rows]))


def alignment_of(rows: Sequence[Sequence[Link]]) -> Ragged:
    return _pack([np.array(links, int).reshape(-1, 2) for links in rows])


def symmetrize(forward: Sequence[Link], backward: Sequence[Link]) -> set[tuple[int, int]]:
    """One sentence's links by grow-diag-final-and, the form in which aligners are compared."""
    size = 1 + max(map(max, (*forward, *backward)), default=0)
    merged, other = (thot("common").WordAlignmentMatrix(size, size) for _ in range(2))
    for matrix, links in ((merged, forward), (other, backward)):
        for link in links:
            matrix.set(*link)
    merged.grow_diag_final_and(other)
    return {(i, j) for i, j in np.argwhere(merged.to_numpy()).tolist()}


def symmetrized(forward: Ragged, backward: Ragged) -> Ragged:
    return alignment_of(
        [sorted(symmetrize(*links)) for links in zip(forward.rows(), backward.rows(), strict=True)]
    )


def counted_words(lines: Sequence[str], tokenizer: Tokenizer) -> regex.Pattern[str]:
    """What Pharaoh links count: the words between spaces, or characters in text that nobody has segmented."""
    text = "\n".join(lines[:: max(1, len(lines) // 1000)])
    is_raw = not is_segmented(text) and len(regex.findall(UNSPACED, text)) > text.count(" ")
    return _CHARACTER_OR_WORD if tokenizer.characters and is_raw else _WORD


def align_words(sources: Sequence[Sentences], targets: Sequence[Sentences]) -> list[list[tuple[int, int]]]:
    """For sentences of words, each a list of tokens: two words are linked where any of their tokens are."""
    found: list[list[tuple[int, int]]] = [[] for _ in sources]
    if rows := [row for row, pair in enumerate(zip(sources, targets, strict=True)) if all(map(any, pair))]:
        left, right = ([list(chain(*side[row])) for row in rows] for side in (sources, targets))
        for row, links in zip(rows, symmetrized(*align(left, right, seed=1)).rows(), strict=True):
            source, target = (
                [place for place, word in enumerate(side[row]) for _ in word] for side in (sources, targets)
            )
            found[row] = sorted({(source[i], target[j]) for i, j in links})
    return found


def parse_pharaoh(line: str, source: Sequence[int], target: Sequence[int], place: str) -> list[Link]:
    """Links between tokens, from `i-j` links between words that have `source[i]` and `target[j]` tokens."""
    starts = [[0, *accumulate(sizes)] for sizes in (source, target)]
    links: list[tuple[int, int]] = []
    for field in line.split():
        if not (match := _PHARAOH_LINK.fullmatch(field)):
            raise UserError(f"{place}: {field[:40]!r} is not a link such as 0-1.")
        i, j = map(int, match.groups())
        if i >= len(source) or j >= len(target):
            raise UserError(
                f"{place}: link {field} lies outside a pair of {len(source)} and {len(target)} "
                "words. Links count from 0, source first: words, or the characters of unsegmented text."
            )
        links += product(range(*starts[0][i : i + 2]), range(*starts[1][j : j + 2]))
    return list(dict.fromkeys(links))
