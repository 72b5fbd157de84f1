"""BLEU in its variants, and chrF.

Throughout, `references[r][i]` is reference r of `outputs[i]`. A blank is no reference, and a line that has
none is not scored.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from restyle_io.errors import UserError
from scorers.measurement import Measurement, ratio
from scorers.tokens import characters_apart, sacre_tokenizer, tokens

Lines = Sequence[str]
# Words whose full stop the trained English Punkt model behind `word_tokenize` usually leaves attached.
_ABBREVIATIONS = "mr mrs ms dr prof jr sr st vs inc co corp ltd a.m p.m u.s u.k"


class Counts:
    """A sacreBLEU metric, line by line. Its own significance tests use its private methods in this way."""

    def __init__(self, metric: Any, references: Sequence[Lines], prepare: Callable[[str], str] = str) -> None:
        self._metric, self._prepare = metric, prepare
        self._given = [[line for line in lines if line.strip()] for lines in zip(*references, strict=True)]
        sizes = set(map(len, self._given)) - {0}
        metric.num_refs = sizes.pop() if len(sizes) == 1 else -1
        self.signature = str(metric.get_signature())
        self._nothing = [0] * len(
            metric._compute_segment_statistics("", metric._extract_reference_info([""]))
        )

    def reference(self, row: int) -> dict[str, Any] | None:
        given = list(map(self._tokenised, self._given[row]))
        return self._metric._extract_reference_info(given) if given else None

    def statistics(self, row: int, output: str) -> list[int]:
        if reference := self.reference(row):
            return list(self._metric._compute_segment_statistics(self._tokenised(output), reference))
        return self._nothing

    def from_statistics(self, sums: np.ndarray) -> float:
        return _score(self._metric, sums)

    def measurement(self, outputs: Lines) -> Measurement:
        rows = [self.statistics(*line) for line in zip(range(len(self._given)), outputs, strict=True)]
        by_line = copy(self._metric)
        by_line.effective_order = True  # or a line of three words would always score 0
        return Measurement(
            np.array(rows, float), self.from_statistics, self.signature, partial(_score, by_line)
        )

    def _tokenised(self, line: str) -> str:
        return str(self._metric._preprocess_segment(self._prepare(line)))


def _score(metric: Any, sums: np.ndarray) -> float:
    return min(100.0, float(metric._compute_score_from_stats(sums.tolist()).score))


def sacre_metric(references: Sequence[Lines], lowercase: bool = False, tokenize: str | None = None) -> BLEU:
    """By default, with the tokeniser for the references' script."""
    try:
        return BLEU(lowercase, tokenize=tokenize or sacre_tokenizer(list(chain(*references))))
    except KeyError:
        raise UserError(
            f"{tokenize} is not one of sacreBLEU's tokenisers: {', '.join(BLEU.TOKENIZERS)}."
        ) from None
    except (ImportError, RuntimeError) as error:  # it says which package the tokeniser needs
        raise UserError(" ".join(str(error).split())) from None


def sacre_bleu(
    outputs: Lines, references: Sequence[Lines], lowercase: bool = False, tokenize: str | None = None
) -> Measurement:
    return Counts(sacre_metric(references, lowercase, tokenize), references).measurement(outputs)


def chrf(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    return Counts(CHRF(), references).measurement(outputs)


def normalised_bleu(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """Blind to letter case and to whether either side is tokenised."""
    counts = Counts(BLEU(lowercase=True, tokenize="none"), references, lambda line: " ".join(tokens(line)))
    return replace(counts.measurement(outputs), signature=counts.signature.replace("tok:none", "tok:neutral"))


def nltk_bleu(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """NLTK's `corpus_bleu`, cased and unsmoothed, over `word_tokenize`'s tokens (Section 4.3).

    It is sacreBLEU's count, except that NLTK gives a line too short for an order one unmatched n-gram. Text
    without spaces has no words for NLTK to find, and goes by sacreBLEU's tokens.
    """
    tokenizer = sacre_tokenizer(list(chain(*references)))
    spaced = tokenizer == "13a"
    metric = BLEU(tokenize="none" if spaced else tokenizer, smooth_method="none")
    counts = Counts(metric, references, word_tokenizer() if spaced else str)
    measured = counts.measurement(outputs)
    if not spaced:
        return measured
    scored = measured.statistics[:, 1] > 0
    measured.statistics[scored, -4:] = measured.statistics[scored, -4:].clip(min=1)
    signature = (
        f"{counts.signature.partition('|')[0]}|case:mixed|tok:nltk-word+punkt-untrained+abbreviations"
        f"|smooth:none|nltk:{version('nltk')}"
    )
    return replace(measured, signature=signature)


@cache
def word_tokenizer() -> Callable[[str], str]:
    """`word_tokenize`'s two steps, with a list of abbreviations in place of the Punkt model it downloads."""
    from nltk.tokenize import NLTKWordTokenizer, punkt  # takes a second

    parameters = punkt.PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    sentences, words = punkt.PunktSentenceTokenizer(parameters), NLTKWordTokenizer()
    return lambda line: " ".join(chain.from_iterable(map(words.tokenize, sentences.tokenize(line))))


def li_bleu(outputs: Lines, references: Lines, known: Collection[str] | None = None) -> Measurement:
    """Li et al.'s (2018) mean sentence BLEU, as in Table 5. Tokens not in `known` drop out."""

    def split(line: str) -> list[str]:
        return [token for token in characters_apart(line).split() if known is None or token in known]

    scored = np.array([bool(line.strip()) for line in references])
    each = [_li_sentence(split(a), split(b)) for a, b in zip(outputs, references, strict=True)]
    signature = f"nrefs:1|case:mixed|tok:spaces|mean:sentence|words:{len(known) if known else 'all'}"
    return ratio(scored * each, scored, signature)


def _li_sentence(output: list[str], reference: list[str]) -> float:
    if not output:
        return 0.0
    log_precision = 0.0
    for order in range(1, min(4, len(output)) + 1):
        ours, theirs = (
            Counter(zip(*(side[i:] for i in range(order)), strict=False)) for side in (output, reference)
        )
        matched = sum(min(count, theirs[gram]) or 1e-9 for gram, count in ours.items())
        log_precision += math.log(matched / ours.total()) / 4
    # Their brevity penalty divides integers, so it starts only when the output is under half as long.
    shortfall = (len(reference) - len(output)) // len(output)
    return math.exp(log_precision + min(0, 1 - shortfall))
