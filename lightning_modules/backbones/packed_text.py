"""Sentences laid end to end, so that no matrix product is spent on padding.

Shapes: B sentences, N tokens in all, T tokens in the longest sentence, K candidates a token, D features.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import torch
import torch.nn.functional as F
from torch import Tensor


class Layout:
    """Where each token sits in the [B, T] grid that attention needs."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        self.longest = max(lengths)
        self.full = min(lengths) == self.longest
        mask = torch.arange(self.longest) < torch.tensor(self.lengths)[:, None]
        self.mask = mask.to(device)  # [B, T]
        self.slots = mask.flatten().nonzero()[:, 0].to(device)  # [N]
        self.positions = self.slots % self.longest  # [N]

    @property
    def owners(self) -> Tensor:
        """Each token's sentence: [N]."""
        return self.slots // self.longest

    def pad(self, packed: Tensor) -> Tensor:
        """[N, ...] to [B, T, ...], with zeros after each sentence."""
        if self.full:
            return packed.unflatten(0, self.mask.shape)
        grid = packed.new_zeros(self.mask.numel(), *packed.shape[1:])
        return grid.index_copy_(0, self.slots, packed).unflatten(0, self.mask.shape)

    def pack(self, grid: Tensor) -> Tensor:
        """[B, T or more, ...] to [N, ...]."""
        flat = grid[:, : self.longest].flatten(0, 1)
        return flat if self.full else flat.index_select(0, self.slots)

    def sums(self, values: Tensor) -> Tensor:
        """[N] to each sentence's sum, [B]."""
        return self.pad(values).sum(1)

    def prepend(self, head: Tensor, body: Tensor, drop_last: bool = False) -> tuple[Tensor, "Layout"]:
        """Put `head` [B, H, D] before each sentence of `body` [N, D]."""
        layout = Layout([n + head.shape[1] - drop_last for n in self.lengths], body.device)
        return layout.pack(torch.cat([head, self.pad(body)], dim=1)), layout


@dataclass
class Text:
    """Sentences that each end in the end token. Generated text weights K candidates at each position."""

    candidates: Tensor  # [N, K]; column 0 holds the tokens themselves
    layout: Layout
    weights: Tensor | None = None  # [N, K]

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]], device: torch.device) -> "Text":
        ids = torch.tensor(list(chain.from_iterable(sentences)), dtype=torch.long, device=device)
        return cls(ids[:, None], Layout([len(sentence) for sentence in sentences], device))

    @property
    def ids(self) -> Tensor:
        return self.candidates[:, 0]

    def sentences(self) -> list[list[int]]:
        return [ids.tolist() for ids in self.ids.cpu().split(self.layout.lengths)]

    def renumber(self, new_ids: Tensor) -> "Text":
        return Text(new_ids[self.candidates], self.layout, self.weights)

    def embed(self, table: Tensor) -> Tensor:
        """Each position's (expected) row of `table`: [N, D]."""
        rows = F.embedding(self.candidates, table)
        return rows[:, 0] if self.weights is None else (rows * self.weights[..., None]).sum(1)

    def pick(self, scores: Tensor) -> Tensor:
        """Each position's (expected) entry of `scores` [N, vocabulary]: [N]."""
        entries = scores.gather(1, self.candidates)
        return entries[:, 0] if self.weights is None else (entries * self.weights).sum(1)
