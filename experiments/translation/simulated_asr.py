"""Input like a speech recogniser's, made from text. Its errors are random, where a real one's sound alike."""

import random
from collections.abc import Sequence

from fst.surface.tokens import Tokenizer
from maxent.punctuation.model import without_marks

ERROR_RATE = 0.25  # the slides' recogniser has a word error rate of 25.2%
_ERRORS = {"substitution": 0.6, "deletion": 0.2, "insertion": 0.2}


def simulate(lines: Sequence[str], tokenizer: Tokenizer, seed: int) -> list[str]:
    """With no case or punctuation, and with errors. Wrong tokens are drawn from the lines themselves."""
    rng, sentences = random.Random(seed), [without_marks(tokenizer(line))[0] for line in lines]
    tokens = [token for sentence in sentences for token in sentence]

    def heard(token: str) -> list[str]:
        if rng.random() >= ERROR_RATE:
            return [token]
        [error] = rng.choices(list(_ERRORS), list(_ERRORS.values()))
        wrong = next((other for other in rng.choices(tokens, k=20) if other != token), token)
        return {"substitution": [wrong], "deletion": [], "insertion": [token, wrong]}[error]

    return [" ".join(word for token in sentence for word in heard(token)) for sentence in sentences]
