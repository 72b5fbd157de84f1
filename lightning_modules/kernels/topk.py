"""The likeliest next tokens of each prefix in a search."""

import numpy as np
import torch
from torch import Tensor

from lightning_modules.kernels.compiled import as_array, exp_of_negative, is_for_kernels, kernel

Options = list[tuple[float, int]]  # log-probabilities and tokens, best first
_STRETCH = 64  # logits that are passed over together when none is among the best


def likeliest(logits: Tensor, ids: Tensor, count: int) -> list[Options]:
    """The `count` best of each row of `logits` [R, V]. `ids` [V] has the tokens, or -1 for the banned."""
    if is_for_kernels(logits):
        log_probs, tokens = _likeliest(as_array(logits), ids.numpy(), count)
    else:
        log_probs, columns = logits.float().log_softmax(-1).masked_fill_(ids < 0, -torch.inf).topk(count)
        tokens = ids[columns]
    return [list(zip(*row, strict=True)) for row in zip(log_probs.tolist(), tokens.tolist(), strict=True)]


@kernel
def _likeliest(logits: np.ndarray, ids: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Two passes over each row, where torch's softmax and top-k make five and allocate as much again."""
    scores = np.full((len(logits), count), -np.inf, np.float32)
    tokens = np.full(scores.shape, ids.max())  # a real token, even where a diverged model gives no numbers
    for index in range(len(logits)):
        row = logits[index]
        largest, total = _select(row, ids, scores[index], tokens[index]), np.float32(0)
        for column in range(len(row)):
            total += exp_of_negative(row[column] - largest)
        scores[index] -= largest + np.log(total)
    return scores, tokens


@kernel
def _select(row: np.ndarray, ids: np.ndarray, best: np.ndarray, tokens: np.ndarray) -> np.float32:
    """Fill `best` and `tokens` by insertion. Returns the largest logit, banned or not."""
    largest = np.float32(-np.inf)
    for start in range(0, len(row), _STRETCH):
        stretch, bar, better = row[start : start + _STRETCH], best[-1], False
        for offset in range(len(stretch)):
            better |= stretch[offset] > bar
        for offset in range(len(stretch) if better else 0):
            logit, token, place = stretch[offset], ids[start + offset], len(best) - 1
            largest = max(largest, logit)
            if logit > best[place] and token >= 0:
                while place and logit > best[place - 1]:
                    best[place], tokens[place], place = best[place - 1], tokens[place - 1], place - 1
                best[place], tokens[place] = logit, token
    return largest
