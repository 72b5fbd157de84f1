"""G(x, c): one BART for both directions, steered by a token that names the style to write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.backbones.lora import merged
from lightning_modules.backbones.packed_layers import Context, Encoded, Stack, StackShape, WholeSentences
from lightning_modules.backbones.packed_text import Layout, Text

# How the members of BART's family differ, by their `model_type`.
FAMILIES: dict[str, dict[str, Any]] = {
    "bart": {"position_offset": 2},
    "mvp": {"position_offset": 2},
    "mbart": {"position_offset": 2, "pre_norm": True},
    "pegasus": {"pre_norm": True, "embedding_norm": False},
    "blenderbot": {"pre_norm": True, "embedding_norm": False},
}


@dataclass(frozen=True)
class SpecialTokens:
    directions: Sequence[int]  # the tokens that ask for the source style and for the target style
    prefix: Sequence[int]  # what the decoder is given before the sentence
    end: int
    banned: Sequence[int]  # never generated


@dataclass
class OutputLayer:
    """The output layer for some of the vocabulary. Column v of a result is token `ids[v]`."""

    ids: Tensor  # [V]
    logits: Callable[[Tensor, Sequence[int]], Tensor]  # from states [N, D] and, in a search, their sentences
    counts: Tensor | None = None  # [V]: how many tokens each column stands for, in a sampled softmax

    def log_probs(self, states: Tensor) -> Tensor:
        return self.logits(states, ()).float().log_softmax(-1)

    def columns(self, ids: Tensor) -> Tensor:
        """Needs `self.ids` in order, as they are in training."""
        return torch.searchsorted(self.ids, ids.contiguous())


class Generator(nn.Module):
    final_logits_bias: Tensor

    def __init__(
        self,
        config: Mapping[str, Any],
        tokens: SpecialTokens,
        weights: Mapping[str, Tensor],
        dropout: float = 0,
    ) -> None:
        """`config` and `weights` are a Hugging Face model's; the tensors are adopted, not copied."""
        super().__init__()
        self.config, self.tokens = dict(config), tokens
        self.embedding_scale = config["d_model"] ** 0.5 if config.get("scale_embedding") else 1.0
        self.longest: int = config["max_position_embeddings"] - len(tokens.prefix)
        with torch.device("meta"), _WithoutInitialising():
            self.shared = nn.Embedding(config["vocab_size"], config["d_model"])
            self.encoder = Stack(_shape(config, "encoder"), dropout=dropout)
            self.decoder = Stack(_shape(config, "decoder"), sees_source=True, dropout=dropout)
            self.register_buffer("final_logits_bias", torch.empty(1, config["vocab_size"]))
        self.load_state_dict({name: weights[_hub_name(name)] for name in self.state_dict()}, assign=True)
        # These two rows stand apart from the table so that they learn even when it is frozen.
        self.directions = nn.Parameter(self.shared.weight.detach()[list(tokens.directions)])

    @property
    def device(self) -> torch.device:
        return self.directions.device

    def hub_weights(self) -> dict[str, Tensor]:
        """The weights under Hugging Face's names."""
        weights = merged({name: tensor.cpu() for name, tensor in self.state_dict().items()})
        rows = torch.tensor(self.tokens.directions)
        weights["shared.weight"] = weights["shared.weight"].index_copy(0, rows, weights.pop("directions"))
        return {_hub_name(name): tensor for name, tensor in weights.items()}

    def output_rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The output layer's weights [V, D] and biases [V] for some tokens."""
        return F.embedding(ids, self.shared.weight), self.final_logits_bias[0, ids]

    def output_layer(self, shortlist: Tensor | None = None) -> OutputLayer:
        weight, bias = self.shared.weight, self.final_logits_bias[0]
        ids = torch.arange(len(bias), device=self.device) if shortlist is None else shortlist
        rows = (weight, bias) if shortlist is None else self.output_rows(shortlist)
        return OutputLayer(ids, lambda states, _: F.linear(states, *rows))

    def sampled_output_layer(self, shortlist: Tensor, samples: int) -> OutputLayer:
        """The shortlist, and random other tokens weighted to stand for all the rest (Jean et al. 2015).

        Without them nothing would hold the rest down, and the whole softmax would lose its calibration.
        """
        counts = torch.zeros(len(self.shared.weight), device=self.device).index_fill_(0, shortlist, 1)
        rest = (counts == 0).nonzero()[:, 0]
        drawn = rest[torch.randperm(len(rest), device=self.device)[:samples]]
        counts[drawn] = len(rest) / max(1, len(drawn))
        ids = counts.nonzero()[:, 0]
        weight, bias = self.output_rows(ids)
        bias = bias + counts[ids].log()
        return OutputLayer(ids, lambda states, _: F.linear(states, weight, bias), counts[ids])

    def encode(
        self, source: Text, styles: Tensor, context: Callable[[Layout], Context] = WholeSentences
    ) -> Encoded:
        """`styles` [B] says what to write for each sentence: 0 the source style, 1 the target style."""
        direction = F.embedding(styles, self.directions)[:, None]
        inputs, layout = source.layout.prepend(direction, source.embed(self.shared.weight))
        return Encoded(self.encoder(inputs * self.embedding_scale, context(layout)), layout)

    def forward(self, source: Text, styles: Tensor, target: Text, output: OutputLayer) -> Tensor:
        """log P(. | source, style, target so far) at each of the target's positions: [N, V]."""
        prefix = self.shared(torch.tensor(self.tokens.prefix, device=self.device)).expand(len(styles), -1, -1)
        inputs, layout = target.layout.prepend(prefix, target.embed(self.shared.weight), drop_last=True)
        context = WholeSentences(layout, True, self.encode(source, styles))
        states = self.decoder(inputs * self.embedding_scale, context)
        return output.log_probs(target.layout.pack(layout.pad(states)[:, prefix.shape[1] - 1 :]))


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
