"""A model and its tokenizer from transformers, checked, with the tokens that it expects around a sentence."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from datamodules.subwords import learn_subwords
from lightning_modules.backbones.hub_model import model_class, quieten
from lightning_modules.config import ModelConfig
from lightning_modules.generator import SpecialTokens
from restyle_io.errors import UserError
from restyle_io.hub import OWN_KERNELS, load_options

_FEWEST_TOKENS = 20  # with no tokenizer files, transformers makes up one that has next to none
_UNLIKELY = -100.0  # the log-probability of a piece that no SentencePiece model scores
_TOKEN_KEYS = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
Loaded = tuple[Any, Tokenizer, SpecialTokens]


def from_hub(name: str, language: str | None) -> Loaded:
    quieten()
    options = load_options(name)
    with _supplying(name, "config.json"):
        config = transformers.AutoConfig.from_pretrained(name, **options)
    if not (kind := model_class(config)):
        raise UserError(
            f"model.name={name} is a {config.model_type} model, which does not write text. "
            "It must be an encoder-decoder or a causal language model."
        )
    with _supplying(name, "tokenizer"):
        given = transformers.AutoTokenizer.from_pretrained(name, **options)
    if len(set(given.get_vocab()) - set(given.get_added_vocab())) < _FEWEST_TOKENS:
        raise UserError(f"model.name={name} has no tokenizer. Save one there with `save_pretrained`.")
    with _supplying(name, "weights"):
        model, report = kind.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **OWN_KERNELS, **options
        )
    if missing := sorted(report["missing_keys"]):
        raise UserError(f"model.name={name} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model, _backend(name, given), _framing(name, model, given, language)


def from_scratch(config: ModelConfig, text: Iterable[str]) -> Loaded:
    tokenizer = learn_subwords(text, config.vocabulary)
    sizes = {"layers": config.layers, "attention_heads": config.heads, "ffn_dim": 4 * config.width}
    both_sides: dict[str, Any] = {
        f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()
    }
    shape = transformers.BartConfig(vocab_size=tokenizer.get_vocab_size(), d_model=config.width, **both_sides)
    model = transformers.BartForConditionalGeneration(shape)
    return model, tokenizer, SpecialTokens((), decoder_prefix(model), tokenizer.get_vocab()["</s>"], ())


def settings_of(model: Any) -> dict[str, Any]:
    # A summariser's decoding settings, such as a least length of 56, must not follow it into the run.
    dropped = {*model.generation_config.to_dict(), "task_specific_params", "_name_or_path"}
    whole = json.loads(model.config.to_json_string(use_diff=False))
    tied = model.get_output_embeddings().weight is model.get_input_embeddings().weight
    kept = {key: value for key, value in whole.items() if key not in dropped or key in _TOKEN_KEYS}
    return kept | {"architectures": [type(model).__name__], "tie_word_embeddings": tied}


def decoder_prefix(model: Any) -> list[int]:
    config, generation = model.config, model.generation_config
    start = generation.decoder_start_token_id
    # BART was pre-trained to write `<s>` first, whether or not its generation config says so.
    forced = config.bos_token_id if config.model_type == "bart" else generation.forced_bos_token_id
    return [config.eos_token_id if start is None else start, *([] if forced is None else [forced])]


@contextmanager
def _supplying(name: str, part: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each file format and model has errors of its own
        cause = f"({str(error).strip().partition(chr(10))[0]})"
        if Path(name).is_dir():
            raise UserError(
                f"model.name={name}: its {part} cannot be read, or is missing. {cause}"
            ) from error
        raise UserError(
            f"model.name={name} is not a model folder, and the Hugging Face hub did not supply its {part}. "
            f"Check the name and the connection. {cause}"
        ) from error


def _framing(name: str, model: Any, given: Any, language: str | None) -> SpecialTokens:
    code = _language_code(name, given, language)
    framed, plain = (given("a", add_special_tokens=special).input_ids for special in (True, False))
    ends = (given.eos_token_id, getattr(model.config, "eos_token_id", None))
    first, end = framed.index(plain[0]), next((token for token in ends if isinstance(token, int)), None)
    lead, trail = framed[:first], [token for token in framed[first + len(plain) :] if token != end]
    if end is None:
        raise UserError(f"model.name={name} has no end-of-text token.")
    if not model.config.is_encoder_decoder:
        newline = [t for t in given("\n", add_special_tokens=False).input_ids if t != given.unk_token_id]
        start = end if given.bos_token_id is None else given.bos_token_id
        return SpecialTokens((), newline[-1:] or [end], end, (), lead or [start])
    prefix = decoder_prefix(model)
    lead = [token for token in lead if token != given.bos_token_id]  # the direction takes its place
    if code in trail:  # the first mBART
        prefix = trail
    elif code in lead:  # mBART-50, M2M-100 and NLLB
        prefix = [prefix[0], *lead]
    elif code is not None:  # Marian
        lead = [code]
    return SpecialTokens((), prefix, end, (), lead, trail)


def _language_code(name: str, given: Any, language: str | None) -> int | None:
    """Sets the tokenizer's language, and gives its token."""
    vocabulary = given.get_vocab()
    marian = [code[2:-2] for code in getattr(given, "supported_language_codes", ())]
    if not (marian or hasattr(given, "src_lang")):
        if language:
            raise UserError(f"model.language does not apply to {name}, which takes no language code.")
        return None
    codes = marian or list(getattr(given, "lang_code_to_id", None) or map(str, given.extra_special_tokens))
    if language not in codes:
        raise UserError(f"{name} needs model.language, the code of your text's: one of {', '.join(codes)}.")
    if marian:
        return int(vocabulary[f">>{language}<<"])
    given.src_lang = language
    return int(given.prefix_tokens[0] if given.prefix_tokens else given.suffix_tokens[-1])


def _backend(name: str, given: Any) -> Tokenizer:
    if hasattr(given, "backend_tokenizer"):
        tokenizer = Tokenizer.from_str(given.backend_tokenizer.to_str())
    else:
        tokenizer = _from_sentencepiece(name, given)
    if isinstance(tokenizer.model, models.Unigram):
        # Its special tokens are pieces like any other, so `</s>` in a user's text must be cut in two.
        special = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
        cut = Regex(f"(?={'|'.join(map(re.escape, special))}).")
        steps = [tokenizer.pre_tokenizer, pre_tokenizers.Split(cut, "merged_with_previous")]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step])
    return tokenizer


def _from_sentencepiece(name: str, given: Any) -> Tokenizer:
    """For Marian and M2M-100, whose ids are in a file apart from their pieces."""
    found = [getattr(given, key) for key in ("spm_target", "spm_source", "sp_model") if hasattr(given, key)]
    if not found or getattr(given, "separate_vocabs", False):
        raise UserError(f"model.name={name} needs a tokenizer.json, or one SentencePiece vocabulary.")
    scores = {each.id_to_piece(i): each.get_score(i) for each in found for i in range(len(each))}
    pieces = {row: piece for piece, row in given.get_vocab().items()}
    names = [pieces.get(row, f"<unused{row}>") for row in range(max(pieces) + 1)]
    tokenizer = Tokenizer(models.Unigram([(n, scores.get(n, _UNLIKELY)) for n in names], given.unk_token_id))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    tokenizer.add_special_tokens([*given.all_special_tokens, *getattr(given, "supported_language_codes", ())])
    return tokenizer
