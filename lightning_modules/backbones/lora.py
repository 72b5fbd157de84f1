"""Low-rank adaptation (Hu et al. 2022): each matrix stays as it is, and a small product beside it learns.

That spares the matrices' gradients and optimiser state. It also lets a CPU round them to 8 bits once, and
take both passes through them in integers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.kernels.int8_matmul import Int8Product

LR_FACTOR = 10  # adapters learn best at about this multiple of the rate that suits the whole model
Factors = tuple[Tensor, Tensor]  # up [outputs, rank] and down [rank, inputs]


class Frozen:
    """A module's x -> x weight^T + bias in integers, with a gradient for x alone.

    The weights are rounded at first use, and again after a state dict is loaded.
    """

    def __init__(self, module: Any, transposed: bool = False) -> None:
        """`transposed` if it keeps its weight as [inputs, outputs]."""
        self._module, self._transposed = module, transposed
        self._products: dict[bool, Int8Product] = {}
        module.register_load_state_dict_post_hook(self._forget)

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2)
        y = _ThroughFrozen.apply(rows, self) if x.requires_grad else self.product(False)(rows)
        return y.unflatten(0, x.shape[:-1]) if x.ndim > 2 else y

    def product(self, backward: bool) -> Int8Product:
        if backward not in self._products:
            weight = self._module.weight.T if backward != self._transposed else self._module.weight
            self._products[backward] = Int8Product(weight, None if backward else self._module.bias)
        return self._products[backward]

    def _forget(self, *_: Any) -> None:
        self._products.clear()


class _ThroughFrozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, frozen: Frozen) -> Tensor:
        context.frozen = frozen
        return frozen.product(False)(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.frozen.product(True)(gradient), None


class Adapted(nn.Module):
    """x -> x (weight + up down)^T + bias."""

    def __init__(self, linear: nn.Linear, rank: int, int8: bool) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.requires_grad_(False), linear.bias.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(rank, linear.in_features) / linear.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))
        self._frozen = Frozen(self) if int8 else None

    def forward(self, x: Tensor) -> Tensor:
        return adapted(
            x, self._frozen or partial(F.linear, weight=self.weight, bias=self.bias), self.up, self.down
        )


def adapted(x: Tensor, product: Callable[[Tensor], Tensor], up: Tensor, down: Tensor) -> Tensor:
    """The adapter adds into the product's own result, which spares two passes over it each way."""
    rows = x.flatten(0, -2)
    low, y = F.linear(rows, down), product(rows)
    y = y.addmm_(low, up.T.to(y.dtype))
    return y.unflatten(0, x.shape[:-1]) if x.ndim > 2 else y


def add_adapters(model: nn.Module, rank: int, int8: bool) -> None:
    """Freeze `model`'s layers and positions, and give each product an adapter."""
    for module in list(model.modules()):
        for name, part in module.named_children():
            if isinstance(part, nn.Linear):
                setattr(module, name, Adapted(part, rank, int8))
            elif name == "embed_positions":
                part.requires_grad_(False)


def merged(weight: Tensor, factors: Factors) -> Tensor:
    return weight.addmm(factors[0].float(), factors[1].float())
