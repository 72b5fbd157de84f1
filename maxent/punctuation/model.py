"""The slides' punctuation inserter: after each word, one of ; , . ? ! or none."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array
from scipy.special import expit

from fst.surface.tokens import Tokenizer, fold
from maxent.solver.classifiers import Classifiers, fit
from restyle_text.arrays import Ragged, Vocabulary
from restyle_text.ngram.bags import key, ngrams, placed, sentence_ngrams, table, windows

CLASSES = ("semicolon", "comma", "period", "question", "exclamation", "none")
NO_MARK = CLASSES.index("none")
# Tokens are folded, so these cover the full-width forms too.
_CLASS_OF = {mark: number for number, marks in enumerate((";؛", ",、،", ".。।", "?؟", "!")) for mark in marks}
_REACH, _C = 3, 1.0
_MOST_TOKENS = 400_000
_USUALLY = 0.9


class PunctuationModel(NamedTuple):
    classifiers: Classifiers
    """One for each mark within a line, then one for each at its end."""
    forms: np.ndarray
    """How the corpus writes each mark, with any space before it. Empty for a mark that it lacks."""
    is_expected: np.ndarray
    """Whether nearly every line of the corpus has a mark. If not, a line without one is ordinary input."""

    def predict(self, sentences: Ragged) -> np.ndarray:
        """The class that follows each word."""
        ends, marks = _are_ends(sentences), np.flatnonzero(self.forms != "")
        chances = np.zeros((len(ends), len(CLASSES)))
        for is_end, samples in enumerate(_samples(sentences)):
            rows, classes = np.meshgrid(
                np.arange(len(samples.lengths)), marks + is_end * NO_MARK, indexing="ij"
            )
            logits = self.classifiers.logits(samples, rows.ravel(), classes.ravel())
            chances[np.ix_(ends == is_end, marks)] = expit(logits).reshape(rows.shape)
        chances[:, NO_MARK] = 1 - chances.sum(1)
        return chances.argmax(1)


def is_punctuation(token: str) -> bool:
    """Whether a recogniser would leave this folded token out."""
    return len(token) == 1 and unicodedata.category(token).startswith("P") and token not in "%&#@/'-"


def without_marks(tokens: Sequence[str]) -> tuple[list[str], list[int]]:
    """The words among folded tokens, and the class of the first mark after each."""
    words: list[str] = []
    classes: list[int] = []
    for token in tokens:
        if not is_punctuation(token):
            words.append(token)
            classes.append(NO_MARK)
        elif classes and classes[-1] == NO_MARK:
            classes[-1] = _CLASS_OF.get(token, NO_MARK)
    return words, classes


def _are_ends(sentences: Ragged) -> np.ndarray:
    return np.diff(sentences.owners, append=-1) != 0


def _samples(sentences: Ragged) -> tuple[Ragged, Ragged]:
    """Features of the gaps within sentences, and of their ends, where a question word may stand anywhere."""
    inner = np.flatnonzero(~_are_ends(sentences))
    words, starts = windows(sentences, _REACH, inner)[:, 1:], sentences.offsets[sentences.owners[inner]]
    opening = key(sentences.values[starts], np.minimum(inner - starts, 8))[:, None]
    to_go = np.minimum(sentences.offsets[sentences.owners[inner] + 1] - inner, 8)[:, None]
    near = [placed(ngrams(words, order), order) for order in (1, 2, 3)]
    far = key(opening, 0), key(sentences.values[starts, None], words[:, _REACH, None]), key(to_go, -1)
    return table(*near, *far), sentence_ngrams(sentences.select(np.flatnonzero(sentences.lengths)), 3)


def train_punctuation(lines: Sequence[str], tokenizer: Tokenizer, vocabulary: Vocabulary) -> PunctuationModel:
    lines = lines[:: sum(map(len, lines)) // (4 * _MOST_TOKENS) + 1]
    spaced = [tokenizer.spaced(line) for line in lines]
    stripped = [without_marks(list(map(fold, tokens))) for tokens in spaced]
    stripped = stripped[:: sum(len(words) for words, _ in stripped) // _MOST_TOKENS + 1]
    sentences = Ragged.of(vocabulary.encode(words) for words, _ in stripped)
    classes, ends = Ragged.of(classes for _, classes in stripped), _are_ends(sentences)
    parts = [
        fit(samples, csc_array(classes.values[ends == is_end, None] == np.arange(NO_MARK)), _C, least_count=2)
        for is_end, samples in enumerate(_samples(sentences))
    ]
    counts = Counter(token for tokens in spaced for token in tokens)
    forms = {_CLASS_OF.get(fold(token)): token for token, _ in reversed(counts.most_common())}
    is_expected = np.mean(classes.sums(classes.values != NO_MARK) > 0) >= _USUALLY
    written = np.array([forms.get(number, "") for number in range(NO_MARK)])
    return PunctuationModel(Classifiers.joined(parts), written, np.array(is_expected))
