"""The equations of Chawla and Yang (2020). Losses are sums over sentences, in nats."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lightning_modules.backbones.packed_text import Text
from lightning_modules.generator import OutputLayer

CANDIDATES = 8  # tokens a position that a gradient through generated text can move between


def sentence_log_probs(log_probs: Tensor, text: Text) -> Tensor:
    """Eq. 1, log LM(x), from each position's next-token `log_probs` [N, V]: [B]."""
    return text.layout.sums(text.pick(log_probs))


def style_log_probs(scores: Tensor) -> Tensor:
    """Eq. 2, log P(c | x), from each style's score [B, 2].

    The scores are log LM_c(x). The paper prints LM_c(x) itself, whose softmax is 0.5 for any sentence.
    """
    return scores.log_softmax(-1)


def discriminator_loss(scores: Tensor, styles: Tensor) -> Tensor:
    """-log P(c | x). It is Eq. 3 on real text, and L_disc of Eq. 4 on generated text."""
    return F.nll_loss(style_log_probs(scores), styles, reduction="sum")


def token_losses(
    log_probs: Tensor, columns: Tensor, smoothing: float = 0, counts: Tensor | None = None
) -> Tensor:
    """-log P(y_t | ...) of the right `columns` [N], with `smoothing` of each label spread evenly: [N].

    Their sum is L_trans of Eq. 4 on a pair, and L_cycle on a generated sentence and its original.
    Column v stands for `counts[v]` tokens, by default one.
    """
    right = log_probs.gather(1, columns[:, None])[:, 0]
    if not smoothing:
        return -right
    counts = log_probs.new_ones(log_probs.shape[1]) if counts is None else counts
    # Direction tokens have probability zero by construction, and would swamp the mean.
    each_token = (log_probs - counts.log()).clamp(min=-100)
    return -(1 - smoothing) * right - smoothing * (each_token * counts).sum(1) / counts.sum()


def mutual_information_loss(forward: Tensor, backward: Tensor, forward_weight: float) -> Tensor:
    """Eq. 6, with its minus sign, from `forward` = -log P(y | x, T) and `backward` = -log P(x | y, S)."""
    return forward_weight * forward + (1 - forward_weight) * backward


def total_loss(trans: Tensor, disc: Tensor, cycle: Tensor, disc_weight: float, cycle_weight: float) -> Tensor:
    """Eq. 7."""
    return trans + disc_weight * disc + cycle_weight * cycle


def relax(generated: Text, log_probs: Tensor, output: OutputLayer, straight_through: bool) -> Text:
    """Make generated text differentiable in the `log_probs` [N, V] that the generator gives along it.

    Each position becomes a mixture of its token and that token's likeliest rivals (Yang et al. 2018).
    Straight-through keeps the mixture's gradient but the token's own value.
    """
    chosen = output.columns(generated.candidates)
    columns = log_probs.detach().scatter(1, chosen, torch.inf).topk(CANDIDATES).indices
    weights = log_probs.gather(1, columns).softmax(-1)
    if straight_through:
        weights = (columns == chosen) + (weights - weights.detach())
    return Text(output.ids[columns], generated.layout, weights)
