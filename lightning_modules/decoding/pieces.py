"""Cutting lines into pieces that a model can take, and trying each until an output is whole."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from lightning_modules.decoding.decoder import Candidate, Decoder
from lightning_modules.decoding.guard import Guard, pads
from lightning_modules.decoding.trust.confidence import Caution, Weighed
from lightning_modules.decoding.vocabulary import Vocabulary
from restyle_text.glossary import Glossary
from restyle_text.names import names_and_numbers
from restyle_text.prose import Prose, read_line, read_verbatim
from restyle_text.sentences import halve, split_sentences
from restyle_text.stand_ins import StandIns
from restyle_text.words import WORD, words_of

Ranking = list[Weighed]  # whole outputs, best first


@dataclass(frozen=True)
class Piece:
    """A part of a line that goes through the model."""

    prose: Prose
    opens: bool = True  # it starts a sentence
    closes: bool = True  # it ends one


Plan = list[str | Weighed | Piece]
"""Pieces between strings that stay as they are. A `Weighed` stays because no model could take it."""


class Pieces:
    def __init__(
        self,
        decoder: Decoder,
        vocabulary: Vocabulary,
        caution: Caution,
        style: int,
        strength: float | None,
        nbest: int,
    ) -> None:
        self.decoder, self.vocabulary, self.conventions = decoder, vocabulary, decoder.model.habits
        self.style, self.strength, self.nbest, self.protect = style, strength, nbest, decoder.config.protect
        self.caution, self.guard = caution, Guard(vocabulary.changeable, self.protect)
        self._reading = cache(self._read)  # a piece is read to be measured, and again to be rewritten
        limit = decoder.model.generator.longest // 2  # which leaves room for a longer output
        self.usual, self.most = (
            min(tokens, limit) if self.protect else limit
            for tokens in (self.conventions.usual_tokens, self.conventions.most_tokens)
        )

    def plan(self, line: str, glossary: Glossary | None) -> Plan:
        knows, plan = self.vocabulary.knows, Plan()
        for part in (
            read_line(line, glossary, knows, False) if self.protect else read_verbatim(line, glossary)
        ):
            if isinstance(part, str):
                plan.append(part)
            else:
                prose = self.vocabulary.spellable(part)
                plan += self._parts(prose) if self._is_within(prose, self.usual) else self._sentences(prose)
        return plan

    def rewrite(self, pieces: Sequence[Piece]) -> dict[Piece, Ranking]:
        """Where no output is whole, go sentence by sentence. A sentence that still fails has none."""
        done = self._rewrite_whole(pieces)
        plans = {piece: self._sentences(piece.prose) for piece, ranking in done.items() if not ranking}
        sentences = {piece: [p for p in plan if isinstance(p, Piece)] for piece, plan in plans.items()}
        several = [piece for piece in plans if len(sentences[piece]) > 1]
        again = self._rewrite_whole([sentence for piece in several for sentence in sentences[piece]])
        return done | {piece: joined(plans[piece], again) for piece in several}

    def _sentences(self, prose: Prose) -> Plan:
        return [
            part for sentence in prose.divided(split_sentences(prose.text)) for part in self._parts(sentence)
        ]

    def _parts(self, prose: Prose, opens: bool = True, closes: bool = True) -> Plan:
        if not prose.has_words:
            return [str(prose)]
        if self._is_within(prose, self.most):
            return [Piece(prose, opens, closes)]
        if len(halves := prose.divided(halve(prose.text))) == 1:
            return [_held(prose)]
        first, space, second = halves
        return [*self._parts(first, opens, False), space.text, *self._parts(second, False, closes)]

    def _is_within(self, prose: Prose, tokens: int) -> bool:
        """Counting words first spares a long line from being tokenised again at each cut."""
        if len(prose.carried) > tokens or next(islice(WORD.finditer(prose.text), tokens, None), None):
            return False
        return len(self.decoder.encode(self._reading(prose).text)) <= tokens

    def _read(self, prose: Prose, numbers: bool = False) -> StandIns:
        return StandIns(prose, self._tidy, self.vocabulary.copies, numbers, self.conventions.lowercase)

    def _tidy(self, text: str) -> str:
        text = self.conventions.conform(text)
        return self.conventions.calm(text, self.style, self.vocabulary.usual_case) if self.protect else text

    def _rewrite_whole(self, pieces: Sequence[Piece]) -> dict[Piece, Ranking]:
        """What the best output lost gets a second try as plain numbers, which models copy best."""
        readings = {piece: self._reading(piece.prose) for piece in pieces}
        done, retries = {}, dict[Piece, StandIns]()
        for piece, found in self._search(readings):
            done[piece] = self._ranking(piece, readings[piece], found)
            if found and not done[piece]:
                retry = self._reading(self._carrying_lost(readings[piece], found[0].text), numbers=True)
                retries |= {piece: retry} if retry.text != readings[piece].text else {}
        return done | {
            piece: self._ranking(piece, retries[piece], its) for piece, its in self._search(retries)
        }

    def _carrying_lost(self, reading: StandIns, output: str) -> Prose:
        prose, lost = reading.prose.carrying(reading.emptied(output)), self.guard.lost(reading.text, output)
        return prose.carrying(
            (span.start, span.end) for span in names_and_numbers(prose.text) if span.text in lost
        )

    def _search(self, readings: Mapping[Piece, StandIns]) -> Iterator[tuple[Piece, list[Candidate]]]:
        texts = list(dict.fromkeys(reading.text for reading in readings.values()))
        found = dict(zip(texts, self.decoder.candidates(texts, self.style, self.strength), strict=True))
        return ((piece, found[reading.text]) for piece, reading in readings.items())

    def _ranking(self, piece: Piece, reading: StandIns, found: Sequence[Candidate]) -> Ranking:
        text, ranking = reading.text, list(islice(self._whole_outputs(piece, reading, found), self.nbest))
        if self.protect and piece.opens and piece.closes and self.vocabulary.is_label(text):
            # A word that the tokenizer lacks may be a misspelling, which the model can mend.
            best = found[0].text if found else text
            if self.vocabulary.has_words(text) or pads(text, best) or words_of(text) == words_of(best):
                return [Weighed(str(piece.prose), 1.0)]
        return ranking

    def _whole_outputs(
        self, piece: Piece, reading: StandIns, found: Sequence[Candidate]
    ) -> Iterator[Weighed]:
        text = reading.text
        written = self.conventions.conform(reading.plain)  # a shout's names are only guesses
        for candidate in found:
            weighed = self.caution.weigh(text, candidate)
            output = self.vocabulary.recased(text, weighed.text) if self.protect else weighed.text
            if self.guard.is_whole(written, output) and (
                restored := reading.restore(_fit(piece, text, output))
            ):
                yield weighed._replace(text=restored)


def joined(plan: Plan, done: Mapping[Piece, Ranking]) -> Ranking:
    """A line's outputs: the best of every piece, then the second best of every piece that has one, and so on.

    It is as sure as its least sure piece.
    """

    def ranking(part: str | Weighed | Piece) -> Ranking:
        if isinstance(part, Piece):
            return done[part] or [_held(part.prose)]
        return [Weighed(part, 1.0) if isinstance(part, str) else part]

    rankings, outputs = list(map(ranking, plan)), dict[str, Weighed]()
    for rank in range(max(map(len, rankings))):
        texts, confidences = zip(*(its[rank if rank < len(its) else 0] for its in rankings), strict=True)
        outputs.setdefault(text := "".join(texts), Weighed(text, min(confidences)))
    return list(outputs.values())


def _held(prose: Prose) -> Weighed:
    return Weighed(str(prose), 0.0)


def _fit(piece: Piece, text: str, output: str) -> str:
    """The model takes any piece for a sentence. Undo the capital and full stop that it adds at a cut."""
    if not piece.opens and text[0].islower() and not re.match(r"I\b", output):
        output = output[0].lower() + output[1:]
    if not piece.closes and output[-1] in ".?!" and text[-1] not in ".?!":
        output = output.rstrip(".?! ") + (text[-1] if text[-1] in ",;:" else "")
    return output
