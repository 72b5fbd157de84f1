"""Joint training of the generator (Eq. 7). Every recipe is this module with other weights."""

from typing import Any

from torch import Tensor

from datamodules.batches import JointBatch, Labeled
from lightning_modules import losses
from lightning_modules.config import DecodeConfig, LossConfig, ModelConfig, TrainConfig
from lightning_modules.discriminators import unbuilt
from lightning_modules.generator import OutputLayer
from lightning_modules.generator_training import GeneratorTraining, Terms
from lightning_modules.lifecycle.base import Settings
from lightning_modules.lifecycle.discriminator import Discriminator, fingerprint
from restyle_io.errors import UserError


class JointTraining(GeneratorTraining):
    """Adds the discriminator and cycle losses, on unlabeled text."""

    def __init__(
        self,
        model: Settings[ModelConfig] | str = None,
        loss: Settings[LossConfig] = None,
        train: Settings[TrainConfig] = None,
        decode: Settings[DecodeConfig] = None,
        discriminator: Discriminator | None = None,
    ) -> None:
        """`discriminator` is frozen when training starts. It must have been fitted, for the same `model`."""
        super().__init__(model, loss, train, decode)
        self.discriminator = discriminator

    def losses_of(self, loss: LossConfig) -> LossConfig:
        return loss

    def setup(self, stage: str) -> None:
        if self.loss.disc_weight and not (self.discriminator and self.discriminator.built):
            raise UserError(
                "JointTraining needs a discriminator that has been fitted, or loss.disc_weight=0."
            )
        super().setup(stage)
        if self.discriminator:
            self.discriminator.freeze().check(fingerprint(self.model.styles, self.model.subwords))

    def summed_loss(self, batch: JointBatch, output: OutputLayer) -> tuple[Tensor, Terms]:
        """Eq. 7. The losses on unlabeled text stand for those of the steps that have none."""
        trans, terms = super().summed_loss(batch, output)
        self.stands_for = every = self.train_config.unlabeled_every if batch.unlabeled else 1
        if not batch.unlabeled:
            return trans, terms
        disc, cycle, more = self.unlabeled_losses(batch.unlabeled, output)
        weights = every * self.loss.disc_weight, every * self.loss.cycle_weight
        return losses.total_loss(trans, disc, cycle, *weights), terms | more

    def unlabeled_losses(self, batch: Labeled, output: OutputLayer) -> tuple[Tensor, Tensor, Terms]:
        """L_disc and L_cycle, on what the generator writes when asked for each sentence's other style."""
        originals, styles = self.text(batch.sentences), self.tensor(batch.styles)
        written = self.text(self.generate(batch.sentences, [1 - style for style in batch.styles], output))
        log_probs = self.generator(originals, 1 - styles, written, output)
        generated = losses.relax(written, log_probs, output, self.loss.relaxation == "straight-through")
        disc = cycle = log_probs.new_zeros(())
        terms, moved = {}, log_probs.new_ones(len(styles))
        if self.discriminator and self.loss.disc_weight:
            scores = self.discriminator(generated)
            disc = losses.discriminator_loss(scores, 1 - styles)
            if self.training and not self.loss.cycle_steers:
                # The way back from a rewrite that kept its style would be a lesson in copying.
                moved = losses.style_log_probs(scores.detach()).gather(1, 1 - styles[:, None])[:, 0].exp()
            terms["disc"] = disc.detach() / len(styles)
        if self.loss.cycle_weight:
            first = generated if self.loss.cycle_steers else written
            cycle = (moved * self.sentence_losses(first, styles, originals, output)).sum()
            terms["cycle"] = cycle.detach() / len(originals.ids)
        return disc, cycle, terms

    def unsupervised_loss(self, batch: Labeled) -> Tensor:
        """The loss of Section 4.6, in a recipe that has it."""
        if not self.loss.needs_unlabeled:
            return super().unsupervised_loss(batch)
        disc, cycle, _ = self.unlabeled_losses(batch, self.generator.output_layer())
        return losses.total_loss(0 * disc, disc, cycle, self.loss.disc_weight, self.loss.cycle_weight)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["discriminator"] = self.discriminator and self.discriminator.description()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not self.built and (about := checkpoint["discriminator"]):
            self.discriminator = unbuilt(about).build_as(about).freeze()
        super().on_load_checkpoint(checkpoint)
