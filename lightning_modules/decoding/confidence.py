"""How sure the generator is of a rewrite, and the rewrite without the edits that it is unsure of."""

import math
from typing import NamedTuple

from datamodules.statistics.word_rates import WordRates
from lightning_modules.decoding.decoder import Candidate
from restyle_text.words import WHOLE_WORD, changes

DOUBTFUL = 0.3  # a rewrite with less confidence should be read before it is sent
_SURE_TOKEN = math.log(0.85)  # label smoothing keeps every token below 0.9, so this much is no doubt at all


class Weighed(NamedTuple):
    text: str
    confidence: float
    doubtful: bool


def weigh(text: str, candidate: Candidate, caution: float, rates: WordRates) -> Weighed:
    """An edit of words whose probability is under `caution` is undone, and makes the rewrite doubtful."""
    output, confidence = candidate.text, _probability(candidate, 0, len(candidate.text))
    old, new = (list(WHOLE_WORD.finditer(side)) for side in (text, output))
    edits = changes([word[0] for word in old], [word[0] for word in new]) if caution else []
    for start, stop, first, last in reversed(edits):
        # An edit reaches from the word before it to the word after it, whose token shows a deletion's odds.
        begins, ends = new[first - 1].end() if first else 0, new[last].start() if new[last:] else len(output)
        if _probability(candidate, begins, ends if first < last else ends + 1) < caution:
            was = text[old[start - 1].end() if start else 0 : old[stop].start() if old[stop:] else len(text)]
            closing = (
                candidate.text[new[-1].end() :]
                if new and not new[last:] and (was or "a")[-1].isalnum()
                else ""
            )
            opening = was[:1].upper() if not first and candidate.text[:1].isupper() else was[:1]
            output = output[:begins] + opening + was[1:] + closing + output[ends:]
    return Weighed(output, confidence, output != candidate.text or confidence < DOUBTFUL)


def _probability(candidate: Candidate, start: int, end: int) -> float:
    """That of the tokens which touch these characters. The end token counts at the end of the text."""
    touching = (
        p for first, last, p in candidate.marks if first < end and start < last or first == last <= end
    )
    return math.exp(sum(min(0, log_prob - _SURE_TOKEN) for log_prob in touching))
