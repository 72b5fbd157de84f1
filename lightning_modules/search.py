"""Beam search, of which greedy decoding is the narrowest case. Training and rewriting both use it."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch

from lightning_modules.cache import Cache, Node
from lightning_modules.config import DecodeConfig
from lightning_modules.drafts import draft
from lightning_modules.generator import Generator, OutputLayer
from lightning_modules.packed import Text

GREEDY = DecodeConfig(beam=1)
# A pass over a few tokens costs little more than a pass over one, so drafts fill a thin pass up to this many.
_TOKENS_A_PASS = {"cpu": 12}
_TOKENS_A_GPU_PASS = 512
_LONGEST_DRAFT = 8

Tokens = tuple[int, ...]


class Hypothesis(NamedTuple):
    log_prob: float
    tokens: Tokens  # from the start of the decoder's prefix


class Beam:
    """The search for one sentence."""

    def __init__(self, source: Sequence[int], generator: Generator, config: DecodeConfig) -> None:
        self.source, self.config = source, config
        self.prefix, self.end = tuple(generator.tokens.prefix), generator.tokens.end
        self.limit = len(self.prefix) + min(
            2 * len(source) + 16, generator.longest - 1
        )  # then it has run away
        self.live = [Hypothesis(0.0, self.prefix)]
        self.finished: list[Hypothesis] = []
        self.options: dict[
            Tokens, list[tuple[float, int]]
        ] = {}  # the likeliest next tokens, with log-probabilities
        self.paths: dict[Tokens, int] = {(): 0}  # of every prefix given to the decoder; see `Node`

    @property
    def done(self) -> bool:
        return (
            len(self.finished) >= self.config.beam or not self.live or len(self.live[0].tokens) >= self.limit
        )

    def waiting(self) -> list[Tokens]:
        return [live.tokens for live in self.live if live.tokens not in self.options]

    def requests(self, draft_length: int) -> Iterator[Tokens]:
        """The prefixes that the decoder must read next, and those that follow if the drafts are right."""
        for tokens in self.waiting():
            guess = draft(self.source, tokens[len(self.prefix) :], draft_length) if draft_length else ()
            whole = (*tokens, *guess)[: self.limit]
            for length in range(1 if tokens == self.prefix else len(tokens), len(whole) + 1):
                if whole[:length] not in self.paths:
                    self.paths[whole[:length]] = self.paths[whole[: length - 1]] | 1 << (len(self.paths) - 1)
                    yield whole[:length]

    def advance(self) -> None:
        """One step of beam search, over the options of every live hypothesis."""
        ranked = sorted(
            (-(hypothesis.log_prob + log_prob), parent, token)
            for parent, hypothesis in enumerate(self.live)
            for log_prob, token in self.options[hypothesis.tokens]
        )
        best = max([-ranked[0][0], *(hypothesis.log_prob for hypothesis in self.finished)])
        floor = -math.inf if self.config.prune is None else best - self.config.prune
        live: list[Hypothesis] = []
        for rank, (cost, parent, token) in enumerate(ranked):
            if -cost <= floor or len(live) == self.config.beam:
                break
            extended = Hypothesis(-cost, (*self.live[parent].tokens, token))
            if token != self.end:
                live.append(extended)
            elif rank < self.config.beam:
                self.finished.append(extended)
        self.live = live

    def results(self, cost: Callable[[Tokens], float]) -> list[Tokens]:
        """Best first. The length counts all but the decoder's start token, as `generate` does."""
        scores = {}
        for log_prob, tokens in self.finished or self.live[:1]:
            written = tokens[len(self.prefix) :]
            scores[written] = (log_prob - cost(written)) / (len(tokens) - 1) ** self.config.length_penalty
        return sorted(scores, key=scores.__getitem__, reverse=True)


@torch.no_grad()
def search(
    generator: Generator,
    sources: Sequence[Sequence[int]],
    styles: Sequence[int],
    config: DecodeConfig = GREEDY,
    output: OutputLayer | None = None,
    cost: Callable[[Sequence[int], Tokens], float] = lambda source, written: 0.0,
) -> list[list[Tokens]]:
    """Each source's outputs, best first. Only a runaway, given when none finished, lacks the end token.

    `cost` is taken off the log-probability of each finished hypothesis.
    """
    device, output = generator.device, output or generator.output_layer()
    banned = torch.isin(output.ids, torch.tensor(generator.tokens.banned, device=device)).nonzero()[:, 0]
    cache = Cache(generator, generator.encode(Text.of(sources, device), torch.tensor(styles, device=device)))
    beams = [Beam(source, generator, config) for source in sources]
    unfinished = dict(enumerate(beams))
    while unfinished:
        waiting = sum(len(beam.waiting()) for beam in unfinished.values())
        room = max(1, _TOKENS_A_PASS.get(device.type, _TOKENS_A_GPU_PASS) // waiting) - 1
        asked = [
            (i, tokens)
            for i, beam in unfinished.items()
            for tokens in beam.requests(min(room, _LONGEST_DRAFT))
        ]
        states = cache.read([Node(i, tokens[-1], beams[i].paths[tokens]) for i, tokens in asked])
        scores = output.log_probs(states, [i for i, _ in asked]).index_fill_(1, banned, -math.inf)
        # One option more than the beam holds, since the end token takes no place in it.
        log_probs, columns = scores.topk(config.beam + 1)
        for (i, tokens), *row in zip(asked, log_probs.tolist(), output.ids[columns].tolist(), strict=True):
            beams[i].options[tokens] = list(zip(*row, strict=True))
        for beam in unfinished.values():
            while not beam.done and not beam.waiting():
                beam.advance()
        unfinished = {i: beam for i, beam in unfinished.items() if not beam.done}
    return [beam.results(partial(cost, beam.source)) for beam in beams]
