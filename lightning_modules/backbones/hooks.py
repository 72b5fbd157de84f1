"""Running a transformers model on mixtures of tokens, and only as far as its output layer.

Models differ in what they do to embeddings that they are handed. So each gets plain ids, and hooks step in
after its own lookup and before its own output layer.
"""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn


@dataclass
class _Call:
    shift: Tensor
    states: Tensor | None = None


_call: ContextVar[_Call] = ContextVar("call")  # threads share a model, and each has its own call


def add_hooks(lookups: list[nn.Embedding], output_layer: nn.Module) -> None:
    for lookup in set(lookups):
        lookup.register_forward_hook(_after_lookup)
    output_layer.register_forward_pre_hook(_before_output_layer)


def run(module: nn.Module, shift: Tensor, **inputs: Any) -> tuple[Any, Any]:
    """With `shift` [B, T, D] added to the embeddings: what the output layer would read, and the result."""
    call = _Call(shift)
    token = _call.set(call)
    try:
        result = module(**inputs)
    finally:
        _call.reset(token)
    return call.states, result


def _after_lookup(lookup: nn.Module, _: Any, rows: Tensor) -> Tensor:
    return rows + (_call.get().shift * getattr(lookup, "embed_scale", 1)).to(rows.dtype)


def _before_output_layer(_: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
    _call.get().states = inputs[0]
    return inputs[0][:, :0]
