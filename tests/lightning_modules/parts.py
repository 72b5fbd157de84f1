"""Modules' parts around the tiny generator."""

import torch

from datamodules.statistics.conventions import Conventions
from lightning_modules.discriminators import DISCRIMINATORS
from lightning_modules.model_folder import StyleModel
from tests.lightning_modules.tiny import tiny_generator

STYLES = ["informal", "formal"]


def untrained(generator, subwords):
    return StyleModel(generator, subwords, STYLES, STYLES, Conventions())


def tiny_discriminator(kind, size=302):
    subwords = tiny_generator()[1]
    torch.manual_seed(1)
    discriminator = DISCRIMINATORS[kind](discriminator={"width": 16}).build(
        STYLES, subwords, range(2, size), size
    )
    for parameter in discriminator.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return discriminator.eval()
