"""Training, tuning and saving a finite-state translator."""

import math
import shutil
import time
from collections.abc import Collection

import numpy as np

from datamodules.corpus import Corpus, EvalSet
from experiments.run_folder import Metrics, RunFolder
from experiments.tracking import Tracker
from experiments.translation_config import TranslationExperiment
from experiments.translation_data import Prepared
from experiments.translation_scoring import LowercaseBleu, cross_validate, score_split
from fst import store
from fst.arpa import write_arpa
from fst.config import Decoding
from fst.openfst import write_openfst
from fst.system import System
from fst.train import train
from fst.tune import modes, tune
from restyle_io.atomic import atomic_path
from restyle_io.lines import write_lines
from restyle_io.messages import say

_MOST_TUNING_SENTENCES = 1000


def train_and_score(
    config: TranslationExperiment, corpus: Corpus, prepared: Prepared, folder: RunFolder, tracker: Tracker
) -> Metrics:
    minutes = config.train.max_minutes
    deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
    say(f"Aligning {len(prepared.sources):,} pairs.")
    bitext = prepared.aligned(config.seed)
    sides = {start.permutes_source for start in modes(config.decode.given())}

    def train_on(chosen: np.ndarray, sides: Collection[bool]) -> System:
        return train(
            bitext.select(np.flatnonzero(chosen)), prepared.languages, config.model, sides, prepared.lm
        )

    valid, is_training_pair = corpus.valid[0], prepared.valid_rows < 0
    system = train_on(is_training_pair, sides)
    scores = _tune(config, system, valid, deadline, tracker)
    best = next(iter(scores))
    metrics: Metrics = {"train/pairs": int(is_training_pair.sum()), "train/overlong_pairs": prepared.overlong}
    metrics |= {f"tune/{decoding.reorder}/lowercase_bleu": score for decoding, score in scores.items()}
    metrics |= {f"decode/{key}": value for key, value in best._asdict().items()}
    metrics |= score_split(system, best, "valid", [valid], folder.outputs)

    if config.train.valid_weight:
        say(f"Adding the validation pairs with weight {config.train.valid_weight:g}, and cross-validating.")
        outputs = cross_validate(
            valid,
            config.train.folds,
            config.seed,
            best,
            lambda rows: train_on(~np.isin(prepared.valid_rows, rows), [best.permutes_source]),
        )
        write_lines(folder.outputs / "cross-validation.txt", outputs)
        bleu = LowercaseBleu(valid.references, prepared.languages.target_tokenizer)
        metrics["cross-validation/lowercase_bleu"] = bleu(outputs)
        system = train_on(np.ones_like(is_training_pair), sides)

    _save(system, list(scores), folder)
    return metrics | score_split(system, best, "test", corpus.test, folder.outputs)


def _tune(
    config: TranslationExperiment, system: System, valid: EvalSet, deadline: float, tracker: Tracker
) -> dict[Decoding, float]:
    spread = slice(None, None, math.ceil(len(valid.inputs) / _MOST_TUNING_SENTENCES))
    inputs = valid.inputs[spread]
    bleu = LowercaseBleu([column[spread] for column in valid.references], system.languages.target_tokenizer)
    say(f"Tuning on {len(inputs):,} sentences.")

    def score(decoding: Decoding) -> float:
        value = bleu(system.best(inputs, decoding))
        tracker.log({f"tune/{decoding.reorder}/trial_bleu": value})
        return value

    scores = tune(score, config.decode.given(), deadline)
    say(
        "Reordering: "
        + ", ".join(f"{decoding.reorder} {value:.1f}" for decoding, value in scores.items())
        + "."
    )
    return scores


def _save(system: System, tuned: list[Decoding], folder: RunFolder) -> None:
    source, target = system.languages.source_words, system.languages.target_words
    shutil.rmtree(folder.model, ignore_errors=True)  # left by an attempt that stopped while scoring
    with atomic_path(folder.model) as model:
        store.save(system, tuned, model)
        write_openfst(model / "T.fst", system.transducers[tuned[0].permutes_source], source, target)
        write_arpa(model / "lm.arpa", system.lm, target)
