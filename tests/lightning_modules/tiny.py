"""Tiny random models, built by transformers so that it can serve as the reference."""

import io
import json
import random
import string
import tempfile
import warnings
from functools import cache
from pathlib import Path

import sentencepiece
import torch
import transformers

from datamodules.subwords import learn_subwords
from lightning_modules.backbones.hub_loading import decoder_prefix
from lightning_modules.backbones.packed_bart import FAMILIES
from lightning_modules.backbones.pretrained import adapt, start_generator
from lightning_modules.config import ModelConfig
from lightning_modules.generator import SpecialTokens
from tests.toy import toy_pairs

CPU = torch.device("cpu")
END = 2
STYLES = ["informal", "formal"]
_SIDES = {
    f"{side}_{key}": size
    for side in ("encoder", "decoder")
    for key, size in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 24))
}
_BART = {"d_model": 16, "max_position_embeddings": 128, "init_std": 0.3, **_SIDES}
_T5 = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0}
_FLAN = _T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
_LLAMA = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 8,
    "initializer_range": 0.3,
}
# For each kind of checkpoint: its model_type, tokenizer, language code and config.
CHECKPOINTS = {
    "t5": ("t5", "T5", None, _T5),
    "flan-t5": ("t5", "T5", None, _FLAN),
    "mt5": ("mt5", "T5", None, _FLAN),
    "marian": ("marian", "Marian", "deu", _BART | {"scale_embedding": True, "decoder_start_token_id": 3}),
    "mbart-25": ("mbart", "MBart", "de_DE", _BART | {"scale_embedding": True}),
    "mbart-50": ("mbart", "MBart50", "de_DE", _BART | {"scale_embedding": True, "decoder_start_token_id": 2}),
    "mvp-prompted": (
        "mvp",
        None,
        None,
        _BART | {"use_prompt": True, "prompt_length": 3, "prompt_mid_dim": 8},
    ),
    "gpt2": ("gpt2", None, None, {"n_embd": 16, "n_layer": 2, "n_head": 2, "initializer_range": 0.3}),
    "llama": ("llama", None, None, _LLAMA),
    "gemma2": (
        "gemma2",
        None,
        None,
        _LLAMA | {"final_logit_softcapping": 2.0, "attn_logit_softcapping": None},
    ),
    "granite": ("granite", None, None, _LLAMA | {"logits_scaling": 3.0, "embedding_multiplier": 2.0}),
}


def hub_model(family="bart", missing_rows=0, init_std=0.3):
    torch.manual_seed(0)
    tokenizer = learn_subwords((side for pair in toy_pairs() for side in pair), 300)
    config = transformers.AutoConfig.for_model(
        family,
        **_SIDES,
        vocab_size=tokenizer.get_vocab_size() - missing_rows,
        d_model=16,
        max_position_embeddings=128,
        init_std=init_std,
        scale_embedding=family != "bart",
        bos_token_id=0,
        pad_token_id=1,
        eos_token_id=END,
        decoder_start_token_id=END,
    )
    return transformers.AutoModelForSeq2SeqLM.from_config(config).eval(), tokenizer


def save_checkpoint(kind, folder, **sizes):
    """A folder as the hub has them, with the family's own kind of tokenizer. Gives its `ModelConfig`."""
    family, tokenizer_kind, language, settings = CHECKPOINTS[kind]
    tokenizer = _hub_tokenizer(tokenizer_kind, folder)
    special = {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("bos", "eos", "pad")}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=len(tokenizer), **special | settings | sizes
    )
    torch.manual_seed(0)
    auto = (
        transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
    )
    model = auto.from_config(config)
    if settings.get("tie_word_embeddings") is False:
        model.lm_head.weight = torch.nn.Parameter(0.3 * torch.randn_like(model.lm_head.weight))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return ModelConfig(name=str(folder), language=language)


@cache
def _sentencepiece():
    text = [
        *(side for pair in toy_pairs() for side in pair),
        *[string.ascii_letters + string.digits + ".,?!/_>"] * 9,
    ]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=(model := io.BytesIO()),
        vocab_size=105,
        character_coverage=1,
        minloglevel=2,
        num_threads=1,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def _hub_tokenizer(kind, folder):
    if kind is None:
        tokenizer = learn_subwords((side for pair in toy_pairs() for side in pair), 300)
        return transformers.PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>", pad_token="<pad>"
        )
    model = _sentencepiece()
    pieces = [(model.id_to_piece(i), model.get_score(i)) for i in range(len(model))]
    if kind == "T5":
        return transformers.T5Tokenizer(
            vocab=[("<pad>", 0), ("</s>", 0), ("<unk>", 0), *pieces[3:]], extra_ids=0
        )
    if kind == "MBart":
        return transformers.MBartTokenizer(
            vocab=[("<s>", 0), ("<pad>", 0), ("</s>", 0), ("<unk>", 0), *pieces[3:]]
        )
    if kind == "MBart50":
        return transformers.MBart50Tokenizer(vocab=pieces)
    names = ["</s>", "<unk>", ">>deu<<", "<pad>", *(piece for piece, _ in reversed(pieces[3:]))]
    folder.mkdir(exist_ok=True)
    (folder / "vocab.json").write_text(json.dumps({name: row for row, name in enumerate(names)}))
    (folder / "source.spm").write_bytes(model.serialized_model_proto())
    with warnings.catch_warnings(action="ignore"):
        return transformers.MarianTokenizer(
            *(str(folder / n) for n in ("source.spm", "source.spm", "vocab.json"))
        )


def tiny_generator(family="bart", dropout=0.0, end_bias=3.0):
    """`end_bias` makes the random model end its sentences, at varied lengths."""
    if family not in FAMILIES:
        with tempfile.TemporaryDirectory() as folder:
            generator, subwords = start_generator(save_checkpoint(family, Path(folder)), STYLES, [], dropout)
        return generator.eval(), subwords
    model, tokenizer = hub_model(family)
    model.final_logits_bias[0, END] = end_bias
    generator, subwords = adapt(
        model, tokenizer, SpecialTokens((), decoder_prefix(model), END, ()), STYLES, dropout
    )
    return generator.eval(), subwords


def random_sentences(count, seed=0):
    rng = random.Random(seed)
    return [[*rng.choices(range(4, 300), k=rng.randint(1, 9)), END] for _ in range(count)]
