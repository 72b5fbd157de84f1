"""Beam search, of which greedy decoding is the narrowest case. Training and rewriting both use it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate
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
_NEAR = 4  # tokens; a rival that is further ahead or behind has dropped or repeated something


class Hypothesis(NamedTuple):
    log_prob: float
    node: Node  # what the decoder reads for it: its own tokens, unless it has rejoined the greedy output
    tokens: Tokens = ()
    log_probs: tuple[float, ...] = ()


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
        self.guide, self.width, self.prune = guide, config.beam, config.prune
        prefix, self.end = generator.tokens.prefix, generator.tokens.end
        self.given = len(prefix)
        self.limit = min(2 * len(source) + 16, generator.longest - 1)  # tokens; then it has run away
        self._children: dict[tuple[Node, int], Node] = {}
        self._unread = [Node(sentence, (prefix[0],), None)]
        for token in prefix[1:]:
            self._unread.append(self._child(self._unread[-1], token))
        self.live = [Hypothesis(0.0, self._unread.pop())]
        self.finished: list[Hypothesis] = []

    @property
    def done(self) -> bool:
        if len(self.finished) >= self.width or not self.live:
            return True
        read = max(len(hypothesis.node.tokens) for hypothesis in self.live) - self.given
        return max(read, len(self.live[0].tokens)) >= self.limit

    def waiting(self) -> list[Node]:
        return [*dict.fromkeys(hypothesis.node for hypothesis in self.live if not hypothesis.node.options)]

    def requests(self, draft_length: int) -> list[Node]:
        """The prefixes that the decoder must read next, and those that follow if the drafts are right."""
        nodes, self._unread = self._unread, []
        for node in self.waiting():
            nodes.append(node)
            written = node.tokens[self.given :]
            if (room := min(draft_length, self.limit - len(written))) > 0:
                for token in draft(self.guide, written, room):
                    if (node := self._follow(node, token)).options:
                        break
                    nodes.append(node)
        return [*dict.fromkeys(nodes)]

    def advance(self) -> None:
        """One step of beam search, over the options of every live hypothesis."""
        steps = sorted(
            (-(hypothesis.log_prob + log_prob), parent, token, log_prob)
            for parent, hypothesis in enumerate(self.live)
            for log_prob, token in hypothesis.node.options or ()
        )
        best = max([-steps[0][0], *(hypothesis.log_prob for hypothesis in self.finished)])
        floor = -math.inf if self.prune is None else best - self.prune
        live: list[Hypothesis] = []
        for rank, (cost, parent, token, log_prob) in enumerate(steps):
            if -cost <= floor or len(live) == self.width:
                break
            _, node, tokens, log_probs = self.live[parent]
            extended = Hypothesis(-cost, self._follow(node, token), (*tokens, token), (*log_probs, log_prob))
            if token != self.end:
                live.append(extended)
            elif rank < self.width:
                self.finished.append(extended)
        self.live = live

    def results(self) -> list[Written]:
        return [
            Written(tokens, log_prob, self.given - 1 + len(tokens), log_probs)
            for log_prob, _, tokens, log_probs in self.finished or self.live[:1]
        ]

    def _follow(self, node: Node, token: int) -> Node:
        return self._child(node, token)

    def _child(self, parent: Node, token: int) -> Node:
        if (parent, token) not in self._children:
            self._children[parent, token] = Node(parent.sentence, (*parent.tokens, token), parent)
        return self._children[parent, token]


class GreedyFirst(Beam):
    """Searches greedily, and then widens the beam where the model was unsure.

    Most rivals differ in a word or two. Once one has caught up with the greedy output, in its last
    `config.rejoin` tokens, it borrows that output's probabilities, and the decoder reads no more for it.
    """

    def __init__(
        self,
        sentence: int,
        source: Sequence[int],
        guide: Sequence[int],
        generator: Generator,
        config: DecodeConfig,
    ) -> None:
        super().__init__(sentence, source, guide, generator, config)
        self._start, self._config, self.width = self.live[0], config, 1
        self._landings: dict[Tokens, Node] = {}

    def advance(self) -> None:
        super().advance()
        if self.done and self.width == 1:
            self._widen((self.finished or self.live)[0])

    def _widen(self, greedy: Hypothesis) -> None:
        path = list(accumulate(greedy.tokens[:-1], self._child, initial=self._start.node))
        endings = Counter(map(self._ending, path))
        self._landings = {self._ending(node): node for node in path if endings[self._ending(node)] == 1}
        # One pass reads where every rival begins.
        for node, chosen in zip(path, greedy.log_probs, strict=True):
            close = [
                t for p, t in node.options or () if p > chosen - (self.prune or math.inf) and t != self.end
            ]
            self._unread += [rival for token in close if not (rival := self._follow(node, token)).options]
        self.guide, self.width, self.live, self.finished = greedy.tokens, self._config.beam, [self._start], []

    def _follow(self, node: Node, token: int) -> Node:
        child = self._child(node, token)
        landing = self._landings.get(self._ending(child), child)
        return landing if abs(len(landing.tokens) - len(child.tokens)) <= _NEAR else child

    def _ending(self, node: Node) -> Tokens:
        return node.tokens[-(self._config.rejoin or 0) :]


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
    kind = GreedyFirst if config.rejoin and config.beam > 1 and reader.branches else Beam
    unfinished = beams = [kind(i, *pair, generator, config) for i, pair in enumerate(pairs)]
    while unfinished:
        waiting = sum(len(beam.waiting()) for beam in unfinished)
        room = max(1, _TOKENS_A_PASS.get(device.type, _TOKENS_A_GPU_PASS) // waiting) - 1
        room *= reader.branches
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
