"""How a corpus writes, so that new input can be put in the form that its model knows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from datamodules.corpus import Corpus
from datamodules.statistics.word_rates import words_of
from restyle_io.lines import are_lower_cased
from restyle_text.literals import holds, literal_spans, protected_spans
from restyle_text.sentences import FULL_STOP

_SAMPLE = 5000  # sentences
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
    # Whether lines in capitals become ordinary ones, on the same two ways. Models read lower case far better.
    calms: list[bool] = field(default_factory=lambda: [False, False])

    def conform(self, text: str) -> str:
        """Tidy `text` as the readers do, and lower-case and tokenise it if the corpus does."""
        return _between_literals(text, self._conform)

    def calm(self, text: str, style: int) -> str:
        shouted = self.calms[style] and _is_shout(text)
        return _between_literals(text, lambda part, _: part.lower()) if shouted else text

    def _conform(self, text: str, follows_span: bool) -> str:
        text = re.sub(r"\s+", " ", unicodedata.normalize("NFC", text.lower() if self.lowercase else text))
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
        lowercase=all(map(are_lower_cased, sides)),
        spaced_marks=all(_prefers(text, _LOOSE_MARK, _TIGHT_MARK) for text in texts),
        spaced_clitics=all(_prefers(text, rf"\s{_CLITIC}", rf"\w{_CLITIC}") for text in texts),
        usual_tokens=lengths[len(lengths) * 98 // 100],
        most_tokens=max(64, lengths[-1]),
        changeable=[_changeable(*reversed(pairs)), _changeable(*pairs)],
        calms=[_calms(*reversed(pairs)), _calms(*pairs)],
    )


def _between_literals(text: str, change: Callable[[str, bool], str]) -> str:
    """Change all but the literal spans. `change` is also told whether its part follows one."""
    parts, start = [], 0
    for span in literal_spans(text):
        parts += [change(text[start : span.start()], start > 0), span[0]]
        start = span.end()
    return "".join([*parts, change(text[start:], start > 0)])


def _is_shout(text: str) -> bool:
    return sum(map(str.isupper, text)) > 4 * sum(map(str.islower, text)) and len(text.split()) > 2


def _calms(sources: Sequence[str], targets: Sequence[str]) -> bool:
    answers = [target for source, target in zip(sources, targets, strict=True) if _is_shout(source)]
    return len(answers) > 4 * sum(map(_is_shout, answers)) + 2


def _spread(sentences: list[str]) -> list[str]:
    return sentences[:: 1 + len(sentences) // _SAMPLE]


def _prefers(text: str, this: str | re.Pattern[str], that: str | re.Pattern[str]) -> bool:
    count = len(re.findall(this, text))
    return count > _USUAL * (count + len(re.findall(that, text)))


def _changeable(sources: Sequence[str], targets: Sequence[str]) -> list[str]:
    """Spans that go missing from a quarter of the pairs that hold them, and the capitalised forms of words
    that nearly always do: "Wat" is no name."""
    spans, lost, words, gone = (Counter[str]() for _ in range(4))
    for source, target in zip(sources, targets, strict=True):
        found = {span[0] for span in protected_spans(source)}
        spans.update(found)
        lost.update(span for span in found.difference(target.split()) if not holds(target, span))
        words.update(own := words_of(source))
        gone.update(own - words_of(target))
    spellings = {w.title() for w, n in gone.items() if w.isalpha() and n >= max(3, _USUAL * words[w])}
    return sorted(spellings | {span for span, count in lost.items() if count >= max(2, spans[span] / 4)})
