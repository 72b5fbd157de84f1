"""Training the models that a MaxEnt system weighs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, TypeVar

from fst import bilanguage
from fst.align import symmetrized
from fst.surface.languages import Languages
from fst.train import Bitext, language_model, train_transducer
from maxent.bag import BagModel, train_bag
from maxent.config import STARTS, MaxentModelConfig
from maxent.models import Models
from maxent.ordering import OrderModel, train_order
from maxent.sequential import SequentialModel, train_sequential
from maxent.system import MaxentSystem
from maxent.word_classes import WordClasses, cluster
from restyle_text.arrays import MARKERS, Ragged
from restyle_text.ngram.model import NgramModel

Model = TypeVar("Model")
_CLASS_LM_ORDER = 6


class Stage(Protocol):
    """Runs one expensive step, or recalls what it gave."""

    def __call__(
        self, name: str, kind: type[Model], make: Callable[..., Model], *arguments: Any
    ) -> Model: ...


def needs_alignment(kind: str) -> bool:
    return kind != "bow-maxent"


def train(
    kind: str,
    bitext: Bitext,
    languages: Languages,
    config: MaxentModelConfig,
    seed: int,
    stage: Stage,
    lm: NgramModel | None = None,
    with_order_model: bool = True,
) -> MaxentSystem:
    sources = bitext.sources
    targets = bitext.targets
    weights = bitext.weights
    size = len(languages.target_words)
    classes = WordClasses(
        cluster(sources, len(languages.source_words), config.word_classes),
        cluster(targets.followed_by(bitext.monolingual), size, config.word_classes),
    )
    class_lm = language_model(bitext, len(MARKERS) + config.word_classes, _CLASS_LM_ORDER, classes.target)
    models = Models(classes, class_lm)
    if "bag_weight" in STARTS[kind]:
        models.bag = stage("bag", BagModel, train_bag, sources, targets, weights, size, config.bag_c)
    if needs_alignment(kind):
        is_joint = "tuple_weight" in STARTS[kind]
        bitext = replace(bitext, alignments=_consistent(bitext.alignments, is_joint))
        models.tuples, text = train_transducer(bitext, languages, config.order if is_joint else 1, False)
        labels = text.values.reshape(len(bitext.alignments), -1)
        problem = (
            sources,
            weights,
            labels,
            models.tuples.first_tuple,
            classes.source,
            config.context,
            config.seq_c,
        )
        models.sequential = stage("sequential", SequentialModel, train_sequential, *problem)
    if models.tuples and with_order_model:
        lengths = sources.lengths.tolist(), targets.lengths.tolist()
        anchors = Ragged.of(map(bilanguage.owners, *lengths, bitext.alignments[0].rows()))
        models.order = stage("order", OrderModel, train_order, sources, targets, anchors, classes, seed)
    return MaxentSystem(languages, lm or language_model(bitext, size, config.lm_order), models)


def _consistent(alignments: list[Ragged], is_joint: bool) -> list[Ragged]:
    """Classifiers that decide alone need one answer to which character of a word writes its translation.

    The two directions disagree on that, and their symmetrised links do not. A joint model keeps neighbours
    in step, so with one the forward direction adds variety.
    """
    if len(alignments) == 1:
        return alignments
    return [symmetrized(*alignments), *alignments[:is_joint]]
