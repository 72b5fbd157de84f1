"""How a corpus writes, so that new input can be put in the form that its model knows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from datamodules.corpus import Corpus
from datamodules.statistics.edits import counted_pairs, vanishing
from restyle_io.lines import are_lower_cased
from restyle_text.literals import literal_spans
from restyle_text.names import holds, names_and_numbers
from restyle_text.sentences import is_abbreviation

_SAMPLE = 5000  # sentences
_USUAL = 0.9
_LOOSE_MARK = re.compile(r"\s[.,!?](?:\s|$)")
_TIGHT_MARK = re.compile(r"\w[.,!?](?:\s|$)")
_SHOUTED_WORD = re.compile(r"(\w+)((?:['’]\w+)?)")
_CLITIC = r"(?:n't|'(?:s|m|d|re|ve|ll))\b"


@dataclass
class Conventions:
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

    def calm(self, text: str, style: int, usual_case: Callable[[str], str]) -> str:
        """A line in capitals with each word in its usual case, so that names and acronyms keep theirs."""

        def calmed(word: re.Match[str]) -> str:
            stem, ending = word[1], word[2].lower()
            return (usual_case(stem) if stem.isalpha() and ending[1:] in ("", "s") else stem.lower()) + ending

        return _SHOUTED_WORD.sub(calmed, text) if self.calms[style] and _is_shout(text) else text

    def merged(self, new: "Conventions") -> "Conventions":
        """A few new pairs add what they rewrite and how long they run. How a model writes stays."""
        changeable = [
            sorted({*these, *those}) for these, those in zip(self.changeable, new.changeable, strict=True)
        ]
        return replace(self, changeable=changeable, most_tokens=max(self.most_tokens, new.most_tokens))

    def _conform(self, text: str, follows_span: bool) -> str:
        text = re.sub(r"\s+", " ", unicodedata.normalize("NFC", text.lower() if self.lowercase else text))
        if self.spaced_marks:
            after_word = r"(?:^|(?<=[\w)]))" if follows_span else r"(?<=[\w)])"
            text = re.sub(rf"{after_word}(\)|[,;:!?]+|\.\.+|\.)(?=[\s.,;:!?)]|$)", _set_apart, text)
            text = re.sub(r"\((?=\w)", "( ", text)
        if self.spaced_clitics:
            text = re.sub(rf"(?<=\w)({_CLITIC})", r" \1", text.replace("’", "'"))
        return text


def observe(corpus: Corpus, input_lengths: Sequence[int]) -> Conventions:
    """A habit counts only when both styles have it; otherwise it is part of the style."""
    pairs = [_spread(corpus.train.source), _spread(corpus.train.target)]
    sides = pairs if corpus.train else [_spread(side) for side in corpus.unlabeled]
    texts = ["\n".join(side) for side in sides]
    lengths = sorted(input_lengths)
    return Conventions(
        lowercase=all(map(are_lower_cased, sides)),
        spaced_marks=all(_prefers(text, _LOOSE_MARK, _TIGHT_MARK) for text in texts),
        spaced_clitics=all(_prefers(text, rf"\s{_CLITIC}", rf"\w{_CLITIC}") for text in texts),
        usual_tokens=lengths[len(lengths) * 98 // 100],
        most_tokens=max(64, lengths[-1]),
        changeable=[_changeable(counted_pairs(pairs[1 - s], pairs[s], _SAMPLE + 1)) for s in (0, 1)],
        calms=[_calms(*reversed(pairs)), _calms(*pairs)],
    )


def _between_literals(text: str, change: Callable[[str, bool], str]) -> str:
    """Change all but the literal spans. `change` is also told whether its part follows one."""
    parts, start = [], 0
    for span in literal_spans(text):
        if span.kind not in ("open", "close"):
            parts += [change(text[start : span.start], start > 0), span.text]
            start = span.end
    return "".join([*parts, change(text[start:], start > 0)])


def _set_apart(mark: re.Match[str]) -> str:
    return mark[0] if mark[0] == "." and is_abbreviation(mark.string, mark.start()) else f" {mark[0]}"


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


def _changeable(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Names and numbers that go missing from a quarter of the pairs that hold them, and the capitalised
    forms of words that nearly always do: "Wat" is no name."""
    spans, lost, (words, gone) = Counter[str](), Counter[str](), vanishing(pairs)
    for source, target in pairs:
        found = {span.text for span in names_and_numbers(source)}
        spans.update(found)
        lost.update(span for span in found.difference(target.split()) if not holds(target, span))
    spellings = {w.title() for w, n in gone.items() if w.isalpha() and n >= max(3, _USUAL * words[w])}
    return sorted(spellings | {span for span, count in lost.items() if count >= max(2, spans[span] / 4)})
