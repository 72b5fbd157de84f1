"""The general backbone: any encoder-decoder or causal language model, run by transformers, with PEFT.

An encoder reads `lead direction source end trail`, and its decoder `prefix target`.
A causal model reads `lead source direction prefix target`.
"""

from collections.abc import Mapping, Sequence
from inspect import signature
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lightning_modules.backbones import hooks, hub_model
from lightning_modules.backbones.lora import Factors
from lightning_modules.backbones.packed_text import Text
from lightning_modules.decoding.kv_cache import Node
from lightning_modules.generator import NEVER, Generator, SpecialTokens

_POSITIONS = 1024  # for a model that sets no limit
Ids = Sequence[int]


class AnyModel(Generator):
    def __init__(
        self,
        config: Mapping[str, Any],
        tokens: SpecialTokens,
        weights: Mapping[str, Tensor] | None,
        dropout: float = 0,
    ) -> None:
        """Without `weights`, they are random."""
        super().__init__(config, tokens)
        self.model = model = hub_model.build(config, weights, dropout)
        self.causal = not model.config.is_encoder_decoder
        self.takes_positions = "position_ids" in signature(model.forward).parameters
        sizes = model.config.get_text_config().to_dict()
        self._scale = (sizes.get("logit_scale") or 1) / (sizes.get("logits_scaling") or 1)
        self._cap = sizes.get("final_logit_softcapping")
        positions = getattr(model.config.get_text_config(), "max_position_embeddings", None) or _POSITIONS
        room = positions - len([*tokens.lead, *tokens.trail, *tokens.prefix])
        self.longest = room // 2 if self.causal else room
        self.directions = nn.Parameter(self.embeddings.detach()[list(tokens.directions)])
        hooks.add_hooks(self._lookups(), model.get_output_embeddings())

    @property
    def embeddings(self) -> Tensor:
        return self._lookups()[0].weight

    def states(self, source: Text, styles: Tensor, target: Text) -> Tensor:
        inputs = self.inputs(source.sentences(), styles.tolist())
        before = inputs if self.causal else [list(self.tokens.prefix)] * len(inputs)
        ids, _ = self.grid([[*a, *b[:-1]] for a, b in zip(before, target.sentences(), strict=True)])
        starts = torch.tensor([len(each) for each in before], device=self.device)[target.layout.owners]
        shift = _mixed(self.shift(ids), target, starts, self._lookups()[-1].weight, drop_last=True)
        if self.causal:  # padding comes last, where no token can look
            shift = _mixed(shift, source, len(self.tokens.lead), self.embeddings, drop_last=True)
            given = {"input_ids": ids}
        else:
            given = self.encode(inputs, source) | {"decoder_input_ids": ids}
        states, _ = hooks.run(self.model, shift, use_cache=False, **given)
        return states[target.layout.owners, starts - 1 + target.layout.positions]

    def reader(self, sources: Sequence[Ids], styles: Sequence[int]) -> "StepCache":
        return StepCache(self, self.inputs(sources, styles))

    def frame(self, style: int) -> tuple[list[int], list[int]]:
        if not self.causal:
            return super().frame(style)
        # After an end token, such a model has learnt to forget what came before.
        return list(self.tokens.lead), [self.tokens.directions[style], *self.tokens.prefix]

    def inputs(self, sources: Sequence[Ids], styles: Sequence[int]) -> list[list[int]]:
        frames = zip(sources, map(self.frame, styles), strict=True)
        return [[*before, *ids[:-1], *after] for ids, (before, after) in frames]

    def grid(self, rows: Sequence[Ids], side: str = "right") -> tuple[Tensor, Tensor]:
        """The ids, padded on one `side`, and their mask: [B, T]."""
        tensors = [torch.tensor(row) for row in rows]
        ids = nn.utils.rnn.pad_sequence(tensors, True, -1, side).to(self.device)
        return ids.masked_fill(ids < 0, self.tokens.end), (ids >= 0).long()

    def shift(self, ids: Tensor) -> Tensor:
        """What puts `directions` in place of their tokens' embeddings: [B, T, D]."""
        rows = torch.tensor(self.tokens.directions, device=self.device)
        change = F.pad(self.directions - self.embeddings[rows].detach(), (0, 0, 1, 0))
        return F.embedding((ids == rows[0]) + 2 * (ids == rows[1]), change)

    def encode(self, inputs: Sequence[Ids], source: Text | None = None) -> dict[str, Any]:
        """The decoder's arguments. `source` may say which mixtures the `inputs` stand for."""
        ids, mask = self.grid(inputs)
        shift = self.shift(ids)
        shift = _mixed(shift, source, len(self.tokens.lead) + 1, self.embeddings) if source else shift
        _, encoded = hooks.run(self.model.get_encoder(), shift, input_ids=ids, attention_mask=mask)
        return {"encoder_outputs": encoded, "attention_mask": mask}

    def output_weights(self) -> tuple[Tensor, Tensor]:
        head = self.model.get_output_embeddings()
        bias = getattr(self.model, "final_logits_bias", head.bias)
        bias = head.weight.new_zeros(len(head.weight)) if bias is None else bias.flatten().to(head.weight)
        return head.weight, bias.index_fill(
            0, torch.tensor(self.tokens.directions, device=self.device), NEVER
        )

    def tempered(self, logits: Tensor) -> Tensor:
        logits = logits if self._scale == 1 else logits * self._scale
        return (logits / self._cap).tanh() * self._cap if self._cap else logits

    def grow(self, size: int) -> None:
        for table in {*self._tables()}:
            rows = table.data.mean(0, keepdim=True).repeat_interleave(size - len(table), 0)
            table.data = torch.cat([table.data, rows])
        if (bias := getattr(self.model, "final_logits_bias", None)) is not None:
            self.model.final_logits_bias = F.pad(bias, (0, size - bias.shape[1]), value=NEVER)
        for part in (self.config, self.config.get("text_config") or {}):
            part |= {key: size for key in ("vocab_size", "decoder_vocab_size") if key in part}

    def prepare_training(self, rank: int | None, freeze_embeddings: bool, int8: bool) -> None:
        if rank:
            if int8:
                self.quantise()
            hub_model.add_adapters(self.model, rank)
        for table in self._tables():
            table.requires_grad_(not freeze_embeddings)

    def quantise(self) -> None:
        hub_model.run_in_int8(self.model)

    def bfloat16(self) -> Self:
        """Buffers such as rotary frequencies need all their bits."""
        if self.config.get("use_prompt"):
            return self  # transformers masks MVP's prompts in fp32, which bf16 products then refuse
        for parameter in self.parameters():
            parameter.data = parameter.data.bfloat16()
        return self

    def own_weights(self) -> dict[str, Tensor]:
        return hub_model.own_weights(self.model)

    def factors(self) -> dict[str, Factors]:
        return hub_model.factors(self.model)

    def _lookups(self) -> list[nn.Embedding]:
        """The embeddings of the input, and last those of the output so far."""
        sides = [self.model] if self.causal else [self.model.get_encoder(), self.model.get_decoder()]
        return [side.get_input_embeddings() for side in sides]

    def _tables(self) -> list[nn.Parameter]:
        """The parameters with a row for each token."""
        modules = [*self._lookups(), self.model.get_input_embeddings(), self.model.get_output_embeddings()]
        return [parameter for module in modules for parameter in module.parameters()]


