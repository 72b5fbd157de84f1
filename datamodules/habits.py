"""How a corpus writes, so that new input can be put in the form that its model knows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from datamodules.corpus import Corpus
from datamodules.sentences import FULL_STOP
from datamodules.spans import holds, literal_spans, protected_spans

_SAMPLE = 20_000  # sentences
_USUAL = 0.9
_LOOSE_MARK = re.compile(r"\s[.,!?](?:\s|$)")
_TIGHT_MARK = re.compile(r"\w[.,!?](?:\s|$)")
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))\b"


@dataclass
class Habits:
    lowercase: bool = False
    spaced_marks: bool = False  # "good , thanks ."
    spaced_clitics: bool = False  # "it 's"
    usual_tokens: int = 48  # a longer line is rewritten sentence by sentence
    most_tokens: int = 96  # a longer sentence is rewritten in parts
    # Spans that the corpus itself rewrites, such as "2": on the way to the source style, and to the target.
    changeable: list[list[str]] = field(default_factory=lambda: [[], []])

    def conform(self, text: str) -> str:
        """Lower-case and tokenise `text` if the corpus does. Literal spans stay as they are."""
        parts, start = [], 0
        for span in literal_spans(text):
            parts += [self._conform(text[start : span.start()], start > 0), span[0]]
            start = span.end()
        return "".join([*parts, self._conform(text[start:], start > 0)])

    def _conform(self, text: str, follows_span: bool) -> str:
        text = text.lower() if self.lowercase else text
        if self.spaced_marks:
            after_word = r"(?:^|(?<=[\w)]))" if follows_span else r"(?<=[\w)])"
            text = re.sub(rf"{after_word}(\)|[,;:!?]+|\.\.+|{FULL_STOP})(?=[\s.,;:!?)]|$)", r" \1", text)
            text = re.sub(r"\((?=\w)", "( ", text)
        if self.spaced_clitics:
            text = re.sub(rf"(?<=\w)({_CLITIC})", r" \1", text.replace("’", "'"))
        return text


def observe(corpus: Corpus, input_lengths: Sequence[int]) -> Habits:
    """A habit counts only when both styles have it; otherwise it is part of the style."""
    pairs = [_spread(corpus.train.source), _spread(corpus.train.target)]
    sides = pairs if corpus.train else [_spread(side) for side in corpus.unlabeled]
    texts = ["\n".join(side) for side in sides]
    lengths = sorted(input_lengths)
    return Habits(
        lowercase=all(sum(line == line.lower() for line in side) > 0.98 * len(side) for side in sides),
        spaced_marks=all(_prefers(text, _LOOSE_MARK, _TIGHT_MARK) for text in texts),
        spaced_clitics=all(_prefers(text, rf"\s{_CLITIC}", rf"\w{_CLITIC}") for text in texts),
        usual_tokens=lengths[len(lengths) * 98 // 100],
        most_tokens=max(64, lengths[-1]),
        changeable=[_changeable(*reversed(pairs)), _changeable(*pairs)],
    )


def _spread(sentences: list[str]) -> list[str]:
    return sentences[:: 1 + len(sentences) // _SAMPLE]


def _prefers(text: str, this: str | re.Pattern[str], that: str | re.Pattern[str]) -> bool:
    count = len(re.findall(this, text))
    return count > _USUAL * (count + len(re.findall(that, text)))


def _changeable(sources: Sequence[str], targets: Sequence[str]) -> list[str]:
    """Spans that go missing at least twice, and in at least a quarter of the pairs that hold them."""
    seen: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for source, target in zip(sources, targets, strict=True):
        spans = {span[0] for span in protected_spans(source)}
        seen.update(spans)
        lost.update(span for span in spans if not holds(target, span))
    return sorted(span for span, count in lost.items() if count >= max(2, seen[span] / 4))
