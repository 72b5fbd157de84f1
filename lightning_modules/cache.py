"""The decoder's memory during a search: for each sentence, a tree of the prefixes that it has read.

A token's keys and values are stored once, in a slot of its sentence, and a mask shows each token its own
ancestors. So beams share their past and the encoder's states, nothing is copied when they reorder, and one
pass can read many tokens of a draft.

Shapes: R tokens a pass, from B sentences with at most W tokens each; S slots a sentence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lightning_modules.generator import Generator
from lightning_modules.transformer import Attention, Encoded

_SPARE_SLOTS = 24
_IDLE_SHARE = 0.25  # of the sentences may have ended before their memory is given up


class Node(NamedTuple):
    """A token for the decoder to read."""

    sentence: int
    token: int
    path: int  # a bit for each ancestor's slot, and the highest for its own


class Cache:
    """The `Context` of a search."""

    def __init__(self, generator: Generator, source: Encoded) -> None:
        self._generator, self._source = generator, source
        self._source_mask = source.layout.mask[:, None]  # [B, 1, T]
        self._rows = {sentence: sentence for sentence in range(len(self._source_mask))}
        self._of_source: dict[Attention, Tensor] = {}  # keys and values, [2, B, heads, T, D / heads]
        self._of_output: dict[Attention, Tensor] = {}  # the same over S slots

    def read(self, nodes: Sequence[Node]) -> Tensor:
        """The decoder's states [R, D]. Nodes come in order of sentence; a sentence left out has ended."""
        self._release({node.sentence for node in nodes})
        rows = np.array([self._rows[node.sentence] for node in nodes])
        slots = [node.path.bit_length() - 1 for node in nodes]
        columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
        self._width, used = int(columns.max()) + 1, max(slots) + 1
        paths = b"".join(node.path.to_bytes((used + 7) // 8, "little") for node in nodes)
        bits = np.unpackbits(
            np.frombuffer(paths, np.uint8).reshape(len(nodes), -1), axis=1, bitorder="little"
        )
        mask = np.ones((len(self._rows), self._width, used), dtype=bool)  # [B, W, S]
        mask[rows, columns] = bits[:, :used]

        generator = self._generator
        depths = [node.path.bit_count() - 1 for node in nodes]
        table = np.array([[node.token for node in nodes], depths, rows, slots, rows * self._width + columns])
        tokens, self.positions, self._node_rows, self._slots, self._cells = torch.tensor(
            table, device=generator.device
        )
        self._mask = torch.tensor(mask, device=generator.device)
        return generator.decoder(generator.shared(tokens) * generator.embedding_scale, self)

    def attend_self(self, attention: Attention, x: Tensor) -> Tensor:
        queries, *new = attention.queries_keys_values(x)
        used, stored = self._mask.shape[2], self._of_output.get(attention)
        if stored is None:
            stored = queries.new_zeros(2, len(self._rows), attention.heads, 0, x.shape[1] // attention.heads)
        if stored.shape[3] < used:
            more = used * 5 // 4 + _SPARE_SLOTS - stored.shape[3]
            stored = self._of_output[attention] = F.pad(stored, (0, 0, 0, more))
        for memory, vectors in zip(stored, new, strict=True):
            memory[self._node_rows, :, self._slots] = vectors.unflatten(1, (attention.heads, -1))
        return self._attend(attention, queries, stored[:, :, :, :used], self._mask)

    def attend_source(self, attention: Attention, x: Tensor) -> Tensor:
        if attention not in self._of_source:
            projected = attention.keys_values(self._source.states)
            self._of_source[attention] = torch.stack(
                [attention.split(self._source.layout.pad(p)) for p in projected]
            )
        return self._attend(attention, attention.q_proj(x), self._of_source[attention], self._source_mask)

    def _attend(self, attention: Attention, queries: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        shape = (len(self._rows), self._width, queries.shape[1])
        if len(queries) == shape[0] * shape[1]:
            return attention.attend(queries.view(shape), memory[0], memory[1], mask).flatten(0, 1)
        grid = queries.new_zeros(shape)
        grid.flatten(0, 1).index_copy_(0, self._cells, queries)
        return attention.attend(grid, memory[0], memory[1], mask).flatten(0, 1).index_select(0, self._cells)

    def _release(self, alive: set[int]) -> None:
        if len(alive) <= (1 - _IDLE_SHARE) * len(self._rows):
            kept = torch.tensor(
                [self._rows[sentence] for sentence in sorted(alive)], device=self._generator.device
            )
            self._rows = {sentence: row for row, sentence in enumerate(sorted(alive))}
            self._source_mask = self._source_mask[kept]
            for store in (self._of_source, self._of_output):
                for attention in store:
                    store[attention] = store[attention].index_select(1, kept)
