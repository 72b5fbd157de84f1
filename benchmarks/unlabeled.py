"""What an unlabeled sentence costs the paper's step, in one-way parallel pairs."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from datamodules.batches import Examples, Labeled, fill
from experiments.style.config import StyleExperiment
from lightning_modules.backbones.lora import add_adapters
from lightning_modules.config import LossConfig
from lightning_modules.discriminators import LMDiscriminator
from lightning_modules.hardware import choose_device, training_precision
from lightning_modules.joint import JointTraining
from lightning_modules.model_folder import StyleModel


def unlabeled_cost(folder: Path, sides: list[list[str]], config: StyleExperiment) -> float:
    """Forward and backward passes for the same sentences, as pairs and as unlabeled text."""
    model, train, device = StyleModel.load(folder), config.train, choose_device(config.device)
    precision = training_precision(train.precision, device, bool(train.rank))
    model.generator.shared.requires_grad_(not train.freeze_embeddings)
    if train.rank:
        add_adapters(model.generator, train.rank, precision == "int8")
    known = model.common_tokens(config.discriminator.vocabulary)
    discriminator = LMDiscriminator(config.discriminator, known, model.generator.config["vocab_size"])
    stage = JointTraining(model.generator, discriminator, LossConfig(), replace(train, reverse_share=1))
    stage.to(device).train()
    sources, targets = map(model.subwords.encode, sides)
    batch = fill(range(len(sources)), [len(ids) for ids in sources], train.batch_tokens)[0]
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
