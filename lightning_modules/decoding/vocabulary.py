"""What a model's tokenizer and tables say of a word: whether it is language, a name, or everyday."""

import re
from functools import cached_property

from lightning_modules.model_folder import StyleModel
from restyle_text.characters import plain
from restyle_text.literals import literal_spans
from restyle_text.prose import SLOT, Prose
from restyle_text.words import LETTERS, words_of

_EVERYDAY, _COMMON = 300, 2000  # tokens
_RUNS_ON = 0.02  # the share of a corpus's edits that part a word from the mark before it
_COMMONER = 3  # how many times lower its id must be, for a capitalised form to be the usual one
_LONGEST_LABEL = 3  # words
_STOP = re.compile(r"(?<=\w)\.(?!(?:com?|net|org|info|app|docs?|txt|log|zip|sg|us|uk)\b)(\w+)")
_LABEL = re.compile(r"[\w\s-]+:?")
_ACRONYM = re.compile(r"\b[A-Z]{2,6}\b")


class Vocabulary:
    def __init__(self, model: StyleModel, style: int) -> None:
        self._model, self._style = model, style
        self.changeable = set(model.habits.changeable[style])

    def knows(self, token: str) -> bool:
        """Whether the corpus treats as language what would be a literal: "on9", "_num_", "home.call"."""
        if self._is_replaced(token) or (
            self._model.habits.spaced_marks and token in self._model.leaning.odds
        ):
            return True

        def parted(stop: re.Match[str]) -> str:
            is_word = stop[1].istitle() or stop[1].lower() in self._common or self._is_replaced(stop[1])
            return f". {stop[1]}" if is_word else stop[0]

        return (
            self._runs_on and "." in token and not literal_spans(_STOP.sub(parted, token), self._is_replaced)
        )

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

    def has_words(self, text: str) -> bool:
        """Whether each word of `text` is one token."""
        spaced = [f" {word}" for word in LETTERS.findall(text)]
        return all(len(ids) == 2 for ids in self._model.subwords.encode(spaced))  # with the end token

    def usual_case(self, word: str) -> str:
        """A shouted word as it is usually written, which is the form that the tokenizer finds commonest."""
        lower = word.lower()
        if lower in self._everyday or self._is_replaced(lower) or self._model.habits.lowercase:
            return lower
        forms = [lower, word.title(), word]
        ids = dict(zip(forms, self._model.subwords.encode([f" {form}" for form in forms]), strict=True))

        def rarity(form: str) -> tuple[int, int]:
            """A lower id is a commoner word. A word's pieces say nothing by their ids."""
            first, *more = ids[form][:-1]
            return len(more), 0 if more else first * (1 if form == lower else _COMMONER)

        return min(forms, key=rarity)

    def recased(self, text: str, output: str) -> str:
        """`output` with the acronyms of `text` in their capitals."""
        acronyms = {word for word in _ACRONYM.findall(text) if self.usual_case(word) == word}
        acronyms -= {word.upper() for word in LETTERS.findall(text) if not word.isupper()}
        return LETTERS.sub(lambda word: word[0].upper() if word[0].upper() in acronyms else word[0], output)

    def _is_replaced(self, word: str) -> bool:
        return word in self.changeable or word.lower() in self._model.lexicons[self._style]

    def _words(self, count: int) -> set[str]:
        return {self._model.subwords.decode([token]).lower() for token in self._model.seen[:count]}

    @cached_property
    def _everyday(self) -> set[str]:
        return self._words(_EVERYDAY)

    @cached_property
    def _common(self) -> set[str]:
        return self._words(_COMMON)

    @cached_property
    def _runs_on(self) -> bool:
        """Its writers often leave out the space after a full stop, so a dot need not make a file name."""
        edits = self._model.edits[self._style]
        return sum(old[0].isalpha() and new[:1] == " " for old, new in edits.items()) > _RUNS_ON * len(edits)
