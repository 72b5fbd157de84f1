"""BLEU in its variants, and chrF. Throughout, `references[r][i]` is reference r of `outputs[i]`."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from scorers.measurement import Measurement, flat_scores, ratio
from scorers.tokens import neutral_tokens, word_tokenizer

Lines = Sequence[str]
_CHUNK = 2000  # sentences; sacreBLEU holds every n-gram of the references that it is given


def bleu_scores(outputs: Lines, references: Sequence[Lines]) -> dict[str, Any]:
    """The two BLEU scores that every run reports."""
    return flat_scores({"bleu": sacre_bleu(outputs, references), "nltk_bleu": nltk_bleu(outputs, references)})


def sacre_bleu(
    outputs: Lines, references: Sequence[Lines], lowercase: bool = False, tokenize: str = "13a"
) -> Measurement:
    return _sacre(BLEU(lowercase=lowercase, tokenize=tokenize, force=True), outputs, references)


def chrf(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    return _sacre(CHRF(), outputs, references)


def normalised_bleu(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """Blind to letter case and to whether either side is tokenised."""
    outputs, *references = (
        [" ".join(neutral_tokens(line)) for line in side] for side in (outputs, *references)
    )
    plain = sacre_bleu(outputs, references, lowercase=True, tokenize="none")
    return Measurement(plain.statistics, plain.from_sums, plain.signature.replace("tok:none", "tok:neutral"))


def nltk_bleu(outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """NLTK's `corpus_bleu`, cased and unsmoothed, over `word_tokenize`-like tokens (Section 4.3).

    It is sacreBLEU's count, except that NLTK gives a line too short for an order one unmatched n-gram.
    """
    tokenize = word_tokenizer()
    tokenized = {line: " ".join(tokenize(line)) for line in {*outputs}.union(*references)}
    outputs, *references = ([tokenized[line] for line in side] for side in (outputs, *references))
    counts = _sacre(BLEU(tokenize="none", smooth_method="none", force=True), outputs, references)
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


def _sacre(metric: Metric, outputs: Lines, references: Sequence[Lines]) -> Measurement:
    """sacreBLEU's own significance tests use these two methods in the same way."""
    rows = []
    for start in range(0, len(outputs), _CHUNK):
        part = slice(start, start + _CHUNK)
        rows += metric._extract_corpus_statistics(outputs[part], [lines[part] for lines in references])
    return Measurement(
        np.array(rows, dtype=float),
        lambda sums: float(metric._compute_score_from_stats(sums.tolist()).score),
        str(metric.get_signature()),
    )
