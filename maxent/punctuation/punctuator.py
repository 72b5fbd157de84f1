"""Putting the punctuation model's marks into text and into lattices."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from unicodedata import normalize

import numpy as np

from datamodules.iwslt.lattices import Lattice
from fst.search.best_path import best_path
from fst.surface.tokens import Tokenizer, fold, plain
from maxent.punctuation.model import CLASSES, PunctuationModel, is_punctuation, without_marks
from restyle_text.arrays import Ragged, Vocabulary


@dataclass
class Punctuator:
    model: PunctuationModel
    tokenizer: Tokenizer
    vocabulary: Vocabulary

    def punctuate(self, lines: Sequence[str]) -> list[str]:
        """The lines as they were written, with marks added to those that have none."""
        # Most lines end in a mark, and need not be tokenised to see it.
        spaced = [[] if is_punctuation(fold(line[-1:])) else self.tokenizer.guarded(line) for line in lines]
        return [
            self._insert(line, marks) if any(marks) else line
            for line, marks in zip(lines, self.marks(spaced), strict=True)
        ]

    def punctuate_lattice(self, lattice: Lattice) -> Lattice:
        """Each entry of an n-best list gets its own marks. A lattice's nodes get those of its best path."""
        if len({(arc.start, arc.end) for arc in lattice.arcs}) <= 1:
            lines = self.punctuate([arc.word for arc in lattice.arcs])
            return Lattice(
                lattice.id, [arc._replace(word=line) for arc, line in zip(lattice.arcs, lines, strict=True)]
            )
        if any(
            is_punctuation(fold(token))
            for word in {arc.word for arc in lattice.arcs}
            for token in self.tokenizer.guarded(word)
        ):
            return lattice
        path = best_path(lattice)
        words = [self.tokenizer.guarded(arc.word) for arc in path]
        [marks] = self.marks([[token for tokens in words for token in tokens]])
        ends = accumulate(map(len, words))
        after = {
            arc.end: marks[end - 1] for arc, tokens, end in zip(path, words, ends, strict=True) if tokens
        }
        # Silence may follow the last word, and the closing mark belongs to every path.
        if spoken := [arc.end for arc, tokens in zip(path, words, strict=True) if tokens]:
            after[path[-1].end] = after.pop(spoken[-1])
        return Lattice(
            lattice.id, [arc._replace(word=arc.word + after.get(arc.end, "")) for arc in lattice.arcs]
        )

    def scores(self, lines: Sequence[str]) -> dict[str, float]:
        """Each class's count, precision and recall, when these lines' marks are taken out and put back."""
        stripped = [without_marks(self.tokenizer(line)) for line in lines]
        truth = Ragged.of(classes for _, classes in stripped).values
        guess = self.model.predict(Ragged.of(self.vocabulary.encode(words) for words, _ in stripped))
        scores: dict[str, float] = {}
        for number, name in enumerate(CLASSES):
            right = np.sum((truth == guess)[truth == number])
            scores[f"{name}/count"] = int(np.sum(truth == number))
            for measure, classes in (("precision", guess), ("recall", truth)):
                if total := np.sum(classes == number):
                    scores[f"{name}/{measure}"] = float(100 * right / total)
        return scores

    def marks(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """What to write after each spaced token. Any punctuation, or no known word, rules a sentence out."""
        marks = [[""] * len(tokens) for tokens in sentences]
        folded = [list(map(fold, row)) for row in sentences]
        rows = [
            row
            for row, tokens in enumerate(folded)
            if not any(map(is_punctuation, tokens))
            and any(token in self.vocabulary.ids and any(map(str.isalpha, token)) for token in tokens)
        ]
        if rows:
            words = Ragged.of(self.vocabulary.encode(folded[row]) for row in rows)
            written = np.append(self.model.forms, "")[self.model.predict(words)]
            for row, own in zip(rows, Ragged(written, words.offsets).rows(), strict=True):
                marks[row] = own
        return marks

    def _insert(self, line: str, marks: Sequence[str]) -> str:
        """Each token is found by its count of visible characters, which simplifying and folding keep."""
        line = normalize("NFC", line)
        visible = [index + 1 for index, character in enumerate(line) if not character.isspace()]
        sizes = accumulate(
            len("".join(normalize("NFC", plain(token)).split())) for token in self.tokenizer.guarded(line)
        )
        ends = [0, *(visible[min(size, len(visible)) - 1] for size in sizes)]
        return (
            "".join(line[start:end] + mark for (start, end), mark in zip(pairwise(ends), marks, strict=True))
            + line[ends[-1] :]
        )
