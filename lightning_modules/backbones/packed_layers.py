"""Transformer layers over packed tokens. Parameters have the names that Hugging Face's BART gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.backbones.packed_text import Layout

Projection = Callable[[Tensor], Tensor]

ACTIVATIONS: dict[str, Projection] = {
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "relu": F.relu,
    "silu": F.silu,
    "swish": F.silu,
}


@dataclass(frozen=True)
class StackShape:
    layers: int
    width: int
    heads: int
    inner: int
    positions: int
    activation: str = "gelu"
    pre_norm: bool = False  # normalise before each sublayer and at the end, instead of after each sublayer
    embedding_norm: bool = True
    position_offset: int = 0


class Dropout(nn.Dropout):
    """On a CPU, random numbers come from one thread, so each 64-bit draw here decides four elements."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.p:
            return x
        if x.device.type != "cpu":
            return super().forward(x)
        draws = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = draws.view(torch.int16)[: x.numel()].view(x.shape) >= round(self.p * 2**16) - 2**15
        return x * kept.to(x.dtype).div_(1 - self.p)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.q_proj: Projection = nn.Linear(width, width)
        self.k_proj: Projection = nn.Linear(width, width)
        self.v_proj: Projection = nn.Linear(width, width)
        self.out_proj: Projection = nn.Linear(width, width)

    def queries_and_memory(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.q_proj(x), self.memory(x)

    def memory(self, x: Tensor) -> Tensor:
        """Each token's key and then its value: [N, 2 D]."""
        return torch.cat([self.k_proj(x), self.v_proj(x)], dim=1)

    def to_store(self, memory: Tensor) -> Tensor:
        """`memory` as a search keeps it."""
        return memory

    def split(self, grid: Tensor) -> Tensor:
        """[B, T, D] to [B, heads, T, D / heads]."""
        return grid.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None, causal: bool = False
    ) -> Tensor:
        """`queries` [B, T, D] over split `keys` and `values`, as `mask` [B, T or 1, keys] allows."""
        mask = None if mask is None else mask[:, None]
        mixed = F.scaled_dot_product_attention(self.split(queries), keys, values, mask, is_causal=causal)
        return mixed.transpose(1, 2).flatten(2)


class Context(Protocol):
    """What the tokens passing through a stack can see. Each method maps [N, D] to [N, D]."""

    @property
    def positions(self) -> Tensor: ...

    def attend_self(self, attention: Attention, x: Tensor) -> Tensor: ...

    def attend_source(self, attention: Attention, x: Tensor) -> Tensor: ...


@dataclass
class Encoded:
    states: Tensor  # [N, D]
    layout: Layout


@dataclass
class WholeSentences:
    """The context of a pass over every token at once."""

    layout: Layout
    causal: bool = False
    source: Encoded | None = None

    @property
    def positions(self) -> Tensor:
        return self.layout.positions

    def attend_self(self, attention: Attention, x: Tensor) -> Tensor:
        queries, memory = attention.queries_and_memory(x)
        return self._attend(attention, queries, memory, self.layout, self.causal)

    def attend_source(self, attention: Attention, x: Tensor) -> Tensor:
        assert self.source is not None
        memory = attention.memory(self.source.states)
        return self._attend(attention, attention.q_proj(x), memory, self.source.layout, causal=False)

    def _attend(
        self, attention: Attention, queries: Tensor, memory: Tensor, seen: Layout, causal: bool
    ) -> Tensor:
        keys, values = map(attention.split, seen.pad(memory).chunk(2, dim=2))
        # Padding comes last, where a causal token cannot look.
        mask = None if causal or seen.full else seen.mask[:, None]
        return self.layout.pack(attention.attend(self.layout.pad(queries), keys, values, mask, causal))


class ResidualNorm(nn.LayerNorm):
    def forward(self, x: Tensor, change: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(x + change)


class Layer(nn.Module):
    def __init__(self, shape: StackShape, sees_source: bool, dropout: float) -> None:
        super().__init__()
        self.pre_norm, self.sees_source = shape.pre_norm, sees_source
        self.activation = ACTIVATIONS[shape.activation]
        self.dropout = Dropout(dropout)
        norm = nn.LayerNorm if shape.pre_norm else ResidualNorm
        self.self_attn = Attention(shape.width, shape.heads)
        self.self_attn_layer_norm = norm(shape.width)
        if sees_source:
            self.encoder_attn = Attention(shape.width, shape.heads)
            self.encoder_attn_layer_norm = norm(shape.width)
        self.fc1: Projection = nn.Linear(shape.width, shape.inner)
        self.fc2: Projection = nn.Linear(shape.inner, shape.width)
        self.final_layer_norm = norm(shape.width)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        attend = partial(context.attend_self, self.self_attn)
        x = self._sublayer(x, attend, self.self_attn.out_proj, self.self_attn_layer_norm)
        if self.sees_source:
            attend = partial(context.attend_source, self.encoder_attn)
            x = self._sublayer(x, attend, self.encoder_attn.out_proj, self.encoder_attn_layer_norm)
        return self._sublayer(x, lambda h: self.activation(self.fc1(h)), self.fc2, self.final_layer_norm)

    def _sublayer(self, x: Tensor, mix: Projection, project: Projection, norm: nn.Module) -> Tensor:
        change = project(mix(norm(x) if self.pre_norm else x))
        change = self.dropout(change) if self.training else change
        return x + change if self.pre_norm else norm(x, change)


class Stack(nn.Module):
    """An encoder, a decoder or a language model: from token embeddings [N, D] to states [N, D]."""

    def __init__(self, shape: StackShape, sees_source: bool = False, dropout: float = 0.0) -> None:
        super().__init__()
        self.position_offset = shape.position_offset
        self.embed_positions = nn.Embedding(shape.positions + shape.position_offset, shape.width)
        self.layernorm_embedding = nn.LayerNorm(shape.width) if shape.embedding_norm else nn.Identity()
        self.dropout = Dropout(dropout)
        self.layers = nn.ModuleList(Layer(shape, sees_source, dropout) for _ in range(shape.layers))
        self.layer_norm = nn.LayerNorm(shape.width) if shape.pre_norm else nn.Identity()

    def forward(self, embeddings: Tensor, context: Context) -> Tensor:
        x = embeddings + self.embed_positions(context.positions + self.position_offset)
        x = self.dropout(self.layernorm_embedding(x))
        for layer in self.layers:
            x = layer(x, context)
        return self.layer_norm(x)
