"""BLEU in its variants, and chrF. Throughout, `references[r][i]` is reference r of `outputs[i]`."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from scorers.measurement import Measurement, flat_scores, ratio
from scorers.ngrams import bleu_statistics
from scorers.tokens import neutral_tokens
from scorers.treebank import REMEMBERED, word_tokenizer

Lines = Sequence[str]
_CHUNK = 500  # sentences whose n-grams are held at once


def bleu_scores(outputs: Lines, references: Sequence[Lines]) -> dict[str, Any]:
    """The two BLEU scores that every run reports."""
    return flat_scores({"bleu": sacre_bleu(outputs, references), "nltk_bleu": nltk_bleu(outputs, references)})


def sacre_bleu(outputs: Lines, references: Sequence[Lines], lowercase: bool = False) -> Measurement:
    metric = BLEU(lowercase=lowercase)
    # No rule of the 13a tokeniser reads across a space, so each distinct word goes through it once.
    split = lru_cache(REMEMBERED)(lambda word: [word] if word.isalnum() else metric.tokenizer(word).split())

    def tokenize(line: str) -> list[str]:
        return list(
            chain.from_iterable(map(split, (line.lower() if lowercase else line).rstrip().split(" ")))
        )

    return _bleu(metric, tokenize, outputs, references)


def chrf(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    metric = CHRF()
    rows = [metric._extract_corpus_statistics(ours, theirs) for ours, *theirs in _chunks(outputs, references)]
    return _measurement(metric, rows)


def normalised_bleu(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """Blind to letter case and to whether either side is tokenised."""
    metric = BLEU(lowercase=True, tokenize="none")
    plain = _bleu(metric, lambda line: " ".join(neutral_tokens(line)).lower().split(), outputs, references)
    return Measurement(plain.statistics, plain.from_sums, plain.signature.replace("tok:none", "tok:neutral"))


def nltk_bleu(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """NLTK's `corpus_bleu`, cased and unsmoothed, over `word_tokenize`-like tokens (Section 4.3).

    It is sacreBLEU's count, except that NLTK gives a line too short for an order one unmatched n-gram.
    """
    counts = _bleu(BLEU(tokenize="none", smooth_method="none"), word_tokenizer(), outputs, references)
    counts.statistics[:, -4:] = counts.statistics[:, -4:].clip(min=1)
    signature = (
        f"nrefs:{len(references)}|case:mixed|tok:nltk-word+punkt-untrained+abbreviations"
        f"|smooth:none|nltk:{version('nltk')}"
    )
    return Measurement(counts.statistics, counts.from_sums, signature)


def li_bleu(outputs: Lines, references: Lines, known: Collection[str] | None = None) -> Measurement:
    """Li et al.'s (2018) mean sentence BLEU, as in Table 5. Tokens not in `known` drop out."""

    def tokens(line: str) -> list[str]:
        return [token for token in line.split() if known is None or token in known]

    each = [_li_sentence(tokens(a), tokens(b)) for a, b in zip(outputs, references, strict=True)]
    return ratio(
        each, 1, f"nrefs:1|case:mixed|tok:spaces|mean:sentence|words:{len(known) if known else 'all'}"
    )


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


def _bleu(
    metric: BLEU, tokenize: Callable[[str], list[str]], outputs: Lines, references: Sequence[Lines]
) -> Measurement:
    metric.num_refs = len(references)  # for the signature
    tokenised = ([list(map(tokenize, side)) for side in sides] for sides in _chunks(outputs, references))
    return _measurement(metric, list(map(bleu_statistics, tokenised)))


def _chunks(outputs: Lines, references: Sequence[Lines]) -> Iterator[list[Lines]]:
    for start in range(0, len(outputs), _CHUNK):
        yield [side[start : start + _CHUNK] for side in (outputs, *references)]


def _measurement(metric: Metric, chunks: Sequence[ArrayLike]) -> Measurement:
    """sacreBLEU's own significance tests score summed statistics in the same way."""
    return Measurement(
        np.concatenate(chunks, dtype=float),
        lambda sums: float(metric._compute_score_from_stats(sums.tolist()).score),
        str(metric.get_signature()),
    )
