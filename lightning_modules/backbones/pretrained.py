"""The generator that training starts from: a Hugging Face model, or random weights."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import AddedToken, Tokenizer, processors

from datamodules.subwords import Subwords, learn_subwords
from lightning_modules.backbones.packed_bart import FAMILIES, PackedBart
from lightning_modules.config import SCRATCH, ModelConfig
from lightning_modules.generator import Generator, SpecialTokens
from restyle_io.errors import UserError
from restyle_io.hub import load_options
from restyle_io.memory import enough_memory

_NEVER = -1e4  # an output bias that rules a token out, in any program that loads the model
_TOKEN_KEYS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")


def direction_token(style: str) -> str:
    return f"<to:{style}>"


@enough_memory("Free some, or choose a smaller model.")
def start_generator(
    config: ModelConfig, styles: Sequence[str], text: Iterable[str], dropout: float
) -> tuple[Generator, Subwords]:
    """`text` is read only to learn the subwords of a model from scratch."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, tokenizer = _from_scratch(config, text) if config.name == SCRATCH else _from_hub(config.name)
    return adapt(model, tokenizer, styles, dropout)


def adapt(
    model: Any, tokenizer: Tokenizer, styles: Sequence[str], dropout: float
) -> tuple[Generator, Subwords]:
    """Give a transformers model and its tokenizer a direction token for each style that lacks one."""
    generation = model.generation_config
    # A summariser's decoding settings, such as a least length of 56, must not follow it into the run.
    dropped = {*generation.to_dict(), "task_specific_params", "_name_or_path"}
    config = {k: v for k, v in model.config.to_dict().items() if k not in dropped or k in _TOKEN_KEYS}
    config["architectures"] = [type(model).__name__]
    config["normalize_before"] = "pre_norm" in FAMILIES[config["model_type"]]  # CTranslate2 asks for it
    end = model.config.eos_token_id
    start = generation.decoder_start_token_id
    prefix = [end if start is None else start]
    # BART was pre-trained to write `<s>` first, whether or not its generation config says so.
    forced = model.config.bos_token_id if config["model_type"] == "bart" else generation.forced_bos_token_id
    prefix += [] if forced is None else [forced]

    names = [direction_token(style) for style in styles]
    new_names = [name for name in names if tokenizer.token_to_id(name) is None]
    tokenizer.add_special_tokens([AddedToken(name, special=True, normalized=False) for name in new_names])
    directions = [tokenizer.get_vocab()[name] for name in names]
    # In plain transformers, `tokenizer(text)` then asks for the target style.
    marks = [{"id": "to", "ids": directions[1:], "tokens": names[1:]}]
    marks += [{"id": "end", "ids": [end], "tokens": [tokenizer.id_to_token(end)]}]
    tokenizer.post_processor = processors.TemplateProcessing(single="to $A end", special_tokens=marks)

    weights = dict(model.state_dict())
    table, bias = weights["model.shared.weight"], weights["final_logits_bias"]
    config["vocab_size"] = max(len(table), tokenizer.get_vocab_size())
    missing = config["vocab_size"] - len(table)
    table = torch.cat([table, table.new_zeros(missing, table.shape[1])])
    bias = torch.cat([bias, bias.new_full((1, missing), _NEVER)], dim=1)
    for name, row, spread in zip(names, directions, (0.7, 0.05), strict=True):
        if name in new_names:
            # The main direction starts as the token that the encoder is used to, and the other well apart.
            table[row] = table[prefix[-1]] + spread * table.std() * torch.randn(table.shape[1])
            bias[0, row] = _NEVER
    weights |= {"model.shared.weight": table, "final_logits_bias": bias}

    special = [row for row, token in tokenizer.get_added_tokens_decoder().items() if token.special]
    tokens = SpecialTokens(directions, prefix, end, banned=sorted(set(special) - {end}))
    return PackedBart(config, tokens, weights, dropout), Subwords(tokenizer, end)


def _from_hub(name: str) -> tuple[Any, Tokenizer]:
    name = str(Path(name).expanduser()) if name.startswith("~") else name
    options = load_options(name)
    try:
        config = transformers.AutoConfig.from_pretrained(name, **options)
        if config.model_type not in FAMILIES or not getattr(config, "tie_word_embeddings", True):
            raise UserError(
                f"model.name={name} is a {config.model_type} model. It must be one of {', '.join(FAMILIES)}, "
                "with its output layer tied to its embeddings."
            )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32, **options)
    except (OSError, ValueError) as error:
        raise UserError(
            f"model.name={name} is not a model folder, and the Hugging Face hub did not supply it. Check the "
            f"name and the connection. ({str(error).splitlines()[0]})"
        ) from None
    return model, Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())


def _from_scratch(config: ModelConfig, text: Iterable[str]) -> tuple[Any, Tokenizer]:
    tokenizer = learn_subwords(text, config.vocabulary)
    sizes = {"layers": config.layers, "attention_heads": config.heads, "ffn_dim": 4 * config.width}
    both_sides: dict[str, Any] = {
        f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()
    }
    shape = transformers.BartConfig(vocab_size=tokenizer.get_vocab_size(), d_model=config.width, **both_sides)
    return transformers.BartForConditionalGeneration(shape), tokenizer
