"""Tiny random models, built by transformers so that it can serve as the reference."""

import random

import torch
import transformers

from datamodules.subwords import learn_subwords
from lightning_modules.backbones.pretrained import adapt
from lightning_modules.config import DiscriminatorConfig
from lightning_modules.discriminators import DISCRIMINATORS
from tests.toy import toy_pairs

CPU = torch.device("cpu")
END = 2


def hub_model(family="bart", missing_rows=0, init_std=0.3):
    torch.manual_seed(0)
    tokenizer = learn_subwords((side for pair in toy_pairs() for side in pair), 300)
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 24}
    config = transformers.AutoConfig.for_model(
        family,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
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


def tiny_generator(family="bart", dropout=0.0, end_bias=3.0):
    """`end_bias` makes the random model end its sentences, at varied lengths."""
    model, tokenizer = hub_model(family)
    model.final_logits_bias[0, END] = end_bias
    generator, subwords = adapt(model, tokenizer, ["informal", "formal"], dropout)
    return generator.eval(), subwords


def tiny_discriminator(kind, size=302):
    torch.manual_seed(1)
    discriminator = DISCRIMINATORS[kind](DiscriminatorConfig(kind=kind, width=16), range(2, size), size)
    for parameter in discriminator.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return discriminator.eval()


def random_sentences(count, seed=0):
    rng = random.Random(seed)
    return [[*rng.choices(range(4, 300), k=rng.randint(1, 9)), END] for _ in range(count)]
