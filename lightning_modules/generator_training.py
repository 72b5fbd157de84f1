"""The generator as a LightningModule, trained on pairs in both directions (Eq. 6)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import torch
from torch import Tensor

from datamodules.batches import Example, Examples, Ids, JointBatch, Labeled
from datamodules.modules import StyleDataModule
from lightning_modules import losses
from lightning_modules.backbones.packed_text import Text
from lightning_modules.decoding.beam import search
from lightning_modules.generator import OutputLayer
from lightning_modules.lifecycle.generator import GeneratorModule
from lightning_modules.self_training.guide import guide_for
from lightning_modules.self_training.teacher import Teacher

_SAMPLED_TOKENS = 1000

Terms = dict[str, Tensor]


class GeneratorTraining(GeneratorModule):
    """Beside pairs it may train on its own best rewrites, and without, on its own back-translations."""

    teacher: Teacher | None = None

    def learn_from(self, data: StyleDataModule) -> None:
        super().learn_from(data)
        train, self.teacher = self.train_config, None
        if self.tokenised.parallel and any(self.tokenised.originals):
            guide = guide_for(train, data.corpus)
            self.teacher = Teacher(self.model, guide)

    def training_step(self, batch: JointBatch) -> Terms:
        if self.progress < self.train_config.unlabeled_start:
            batch = replace(batch, unlabeled=None)
        if batch.originals:
            batch = JointBatch(self.own_pairs(batch.originals), batch.unlabeled)
        loss, terms = self.objective(batch, self.global_rank, self.trainer.world_size)
        self.log("train/loss", loss, sync_dist=True, prog_bar=True)
        self.log_dict({f"train/{name}": value for name, value in terms.items()})
        # The log repeats a term's last value on the steps that lack it. These are this step's alone.
        return {"loss": loss} | terms

    def objective(self, batch: JointBatch, rank: int = 0, size: int = 1) -> tuple[Tensor, Terms]:
        """The loss for each token of the batch, and its terms for the log.

        Each of `size` processes gives the part for its own share, scaled so that their mean is the whole.
        """
        output, mine = self._output_layer(batch), batch.share(rank, size)
        total, terms = self.summed_loss(mine, output)
        extra = self.extra_losses(mine.pairs, output) if mine.pairs.sources else {}
        terms |= {name: value.detach() for name, value in extra.items()}
        return total * size / max(1, batch.tokens) + sum(extra.values()), terms

    def extra_losses(self, pairs: Examples, output: OutputLayer) -> Terms:
        """For a subclass: further losses by name. Each joins the loss for a token as it is, and is logged."""
        return {}

    def summed_loss(self, batch: JointBatch, output: OutputLayer) -> tuple[Tensor, Terms]:
        if batch.pairs.sources:
            return self.translation_loss(batch.pairs, output)
        blank: list[Ids] = [[self.generator.tokens.end]]  # DDP expects a gradient from every process
        return 0 * self.translation_loss(Examples(blank, blank, [1]), output)[0], {}

    def translation_loss(self, pairs: Examples, output: OutputLayer) -> tuple[Tensor, Terms]:
        """L_trans of Eq. 6. Both directions go through the generator in one pass."""
        styles = self.tensor(pairs.styles)
        each = self.sentence_losses(self.text(pairs.sources), styles, self.text(pairs.targets), output)
        sums = [(each * (styles == style)).sum() for style in (0, 1)]
        terms = {
            name: sums[style].detach() / tokens
            for style, name in enumerate(("backward", "forward"))
            if (tokens := sum(len(t) for t, s in zip(pairs.targets, pairs.styles, strict=True) if s == style))
        }
        backward = sums[0] / self.train_config.reverse_share
        return losses.mutual_information_loss(sums[1], backward, self.loss.forward_weight), terms

    def sentence_losses(self, source: Text, styles: Tensor, target: Text, output: OutputLayer) -> Tensor:
        """-log P(target | source, style), label-smoothed: [B]."""
        log_probs = self.generator(source, styles, target, output)
        each = losses.token_losses(
            log_probs, output.columns(target.ids), self.loss.label_smoothing, output.counts
        )
        return target.layout.sums(each)

    def log_probs(self, pairs: Examples, output: OutputLayer) -> Tensor:
        """The distribution [N, V] at each token of the targets. Column v is token `output.ids[v]`."""
        return self.generator(
            self.text(pairs.sources), self.tensor(pairs.styles), self.text(pairs.targets), output
        )

    def own_pairs(self, originals: Labeled) -> Examples:
        return self.teacher.pairs(originals.sentences) if self.teacher else self.back_translate(originals)

    def back_translate(self, originals: Labeled, checked: bool = True) -> Examples:
        """Each sentence as the rewrite of what the generator makes of it (Sennrich et al. 2016).

        Those that fail to reach the other style are left out: they would teach it to copy.
        """
        # Every process writes them all, so that each then takes its share of the same pairs.
        output = self.generator.output_layer(self._shortlist(originals.sentences))
        written = self.generate(originals.sentences, [1 - style for style in originals.styles], output)
        pairs = Examples(list(written), originals.sentences, originals.styles)
        kept = [i for i, style in enumerate(pairs.styles) if self.has_style(pairs.sources[i], 1 - style)]
        return pairs.take(kept) if checked else pairs

    def has_style(self, sentence: Ids, style: int) -> bool:
        return self.model.leaning.of_text(self.model.subwords.decode(sentence), style) > 0

    def generate(
        self, sentences: Sequence[Ids], styles: Sequence[int], output: OutputLayer | None = None
    ) -> list[tuple[int, ...]]:
        """G(x, c): free greedy decoding without dropout. A runaway is closed with the end token."""
        was_training, end = self.generator.training, self.generator.tokens.end
        if output and output.counts is not None:
            output = self.generator.output_layer(output.ids[output.counts == 1])
        found = search(self.generator.eval(), sentences, styles, output=output)
        self.generator.train(was_training)
        return [ids if ids[-1] == end else (*ids, end) for ((ids, *_),) in found]

    def validation_step(self, batch: Sequence[Example], *_: int) -> None:
        """The log-perplexity of the first references or, where there are none, `unsupervised_loss`."""
        pairs, sentences = self.encode(batch)
        if pairs.sources:
            self._log_validation(self._surprise(pairs), pairs.targets)
        elif sentences.sentences:
            self._log_validation(self.unsupervised_loss(sentences), sentences.sentences)

    def unsupervised_loss(self, batch: Labeled) -> Tensor:
        """-log P of the sentences, given their back-translations."""
        return self._surprise(self.back_translate(batch, checked=False))

    def text(self, sentences: Sequence[Ids]) -> Text:
        return Text.of(sentences, self.device)

    def tensor(self, values: Sequence[int]) -> Tensor:
        return torch.tensor(values, device=self.device)

    def _surprise(self, pairs: Examples) -> Tensor:
        log_probs = self.log_probs(pairs, self.generator.output_layer())
        return losses.token_losses(log_probs, self.text(pairs.targets).ids).sum()

    def _log_validation(self, total: Tensor, covered: Sequence[Ids]) -> None:
        tokens = sum(map(len, covered))
        self.log("valid/loss", total / tokens, batch_size=tokens, sync_dist=True, prog_bar=True)

    def _output_layer(self, batch: JointBatch) -> OutputLayer:
        unlabeled = batch.unlabeled.sentences if batch.unlabeled else []
        shortlist = self._shortlist(batch.pairs.sources + batch.pairs.targets + unlabeled)
        if shortlist is None:
            return self.generator.output_layer()
        return self.generator.sampled_output_layer(shortlist, _SAMPLED_TOKENS)

    def _shortlist(self, sentences: Sequence[Ids]) -> Tensor | None:
        """Training's softmax covers the common tokens, the batch's own and a sample of the rest."""
        if self.common_tokens is None:
            return None
        return self.tensor(sorted(set(chain(self.common_tokens, [self.generator.tokens.end], *sentences))))
