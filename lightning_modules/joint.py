"""Joint training of the generator (Eq. 7). Every recipe is this module with other weights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import torch
from torch import Tensor

from datamodules.batches import Examples, JointBatch, Labeled
from lightning_modules import losses
from lightning_modules.backbones.lora import LR_FACTOR
from lightning_modules.backbones.packed_text import Text
from lightning_modules.config import LossConfig, TrainConfig
from lightning_modules.decoding.beam import search
from lightning_modules.discriminators import Discriminator
from lightning_modules.generator import Generator, OutputLayer
from lightning_modules.stage import Schedule, Stage

_SAMPLED_TOKENS = 1000


class JointTraining(Stage):
    def __init__(
        self,
        generator: Generator,
        discriminator: Discriminator | None,
        loss: LossConfig,
        train: TrainConfig,
        common_tokens: Sequence[int] | None = None,
        has_style: Callable[[Sequence[int], int], bool] = lambda sentence, style: True,
    ) -> None:
        """With `common_tokens`, training's softmax covers those, the batch's own and a sample of the rest.

        `has_style` says which back-translations are worth training on.
        """
        lr = train.lr * (LR_FACTOR if train.rank else 1)
        super().__init__(Schedule(lr, train.warmup, train.weight_decay, train.clip))
        self.generator = generator
        self.discriminator = discriminator.freeze() if discriminator else None
        self.loss, self.train_config, self.common_tokens = loss, train, common_tokens
        self.has_style = has_style

    def training_step(self, batch: JointBatch) -> dict[str, Tensor]:
        if self.progress < self.train_config.unlabeled_start:
            batch = replace(batch, unlabeled=None)
        if batch.originals:
            batch = JointBatch(self.back_translate(batch.originals), batch.unlabeled)
        loss, terms = self.objective(batch, self.global_rank, self.trainer.world_size)
        self.log("train/loss", loss, sync_dist=True)
        # Lightning's log would repeat a term's last value on the steps that lack it.
        return {"loss": loss} | terms

    def objective(self, batch: JointBatch, rank: int = 0, size: int = 1) -> tuple[Tensor, dict[str, Tensor]]:
        """Eq. 7 for each token of the batch, and its terms for the log.

        Each of `size` processes gives the part for its own share, scaled so that their mean is the whole.
        """
        output, mine = self._output_layer(batch), batch.share(rank, size)
        if mine.pairs.sources:
            trans, terms = self.translation_loss(mine.pairs, output)
        else:  # DDP expects a gradient from every process
            trans, terms = 0 * self.translation_loss(batch.pairs, output)[0], {}
        disc = cycle = trans.new_zeros(())
        if mine.unlabeled:
            disc, cycle, unlabeled_terms = self.unlabeled_losses(mine.unlabeled, output)
            terms |= unlabeled_terms
        total = losses.total_loss(trans, disc, cycle, self.loss.disc_weight, self.loss.cycle_weight)
        return total * size / batch.tokens, terms

    def translation_loss(self, pairs: Examples, output: OutputLayer) -> tuple[Tensor, dict[str, Tensor]]:
        """L_trans of Eq. 6. Both directions go through the generator in one pass."""
        styles = self._tensor(pairs.styles)
        each = self._sentence_losses(self._text(pairs.sources), styles, self._text(pairs.targets), output)
        sums = [(each * (styles == style)).sum() for style in (0, 1)]
        terms = {
            name: sums[style].detach() / tokens
            for style, name in enumerate(("backward", "forward"))
            if (tokens := sum(len(t) for t, s in zip(pairs.targets, pairs.styles, strict=True) if s == style))
        }
        backward = sums[0] / self.train_config.reverse_share
        return losses.mutual_information_loss(sums[1], backward, self.loss.forward_weight), terms

    def unlabeled_losses(
        self, batch: Labeled, output: OutputLayer
    ) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """L_disc and L_cycle, on what the generator writes when asked for each sentence's other style."""
        originals, styles = self._text(batch.sentences), self._tensor(batch.styles)
        written = self._text(self.generate(batch.sentences, [1 - style for style in batch.styles], output))
        log_probs = self.generator(originals, 1 - styles, written, output)
        generated = losses.relax(written, log_probs, output, self.loss.relaxation == "straight-through")
        disc = cycle = log_probs.new_zeros(())
        terms = {}
        if self.discriminator and self.loss.disc_weight:
            disc = losses.discriminator_loss(self.discriminator(generated), 1 - styles)
            terms["disc"] = disc.detach() / len(styles)
        if self.loss.cycle_weight:
            cycle = self._sentence_losses(generated, styles, originals, output).sum()
            terms["cycle"] = cycle.detach() / len(originals.ids)
        return disc, cycle, terms

    def back_translate(self, originals: Labeled) -> Examples:
        """Each sentence as the rewrite of what the generator makes of it (Sennrich et al. 2016)."""
        # Every process writes them all, so that each then takes its share of the same pairs.
        output = self.generator.output_layer(self._shortlist(originals.sentences))
        written = self.generate(originals.sentences, [1 - style for style in originals.styles], output)
        pairs = Examples(list(written), originals.sentences, originals.styles)
        kept = [i for i, style in enumerate(pairs.styles) if self.has_style(pairs.sources[i], 1 - style)]
        return pairs.take(kept) if kept else pairs

    def generate(
        self, sentences: Sequence[Sequence[int]], styles: Sequence[int], output: OutputLayer | None = None
    ) -> list[tuple[int, ...]]:
        """G(x, c): free greedy decoding without dropout. A runaway is closed with the end token."""
        was_training, end = self.generator.training, self.generator.tokens.end
        if output and output.counts is not None:
            output = self.generator.output_layer(output.ids[output.counts == 1])
        found = search(self.generator.eval(), sentences, styles, output=output)
        self.generator.train(was_training)
        return [ids if ids[-1] == end else (*ids, end) for ((ids, *_),) in found]

    def validation_step(self, batch: Examples | Labeled) -> None:
        """The log-perplexity of the references or, with no parallel text, the loss of Section 4.6.

        A recipe without that loss has the log-perplexity of the sentences, given their back-translations.
        """
        output = self.generator.output_layer()
        if isinstance(batch, Examples):
            target = self._text(batch.targets)
            log_probs = self.generator(self._text(batch.sources), self._tensor(batch.styles), target, output)
            total, tokens = losses.token_losses(log_probs, target.ids).sum(), len(target.ids)
        elif not (self.loss.disc_weight or self.loss.cycle_weight):
            self.validation_step(self.back_translate(batch))
            return
        else:
            disc, cycle, _ = self.unlabeled_losses(batch, output)
            total = losses.total_loss(0 * disc, disc, cycle, self.loss.disc_weight, self.loss.cycle_weight)
            tokens = sum(map(len, batch.sentences))
        self.log("valid/loss", total / tokens, batch_size=tokens)

    def _sentence_losses(self, source: Text, styles: Tensor, target: Text, output: OutputLayer) -> Tensor:
        """-log P(target | source, style), label-smoothed: [B]."""
        log_probs = self.generator(source, styles, target, output)
        each = losses.token_losses(
            log_probs, output.columns(target.ids), self.loss.label_smoothing, output.counts
        )
        return target.layout.sums(each)

    def _output_layer(self, batch: JointBatch) -> OutputLayer:
        unlabeled = batch.unlabeled.sentences if batch.unlabeled else []
        shortlist = self._shortlist(batch.pairs.sources + batch.pairs.targets + unlabeled)
        if shortlist is None:
            return self.generator.output_layer()
        return self.generator.sampled_output_layer(shortlist, _SAMPLED_TOKENS)

    def _shortlist(self, sentences: Sequence[Sequence[int]]) -> Tensor | None:
        if self.common_tokens is None:
            return None
        return self._tensor(sorted(set(chain(self.common_tokens, [self.generator.tokens.end], *sentences))))

    def _text(self, sentences: Sequence[Sequence[int]]) -> Text:
        return Text.of(sentences, self.device)

    def _tensor(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, device=self.device)
