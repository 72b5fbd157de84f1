"""Fluency and perplexity, by a pretrained language model."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from scorers.neural.loading import Pretrained, load
from scorers.neural.surface import as_written

LANGUAGE_MODEL = "AutoModelForCausalLM"
_STRAY = 0.02  # the prior odds that a token was put in without regard to its context
_RARITY = 0.75  # how much of a token's rarity is excused
_SENTENCE = 30  # tokens; a longer line is judged by its faults in so many


def fluency(lines: Sequence[str], name: str) -> list[float]:
    """The probability that every token follows from its context, and none is a stray.

    As in SLOR (Pauls and Klein 2012), a token is set against its own frequency, so a rare word is no fault.
    """
    lm = load(LANGUAGE_MODEL, name)
    alone, scores = unigram_log_probs(lm), []
    for tokens, log_probs in _read(lm, list(map(as_written, lines))):
        faults = np.logaddexp(0, math.log(_STRAY) + _RARITY * alone[tokens] - log_probs)
        scores.append(math.exp(-faults.sum() * min(1, _SENTENCE / len(tokens))))
    return scores


def surprise(lines: Sequence[str], name: str) -> np.ndarray:
    """Each line's cost in nats, and its number of tokens."""
    read = _read(load(LANGUAGE_MODEL, name, exact=True), lines)
    return np.array([(-log_probs.sum(), len(tokens)) for tokens, log_probs in read])


def _read(lm: Pretrained, lines: Sequence[str]) -> list[tuple[list[int], np.ndarray]]:
    """Each line's tokens, and their log-probabilities. Long lines are read in windows."""
    tokenizer, window = lm.tokenizer, lm.window
    encoded = tokenizer(list(lines), add_special_tokens=False, split_special_tokens=True, verbose=False)
    # A blank line is scored as a text that ends at once, so that it does not come free.
    tokens = [ids or [tokenizer.eos_token_id] for ids in encoded.input_ids]
    windows = [
        [start_token(lm), *ids[at : at + window]] for ids in tokens for at in range(0, len(ids), window)
    ]

    def step(batch: dict[str, torch.Tensor]) -> np.ndarray:
        ids = batch["input_ids"]
        log_probs = lm.model(ids[:, :-1], use_cache=False).logits.log_softmax(-1, dtype=torch.float32)
        return np.asarray(log_probs.gather(2, ids[:, 1:, None])[..., 0].cpu().numpy(), float)

    rows = lm.run_encoded(step, {"input_ids": windows})
    joined = np.concatenate([row[: len(ids) - 1] for row, ids in zip(rows, windows, strict=True)])
    return list(zip(tokens, np.split(joined, np.cumsum(list(map(len, tokens)))[:-1]), strict=True))


def start_token(lm: Pretrained) -> int:
    return int(lm.tokenizer.eos_token_id if lm.tokenizer.bos_token_id is None else lm.tokenizer.bos_token_id)


@torch.inference_mode()
def unigram_log_probs(lm: Pretrained) -> np.ndarray:
    """What the model expects on average after random tokens, which tell it nothing."""
    noise = torch.randint(len(lm.tokenizer), (64, 8), generator=torch.Generator().manual_seed(0))
    expected = lm.model(noise.to(lm.model.device), use_cache=False).logits.softmax(-1, dtype=torch.float32)
    return np.asarray(expected.mean((0, 1)).log().cpu().numpy())
