"""The decoder's memory while it writes one token at a time.

Shapes: R live hypotheses ("rows") over B unfinished sentences, at most W rows a sentence.
"""

from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from lightning_modules.generator import Generator
from lightning_modules.transformer import Attention, Encoded


class Cache:
    """A `Context` in which a sentence's hypotheses share one copy of its encoder keys and values."""

    def __init__(self, generator: Generator, source: Encoded) -> None:
        self._generator = generator
        self._source = source
        self._source_mask = source.layout.mask
        self._of_source: dict[Attention, tuple[Tensor, ...]] = {}
        self._of_output: dict[Attention, tuple[Tensor, ...]] = {}
        self.positions = torch.zeros(1, dtype=torch.long, device=generator.device)
        self._sentences = list(range(len(self._source_mask)))
        self._place(self._sentences)

    def step(self, tokens: Sequence[int]) -> Tensor:
        """Feed each row a token, and return the decoder's states [R, D]."""
        generator = self._generator
        inputs = generator.shared(torch.tensor(tokens, device=generator.device)) * generator.embedding_scale
        states = generator.decoder(inputs, self)
        self.positions = self.positions + 1
        return states

    def keep(self, parents: Sequence[int], sentences: Sequence[int]) -> None:
        """New row r continues row `parents[r]` of sentence `sentences[r]`. Sentences stay in order."""
        if list(parents) != list(range(len(self._slots))):
            self._of_output = _select(self._of_output, self._index(parents))
        alive = dict.fromkeys(sentences)
        if len(alive) < len(self._sentences):
            kept = self._index([i for i, sentence in enumerate(self._sentences) if sentence in alive])
            self._of_source, self._source_mask = _select(self._of_source, kept), self._source_mask[kept]
            self._sentences = list(alive)
        self._place(sentences)

    def attend_self(self, attention: Attention, x: Tensor) -> Tensor:
        new = tuple(attention.split(project(x)[:, None]) for project in (attention.k_proj, attention.v_proj))
        if old := self._of_output.get(attention):
            new = tuple(torch.cat(both, dim=2) for both in zip(old, new, strict=True))
        keys, values = self._of_output[attention] = new
        return attention.attend(attention.q_proj(x)[:, None], keys, values)[:, 0]

    def attend_source(self, attention: Attention, x: Tensor) -> Tensor:
        if attention not in self._of_source:
            self._of_source[attention] = attention.keys_and_values(self._source.states, self._source.layout)
        keys, values = self._of_source[attention]
        queries = attention.q_proj(x)
        grid = queries.new_zeros(len(keys) * self._width, x.shape[1]).index_copy_(0, self._slots, queries)
        mixed = attention.attend(grid.view(len(keys), self._width, -1), keys, values, self._source_mask)
        return mixed.flatten(0, 1).index_select(0, self._slots)

    def _place(self, sentences: Sequence[int]) -> None:
        """Give each row its slot in the [B, W] grid of queries."""
        counts = Counter(sentences).values()
        self._width = max(counts)
        self._slots = self._index(
            [b * self._width + w for b, count in enumerate(counts) for w in range(count)]
        )

    def _index(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, device=self._generator.device)


def _select(store: dict[Attention, tuple[Tensor, ...]], index: Tensor) -> dict[Attention, tuple[Tensor, ...]]:
    return {key: tuple(tensor.index_select(0, index) for tensor in pair) for key, pair in store.items()}
