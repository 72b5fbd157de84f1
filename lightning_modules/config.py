"""Settings of the neural models, their training and their decoding."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

SCRATCH = "scratch"
UNTUNED = {
    "fidelity": 0.3,
    "length_penalty": 2.0,
    "coverage": 0.0,
    "strength": 0.0,
    "change_cost": 0.0,
    "leftover": 0.0,
    "dropping": 0.0,
    "oddness": 0.4,
    "coining": 3.0,
    "meddling": 2.0,
    "negation": 0.0,
    "caution": 0.0,
    "respell": False,
}


@dataclass
class ModelConfig:
    name: str = "facebook/bart-base"
    """A hub name or model folder; a run, exported file or `formality` to go on from; or `scratch`."""
    language: str | None = None
    """With a multilingual model such as mBART: the code of the text's language, such as `en_XX`."""
    layers: int = 4
    """With `scratch`: layers in the encoder, and in the decoder."""
    width: int = 256
    """With `scratch`: the hidden size."""
    heads: int = 4
    """With `scratch`: attention heads."""
    vocabulary: int = 8000
    """With `scratch`: the most subword tokens to learn from the corpus."""


@dataclass
class DiscriminatorConfig:
    kind: Literal["lm", "cnn"] = "lm"
    """The pair of language models (Eq. 1-3) or the CNN; the recipe sets it."""
    reuse: str | None = None
    """An earlier run whose discriminator to use instead of training one."""
    shared: str | None = None
    """A folder in which runs leave their discriminators, for others with the same text and settings."""
    width: int = 128
    """The hidden size; a multiple of 8."""
    vocabulary: int = 8000
    """How many of the commonest tokens it tells apart."""
    lm_weight: float = 1.0
    """The weight of the language-modelling loss beside Eq. 3."""
    blind_to_form: bool = True
    """Show it both styles in the same case and spacing, or a generator could satisfy it by tidying alone."""
    lr: float = 2e-3
    """The peak learning rate."""
    batch_tokens: int = 1024
    """Tokens a step, half from each style."""
    epochs: float = 1.5
    """Passes over its text."""
    max_steps: int = 1000
    """A cap on the steps that `epochs` comes to."""


@dataclass
class LossConfig:
    forward_weight: float = 0.8
    """Lambda of Eq. 6. With 1 the reverse direction gets no parallel training."""
    disc_weight: float = 1.0
    """w_disc of Eq. 7. With 0 no discriminator is trained."""
    cycle_weight: float = 0.6
    """w_cycle of Eq. 7."""
    on_parallel: bool = False
    """Section 5.2: the two losses above also use the parallel sentences. Implied without unlabeled text."""
    relaxation: Literal["straight-through", "expected"] = "expected"
    """What carries their gradient: the tokens with their probabilities' gradient, or expected embeddings."""
    cycle_steers: bool = False
    """The paper's cycle loss, which pays for keeping the style. Otherwise it is back-translation."""
    label_smoothing: float = 0.1
    """Applies to the translation and cycle losses."""

    @property
    def needs_unlabeled(self) -> bool:
        return bool(self.disc_weight or self.cycle_weight)


@dataclass
class TrainConfig:
    epochs: float = 3.5
    """Passes over the pairs, or with none, over 50,000 made-up tokens. There are at least 100 steps."""
    steps: int | None = None
    """Optimiser steps, in place of `epochs`."""
    max_minutes: float | None = None
    """A cap over all training stages. The learning rate decays in time to meet it."""
    batch_tokens: int = 400
    """Tokens a side in a step's pairs, and in its unlabeled sentences."""
    noised: int = 0
    """The most pairs to make up from target-style text, with the edits seen in the training pairs."""
    roughened: int = 0
    """Copies of the training pairs to add, with misspellings to mend and unknown words to leave alone."""
    rehearse: bool = True
    """When going on from a model of the same styles: half of each batch is its own pairs, at half `lr`."""
    back_translated: int = 0
    """Without pairs: the most sentences to train on as rewrites of what the generator makes of them."""
    self_trained: int = 0
    """With pairs: the most unlabeled sentences for the generator to rewrite, and train on the best of."""
    guide_encoder: str = "intfloat/e5-small-v2"
    """The sentence encoder that weighs those rewrites' style and meaning. This one knows English."""
    guide_lm: str = "distilbert/distilgpt2"
    """The language model that weighs their fluency. So does this one."""
    reverse_share: float = 0.15
    """The share of pairs that also train the reverse direction, weighted to stand for all of them."""
    unlabeled_every: int = 4
    """The discriminator and cycle losses join one step in this many, weighted to stand for all of them."""
    unlabeled_start: float = 0.3
    """The share of training that passes before they first do."""
    lr: float = 1.5e-4
    """The peak learning rate, which then falls linearly to zero."""
    warmup: float = 0.06
    """The share of training over which the learning rate rises."""
    weight_decay: float = 0.01
    """AdamW's weight decay."""
    clip: float | None = 1.0
    """The largest gradient norm."""
    dropout: float = 0.1
    """On embeddings and on each sublayer's output."""
    freeze_embeddings: bool = True
    """Keep a pretrained model's token embeddings, which are also its output layer, as they are."""
    rank: int | None = None
    """With frozen embeddings: freeze the layers too, and train adapters of this rank at ten times `lr`."""
    shortlist: int | None = 3000
    """The softmax covers this many common tokens, the batch's own, and a sample of the rest. None: all."""
    validations: int = 2
    """How many times to validate, evenly spaced."""
    patience: int = 3
    """Stop after this many validations without a better model."""
    checkpoint_minutes: float = 5.0
    """Time between the checkpoints that a stopped run resumes from."""
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"
    """`auto` is int8 for the matrices under adapters on an x86 CPU, or bf16 where the hardware has it."""


