"""Choosing a trained model's decoding weights on the validation pairs, by BLEU and by its guide, if any."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from datamodules.corpus import Corpus
from experiments.style.config import StyleExperiment
from lightning_modules.config import DecodeConfig
from lightning_modules.decoding.beam import Written
from lightning_modules.decoding.decoder import Decoder
from lightning_modules.decoding.rewriter import Rewriter
from lightning_modules.model_folder import TUNED, StyleModel
from lightning_modules.self_training.guide import guide_for
from restyle_io.atomic import write_json
from restyle_io.messages import say
from scorers.bleu import sacre_bleu
from scorers.coordinate_search import coordinate_search

_TRIED = {
    "length_penalty": (0.0, 1.0, 2.0, 3.0, 5.0),
    "fidelity": (0.15, 0.3, 0.6),
    "coverage": (0.0, 0.2, 0.5),
    "dropping": (0.0, 0.5, 1.0),
    "change_cost": (0.0, 0.5, 1.0),
    "leftover": (0.0, 1.5, 4.0),
}
# By BLEU alone these would choose the smallest edits, which readers find no better.
_GUIDED = ("dropping", "change_cost", "leftover")
_MOST, _FEWEST = 400, 50  # sentences; on fewer, the choice would be noise
_WORTHWHILE = 0.1  # points


class _Remembering(Decoder):
    """Of the tuned weights, only `fidelity` and `leftover` call for a new search."""

    def __init__(self, model: StyleModel, config: DecodeConfig) -> None:
        super().__init__(model, config)
        self._found: dict[tuple[str, float, float], list[Written]] = {}

    def search(self, texts: Sequence[str], style: int) -> list[list[Written]]:
        keys = [(text, self.weights["fidelity"], self.weights["leftover"]) for text in texts]
        new = [key for key in keys if key not in self._found]
        self._found.update(zip(new, super().search([text for text, *_ in new], style), strict=True))
        return [self._found[key] for key in keys]


def tune_decoding(config: StyleExperiment, corpus: Corpus, model: Path) -> None:
    """Tune each weight that `config` leaves unset, one after another, and save them with the model."""
    valid = corpus.valid[0]
    saved = json.loads((model / TUNED).read_bytes()) if (model / TUNED).exists() else {}
    unset = [key for key in _TRIED if getattr(config.decode, key) is None and key not in saved]
    if not (unset and valid.references) or len(valid.inputs) < _FEWEST:
        return
    guide = guide_for(config.train, corpus)
    if not (unset := [key for key in unset if guide or key not in _GUIDED]):
        return
    decoder, step = _Remembering.load(model, config.decode, config.device), max(1, len(valid.inputs) // _MOST)
    rewriter, inputs = Rewriter(decoder), valid.inputs[::step][:_MOST]
    references = [
        list(map(decoder.model.habits.conform, column[::step][:_MOST])) for column in valid.references
    ]

    def merit(weights: dict[str, float]) -> float:
        """BLEU alone would have a model keep whatever it is unsure of, or cut it out and leave a hole."""
        decoder.weights = weights
        outputs = rewriter.rewrite(inputs)
        return sacre_bleu(outputs, references).value + (guide.approval(inputs, outputs, 1) if guide else 0)

    say(f"Tuning the decoding on {len(inputs):,} validation sentences.")

    def values_of(key: str) -> Callable[[dict[str, float]], Iterable[dict[str, float]]]:
        return lambda best: (best | {key: value} for value in _TRIED[key])

    best, _ = coordinate_search(decoder.weights, map(values_of, unset), merit, _WORTHWHILE)
    say(f"Chose {', '.join(f'decode.{key}={best[key]}' for key in unset)}.")
    write_json(model / TUNED, saved | {key: best[key] for key in unset})
