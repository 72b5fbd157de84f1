"""The decoder's memory during a search: a tree of the prefixes that it has read.

A token's keys and values are stored once, in a slot, and each token sees its own ancestors. So beams share
their past and the encoder's states, nothing is copied when they reorder or end, and one pass can read many
tokens of a draft.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from lightning_modules.backbones.packed_layers import Attention, Context, Encoded, WholeSentences
from lightning_modules.backbones.packed_text import Layout
from lightning_modules.kernels.topk import Options
from lightning_modules.kernels.tree_attention import Trails, ancestors

Tokens = tuple[int, ...]


@dataclass(slots=True, eq=False)
class Node:
    """A prefix of one sentence's output."""

    sentence: int
    tokens: Tokens  # from the start of the decoder's prefix
    parent: "Node | None"
    slot: int = 0  # once the decoder has read it
    options: Options | None = None


class Reader(Protocol):
    """A decoder in the middle of a search."""

    branches: bool  # whether it can read on from any earlier node, or only by one token from those last read

    def read(self, nodes: Sequence[Node]) -> Tensor:
        """The decoder's states [R, D]. A node's parent was read before, or comes before it in `nodes`."""


class Unpadded(WholeSentences):
    """The encoder's context, without padding."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        lengths = np.array(layout.lengths)
        self._trails = Trails.of_sentences(lengths, np.arange(len(lengths)).repeat(lengths))

    def attend_self(self, attention: Attention, x: Tensor) -> Tensor:
        queries, memory = attention.queries_and_memory(x)
        return self._trails.attend(attention, queries, attention.to_store(memory))


class TreeCache:
    """The `Reader` of packed layers, and the `Context` that they see."""

    branches = True

    def __init__(self, source: Encoded, decode: Callable[[Tensor, Context], Tensor]) -> None:
        self._source, self._decode = source, decode
        self._lengths = np.array(self._source.layout.lengths)
        self._parents = np.zeros(0, np.int64)  # of every slot
        self._of_source: dict[Attention, Tensor] = {}  # keys and values, [slots, 2 D]
        self._of_output: dict[Attention, Tensor] = {}

    def read(self, nodes: Sequence[Node]) -> Tensor:
        self._first = len(self._parents)
        for slot, node in enumerate(nodes, self._first):
            node.slot = slot
        table = np.array(
            [(n.tokens[-1], len(n.tokens) - 1, n.sentence, (n.parent or n).slot) for n in nodes]
        ).T.copy()
        _, depths, sentences, parents = table
        self._parents = np.concatenate([self._parents, parents])
        past = ancestors(np.arange(self._first, len(self._parents)), depths + 1, self._parents)

        self._past = Trails(past, depths + 1)
        self._sources = Trails.of_sentences(self._lengths, sentences)
        tokens, self.positions = torch.from_numpy(table[:2]).to(self._source.states.device)
        return self._decode(tokens, self)

    def attend_self(self, attention: Attention, x: Tensor) -> Tensor:
        queries, new = attention.queries_and_memory(x)
        memory, used = self._of_output.get(attention), len(self._parents)
        if memory is None:
            memory = attention.to_store(new[:0])
        if len(memory) < used:
            earlier, memory = memory, _room_for(2 * max(used, 2 * len(self._source.states)), memory)
            memory[: self._first] = earlier[: self._first]
            self._of_output[attention] = memory
        memory[self._first : used] = new
        return self._past.attend(attention, queries, memory)

    def attend_source(self, attention: Attention, x: Tensor) -> Tensor:
        if attention not in self._of_source:
            self._of_source[attention] = attention.to_store(attention.memory(self._source.states))
        return self._sources.attend(attention, attention.q_proj(x), self._of_source[attention])


def _room_for(slots: int, like: Tensor) -> Tensor:
    if not like.is_cpu:
        return like.new_empty(slots, like.shape[1])
    # NumPy asks for huge pages, which spares most of the page faults.
    return torch.from_numpy(np.empty((slots, like.shape[1] * like.itemsize), np.uint8)).view(like.dtype)
