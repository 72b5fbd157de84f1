"""Corpus BLEU with any number of references: sacreBLEU's, and the NLTK BLEU of Chawla and Yang."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sacrebleu.metrics.bleu import BLEU

# Words whose full stop the trained English Punkt model behind `word_tokenize` usually leaves attached.
_ABBREVIATIONS = "mr mrs ms dr prof jr sr st vs inc co corp ltd a.m p.m u.s u.k"


@dataclass(frozen=True)
class Score:
    value: float
    signature: str


def bleu_scores(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Both scores and their signatures, under the keys of `restyle score --json` and `metrics.json`."""
    scores: dict[str, Any] = {}
    for name, score in (
        ("bleu", sacre_bleu(outputs, references)),
        ("nltk_bleu", nltk_bleu(outputs, references)),
    ):
        scores |= {name: score.value, f"{name}_signature": score.signature}
    return scores


def sacre_bleu(
    outputs: Sequence[str],
    references: Sequence[Sequence[str]],
    lowercase: bool = False,
    tokenize: str = "13a",
) -> Score:
    """`references[r][i]` is reference r of `outputs[i]`."""
    metric = BLEU(lowercase=lowercase, tokenize=tokenize, force=True)
    return Score(metric.corpus_score(outputs, references).score, str(metric.get_signature()))


def nltk_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Score:
    """NLTK's `corpus_bleu`, cased and unsmoothed, over `word_tokenize`-like tokens (Section 4.3)."""
    import nltk

    tokenize = word_tokenizer()
    tokenized = [[tokenize(line) for line in lines] for lines in zip(*references, strict=True)]
    hypotheses = [tokenize(line) for line in outputs]
    # With `method0`, the default, an order with no match prints a warning and gives 1e-78 rather than 0.
    value = nltk.translate.bleu_score.corpus_bleu(
        tokenized, hypotheses, smoothing_function=lambda precisions, **_: [p or 1e-300 for p in precisions]
    )
    signature = (
        f"nrefs:{len(references)}|case:mixed|tok:nltk-word+punkt-untrained+abbreviations"
        f"|smooth:none|nltk:{nltk.__version__}"
    )
    return Score(round(100 * float(value), 10), signature)


@cache
def word_tokenizer() -> Callable[[str], list[str]]:
    """`word_tokenize`'s two steps, with a list of abbreviations in place of the Punkt model it downloads."""
    from nltk.tokenize import NLTKWordTokenizer
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    sentences, words = PunktSentenceTokenizer(parameters), NLTKWordTokenizer()
    return lambda line: [word for sentence in sentences.tokenize(line) for word in words.tokenize(sentence)]
