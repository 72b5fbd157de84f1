"""T and the permutation automata as OpenFst machines, through kaldifst."""

from collections.abc import Sequence
from pathlib import Path

import kaldifst
import numpy as np

from fst.permutations import CONSTRAINTS, explore
from fst.transducer import Transducer
from restyle_io.lines import write_lines
from restyle_text.arrays import BOS, EOS, UNK, Vocabulary
from restyle_text.ngram.model import ROOT, start_state
from restyle_text.ngram.symbols import symbols

EPSILON = BOS  # no arc reads or writes <s>, so its id is free for OpenFst's label 0
_ARCS_AT_ONCE = 1 << 16


def to_openfst(transducer: Transducer) -> kaldifst.StdVectorFst:
    """T in the tropical semiring. Back-off arcs read epsilon, as OpenFst's tools have no failure arcs."""
    states, arcs = transducer.model
    machine = kaldifst.StdVectorFst()
    for _ in range(len(states) - 1):
        machine.add_state()
    machine.start = start_state(transducer.model)
    for state, (_, cost, backoff) in enumerate(states[:-1].tolist()):
        if state != ROOT:
            machine.add_arc(state, kaldifst.StdArc(EPSILON, EPSILON, cost, backoff))
    words, phrases = transducer.words.tolist(), [tuple(row) for row in transducer.phrases.rows()]
    phrases[UNK] = (UNK,)
    chains: dict[tuple[int, int], int] = {}

    def writing(phrase: tuple[int, ...], following: int) -> int:
        """A state that reads nothing, writes `phrase` and goes on to `following`."""
        for first in reversed(range(len(phrase))):
            key = phrase[first], following
            if key not in chains:
                chains[key] = machine.add_state()
                machine.add_arc(chains[key], kaldifst.StdArc(EPSILON, phrase[first], 0.0, following))
            following = chains[key]
        return following

    sources = np.repeat(np.arange(len(states) - 1), np.diff(states["first_arc"]))
    for start in range(0, len(arcs), _ARCS_AT_ONCE):
        block = slice(start, start + _ARCS_AT_ONCE)
        for state, (number, cost, following) in zip(
            sources[block].tolist(), arcs[block].tolist(), strict=True
        ):
            if number == EOS:
                machine.set_final(state, cost)
            elif number != BOS:
                phrase = phrases[number] or (EPSILON,)
                machine.add_arc(
                    state, kaldifst.StdArc(words[number], phrase[0], cost, writing(phrase[1:], following))
                )
    kaldifst.arcsort(machine, sort_type="ilabel")
    return machine


def write_openfst(path: Path, transducer: Transducer, source: Vocabulary, target: Vocabulary) -> None:
    """Write T with its symbol tables inside it, and beside it as `source.syms` and `target.syms`."""
    machine = to_openfst(transducer)
    tables = []
    for side, vocabulary in (("source", source), ("target", target)):
        names = ["<eps>", *symbols(vocabulary)[1:]]
        write_lines(path.with_name(f"{side}.syms"), (f"{name}\t{label}" for label, name in enumerate(names)))
        tables.append(_symbol_table(side, names))
    machine.input_symbols, machine.output_symbols = tables
    if not machine.write(str(path)):
        raise OSError(f"Cannot write {path}.")


def draw_permutations(length: int, window: int, constraint: str) -> str:
    """The automaton in Graphviz's language. States are coverage vectors; arcs read positions from 1."""
    arcs = list(explore(length, window, CONSTRAINTS[constraint]))
    text = (
        "".join(f"{state} {following} {position + 1}\n" for state, position, following in arcs) + "1" * length
    )
    names = _symbol_table("coverage", list(dict.fromkeys(state for arc in arcs for state in arc[::2])))
    machine = kaldifst.compile(text, acceptor=True, ssymbols=names, keep_state_numbering=True)
    return str(kaldifst.draw(machine, acceptor=True, ssymbols=names, portrait=True))


def _symbol_table(name: str, names: Sequence[str]) -> kaldifst.SymbolTable:
    table = kaldifst.SymbolTable(name=name)
    for label, symbol in enumerate(names):
        table.add_symbol(symbol, label)
    return table
