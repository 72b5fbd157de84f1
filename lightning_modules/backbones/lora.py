"""Low-rank adaptation (Hu et al. 2022): each matrix stays as it is, and a small product beside it learns.

That spares the matrices' gradients and optimiser state. It also lets a CPU round them to 8 bits once, and
take both passes through them in integers.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.kernels.int8_matmul import Int8Product

LR_FACTOR = 10  # adapters learn best at about this multiple of the rate that suits the whole model


class Adapted(nn.Module):
    """x -> x (weight + up down)^T + bias."""

    def __init__(self, linear: nn.Linear, rank: int, int8: bool) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.requires_grad_(False), linear.bias.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(rank, linear.in_features) / linear.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))
        self.int8 = int8
        self._products: tuple[Int8Product, Int8Product] | None = None

    def _load_from_state_dict(self, *arguments: Any, **keywords: Any) -> None:
        self._products = None
        super()._load_from_state_dict(*arguments, **keywords)

    def forward(self, x: Tensor) -> Tensor:
        if self.int8 and not self._products:
            self._products = Int8Product(self.weight, self.bias), Int8Product(self.weight.T)
        low = F.linear(x, self.down)
        y = _Frozen.apply(x, *self._products) if self._products else F.linear(x, self.weight, self.bias)
        return y.addmm_(low, self.up.T.to(y.dtype))


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, product: Int8Product, transposed: Int8Product) -> Tensor:
        context.transposed = transposed
        return product(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(gradient), None, None


def add_adapters(model: nn.Module, rank: int, int8: bool) -> None:
    """Freeze `model`'s layers and positions, and give each product an adapter."""
    for module in list(model.modules()):
        for name, part in module.named_children():
            if isinstance(part, nn.Linear):
                setattr(module, name, Adapted(part, rank, int8))
            elif name == "embed_positions":
                part.requires_grad_(False)


def merged(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """A state dict with each adapter added into its matrix."""
    weights = dict(weights)
    for stem in [name.removesuffix("up") for name in weights if name.endswith(".up")]:
        weights[f"{stem}weight"] = weights[f"{stem}weight"].addmm(
            weights.pop(f"{stem}up"), weights.pop(f"{stem}down")
        )
    return weights
