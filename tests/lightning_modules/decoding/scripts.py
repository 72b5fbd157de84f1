"""Rewriters whose outputs a test writes."""

import math
import re
from functools import cache

from datamodules.statistics.conventions import Conventions
from datamodules.subwords import Subwords, learn_subwords
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.beam import Written
from lightning_modules.decoding.decoder import Decoder
from lightning_modules.decoding.rewriter import Rewriter
from lightning_modules.model_folder import StyleModel
from tests.lightning_modules.tiny import tiny_generator

tiny = cache(tiny_generator)
SPELLINGS = {
    "u": "you",
    "r": "are",
    "ur": "your",
    "i": "I",
    "im": "I am",
    "its": "it is",
    "dont": "do not",
    "don't": "do not",
    "gonna": "going to",
    "rly": "really",
    "pls": "please",
    "2nite": "tonight",
    "b4": "before",
    "w/": "with",
    "lol": "",
}


def formalise(text):
    """Like a real model, it mends what it knows and destroys what is not language."""
    words = re.findall(r"w/|[A-Za-z\d']+|[,.?!]", text)
    output = re.sub(r" (?=[,.?!])", "", " ".join(filter(None, (SPELLINGS.get(w, w) for w in words))))
    return [output[:1].upper() + output[1:] + "." * output[-1:].isalnum()]


class Scripted(Decoder):
    def search(self, texts, style):
        self.read += texts
        return [[self._written(o, rank) for rank, o in enumerate(self.write(text))] for text in texts]

    def _written(self, output, rank):
        """An output that ends in "..." ran away."""
        subwords = self.model.subwords
        tokens = tuple(subwords.encode([output])[0][: -1 if output.endswith("...") else None])
        doubts = [math.log(0.01) * subwords.decode([token]).endswith(self.unsure) for token in tokens]
        return Written(tokens, -1.0 - rank, 1, tuple(doubts))


def scripted(write=formalise, decode=None, family="bart", words=None, unsure=(), tables=None, **conventions):
    """Its search answers `write(text)`, a list of outputs, and has 1% for a token that ends one of `unsure`.

    Its tokenizer has a token for each of `words`.
    """
    generator, subwords = tiny(family)
    if words:
        subwords = Subwords(learn_subwords([words] * 2, 300), subwords.end)
    styles = ["informal", "formal"]
    model = StyleModel(generator, subwords, styles, styles[1:], Conventions(**conventions), **tables or {})
    decoder = Scripted(model, DecodeConfig(precision="fp32", **decode or {}))
    decoder.write, decoder.unsure, decoder.read = write, unsure, []
    return Rewriter(decoder)
