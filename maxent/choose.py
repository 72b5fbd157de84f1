"""The first pass, lexical choice: the words of a translation, not yet in order."""

from typing import NamedTuple

import numpy as np

from fst.config import Decoding
from fst.decode import NO_MODEL, Candidates, pruning
from fst.search.beam import search
from fst.search.compose import Source, compose
from fst.search.queries import Preferences, Problems, bags
from maxent.config import LogLinear
from maxent.models import Features, Models, Scored, totals, weigh
from maxent.ordering import Items
from restyle_text.arrays import UNK, Ragged, offsets_of, ranges
from restyle_text.ngram.model import sentence_costs

_SPARE = 2  # repeats are seen only in whole candidates, so the search finds this many times more than go on
_MUST_KEEP = -200.0


class Chosen(NamedTuple):
    """Rows of words to be put in order."""

    rows: Scored
    problems: Problems
    per_word: Features
    """Features that a word brings only if it is kept."""


def choose_tuples(source: Source, models: Models, weights: LogLinear, count: int, margin: float) -> Chosen:
    """n-best(F o tuples): the `count` best ways to give each source position a target phrase."""
    assert models.tuples and models.sequential
    sentences, problems = source.sentences, compose(source, models.tuples, Decoding(beam=1))
    options, owners = problems.options, np.repeat(np.arange(len(problems.lengths)), np.diff(problems.offsets))
    positions = sentences.offsets[owners] + options["start"]
    lengths = options["last_word"] - options["first_word"]
    local = {
        "seq_weight": models.sequential.costs(sentences, models.classes.source, positions, options["tuple"]),
        "lexical_weight": models.tuples.lexical_costs[options["tuple"]],
        "length_penalty": lengths,
        "empty_penalty": lengths == 0,
    }
    phrases = Ragged(problems.words[ranges(options["first_word"], lengths)], offsets_of(lengths))
    local |= _expected(phrases, owners, positions, np.exp(-local["seq_weight"]), sentences, models)
    options["cost"] = weigh(local, weights) + weights.insertion_penalty * lengths
    options["guess"] *= weights.tuple_weight
    settings = pruning("local", weights.beam, _SPARE * count)._replace(tuple_weight=weights.tuple_weight)
    paths = search(problems, models.tuples.model, NO_MODEL, settings)

    words, features = paths.words(problems), totals(local, paths.options)
    features["repeat_penalty"] = words.sums(words.repeats > 0)
    if weights.tuple_weight:
        tuples = paths.options._replace(values=options["tuple"][paths.options.values])
        features["tuple_weight"] = sentence_costs(models.tuples.model, tuples)
    if models.bag:
        known = words._replace(values=models.known(words.values))
        features["bag_weight"] = models.bag.costs(sentences, paths.problem, known)
    outlook = weigh(features, weights) + weights.insertion_penalty * words.lengths
    found = Candidates(paths.problem, outlook, words)
    best = found.within(margin, found.cheapest(count))
    rows, taken = Scored(paths.problem, words, features).select(best), paths.options.select(best).values

    preferences = Preferences()
    if weights.order_weight:
        assert models.order
        anchors = np.repeat(positions[taken], lengths[taken])
        slots = np.repeat(lengths[taken], lengths[taken]) - 1 - ranges(0 * taken, lengths[taken])
        items = Items(models.known(rows.words.values), anchors, slots)
        preferences = models.order.preferences(sentences, models.classes, items)
    return Chosen(rows, bags(rows.words)._replace(preferences=preferences), {})


def _expected(
    phrases: Ragged,
    owners: np.ndarray,
    positions: np.ndarray,
    chances: np.ndarray,
    sentences: Ragged,
    models: Models,
) -> Features:
    """What each phrase is likely to add to the features that depend on repeats, which the search cannot see.

    A word is a repeat as often as the sequential model has another position write it. Without this, every
    position would claim the bag's reward for a likely word, and the n-best would fill with repeats.
    """
    options = phrases.owners
    pairs, in_sentence = np.unique(owners[options] << 32 | phrases.values, return_inverse=True)
    _, at_position = np.unique(positions[options] << 32 | phrases.values, return_inverse=True)
    anywhere, here = (np.bincount(groups, chances[options])[groups] for groups in (in_sentence, at_position))
    repeated = np.minimum(anywhere - here, 1)
    features = {"repeat_penalty": phrases.sums(repeated)}
    if models.bag:
        words = models.known(pairs & 0xFFFFFFFF)
        first, second = models.bag.logits(sentences, pairs >> 32, words, np.array([[0], [1]]))[:, in_sentence]
        features["bag_weight"] = -phrases.sums(first + repeated * (second - first))
    return features


def choose_bag(source: Source, models: Models, weights: LogLinear) -> Chosen:
    """BOW(F, threshold), and the words that pass through. For a window, they stand in their usual order."""
    assert models.bag
    sentences, copies = source.sentences, source.copies
    owners, words, logits, places = models.bag.choose(sentences, weights.threshold)
    # A name that is too rare to have a classifier passes through like an unknown word.
    known = models.known(copies.values)
    is_rare = (known != UNK) & ~models.bag.has_class(known)
    passing = (sentences.values == UNK) | is_rare | np.isin(source.tokens.values, list(source.numbers))
    copied = Ragged(copies.values[passing], offsets_of(sentences.sums(passing).astype(int)))
    fresh = ~np.isin(owners << 32 | words, copied.owners << 32 | copied.values)
    owners, words, logits, places = (
        np.concatenate((predicted[fresh], passed))
        for predicted, passed in (
            (owners, copied.owners),
            (words, copied.values),
            (logits, np.zeros(len(copied.values))),
            (places, sentences.places[passing]),
        )
    )
    order, inputs = np.lexsort((places, owners)), np.arange(len(sentences.lengths))
    bag = Ragged(words[order].astype(np.int32), offsets_of(np.bincount(owners, minlength=len(inputs))))
    per_word = {"bag_weight": -logits[order], "deletion_penalty": -np.ones(len(order))}
    problems = bags(bag)
    problems.options["cost"] = weigh(per_word, weights) + _MUST_KEEP * (order >= fresh.sum())
    return Chosen(Scored(inputs, bag, {"deletion_penalty": bag.lengths}), problems, per_word)
