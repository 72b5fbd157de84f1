"""Matrix products in 8-bit integers, through oneDNN, for rewriting on x86 CPUs."""

import torch
from torch import Tensor, nn

from lightning_modules.transformer import Attention, Layer

_ZERO = 128  # activations are unsigned bytes around this value
_ROUNDED_ZERO = torch.tensor(_ZERO + 0.5)  # the cast to bytes rounds down


class Int8Linear(nn.Module):
    """Each weight row and each input row has its own scale, so no result depends on the batch."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        features = torch.cpu.get_capabilities()
        # Without VNNI, pairs of products are summed in 16 bits, which only 7-bit weights cannot overflow.
        levels = 127 if features.get("avx512_vnni") or features.get("avx_vnni") else 63
        weight, self._bias = weight.detach(), bias.detach()
        self._scales = weight.abs().amax(1).clamp_(min=1e-12) / levels
        rounded = (weight / self._scales[:, None]).round_()
        self._offsets = -_ZERO * rounded.sum(1) * self._scales  # takes `_ZERO` out of the result again
        self._scales, self._offsets = self._scales / 127, self._offsets / 127
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)

    def forward(self, x: Tensor) -> Tensor:
        largest = x.abs().amax(1, keepdim=True).clamp_(min=1e-12)
        levels = torch.addcdiv(_ROUNDED_ZERO, x, largest, value=127).to(torch.uint8)
        weights = (self._packed, self._scales, self._zero_points, self._offsets)
        y = torch.ops.onednn.qlinear_pointwise.default(
            levels, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, y, largest, out=y)


class Int8Attention(Attention):
    """Projections that read the same input are one product."""

    def __init__(self, trained: Attention, of_source: bool) -> None:
        nn.Module.__init__(self)
        self.heads, self.out_proj = trained.heads, _joined(trained.out_proj)
        if of_source:
            self.q_proj, self.together = _joined(trained.q_proj), _joined(trained.k_proj, trained.v_proj)
        else:
            self.together = _joined(trained.q_proj, trained.k_proj, trained.v_proj)

    def queries_keys_values(self, x: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.together(x).chunk(3, dim=1))

    def keys_values(self, x: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.together(x).chunk(2, dim=1))


def quantise(model: nn.Module) -> None:
    """Replace every layer's products, in place. The model can then only infer."""
    for layer in [module for module in model.modules() if isinstance(module, Layer)]:
        layer.self_attn = Int8Attention(layer.self_attn, of_source=False)
        if layer.sees_source:
            layer.encoder_attn = Int8Attention(layer.encoder_attn, of_source=True)
        layer.fc1, layer.fc2 = _joined(layer.fc1), _joined(layer.fc2)


def _joined(*parts: nn.Module) -> nn.Module:
    weight, bias = (torch.cat([part.get_parameter(name) for part in parts]) for name in ("weight", "bias"))
    return Int8Linear(weight, bias)