@dataclass
class DecodeConfig:
    beam: int = 5
    """The beam size; 1 is greedy."""
    length_penalty: float | None = None
    """Hypotheses rank by log-probability over length to this power; more is longer. None: tuned."""
    prune: float | None = 2.5
    """Drop a hypothesis whose log-probability is this far below the best one's. None: keep all."""
    fidelity: float | None = None
    """How much to favour tokens that the input's words led to in the training pairs. None: tuned."""
    strength: float | None = None
    """Above 0 presses for the style, below 0 keeps more of the input. None: 0, or 1.75 without pairs."""
    coverage: float | None = None
    """What a finished hypothesis pays for each letter of the input that it lacks. None: tuned."""
    change_cost: float | None = None
    """What it pays for each word that it adds or removes. None: 0 or tuned, or 2.5 without pairs."""
    leftover: float | None = None
    """What it pays for keeping a word of the other style, for each nat that it leans. None: 0, or tuned."""
    dropping: float | None = None
    """What it pays for each word of the input that it drops, but for the other style's. None: 0, or tuned."""
    oddness: float | None = None
    """In a model without pairs: what it pays for each nat of odd wording, by n-grams. None: 0.4."""
    coining: float | None = None
    """With `protect` or `strength`: what it pays for each word that it makes up. None: 3."""
    meddling: float | None = None
    """With `protect`: what it pays for changing a text that already has the style. None: 2."""
    negation: float | None = None
    """What it pays for each English negation that it loses. None: the model's own, or 0."""
    caution: float | None = None
    """An edit that is trusted less than this, from 0 to 1, is undone. None: the model's own, or 0."""
    respell: bool | None = None
    """Hold outputs to standard English: mend misspellings, and doubt emoji. None: the model's own, or no."""
    shortlist: int | None = 6000
    """Write only this many common tokens, and those of the input's words. None: the whole vocabulary."""
    precision: Literal["auto", "int8", "bf16", "fp32"] = "auto"
    """`auto` is int8 on an x86 CPU, bf16 on a GPU that computes in it, and otherwise fp32."""
    protect: bool = True
    """Numbers, links, names and the like must come through exactly."""
    rejoin: int | None = None
    """Search greedily first; a rival that ends in this many of that output's tokens shares its odds."""

    def weights(self, tuned: Mapping[str, float]) -> dict[str, float]:
        """The settings that a trained model has its own values for: as set here, or else as it has them."""
        return (
            UNTUNED
            | dict(tuned)
            | {key: getattr(self, key) for key in UNTUNED if getattr(self, key) is not None}
        )


def settled(
    model: ModelConfig, loss: LossConfig, train: TrainConfig, parallel: bool
) -> tuple[LossConfig, TrainConfig]:
    """The settings that follow from what the corpus and the model lack."""
    if not parallel:
        loss, train = replace(loss, forward_weight=0.5), replace(train, reverse_share=1.0)
        if not (loss.disc_weight and loss.cycle_weight):  # either loss alone would pick a degenerate model
            train = replace(train, validations=1)
    if model.name == SCRATCH:
        train = replace(train, freeze_embeddings=False)
    return loss, train if train.freeze_embeddings else replace(train, rank=None)
