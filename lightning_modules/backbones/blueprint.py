"""A generator without its weights, in plain values that any checkpoint or file can hold."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from tokenizers import Tokenizer
from torch import Tensor

from datamodules.subwords import Subwords
from lightning_modules.backbones.packed_bart import PackedBart
from lightning_modules.generator import Generator, SpecialTokens


def blueprint(generator: Generator, subwords: Subwords) -> dict[str, Any]:
    return {
        "config": generator.config,
        "tokens": asdict(generator.tokens),
        "packed": isinstance(generator, PackedBart),
        "base": generator.base,
        "tokenizer": subwords.tokenizer.to_str(),
    }


def from_blueprint(
    plan: Mapping[str, Any], dropout: float = 0, weights: Mapping[str, Tensor] | None = None
) -> tuple[Generator, Subwords]:
    """`weights` are as `Generator.hub_weights` gives them. Without them, load a state dict before use."""
    tokens = SpecialTokens(**plan["tokens"])
    generator: Generator
    if plan.get("packed", True):
        generator = PackedBart(plan["config"], tokens, weights, dropout)
    else:
        from lightning_modules.backbones.any_model import AnyModel

        generator = AnyModel(plan["config"], tokens, weights, dropout)
    generator.base = plan.get("base")
    return generator, Subwords(Tokenizer.from_buffer(plan["tokenizer"].encode()), tokens.end)
