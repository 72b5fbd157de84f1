"""Beam search, of which greedy decoding is the narrowest case. Training and rewriting both use it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch

from lightning_modules.cache import Cache
from lightning_modules.config import DecodeConfig
from lightning_modules.generator import Generator, OutputLayer
from lightning_modules.packed import Text

GREEDY = DecodeConfig(beam=1)


class Hypothesis(NamedTuple):
    log_prob: float
    tokens: tuple[int, ...]


@dataclass
class Beam:
    """The search for one sentence."""

    limit: int  # tokens; a hypothesis that reaches it has run away
    live: list[Hypothesis] = field(default_factory=lambda: [Hypothesis(0.0, ())])
    finished: list[Hypothesis] = field(default_factory=list)

    def advance(
        self, options: Sequence[Sequence[tuple[float, int]]], end: int, config: DecodeConfig
    ) -> list[int]:
        """Extend each live hypothesis by its (log-probability, token) options, and return the parents."""
        ranked = sorted(
            (-(hypothesis.log_prob + log_prob), parent, token)
            for parent, (hypothesis, row) in enumerate(zip(self.live, options, strict=True))
            for log_prob, token in row
        )
        best = max([-ranked[0][0], *(hypothesis.log_prob for hypothesis in self.finished)])
        floor = -math.inf if config.prune is None else best - config.prune
        live, parents = [], []
        for rank, (cost, parent, token) in enumerate(ranked):
            if -cost <= floor or len(live) == config.beam:
                break
            extended = Hypothesis(-cost, (*self.live[parent].tokens, token))
            if token != end:
                live.append(extended)
                parents.append(parent)
            elif rank < config.beam:
                self.finished.append(extended)
        self.live = live
        done = len(self.finished) >= config.beam or not live or len(live[0].tokens) >= self.limit
        return [] if done else parents


@torch.no_grad()
def search(
    generator: Generator,
    sources: Sequence[Sequence[int]],
    styles: Sequence[int],
    config: DecodeConfig = GREEDY,
    output: OutputLayer | None = None,
) -> list[list[tuple[int, ...]]]:
    """Each source's outputs, best first. Only a runaway, given when none finished, lacks the end token."""
    special, device = generator.tokens, generator.device
    output = output or generator.output_layer()
    banned = torch.isin(output.ids, torch.tensor(special.banned, device=device)).nonzero()[:, 0]
    cache = Cache(generator, generator.encode(Text.of(sources, device), torch.tensor(styles, device=device)))
    beams = [Beam(limit=min(2 * len(source) + 16, generator.longest - 1)) for source in sources]
    for token in special.prefix:
        states = cache.step([token] * len(sources))
    unfinished = list(range(len(sources)))
    while True:
        # One option more than the beam holds, since the end token takes no place in it.
        log_probs, columns = output.log_probs(states).index_fill_(1, banned, -math.inf).topk(config.beam + 1)
        rows = zip(log_probs.tolist(), output.ids[columns].tolist(), strict=True)
        options = [list(zip(*row, strict=True)) for row in rows]
        parents, sentences, start = [], [], 0
        for sentence in unfinished:
            stop = start + len(beams[sentence].live)
            kept = beams[sentence].advance(options[start:stop], special.end, config)
            parents += [start + parent for parent in kept]
            sentences += [sentence] * len(kept)
            start = stop
        if not parents:
            return [_ranked(beam, len(special.prefix) - 1, config.length_penalty) for beam in beams]
        unfinished = list(dict.fromkeys(sentences))
        cache.keep(parents, sentences)
        states = cache.step([live.tokens[-1] for sentence in unfinished for live in beams[sentence].live])


def _ranked(beam: Beam, forced: int, length_penalty: float) -> list[tuple[int, ...]]:
    """The length counts the `forced` tokens of the prefix, as `generate` does."""
    hypotheses = beam.finished or beam.live[:1]
    hypotheses.sort(key=lambda found: -found.log_prob / (len(found.tokens) + forced) ** length_penalty)
    return [found.tokens for found in hypotheses]
