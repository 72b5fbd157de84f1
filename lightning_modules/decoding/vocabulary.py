"""What a model's tokenizer and tables say of a word: whether it is language, a name, or everyday."""

import re
from functools import cached_property

from lightning_modules.model_folder import StyleModel
from restyle_text.characters import plain
from restyle_text.prose import SLOT, Prose
from restyle_text.words import LETTERS, words_of

_EVERYDAY = 300  # tokens
_LONGEST_LABEL = 3  # words
_RUN_ON = re.compile(r"[A-Za-z][a-z']*(?:\.[A-Z][a-z']*)+")
_LABEL = re.compile(r"[\w\s-]+:?")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")


class Vocabulary:
    def __init__(self, model: StyleModel, style: int) -> None:
        self._model, self._style = model, style
        self.changeable = set(model.habits.changeable[style])

    def knows(self, token: str) -> bool:
        """Whether the corpus treats as language what would be a literal: "on9", "_num_", "home.See"."""
        odds = self._model.leaning.odds
        opens = _RUN_ON.fullmatch(token) and all(f". {word}" in odds for word in token.split(".")[1:])
        return bool(opens) or self._is_replaced(token) or (token in odds and self._model.habits.spaced_marks)

    def copies(self, text: str) -> bool:
        """Whether `text` can be a stand-in."""
        return text not in self.changeable and not self._model.subwords.unspellable(text)

    def spellable(self, prose: Prose) -> Prose:
        """With all that the tokenizer cannot spell carried."""
        text, unspellable = SLOT.sub(" ", prose.text), self._model.subwords.unspellable
        places = [(start, end) for start, end in unspellable(text) if unspellable(plain(text[start:end]))]
        return prose.carrying(places) if places else prose

    def is_label(self, text: str) -> bool:
        """A heading or a cell such as "order status". It is no sentence, and needs no rewriting."""
        words, leaning = words_of(text), self._model.leaning
        return (
            len(text.split()) <= _LONGEST_LABEL
            and bool(self._model.seen and _LABEL.fullmatch(text))
            and not any(word in self._everyday or self._is_replaced(word) for word in words)
            and not leaning.against(text.lower(), self._style)
        )

    def usual_case(self, word: str) -> str:
        """A shouted word as it is usually written, which is the form that the tokenizer finds commonest."""
        lower = word.lower()
        if lower in self._everyday or self._is_replaced(lower) or self._model.habits.lowercase:
            return lower
        forms = [lower, word.title(), word]
        ids = dict(zip(forms, self._model.subwords.encode([f" {form}" for form in forms]), strict=True))
        # Among whole words, a lower id is a commoner one. A word's pieces say nothing by their ids.
        return min(forms, key=lambda form: (len(ids[form]), ids[form][0] if len(ids[form]) == 2 else 0))

    def recased(self, text: str, output: str) -> str:
        """`output` with the acronyms of `text` in their capitals."""
        acronyms = {word for word in _ACRONYM.findall(text) if self.usual_case(word) == word}
        acronyms -= {word.upper() for word in LETTERS.findall(text) if not word.isupper()}
        return LETTERS.sub(lambda word: word[0].upper() if word[0].upper() in acronyms else word[0], output)

    def _is_replaced(self, word: str) -> bool:
        return word in self.changeable or word.lower() in self._model.lexicons[self._style]

    @cached_property
    def _everyday(self) -> set[str]:
        return {self._model.subwords.decode([token]).lower() for token in self._model.seen[:_EVERYDAY]}
