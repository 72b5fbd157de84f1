"""Weights as their differences from the base model that training started from.

A weight is kept as two factors, as its few changed rows, or else whole. One that is unchanged costs nothing.
"""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from lightning_modules.backbones.lora import Factors, merged

_RANKS = (72, 272)  # tried in turn, each a little over the rank that it can find
_ROUNDING = 1e-5  # of a matrix's largest weight
_FEW_ROWS = 0.1
Weights = Mapping[str, Tensor]


def subtract(
    weights: Weights, base: Weights, adapters: Mapping[str, Factors]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """An index and its tensors, for `add`. `adapters` may hold some differences already, and exactly."""
    sources, stored = {}, {}
    for name, weight in weights.items():
        key = _counterpart(name, weight, base)
        parts = _difference(weight, base[key].float(), adapters.get(name)) if key else None
        if parts is None:
            stored[name] = weight.clone()
        else:
            sources[name] = key, len(weight)
            stored |= {f"{name}:{part}": tensor.contiguous() for part, tensor in parts.items()}
    return {"sources": sources, "fingerprint": _fingerprint(base, sources)}, stored


def add(index: Mapping[str, Any], stored: Weights, base: Weights) -> dict[str, Tensor]:
    weights = {name: tensor for name, tensor in stored.items() if ":" not in name}
    for name, (key, length) in index["sources"].items():
        weight = base[key].float()
        if f"{name}:up" in stored:
            weight = merged(weight, (stored[f"{name}:up"], stored[f"{name}:down"]))
        elif f"{name}:rows" in stored:
            weight = _padded(weight, length).index_copy_(0, stored[f"{name}:rows"], stored[f"{name}:values"])
        weights[name] = weight
    return weights


def is_base(index: Mapping[str, Any], base: Weights) -> bool:
    keys = {key for key, _ in index["sources"].values()}
    return keys <= base.keys() and _fingerprint(base, index["sources"]) == index["fingerprint"]


def _counterpart(name: str, weight: Tensor, base: Weights) -> str | None:
    """A checkpoint may lack a name's first part, and may keep a tied table under any of its names."""
    alike = [
        k
        for k, old in base.items()
        if old.shape[1:] == weight.shape[1:] and 0 < old.numel() <= weight.numel()
    ]
    named = (key for key in (name, name.partition(".")[2]) if key in alike)
    same = (key for key in alike if weight.ndim == 2 and torch.equal(base[key][0].float(), weight[0]))
    return next(named, None) or next(same, None)


def _difference(weight: Tensor, old: Tensor, known: Factors | None) -> dict[str, Tensor] | None:
    if torch.equal(weight, old):
        return {}
    if weight.ndim != 2:
        return None
    changed = (weight[: len(old)] != old).any(1).nonzero()[:, 0]
    rows = torch.cat([changed, torch.arange(len(old), len(weight))])
    if len(rows) <= _FEW_ROWS * len(weight):
        return {"rows": rows, "values": weight[rows]}
    if weight.shape != old.shape:
        return None
    tolerance = _ROUNDING * weight.abs().max().item()
    if known and torch.allclose(merged(old, known), weight, rtol=0, atol=tolerance):
        return {"up": known[0], "down": known[1]}
    return _low_rank(weight - old, tolerance)


def _low_rank(difference: Tensor, tolerance: float) -> dict[str, Tensor] | None:
    for most in _RANKS:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            left, values, right = torch.svd_lowrank(difference, min(most, *difference.shape), niter=1)
        roots = values[values > tolerance].sqrt()
        up, down = left[:, : len(roots)] * roots, (right[:, : len(roots)] * roots).T
        if 2 * len(roots) <= min(difference.shape) and (difference - up @ down).abs().max() <= tolerance:
            return {"up": up.half(), "down": down.half()}
    return None


def _padded(weight: Tensor, length: int) -> Tensor:
    return F.pad(weight, (0, 0, 0, length - len(weight)))


def _fingerprint(base: Weights, sources: Mapping[str, Any]) -> str:
    """Of a sample of each tensor, since hashing them whole would take longer than loading them."""
    flat = [base[key].flatten() for key in sorted({key for key, _ in sources.values()})]
    return sha256(b"".join(t[:: 1 + len(t) // 256].float().numpy().tobytes() for t in flat)).hexdigest()
