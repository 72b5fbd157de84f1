"""Fluency, as perplexity under a pretrained language model."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers

from restyle_io.errors import UserError
from restyle_io.hub import load_options
from scorers.measurement import Measurement

_BATCH_TOKENS = 1024


@torch.inference_mode()
def perplexity(lines: Sequence[str], name: str) -> Measurement:
    """Per token over all lines, each read from a fresh start. Long lines are read in windows."""
    model, tokenizer = _load(name)
    window = model.config.max_position_embeddings - 1
    encoded = tokenizer(list(lines), add_special_tokens=False, split_special_tokens=True).input_ids
    # A blank line is scored as a text that ends at once, so that it does not come free.
    encoded = [ids or [tokenizer.eos_token_id] for ids in encoded]
    pieces = [
        (i, ids[at : at + window]) for i, ids in enumerate(encoded) for at in range(0, len(ids), window)
    ]
    pieces.sort(key=lambda piece: len(piece[1]))
    statistics = np.zeros((len(lines), 2))
    while pieces:
        batch = [pieces.pop() for _ in range(min(len(pieces), max(1, _BATCH_TOKENS // len(pieces[-1][1]))))]
        rows = [torch.tensor([tokenizer.bos_token_id, *ids]) for _, ids in batch]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(model.device)
        log_probs = model(padded[:, :-1]).logits.log_softmax(-1).gather(2, padded[:, 1:, None])[..., 0]
        for (line, ids), row in zip(batch, log_probs.tolist(), strict=True):
            statistics[line] += -sum(row[: len(ids)]), len(ids)
    return Measurement(
        statistics, lambda sums: math.exp(sums[0] / sums[1]), f"lm:{name}|mean:token|text:as-given"
    )


@cache
def _load(name: str) -> tuple[Any, Any]:
    transformers.logging.disable_progress_bar()
    options = load_options(name)
    try:
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(name, **options)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot load the fluency model {name}: {str(error).splitlines()[0]}") from None
    return model.to("cuda" if torch.cuda.is_available() else "cpu"), tokenizer
