"""The fast backbone: BART's family, run on sentences laid end to end, without transformers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.backbones.lora import add_adapters, merged
from lightning_modules.backbones.packed_layers import Context, Encoded, Stack, StackShape, WholeSentences
from lightning_modules.backbones.packed_text import Layout, Text
from lightning_modules.decoding.kv_cache import TreeCache, Unpadded
from lightning_modules.generator import Generator, SpecialTokens
from lightning_modules.kernels.compiled import is_for_kernels
from lightning_modules.kernels.int8_linear import quantise

# How the members of BART's family differ, by their `model_type`.
FAMILIES: dict[str, dict[str, Any]] = {
    "bart": {"position_offset": 2},
    "mvp": {"position_offset": 2},
    "mbart": {"position_offset": 2, "pre_norm": True},
    "pegasus": {"pre_norm": True, "embedding_norm": False},
    "blenderbot": {"pre_norm": True, "embedding_norm": False},
}


class PackedBart(Generator):
    final_logits_bias: Tensor

    def __init__(
        self,
        config: Mapping[str, Any],
        tokens: SpecialTokens,
        weights: Mapping[str, Tensor] | None,
        dropout: float = 0,
    ) -> None:
        """`weights` are a Hugging Face model's, and are adopted, not copied. Without any, they are zeros."""
        super().__init__(config, tokens)
        self.embedding_scale = config["d_model"] ** 0.5 if config.get("scale_embedding") else 1.0
        self.longest = config["max_position_embeddings"] - len(tokens.prefix)
        with torch.device("meta"), _WithoutInitialising():
            self.shared = nn.Embedding(config["vocab_size"], config["d_model"])
            self.encoder = Stack(_shape(config, "encoder"), dropout=dropout)
            self.decoder = Stack(_shape(config, "decoder"), sees_source=True, dropout=dropout)
            self.register_buffer("final_logits_bias", torch.empty(1, config["vocab_size"]))
        state = {
            name: torch.zeros(empty.shape) if weights is None else weights[_hub_name(name)]
            for name, empty in self.state_dict().items()
        }
        self.load_state_dict(state, assign=True)
        self.directions = nn.Parameter(self.shared.weight.detach()[list(tokens.directions)])

    def states(self, source: Text, styles: Tensor, target: Text) -> Tensor:
        prefix = self.shared(torch.tensor(self.tokens.prefix, device=self.device)).expand(len(styles), -1, -1)
        inputs, layout = target.layout.prepend(prefix, target.embed(self.shared.weight), drop_last=True)
        context = WholeSentences(layout, True, self._encode(source, styles, WholeSentences))
        states = self.decoder(inputs * self.embedding_scale, context)
        return target.layout.pack(layout.pad(states)[:, prefix.shape[1] - 1 :])

    def reader(self, sources: Sequence[Sequence[int]], styles: Sequence[int]) -> TreeCache:
        def decode(tokens: Tensor, context: Context) -> Tensor:
            return self.decoder(self.shared(tokens) * self.embedding_scale, context)

        context = Unpadded if is_for_kernels(self.directions) else WholeSentences
        source = self._encode(
            Text.of(sources, self.device), torch.tensor(styles, device=self.device), context
        )
        return TreeCache(source, decode)

    def output_weights(self) -> tuple[Tensor, Tensor]:
        return self.shared.weight, self.final_logits_bias[0]

    def prepare_training(self, rank: int | None, freeze_embeddings: bool, int8: bool) -> None:
        self.shared.requires_grad_(not freeze_embeddings)
        if rank:
            add_adapters(self, rank, int8)

    def quantise(self) -> None:
        quantise(self)

    def hub_weights(self) -> dict[str, Tensor]:
        weights = merged({name: tensor.cpu() for name, tensor in self.state_dict().items()})
        rows = torch.tensor(self.tokens.directions)
        weights["shared.weight"] = weights["shared.weight"].index_copy(0, rows, weights.pop("directions"))
        return {_hub_name(name): tensor for name, tensor in weights.items()}

    def _encode(self, source: Text, styles: Tensor, context: Callable[[Layout], Context]) -> Encoded:
        direction = F.embedding(styles, self.directions)[:, None]
        inputs, layout = source.layout.prepend(direction, source.embed(self.shared.weight))
        return Encoded(self.encoder(inputs * self.embedding_scale, context(layout)), layout)


class _WithoutInitialising(torch.overrides.TorchFunctionMode):
    """Skips `nn.init`, whose meta kernels take a second to import, for weights about to be replaced."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return None if getattr(func, "__module__", "") == "torch.nn.init" else func(*args, **kwargs or {})


def _shape(config: Mapping[str, Any], side: str) -> StackShape:
    return StackShape(
        layers=config[f"{side}_layers"],
        width=config["d_model"],
        heads=config[f"{side}_attention_heads"],
        inner=config[f"{side}_ffn_dim"],
        positions=config["max_position_embeddings"],
        activation=config["activation_function"],
        **FAMILIES[config["model_type"]],
    )


def _hub_name(name: str) -> str:
    return name if name == "final_logits_bias" else f"model.{name}"
