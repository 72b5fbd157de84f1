"""Log-linear decoding: one weighted sum of features, searched in the two passes of target reordering.

seq-maxent, combined   E = best(perm(n-best(F o tuples)) o LM)
bow-maxent             E = best(perm(BOW(F, threshold)) o LM), where any word may be deleted
"""

from typing import NamedTuple

import numpy as np

from fst.decode import THRESHOLD, pruning
from fst.search.beam import search
from fst.search.compose import Source
from maxent.choose import Chosen, choose_bag, choose_tuples
from maxent.config import LogLinear
from maxent.models import Models, Scored, totals, weigh
from restyle_text.ngram.model import NgramModel, sentence_costs, unigram_costs

LATE_FEATURES = ("lm_weight", "class_lm_weight", "order_weight", "target_jump", "joint_weight")
_RESCORED = 10  # candidates a sentence; more gained nothing
_USUAL_COST = 2.0  # of a word under the joint model. Less this, its feature says little about length.
_MOST_ORDERS = 6
_IN_CONTEXT = 0.7  # a word costs about this share of its cost as a unigram


class Margins(NamedTuple):
    """How much more than the best a candidate may cost at each stage, and still go on."""

    choice: float = np.inf
    order: float = THRESHOLD
    rescoring: float = np.inf


_FOR_ONE = Margins(4, 5, 3)  # when only the best is wanted, these win back the joint model's time


def decode(source: Source, models: Models, lm: NgramModel, weights: LogLinear, nbest: int) -> Scored:
    """Candidates for each sentence, among which are its `nbest` best."""
    if not models.tuples:
        return arrange(choose_bag(source, models, weights), models, lm, weights, weights.beam, nbest)
    margins = _FOR_ONE if nbest == 1 and weights.joint_weight and weights.beam else Margins()
    chosen = choose_tuples(source, models, weights, max(weights.candidates, nbest), margins.choice)
    nbest = max(nbest, _RESCORED) if weights.joint_weight else nbest
    orders = min(nbest, 2 + nbest // 20, _MOST_ORDERS)  # many candidates need only a few orders each
    found = arrange(chosen, models, lm, weights, weights.target_beam, orders, margins.order)
    if not (weights.joint_weight and len(found.owner)):
        return found
    assert models.joint
    weighed = found.weighed(weights)
    owner, words, features = found.select(weighed.within(margins.rescoring, weighed.ranked(nbest)))
    costs = models.joint.costs(source.sentences, owner, words._replace(values=models.known(words.values)))
    return Scored(owner, words, features | {"joint_weight": costs - _USUAL_COST * words.lengths})


def arrange(
    chosen: Chosen,
    models: Models,
    lm: NgramModel,
    weights: LogLinear,
    beam: int,
    nbest: int,
    margin: float = THRESHOLD,
) -> Scored:
    """The second pass: the best orders of each row. The search's tuple model reads word classes here."""
    problems, options = chosen.problems, chosen.problems.options
    options["tuple"] = models.classes.target[models.known(problems.words)]
    options["guess"] = weights.lm_weight * unigram_costs(lm, problems.words)
    options["guess"] += weights.class_lm_weight * unigram_costs(models.class_lm, options["tuple"])
    options["guess"] *= _IN_CONTEXT
    settings = pruning(weights.constraint, beam, nbest, margin)._replace(
        tuple_weight=weights.class_lm_weight,
        word_weight=weights.lm_weight,
        order_weight=weights.order_weight,
        window=weights.target_window,
        jump_cost=weights.target_jump,
        deletes=bool(chosen.per_word),
    )
    paths = search(problems, models.class_lm, lm, settings)
    words, taken = paths.words(problems), options[paths.options.values]
    ends = np.roll(taken["end"], 1)
    ends[words.offsets[:-1][words.lengths > 0]] = 0
    features = {
        "lm_weight": sentence_costs(lm, words),
        "class_lm_weight": sentence_costs(models.class_lm, words._replace(values=taken["tuple"])),
        "target_jump": words.sums(abs(taken["start"] - ends)),
    }
    if weights.order_weight:  # its share is what the others leave unexplained
        features["order_weight"] = (paths.cost - weigh(features, weights)) / weights.order_weight
    features |= totals(chosen.per_word, paths.options)
    for name, values in chosen.rows.features.items():
        features[name] = features.get(name, 0) + values[paths.problem]
    return Scored(chosen.rows.owner[paths.problem], words, features)
