"""What two small pretrained models make of a rewrite. They steer training, so neither is a judge."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from rapidfuzz.distance import LCSseq
from sklearn.linear_model import LogisticRegression

from datamodules.corpus import Corpus
from lightning_modules.config import TrainConfig
from lightning_modules.hardware import decoding_precision
from lightning_modules.kernels.int8_linear import quantise_products
from lightning_modules.lifecycle.preparation import styled_text
from restyle_io.messages import say
from scorers.neural.fluency import LANGUAGE_MODEL, start_token, unigram_log_probs
from scorers.neural.loading import Pretrained, centre_logits, read
from scorers.neural.models import Unavailable
from scorers.neural.surface import formless

# A logistic fit of audit labels on validation text, which was much the same for reviews and toxic comments.
_DOUBT, _DRIFT, _SEAM = 1.1, 3.0, 0.35
_LESSONS = 1000  # sentences a style
_C = 0.03  # for vectors whose coordinates have a variance of one
_EXPECTED = 2.0  # nats that a token gains from a context which suits it


class Guide:
    """Its costs are what a rewrite loses in the log-odds of being sound."""

    def __init__(self, config: TrainConfig, sides: Sequence[Sequence[str]]) -> None:
        self._encoder, self._lm = (
            _loaded("AutoModel", config.guide_encoder),
            _loaded(LANGUAGE_MODEL, config.guide_lm),
        )
        self._alone = unigram_log_probs(self._lm)
        self._known_vectors, self._known_seams = dict[str, np.ndarray](), dict[tuple[str, str], float]()
        count = min(_LESSONS, *map(len, sides))
        first, second = (self._vectors(random.Random(0).sample(side, count)) for side in sides)
        both = np.vstack((first, second))
        self._centre, self._spread = both.mean(0), both.std(0).mean() + 1e-9
        self._probe = LogisticRegression(C=_C, max_iter=500).fit(
            (both - self._centre) / self._spread, [0] * count + [1] * count
        )
        between = second.mean(0) - first.mean(0)
        self._axis = between / (np.linalg.norm(between) + 1e-9)

    def approval(self, inputs: Sequence[str], outputs: Sequence[str], style: int) -> float:
        """From 0 to 100. Like `j`, it is the mean of a product of style, meaning and fluency.

        A copy earns nothing. Where the styles are hard to tell apart, it would beat most rewrites.
        """
        costs = self.sense_costs(inputs, outputs, style) + self.seam_costs(inputs, outputs)
        changed = [formless(before) != formless(after) for before, after in zip(inputs, outputs, strict=True)]
        return float(100 * (np.exp(-costs) * changed).mean())

    def sense_costs(self, inputs: Sequence[str], outputs: Sequence[str], style: int) -> np.ndarray:
        """Style is a linear probe of the encoder's vectors, and meaning is their distance otherwise."""
        before, after = ((self._vectors(side) - self._centre) / self._spread for side in (inputs, outputs))
        doubt = np.logaddexp(0, (1 - 2 * style) * self._probe.decision_function(after))
        moved = after - before
        drift = ((moved**2).sum(1) - (moved @ self._axis) ** 2) / (2 * moved.shape[1])  # 1 if unrelated
        return np.asarray(_DOUBT * doubt + _DRIFT * drift)

    def seam_costs(self, inputs: Sequence[str], outputs: Sequence[str]) -> np.ndarray:
        """How badly the worst of the new tokens, or of those just after an edit, follows from its context.

        A whole sentence's probability would mostly measure its input, and would reward any deletion.
        """
        pairs = list(zip(map(formless, inputs), map(formless, outputs), strict=True))
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._known_seams]:
            with self._own_precision():
                self._known_seams.update(zip(new, self._worst_seams(new), strict=True))
        return _SEAM * np.array([self._known_seams[pair] for pair in pairs])

    def _worst_seams(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        lm = self._lm
        before, after = (lm.encode(side)["input_ids"] for side in zip(*pairs, strict=True))
        places = list(map(seams, before, after))
        prefixes = [
            [start_token(lm), *ids[: max(its, default=0)]] for ids, its in zip(after, places, strict=True)
        ]
        states = lm.run_encoded(
            lambda batch: lm.model.base_model(**batch, use_cache=False).last_hidden_state,
            {"input_ids": prefixes},
        )
        read_at = torch.cat([rows[its] for rows, its in zip(states, places, strict=True)])
        tokens = torch.tensor(
            [ids[at] for ids, its in zip(after, places, strict=True) for at in its], dtype=torch.long
        )
        with torch.inference_mode():  # the output layer is half of the model, so it reads the seams alone
            head = lm.model.get_output_embeddings()
            costs = [
                torch.nn.functional.cross_entropy(head(some).float().cpu(), wanted, reduction="none")
                for some, wanted in zip(read_at.split(256), tokens.split(256), strict=True)
            ]
        faults = np.logaddexp(0, torch.cat(costs).numpy() + self._alone[tokens.numpy()] + _EXPECTED)
        return [its.max(initial=0) for its in np.split(faults, np.cumsum(list(map(len, places)))[:-1])]

    def _own_precision(self) -> torch.autocast:
        """The step that asks may be in mixed precision, which integer products cannot take."""
        return torch.autocast(self._lm.model.device.type, enabled=False)

    def _vectors(self, lines: Sequence[str]) -> np.ndarray:
        shown, known = list(map(formless, lines)), self._known_vectors
        if new := [line for line in dict.fromkeys(shown) if line not in known]:
            with self._own_precision():
                known.update(zip(new, self._encoder.vectors(new), strict=True))
        return np.array([known[line] for line in shown])


def guide_for(config: TrainConfig, corpus: Corpus) -> Guide | None:
    """None if nothing is self-trained, or the models are out of reach."""
    if not (config.self_trained and corpus.train and corpus.unlabeled[0]):
        return None
    try:
        return Guide(config, styled_text(corpus, config))
    except Unavailable as error:
        say(f"{error} Word statistics stand in for it.")
        return None


def seams(before: Sequence[int], after: Sequence[int]) -> list[int]:
    """The places in `after` of each new token, and of the token that follows each edit."""
    edits = (edit for edit in LCSseq.opcodes(before, after) if edit.tag != "equal")
    return sorted({at for edit in edits for at in range(edit.dest_start, min(edit.dest_end + 1, len(after)))})


def _loaded(kind: str, name: str) -> Pretrained:
    pretrained, _ = read(kind, name)
    if decoding_precision("auto", pretrained.model.device) == "int8":
        centre_logits(pretrained.model)
        quantise_products(pretrained.model)
    return pretrained
