"""What a finished hypothesis pays, beside its own improbability. Each cost has a `decode.*` weight."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from datamodules.statistics.style_odds import StyleOdds
from lightning_modules.decoding.guard import letters_astray, words_changed
from lightning_modules.decoding.kv_cache import Tokens
from lightning_modules.decoding.trust.support import Support
from lightning_modules.model_folder import StyleModel
from restyle_text.words import LETTERS, WHOLE_WORD, WORD_OR_MARKS

_DOUBT = 4.0  # nats for each nat of -log P(style | output), at `decode.strength` 1
_HAS_STYLE = 1.0  # log-odds


class Finished(NamedTuple):
    model: StyleModel
    support: Support
    style: int
    text: str
    output: str
    tokens: Tokens  # of the output


def style_doubt(one: Finished) -> float:
    return _DOUBT * one.model.leaning.doubt(one.output, one.style)


def style_left(one: Finished) -> float:
    return sum(one.model.leaning.marks(one.output, 1 - one.style).values())


def content_dropped(leaning: StyleOdds, style: int, text: str, output: str) -> int:
    excused = {word.lower() for word in (*leaning.marks(text, 1 - style), *WORD_OR_MARKS.findall(output))}
    return sum(word not in excused for word in WORD_OR_MARKS.findall(text.lower()))


def oddness(one: Finished) -> float:
    """Only a model that had no pairs has the n-grams for this."""
    return one.model.fluency.oddness(one.tokens, one.style) if one.model.fluency else 0


def coined_words(one: Finished) -> float:
    """Those that neither the input, the corpus nor the vocabulary has, as "Willelly" for "willstelly"."""
    model, text = one.model, one.text

    def is_coined(word: str) -> bool:
        if word in text or word in model.leaning.odds:
            return False
        if model.habits.lowercase and word != word.lower():
            return True
        # A word of the vocabulary is one token, and the end token.
        return word.lower() not in text.lower() and len(model.subwords.encode([f" {word}"])[0]) > 2

    return sum(map(is_coined, LETTERS.findall(one.output)))


def meddling(one: Finished) -> float:
    """Whether it changes a text that already has the style."""
    return one.output != one.text and one.model.leaning.of_text(one.text, one.style) > _HAS_STYLE


def negations_lost(one: Finished) -> float:
    had, has = (one.support.negations(WHOLE_WORD.findall(side)) for side in (one.text, one.output))
    return max(0, had - has)


FEATURES: dict[str, Callable[[Finished], float]] = {
    "coverage": lambda one: letters_astray(one.text, one.output),
    "change_cost": lambda one: words_changed(one.text, one.output),
    "strength": style_doubt,
    "leftover": style_left,
    "dropping": lambda one: content_dropped(one.model.leaning, one.style, one.text, one.output),
    "oddness": oddness,
    "coining": coined_words,
    "meddling": meddling,
    "negation": negations_lost,
}


def in_force(weights: Mapping[str, float], protect: bool) -> dict[str, float]:
    """The features that cost something, and their weights."""
    strength = max(0, weights["strength"])
    used = {name: weights[name] for name in FEATURES} | {"strength": strength}
    # Garbling a word of the other style would hide it from the odds, so pressing harder makes that dearer.
    used["coining"] *= (1 + _DOUBT * strength) * bool(protect or strength)
    used["meddling"] *= protect
    return {name: weight for name, weight in used.items() if weight}
