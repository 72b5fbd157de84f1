"""The settings that other settings, or the corpus, leave with no effect."""

from collections.abc import Iterator
from typing import Any

from datamodules.corpus import Corpus
from experiments.loading import flat_config
from fst.config import Decoding
from lightning_modules.config import SCRATCH

_Rules = Iterator[
    tuple[Any, str, str]
]  # whether it holds, the starts of the keys that are then idle, and why


def idle_settings(config: Any, corpus: Corpus) -> dict[str, str]:
    """Each key with a sentence that says why."""
    rules = _style(config, corpus) if config.kind == "style" else _translation(config)
    return {
        key: f"{key} has no effect {reason}."
        for holds, starts, reason in rules
        for key in flat_config(config)
        if holds and key.startswith(tuple(starts.split()))
    }


def _style(config: Any, corpus: Corpus) -> _Rules:
    loss = config.loss
    yield (
        config.model.name != SCRATCH,
        "model.layers model.width model.heads model.vocabulary",
        "unless model.name=scratch",
    )
    yield config.discriminator.kind == "cnn", "discriminator.lm_weight", "on the CNN"
    yield not loss.disc_weight, "discriminator.", "without a discriminator, which recipe=paper has"
    yield (
        not loss.needs_unlabeled,
        "loss.on_parallel loss.relaxation train.unlabeled_",
        "without the discriminator or cycle loss, which recipe=paper has",
    )
    yield not loss.cycle_weight, "loss.cycle_steers", "without the cycle loss"
    yield config.train.steps, "train.epochs", "beside train.steps"
    yield corpus.parallel, "train.back_translated", "on a corpus with pairs"
    yield not config.train.self_trained, "train.guide_", "without train.self_trained"
    yield (
        not corpus.unlabeled[0],
        "train.self_trained train.guide_",
        "without unlabeled text in the source style",
    )
    yield (
        not corpus.parallel,
        "train.noised train.roughened train.rehearse train.self_trained train.guide_",
        "on a corpus without pairs",
    )


def _translation(config: Any) -> _Rules:
    kind = config.kind
    yield config.model.lm, "model.lm_order", "beside model.lm"
    yield not config.train.valid_weight, "train.folds", "without train.valid_weight"
    yield kind == "seq-maxent", "model.order model.bag_c", f"in {kind}"
    yield kind == "bow-maxent", "model.order model.context model.seq_c", f"in {kind}"
    if kind == "fst" and (mode := config.decode.reorder):
        decoding, reason = Decoding(reorder=mode), f"with decode.reorder={mode}"
        yield mode == "none", "decode.constraint", reason
        yield not decoding.permutes_source, "decode.source_", reason
        yield (
            not decoding.permutes_target,
            "decode.target_ decode.lm_weight decode.length_penalty decode.candidates",
            reason,
        )