class StepCache:
    """The `Reader` over transformers' own cache, which has a row for each hypothesis."""

    branches = False

    def __init__(self, generator: AnyModel, inputs: Sequence[Ids]) -> None:
        self._generator = generator
        self._cache: Any = None
        if generator.causal:
            self._first, mask = generator.grid(inputs, "left")
            self._given: dict[str, Any] = {"attention_mask": mask}
        else:
            self._first, _ = generator.grid([generator.tokens.prefix] * len(inputs))
            self._given = generator.encode(inputs)

    def read(self, nodes: Sequence[Node]) -> Tensor:
        generator, each = self._generator, 1
        if self._cache is None:
            ids, each = self._first, len(generator.tokens.prefix)
        else:
            ids = torch.tensor([node.tokens[-1:] for node in nodes], device=generator.device)
            self._follow([(node.parent or node).slot for node in nodes])
        for place, node in enumerate(nodes):
            node.slot = place // each
        given = self._given | {"input_ids" if generator.causal else "decoder_input_ids": ids}
        if generator.causal and generator.takes_positions:
            given["position_ids"] = (given["attention_mask"].cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        states, result = hooks.run(
            generator.model, generator.shift(ids), cache=self._cache, use_cache=True, **given
        )
        self._cache = result.cache
        return states[:, -each:].flatten(0, 1)

    def _follow(self, parents: list[int]) -> None:
        """Make a row for each of the next tokens, from that of its parent."""
        mask = self._given["attention_mask"]
        if parents != list(range(len(mask))):
            rows = torch.tensor(parents, device=mask.device)
            self._cache.reorder_cache(rows)
            mask = mask[rows]
            if encoded := self._given.get("encoder_outputs"):
                encoded.last_hidden_state = encoded.last_hidden_state[rows]
        self._given["attention_mask"] = F.pad(mask, (0, 1), value=1) if self._generator.causal else mask


def _mixed(shift: Tensor, text: Text, starts: Tensor | int, table: Tensor, drop_last: bool = False) -> Tensor:
    """`shift`, and what takes each token of `text`, from column `starts` on, to its mixture."""
    if text.weights is None:
        return shift
    layout = text.layout
    kept = layout.pack(F.pad(layout.mask[:, 1:], (0, 1))) if drop_last else layout.positions >= 0
    places = layout.owners[kept], (starts + layout.positions)[kept]
    change = text.embed(table) - F.embedding(text.ids, table)
    return shift.index_put(places, change[kept].to(shift.dtype), accumulate=True)
