"""Training, tuning and saving a translator of any kind."""

import math
import shutil
import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.corpus import Corpus
from experiments.runs.folder import Metrics, RunFolder
from experiments.runs.tracking import Tracker
from experiments.translation.cache import Stages
from experiments.translation.config import MaxentExperiment, TranslationSettings
from experiments.translation.data import Prepared
from experiments.translation.pipeline import PUNCTUATION_FILE, Pipeline
from experiments.translation.scoring import LowercaseBleu, cross_validate, score_split
from experiments.translation.tuning import tune_fst, tune_maxent
from fst import store
from fst import train as fst_training
from fst.export.openfst import write_openfst
from fst.system import System, TextSystem
from fst.train import Bitext
from fst.tune import modes
from maxent import system as maxent
from maxent import train as maxent_training
from maxent.config import STARTS
from maxent.neural.joint import JointModel
from maxent.punctuation.model import PunctuationModel, train_punctuation
from maxent.punctuation.punctuator import Punctuator
from maxent.word_classes import WordClasses
from restyle_io.atomic import atomic_path
from restyle_io.integrity import seal
from restyle_io.lines import write_lines
from restyle_io.messages import say
from restyle_text.ngram.arpa import write_arpa

_FEWEST_FOR_JOINT = 2000  # pairs


def train_and_score(
    config: TranslationSettings, corpus: Corpus, prepared: Prepared, folder: RunFolder, tracker: Tracker
) -> Metrics:
    minutes, languages, given = config.train.max_minutes, prepared.languages, config.decode.given()
    deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
    stages = Stages(Path(config.run.shared).expanduser() if config.run.shared else folder.checkpoints)
    bitext = prepared.bitext(config.seed, stages if maxent_training.needs_alignment(config.kind) else None)

    joint: JointModel | None = None

    def train_on(chosen: np.ndarray, settings: dict[str, Any] = given) -> TextSystem:
        pairs = bitext.select(np.flatnonzero(chosen))
        if isinstance(config, MaxentExperiment):
            orders = config.decode.order_weight != 0
            trained = maxent_training.train(
                config.kind, pairs, languages, config.model, config.seed, stages, prepared.lm, orders
            )
            trained.models.joint = joint
            return trained
        sides = {start.permutes_source for start in modes(settings)}
        return fst_training.train(pairs, languages, config.model, sides, prepared.lm)

    valid, is_training_pair = corpus.valid[0], prepared.valid_rows < 0
    metrics: Metrics = {"train/pairs": int(is_training_pair.sum()), "train/overlong_pairs": prepared.overlong}
    system = train_on(is_training_pair)
    if isinstance(system, maxent.MaxentSystem) and "joint_weight" in STARTS[config.kind]:
        # Once, whatever folds follow, since it is most of the work.
        pairs = bitext.select(np.flatnonzero(is_training_pair))
        system.models.joint = joint = _joint_model(config, pairs, system.models.classes, stages, tracker)
        given |= {} if joint else {"joint_weight": 0.0}
    tuned: list[Any]
    if isinstance(system, maxent.MaxentSystem):
        tuned = [tune_maxent(config.kind, system, valid, given, deadline, tracker)]
        metrics |= {f"decode/{key}": getattr(tuned[0], key) for key in STARTS[config.kind]}
    else:
        assert isinstance(system, System)
        tuned = list(scores := tune_fst(system, valid, given, deadline, tracker))
        metrics |= {f"tune/{decoding.reorder}/lowercase_bleu": score for decoding, score in scores.items()}
        metrics |= {f"decode/{key}": value for key, value in asdict(tuned[0]).items()}
    pipeline = Pipeline(system, tuned[0], _punctuator(prepared, stages))
    metrics |= score_split(pipeline, "valid", [valid], folder.outputs)

    if config.train.valid_weight:
        say(f"Adding the validation pairs with weight {config.train.valid_weight:g}, and cross-validating.")

        def without(rows: np.ndarray) -> Pipeline:
            return replace(pipeline, system=train_on(~np.isin(prepared.valid_rows, rows), asdict(tuned[0])))

        outputs = cross_validate(valid, config.train.folds, config.seed, without)
        write_lines(folder.outputs / "cross-validation.txt", outputs)
        bleu = LowercaseBleu(valid.references, languages.target_tokenizer)
        metrics["cross-validation/lowercase_bleu"] = bleu(outputs)
        pipeline.system = train_on(np.ones_like(is_training_pair))

    _save(pipeline, tuned, folder)
    return metrics | score_split(pipeline, "test", corpus.test, folder.outputs)


def _joint_model(
    config: TranslationSettings, pairs: Bitext, classes: WordClasses, stages: Stages, tracker: Tracker
) -> JointModel | None:
    weight = config.decode.given().get("joint_weight")
    if weight == 0 or (weight is None and len(pairs.weights) < _FEWEST_FOR_JOINT):
        return None
    from experiments.translation.joint_model import fit_joint_model  # imports torch

    problem = pairs.sources, pairs.targets, pairs.weights, classes, config.seed
    return stages("joint", JointModel, partial(fit_joint_model, tracker), *problem)


def _punctuator(prepared: Prepared, stages: Stages) -> Punctuator:
    tokenizer, words = prepared.languages.source_tokenizer, prepared.languages.source_words
    # Validation pairs may join the translation model, but the punctuation model is scored on them.
    lines = [line for line, row in zip(prepared.source_lines, prepared.valid_rows, strict=True) if row < 0]
    return Punctuator(
        stages("punctuation", PunctuationModel, train_punctuation, lines, tokenizer, words), tokenizer, words
    )


def _save(pipeline: Pipeline, tuned: list[Any], folder: RunFolder) -> None:
    system, languages = pipeline.system, pipeline.system.languages
    shutil.rmtree(folder.model, ignore_errors=True)  # left by an attempt that stopped while scoring
    with atomic_path(folder.model) as model:
        if isinstance(system, System):
            store.save(system, tuned, model)
            transducer = system.transducers[tuned[0].permutes_source]
            write_openfst(model / "T.fst", transducer, languages.source_words, languages.target_words)
        else:
            assert isinstance(system, maxent.MaxentSystem)
            maxent.save(system, tuned[0], model)
        write_arpa(model / "lm.arpa", system.lm, languages.target_words)
        store.write_arrays(model / PUNCTUATION_FILE, pipeline.punctuator.model)
        seal(model)
