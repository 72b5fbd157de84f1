"""A model's layers with their products in 8-bit integers, for rewriting."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lightning_modules.backbones.packed_layers import ACTIVATIONS, Attention, Layer, Projection, ResidualNorm
from lightning_modules.kernels.compiled import as_array, exp_of_negative, kernel
from lightning_modules.kernels.int8_matmul import Int8Product


class Int8Attention(Attention):
    """Projections that read the same input are one product."""

    def __init__(self, trained: Attention, of_source: bool) -> None:
        nn.Module.__init__(self)
        self.heads, self.out_proj = trained.heads, _joined(trained.out_proj)
        if of_source:
            self.q_proj, self.together = _joined(trained.q_proj), _joined(trained.k_proj, trained.v_proj)
        else:
            self.together = _joined(trained.q_proj, trained.k_proj, trained.v_proj)

    def queries_and_memory(self, x: Tensor) -> tuple[Tensor, Tensor]:
        both, width = self.together(x), x.shape[1]
        return both[:, :width], both[:, width:]

    def memory(self, x: Tensor) -> Tensor:
        return self.together(x)

    def to_store(self, memory: Tensor) -> Tensor:
        """Reading it is all that attention costs, and half the bits are still more than the products have."""
        return memory.bfloat16()


def quantise(model: nn.Module) -> None:
    """Replace every layer's products, in place. The model can then only infer."""
    for layer in [module for module in model.modules() if isinstance(module, Layer)]:
        layer.self_attn = Int8Attention(layer.self_attn, of_source=False)
        if layer.sees_source:
            layer.encoder_attn = Int8Attention(layer.encoder_attn, of_source=True)
        if layer.activation in (ACTIVATIONS["gelu"], ACTIVATIONS["gelu_new"]):
            layer.activation = _gelu
        for name, part in list(layer.named_children()):
            if isinstance(part, nn.Linear | ResidualNorm):
                delattr(layer, name)  # torch lets only a module take a module's place
                setattr(layer, name, _Norm(part) if isinstance(part, ResidualNorm) else _joined(part))


def quantise_products(model: nn.Module) -> None:
    """The same for any model of transformers, of which only the matrix products change."""
    for module in list(model.modules()):
        for name, part in module.named_children():
            if isinstance(part, nn.Linear) or type(part).__name__ == "Conv1D":  # GPT-2's is a transposed one
                setattr(module, name, _Linear(part))


class _Linear(nn.Module):
    def __init__(self, trained: Any) -> None:
        super().__init__()
        weight = trained.weight.detach()
        self._product = Int8Product(
            weight if isinstance(trained, nn.Linear) else weight.T.contiguous(), trained.bias
        )

    def forward(self, x: Tensor) -> Tensor:
        return self._product(x.flatten(0, -2).contiguous()).unflatten(0, x.shape[:-1]).contiguous()


def _joined(*parts: Projection) -> Int8Product:
    weights, biases = ([getattr(part, name) for part in parts] for name in ("weight", "bias"))
    return Int8Product(torch.cat(weights) if parts[1:] else weights[0], torch.cat(biases))


class _Norm:
    """`ResidualNorm` in one pass, which overwrites `change`."""

    def __init__(self, trained: nn.LayerNorm) -> None:
        self._settings = as_array(trained.weight), as_array(trained.bias), trained.eps

    def __call__(self, x: Tensor, change: Tensor) -> Tensor:
        change = change.contiguous()
        _add_and_normalise(as_array(x), change.numpy(), *self._settings)
        return change


@kernel
def _add_and_normalise(x: np.ndarray, y: np.ndarray, gain: np.ndarray, bias: np.ndarray, eps: float) -> None:
    width = x.shape[1]
    for row in range(len(x)):
        total = squares = np.float32(0)
        for k in range(width):
            y[row, k] += x[row, k]
            total += y[row, k]
        mean = np.float32(total / width)
        for k in range(width):
            squares += (y[row, k] - mean) * (y[row, k] - mean)
        scale = np.float32(1 / np.sqrt(squares / width + eps))
        for k in range(width):
            y[row, k] = (y[row, k] - mean) * scale * gain[k] + bias[k]


def _gelu(x: Tensor) -> Tensor:
    x = x.contiguous()
    _gelu_in_place(x.numpy().reshape(-1))
    return x


@kernel
def _gelu_in_place(values: np.ndarray) -> None:
    """Hendrycks and Gimpel's approximation, whose error is far below that of rounding to 8 bits."""
    for index in range(len(values)):
        x = values[index]
        small = exp_of_negative(-abs(x) * (np.float32(1.5957691) + np.float32(0.0713548) * x * x))
        values[index] = x * (np.float32(1) if x > 0 else small) / (np.float32(1) + small)
