"""What an unlabeled sentence costs the paper's step, in one-way parallel pairs."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from datamodules.batches import Examples, Labeled
from experiments.style.config import StyleExperiment
from lightning_modules.discriminators import LMDiscriminator
from lightning_modules.hardware import training_precision
from lightning_modules.joint import JointTraining
from lightning_modules.model_folder import StyleModel
from restyle_io.devices import choose_device
from restyle_text.batching import batches


def unlabeled_cost(folder: Path, sides: list[list[str]], config: StyleExperiment) -> float:
    """Forward and backward passes for the same sentences, as pairs and as unlabeled text."""
    model, train, device = StyleModel.load(folder), config.train, choose_device(config.device)
    precision = training_precision(train.precision, device, bool(train.rank))
    model.generator.prepare_training(train.rank, train.freeze_embeddings, precision == "int8")
    known, size = model.common_tokens(config.discriminator.vocabulary), model.generator.vocabulary_size
    discriminator = LMDiscriminator(discriminator=config.discriminator)
    discriminator.build(model.styles, model.subwords, known, size).freeze()
    stage = JointTraining(train=replace(train, reverse_share=1), discriminator=discriminator)
    stage.use(model)
    stage.to(device).train()
    sources, targets = map(model.subwords.encode, sides)
    batch = next(batches(range(len(sources)), lambda i: len(sources[i]), train.batch_tokens))
    pairs = Examples(sources, targets, [1] * len(sources)).take(batch)
    shortlist = {*model.common_tokens(train.shortlist), *(t for ids in sources + targets for t in ids)}
    output = model.generator.output_layer(torch.tensor(sorted(shortlist), device=device))

    def seconds(loss: Callable[[], torch.Tensor]) -> float:
        times = []
        for _ in range(3):
            start = time.perf_counter()
            with torch.autocast(device.type, enabled=precision == "bf16", dtype=torch.bfloat16):
                value = loss()
            value.backward()
            model.generator.directions.grad.sum().item()  # waits for a GPU
            times.append(time.perf_counter() - start)
        return min(times)

    unlabeled = Labeled(pairs.sources, [0] * len(batch))
    parallel = seconds(lambda: stage.translation_loss(pairs, output)[0])
    return seconds(lambda: sum(stage.unlabeled_losses(unlabeled, output)[:2])) / parallel
