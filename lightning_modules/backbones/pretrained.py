"""The generator that training starts from: a Hugging Face model, an earlier one, or random weights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, cast

import torch
from tokenizers import AddedToken, Tokenizer, processors
from torch import nn

from datamodules.subwords import Subwords
from lightning_modules.backbones.any_model import AnyModel
from lightning_modules.backbones.hub_loading import from_hub, from_scratch, settings_of
from lightning_modules.backbones.hub_model import own_weights
from lightning_modules.backbones.packed_bart import FAMILIES, PackedBart, runs_packed
from lightning_modules.config import SCRATCH, ModelConfig
from lightning_modules.generator import Generator, SpecialTokens
from lightning_modules.model_files import is_style_model
from lightning_modules.model_folder import StyleModel
from restyle_io.errors import UserError
from restyle_io.memory import enough_memory

_CHECKED = 2000  # sentences
_MOST_UNSPELLABLE = 0.2  # of their characters


def direction_token(style: str) -> str:
    return f"<to:{style}>"


@enough_memory("Free some, or choose a smaller model.")
def start_generator(
    config: ModelConfig, styles: Sequence[str], text: Iterable[str], dropout: float
) -> tuple[Generator, Subwords]:
    """`text` gives a model from scratch its subwords, and any other must be able to spell it."""
    if config.name == SCRATCH:
        return adapt(*from_scratch(config, text), styles, dropout)
    if is_style_model(config.name):
        earlier = StyleModel.load(config.name, dropout)
        generator, subwords = earlier.generator, _steer(earlier.generator, earlier.subwords.tokenizer, styles)
    else:
        path = Path(config.name).expanduser()
        name = str(path.resolve()) if path.exists() else config.name
        generator, subwords = adapt(*from_hub(name, config.language), styles, dropout)
        generator.base = name
    sample = list(islice(text, _CHECKED))
    lost = [line[start:end] for line in sample for start, end in subwords.unspellable(line)]
    if sum(map(len, lost)) > _MOST_UNSPELLABLE * sum(map(len, sample)):
        raise UserError(
            f"model.name={config.name} cannot spell much of this corpus, such as {lost[0][:20]!r}. "
            "Choose a model that knows its language."
        )
    return generator.train(), subwords


def adapt(
    model: Any, tokenizer: Tokenizer, tokens: SpecialTokens, styles: Sequence[str], dropout: float
) -> tuple[Generator, Subwords]:
    """A transformers model as a generator."""
    config = settings_of(model)
    generator: Generator
    if runs_packed(config, tokens):
        config["normalize_before"] = "pre_norm" in FAMILIES[config["model_type"]]  # CTranslate2 asks for it
        generator = PackedBart(config, tokens, model.state_dict(), dropout)
    else:
        generator = AnyModel(config, tokens, own_weights(model), dropout)
    return generator, _steer(generator, tokenizer, styles)


def _steer(generator: Generator, tokenizer: Tokenizer, styles: Sequence[str]) -> Subwords:
    """Give a generator and its tokenizer a direction token for each style that lacks one."""
    names = [direction_token(style) for style in styles]
    new_names = [name for name in names if tokenizer.token_to_id(name) is None]
    tokenizer.add_special_tokens([AddedToken(name, special=True, normalized=False) for name in new_names])
    directions = [cast(int, tokenizer.token_to_id(name)) for name in names]
    special = {row for row, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    banned = sorted(special - {generator.tokens.end})
    tokens = generator.tokens = replace(generator.tokens, directions=directions, banned=banned)
    generator.grow(max(generator.vocabulary_size, tokenizer.get_vocab_size(), max(directions) + 1))

    table = generator.embeddings.detach()
    rows = table[directions]
    for name, row, spread in zip(names, rows, (0.7, 0.05), strict=True):
        if name in new_names:
            # The main direction starts as a token that the model is used to, and the other well apart.
            row.copy_(table[tokens.prefix[-1]] + spread * table.std() * torch.randn(table.shape[1]))
    generator.directions = nn.Parameter(rows)

    # In plain transformers, `tokenizer(text)` then asks for the target style.
    marks = [
        {"id": name, "ids": ids, "tokens": list(map(tokenizer.id_to_token, ids))}
        for name, ids in zip(("before", "after"), generator.frame(1), strict=True)
    ]
    tokenizer.post_processor = processors.TemplateProcessing(single="before $A after", special_tokens=marks)
    return Subwords(tokenizer, tokens.end)
