"""The fast backbone: BART's family, run on sentences laid end to end, without transformers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.backbones.lora import Adapted, Factors, add_adapters
from lightning_modules.backbones.packed_layers import (
    ACTIVATIONS,
    Context,
    Encoded,
    Stack,
    StackShape,
    WholeSentences,
)
from lightning_modules.backbones.packed_text import Layout, Text
from lightning_modules.decoding.kv_cache import TreeCache, Unpadded
from lightning_modules.generator import NEVER, Generator, SpecialTokens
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


def runs_packed(config: Mapping[str, Any], tokens: SpecialTokens) -> bool:
    """Whether these layers compute exactly what transformers does."""
    return (
        config["model_type"] in FAMILIES
        and config["tie_word_embeddings"]
        and config["activation_function"] in ACTIVATIONS
        and not config.get("use_prompt")
        and not tokens.trail
    )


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
        self.longest = config["max_position_embeddings"] - len([*tokens.lead, *tokens.prefix])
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

    @property
    def embeddings(self) -> Tensor:
        return self.shared.weight

    def states(self, source: Text, styles: Tensor, target: Text) -> Tensor:
        prefix = self._rows(self.tokens.prefix, len(styles))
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

    def grow(self, size: int) -> None:
        new, self.config["vocab_size"] = size - self.vocabulary_size, size
        self.shared.weight.data = F.pad(self.shared.weight.data, (0, 0, 0, new))
        self.final_logits_bias = F.pad(self.final_logits_bias, (0, new), value=NEVER)
        self.final_logits_bias[0, list(self.tokens.directions)] = NEVER

    def prepare_training(self, rank: int | None, freeze_embeddings: bool, int8: bool) -> None:
        self.shared.requires_grad_(not freeze_embeddings)
        if rank:
            add_adapters(self, rank, int8)

    def quantise(self) -> None:
        quantise(self)

    def own_weights(self) -> dict[str, Tensor]:
        weights = self.state_dict(keep_vars=True).items()
        return {
            _hub_name(name): w for name, w in weights if not name.endswith(("directions", ".up", ".down"))
        }

    def factors(self) -> dict[str, Factors]:
        adapted = ((name, module) for name, module in self.named_modules() if isinstance(module, Adapted))
        return {_hub_name(f"{name}.weight"): (module.up, module.down) for name, module in adapted}

    def _rows(self, tokens: Sequence[int], sentences: int) -> Tensor:
        return self.shared(torch.tensor(tokens, device=self.device)).expand(sentences, -1, -1)

    def _encode(self, source: Text, styles: Tensor, context: Callable[[Layout], Context]) -> Encoded:
        head = F.embedding(styles, self.directions)[:, None]
        if self.tokens.lead:
            head = torch.cat([self._rows(self.tokens.lead, len(styles)), head], dim=1)
        inputs, layout = source.layout.prepend(head, source.embed(self.shared.weight))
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
