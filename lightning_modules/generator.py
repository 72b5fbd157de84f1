"""G(x, c): one model for both directions, steered by a token that names the style to write.

The losses, the search and the shortlist know a backbone only through `Generator`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.backbones.lora import Factors, merged
from lightning_modules.backbones.packed_text import Text
from lightning_modules.decoding.kv_cache import Reader
from lightning_modules.kernels.int8_matmul import Int8Product
from restyle_io.devices import avoid_planning

NEVER = -1e4  # an output bias that rules a token out


@dataclass(frozen=True)
class SpecialTokens:
    directions: Sequence[int]  # the tokens that ask for the source style and for the target style
    prefix: Sequence[int]  # what the decoder is given before the sentence
    end: int
    banned: Sequence[int]  # never generated
    lead: Sequence[int] = ()  # what the model expects before its input, such as mBART's language code
    trail: Sequence[int] = ()  # and after its end token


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


class Generator(nn.Module, ABC):
    """Wherever it takes `styles` [B], 0 asks for the source style and 1 for the target style."""

    directions: nn.Parameter  # [2, D]. They stand apart from the embeddings, to learn when those are frozen.
    longest: int  # the most tokens in a sentence
    base: str | None = None  # the pretrained model that it descends from

    def __init__(self, config: Mapping[str, Any], tokens: SpecialTokens) -> None:
        """`config` is a Hugging Face model's."""
        super().__init__()
        self.config, self.tokens = dict(config), tokens
        avoid_planning()  # under a user's own Trainer too

    @property
    @abstractmethod
    def embeddings(self) -> Tensor:
        """Of the input's tokens: [V, D]."""

    @abstractmethod
    def states(self, source: Text, styles: Tensor, target: Text) -> Tensor:
        """What the output layer reads at each of the target's positions: [N, D]."""

    @abstractmethod
    def reader(self, sources: Sequence[Sequence[int]], styles: Sequence[int]) -> Reader:
        """The same states, for the prefixes that a search asks about."""

    @abstractmethod
    def output_weights(self) -> tuple[Tensor, Tensor]:
        """The output layer's matrix [V, D] and biases [V]."""

    @abstractmethod
    def grow(self, size: int) -> None:
        """Make room for `size` tokens, of which the new are never written."""

    @abstractmethod
    def prepare_training(self, rank: int | None, freeze_embeddings: bool, int8: bool) -> None:
        """With `rank`, freeze the layers and add adapters. With `int8`, frozen products run in integers."""

    @abstractmethod
    def quantise(self) -> None:
        """Take the layers' products in integers, on a CPU. The model can then only infer."""

    @abstractmethod
    def own_weights(self) -> dict[str, Tensor]:
        """The parameters and buffers under Hugging Face's names, without adapters or directions."""

    @abstractmethod
    def factors(self) -> dict[str, Factors]:
        """Each adapter, under the name of its matrix."""

    @property
    def device(self) -> torch.device:
        return self.directions.device

    @property
    def vocabulary_size(self) -> int:
        return len(self.embeddings)

    def forward(self, source: Text, styles: Tensor, target: Text, output: OutputLayer) -> Tensor:
        """log P(. | source, style, target so far) at each of the target's positions: [N, V]."""
        return output.log_probs(self.states(source, styles, target))

    def frame(self, style: int) -> tuple[list[int], list[int]]:
        """The tokens before an input, and those in place of its end token."""
        return [*self.tokens.lead, self.tokens.directions[style]], [self.tokens.end, *self.tokens.trail]

    def tempered(self, logits: Tensor) -> Tensor:
        """Some models scale or cap what their output layer gives."""
        return logits

    def projection(self, ids: Tensor | None, int8: bool = False) -> Callable[[Tensor], Tensor]:
        """From states to the logits of some tokens, or of all."""
        weight, bias = self.output_weights()
        if ids is not None:
            weight, bias = F.embedding(ids, weight), bias[ids]
        product = Int8Product(weight, bias) if int8 else partial(F.linear, weight=weight, bias=bias)
        return lambda states: self.tempered(product(states))

    def output_layer(self, shortlist: Tensor | None = None) -> OutputLayer:
        ids = torch.arange(self.vocabulary_size, device=self.device) if shortlist is None else shortlist
        project = self.projection(shortlist)
        return OutputLayer(ids, lambda states, _: project(states))

    def sampled_output_layer(self, shortlist: Tensor, samples: int) -> OutputLayer:
        """The shortlist, and random other tokens weighted to stand for all the rest (Jean et al. 2015).

        Without them nothing would hold the rest down, and the whole softmax would lose its calibration.
        """
        counts = torch.zeros(self.vocabulary_size, device=self.device).index_fill_(0, shortlist, 1)
        rest = (counts == 0).nonzero()[:, 0]
        drawn = rest[torch.randperm(len(rest), device=self.device)[:samples]]
        counts[drawn] = len(rest) / max(1, len(drawn))
        ids = counts.nonzero()[:, 0]
        project, stand_ins = self.projection(ids), counts[ids].log()
        return OutputLayer(ids, lambda states, _: project(states) + stand_ins, counts[ids])

    def adapters(self) -> dict[str, Factors]:
        """As they are saved: in half precision, which halves an exported file."""
        return {
            name: (up.detach().cpu().half(), down.detach().cpu().half())
            for name, (up, down) in self.factors().items()
        }

    def hub_weights(self) -> dict[str, Tensor]:
        """`own_weights` on the CPU, with the adapters and directions merged in."""
        weights, adapters, rows = {}, self.adapters(), torch.tensor(self.tokens.directions)
        for name, own in self.own_weights().items():
            weight = own.detach().cpu().contiguous()
            if own is self.embeddings:
                weight = weight.index_copy(0, rows, self.directions.detach().cpu())
            weights[name] = merged(weight, adapters[name]) if name in adapters else weight
        return weights
