"""F: the acceptor of a sentence, or of a speech recogniser's lattice or n-best list."""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import chain
from typing import NamedTuple

import numpy as np

from datamodules.iwslt.lattices import Lattice
from fst.search.queries import OPTION, Problems, bags
from fst.surface.pieces import pieces
from fst.surface.tokens import Tokenizer, fold
from restyle_io.errors import UserError
from restyle_text.arrays import NONE, Ragged, offsets_of

MAX_CHARACTERS = 1_000_000


class Inputs(NamedTuple):
    """A batch of acceptors, as problems whose options each write at most one of `tokens`."""

    acceptors: Problems
    tokens: list[str]
    spaced: list[list[str]]
    """Each input's tokens as written, which spell whatever passes through."""
    first_piece: Sequence[int]
    """Input i has the acceptors from `first_piece[i]` to `first_piece[i + 1]`: one a sentence."""
    are_lattices: bool


def check_lengths(lines: Iterable[str], origin: object, first_line: int = 1) -> None:
    for number, line in enumerate(lines, first_line):
        if len(line) > MAX_CHARACTERS:
            raise UserError(
                f"{origin}, line {number}: over {MAX_CHARACTERS:,} characters. Split it into lines."
            )


def from_lines(lines: Iterable[str], tokenizer: Tokenizer) -> Inputs:
    return from_tokens([tokenizer.guarded(line) for line in lines], tokenizer)


def from_tokens(spaced: list[list[str]], tokenizer: Tokenizer) -> Inputs:
    split = [list(pieces(tokens, tokenizer.by_sentence)) for tokens in spaced]
    numbers: dict[str, int] = {}
    sentences = Ragged.of([numbers.setdefault(token, len(numbers)) for token in row] for row in chain(*split))
    folded: dict[str, int] = {}
    ids = np.array([folded.setdefault(fold(token), len(folded)) for token in numbers], np.int32)
    acceptors = bags(Ragged(ids[sentences.values], sentences.offsets))
    first_piece = offsets_of(list(map(len, split)))
    return Inputs(acceptors, list(folded), spaced, first_piece.tolist(), are_lattices=False)


def from_lattices(lattices: Sequence[Lattice], tokenizer: Tokenizer) -> Inputs:
    numbers: dict[str, int] = {}
    rows, lengths, spaced = [], [], []
    for lattice in lattices:
        arcs = _token_arcs(lattice, tokenizer)
        rows.append(
            [(i, j, numbers.setdefault(fold(t), len(numbers)) if t else NONE, c) for i, j, t, c in arcs]
        )
        lengths.append(max((end for _, end, _, _ in arcs), default=0))
        spaced.append(
            [token if len(lattice.arcs) == 1 else f" {token.strip()}" for _, _, token, _ in arcs if token]
        )
    start, end, token, cost = np.array([arc for row in rows for arc in row]).reshape(-1, 4).T
    options = np.zeros(len(start), OPTION)
    options["start"], options["end"], options["cost"] = start, end, cost
    options["first_word"] = np.arange(len(options))
    options["last_word"] = options["first_word"] + (token != NONE)
    offsets = offsets_of([len(row) for row in rows])
    acceptors = Problems(np.array(lengths, np.int64), offsets, options, token.astype(np.int32))
    return Inputs(acceptors, list(numbers), spaced, range(len(rows) + 1), are_lattices=True)


def _token_arcs(lattice: Lattice, tokenizer: Tokenizer) -> list[tuple[int, int, str, float]]:
    """The lattice with one token an arc, and nodes numbered so that every arc leads forward."""
    arcs = []
    sorter: TopologicalSorter[tuple[int, int]] = TopologicalSorter()
    for number, arc in enumerate(lattice.arcs):
        tokens = tokenizer.guarded(arc.word) or [""]
        nodes = [(arc.start, 0), *((number, inner) for inner in range(1, len(tokens))), (arc.end, 0)]
        for position, token in enumerate(tokens):
            arcs.append((nodes[position], nodes[position + 1], token, 0.0 if position else arc.cost))
            sorter.add(nodes[position + 1], nodes[position])
    order = {node: index for index, node in enumerate(sorter.static_order())}
    return sorted((order[start], order[end], token, cost) for start, end, token, cost in arcs)
