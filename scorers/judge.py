"""The word judge: logistic regression on TF-IDF word 1-2-grams. It takes no part in training or decoding."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from restyle_io.atomic import write_text
from restyle_io.errors import UserError
from restyle_io.lines import are_lower_cased
from scorers.measurement import Measurement, ratio
from scorers.tokens import neutral_tokens, sacre_tokenizer, tokens

_FEW_SENTENCES = 200  # below this, features seen only once are kept too


@dataclass
class Judge:
    styles: list[str]
    lowercase: bool
    terms: list[str]
    idf: list[float]
    weights: list[float]
    bias: float
    unspaced: bool = False  # its words are characters

    @classmethod
    def train(cls, styles: Sequence[str], sides: Sequence[Sequence[str]]) -> "Judge":
        text = [*sides[0], *sides[1]]
        # Letter case is evidence of style, unless the corpus has none.
        lowercase, unspaced = are_lower_cased(text), sacre_tokenizer(text[:: 1 + len(text) // 1000]) != "13a"
        vectorizer = _vectorizer(lowercase, unspaced, min_df=1 if len(text) < _FEW_SENTENCES else 2)
        model = LogisticRegression(C=10, solver="liblinear", class_weight="balanced", random_state=0)
        model.fit(vectorizer.fit_transform(text), [0] * len(sides[0]) + [1] * len(sides[1]))
        terms = vectorizer.get_feature_names_out()
        idf = vectorizer.idf_.round(4)
        weights = model.coef_[0].round(4)
        return cls(
            list(styles),
            lowercase,
            terms.tolist(),
            idf.tolist(),
            weights.tolist(),
            float(model.intercept_[0]),
            unspaced,
        )

    def accuracy(self, lines: Sequence[str], styles: Sequence[str]) -> Measurement:
        """The percentage of lines judged to be in their wanted style. A blank line is in neither."""
        if unknown := set(styles) - set(self.styles):
            raise UserError(f"The judge knows {' and '.join(self.styles)}, not {unknown.pop()}.")
        vectorizer = _vectorizer(self.lowercase, self.unspaced, vocabulary=self.terms)
        vectorizer.idf_ = np.array(self.idf)
        second = vectorizer.transform(lines) @ np.array(self.weights) + self.bias > 0
        right = [
            bool(line.strip()) and self.styles[int(found)] == wanted
            for line, found, wanted in zip(lines, second, styles, strict=True)
        ]
        digest = hashlib.sha256(np.array(self.weights).tobytes()).hexdigest()[:8]
        return ratio(
            right, 1, f"judge:tfidf-lr-{digest}|case:{'lc' if self.lowercase else 'mixed'}|tok:neutral"
        )

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(asdict(self), ensure_ascii=False))

    @classmethod
    def load(cls, path: Path) -> "Judge":
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            raise UserError(
                f"{path} is missing or damaged. A finished style run has its judge there."
            ) from None


def _vectorizer(lowercase: bool, unspaced: bool, **settings: object) -> TfidfVectorizer:
    return TfidfVectorizer(
        tokenizer=tokens if unspaced else neutral_tokens,
        token_pattern=None,
        lowercase=lowercase,
        ngram_range=(1, 2),
        **settings,
    )
