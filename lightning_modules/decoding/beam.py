"""Beam search, of which greedy decoding is the narrowest case. Training and rewriting both use it."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.drafts import draft
from lightning_modules.decoding.kv_cache import Node, Tokens
from lightning_modules.generator import Generator, OutputLayer
from lightning_modules.kernels.int8_tile import ROWS
from lightning_modules.kernels.topk import likeliest

GREEDY = DecodeConfig(beam=1)
# A pass over a few tokens costs little more than a pass over one, so drafts fill a thin pass up to this many.
_TOKENS_A_PASS = {"cpu": ROWS * (8 // ROWS + 1)}
_TOKENS_A_GPU_PASS = 512
_LONGEST_DRAFT = 15


class Hypothesis(NamedTuple):
    log_prob: float
    node: Node


class Written(NamedTuple):
    tokens: Tokens
    log_prob: float
    length: int  # all but the decoder's start token, as `generate` counts
    log_probs: tuple[float, ...] = ()  # of each token


def ranked(
    found: Sequence[Written], length_penalty: float, cost: Callable[[Tokens], float] = lambda _: 0
) -> list[Tokens]:
    """Best first. `cost` is taken off each log-probability."""
    if len(found) > 1:
        found = sorted(found, key=lambda w: (cost(w.tokens) - w.log_prob) / w.length**length_penalty)
    return [written.tokens for written in found]


class Beam:
    """The search for one sentence."""

    def __init__(
        self,
        sentence: int,
        source: Sequence[int],
        guide: Sequence[int],
        generator: Generator,
        config: DecodeConfig,
    ) -> None:
        self.guide, self.config = guide, config
        prefix, self.end = generator.tokens.prefix, generator.tokens.end
        self.given = len(prefix)
        self.limit = self.given + min(2 * len(source) + 16, generator.longest - 1)  # then it has run away
        self._children: dict[tuple[Node, int], Node] = {}
        self._unread = [Node(sentence, (prefix[0],), None)]
        for token in prefix[1:]:
            self._unread.append(self._child(self._unread[-1], token))
        self.live = [Hypothesis(0.0, self._unread.pop())]
        self.finished: list[Hypothesis] = []

    @property
    def done(self) -> bool:
        full = len(self.finished) >= self.config.beam
        return full or not self.live or len(self.live[0].node.tokens) >= self.limit

    def waiting(self) -> list[Node]:
        return [node for _, node in self.live if not node.options]

    def requests(self, draft_length: int) -> list[Node]:
        """The prefixes that the decoder must read next, and those that follow if the drafts are right."""
        nodes, self._unread = self._unread, []
        for node in self.waiting():
            nodes.append(node)
            if room := min(draft_length, self.limit - len(node.tokens)):
                for token in draft(self.guide, node.tokens[self.given :], room):
                    nodes.append(node := self._child(node, token))
        return nodes

    def advance(self) -> None:
        """One step of beam search, over the options of every live hypothesis."""
        steps = sorted(
            (-(so_far + log_prob), parent, token)
            for parent, (so_far, node) in enumerate(self.live)
            for log_prob, token in node.options or ()
        )
        best = max([-steps[0][0], *(hypothesis.log_prob for hypothesis in self.finished)])
        floor = -math.inf if self.config.prune is None else best - self.config.prune
        live: list[Hypothesis] = []
        for rank, (cost, parent, token) in enumerate(steps):
            if -cost <= floor or len(live) == self.config.beam:
                break
            extended = Hypothesis(-cost, self._child(self.live[parent].node, token))
            if token != self.end:
                live.append(extended)
            elif rank < self.config.beam:
                self.finished.append(extended)
        self.live = live

    def results(self) -> list[Written]:
        ended = self.finished or self.live[:1]
        return [
            Written(node.tokens[self.given :], log_prob, len(node.tokens) - 1, self._log_probs(node))
            for log_prob, node in ended
        ]

    def _log_probs(self, node: Node) -> tuple[float, ...]:
        found = []
        while node.parent and len(node.tokens) > self.given:
            last, node = node.tokens[-1], node.parent
            found.append(next(log_prob for log_prob, token in node.options or () if token == last))
        return tuple(reversed(found))

    def _child(self, parent: Node, token: int) -> Node:
        if (parent, token) not in self._children:
            self._children[parent, token] = Node(parent.sentence, (*parent.tokens, token), parent)
        return self._children[parent, token]


@torch.no_grad()
def search(
    generator: Generator,
    sources: Sequence[Sequence[int]],
    styles: Sequence[int],
    config: DecodeConfig = GREEDY,
    output: OutputLayer | None = None,
    guides: Sequence[Sequence[int]] = (),
) -> list[list[Written]]:
    """Each source's outputs, for `ranked`. Only a runaway, given when none finished, lacks the end token.

    Drafts come from `guides`, rough rewrites of the sources, or else from the sources themselves.
    """
    device, output = generator.device, output or generator.output_layer()
    ids = output.ids.masked_fill(
        torch.isin(output.ids, torch.tensor(generator.tokens.banned, device=device)), -1
    )
    reader = generator.reader(sources, styles)
    pairs = zip(sources, guides or sources, strict=True)
    unfinished = beams = [Beam(i, *pair, generator, config) for i, pair in enumerate(pairs)]
    while unfinished:
        waiting = sum(len(beam.waiting()) for beam in unfinished)
        room = max(1, _TOKENS_A_PASS.get(device.type, _TOKENS_A_GPU_PASS) // waiting) - 1
        room *= reader.takes_drafts
        nodes = [node for beam in unfinished for node in beam.requests(min(room, _LONGEST_DRAFT))]
        logits = output.logits(reader.read(nodes), [node.sentence for node in nodes])
        # One option more than the beam holds, since the end token takes no place in it.
        for node, options in zip(nodes, likeliest(logits, ids, config.beam + 1), strict=True):
            node.options = options
        for beam in unfinished:
            while not beam.done and not beam.waiting():
                beam.advance()
        unfinished = [beam for beam in unfinished if not beam.done]
    return [beam.results() for beam in beams]
