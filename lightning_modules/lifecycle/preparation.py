"""All that a generator takes from its corpus before training: the ids, and the tables kept with it."""

from dataclasses import replace

from datamodules.augment.phrase_swaps import swapped_pairs
from datamodules.augment.pseudo_pairs import make_up
from datamodules.corpus import Corpus
from datamodules.statistics.conventions import observe
from datamodules.statistics.edits import learn_edits, usual_edits
from datamodules.statistics.style_odds import Leaning
from datamodules.statistics.word_rates import learn_lexicon
from datamodules.subwords import Subwords
from datamodules.tokenised import TokenisedCorpus, commonest, tokenise
from lightning_modules.config import LossConfig, TrainConfig
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.generator import Generator
from lightning_modules.model_folder import StyleModel
from restyle_io.memory import no_collection

# Sentences a style that the odds are counted on. Without pairs, all of training rests on them.
_COUNTED = {True: 15_000, False: 70_000}
# With no references there is nothing to tune by. These were chosen on Yelp's development sentences.
_WITHOUT_PAIRS = {"strength": 1.75, "length_penalty": 0.0, "change_cost": 2.5}


@no_collection()
def prepare(
    corpus: Corpus,
    styles: list[str],
    generator: Generator,
    subwords: Subwords,
    loss: LossConfig,
    train: TrainConfig,
    max_tokens: int,
    seed: int,
) -> tuple[StyleModel, TokenisedCorpus]:
    parallel, sides = bool(corpus.train), (corpus.train.source, corpus.train.target)
    leaning = Leaning.learn(
        [s[:: 1 + len(s) // _COUNTED[parallel]] for s in (sides if parallel else corpus.unlabeled)]
    )
    made_up = make_up(corpus, leaning, train.noised, train.back_translated, seed)
    if not parallel:
        made_up.swapped = swapped_pairs(corpus.unlabeled, leaning, seed)
    elif not loss.needs_unlabeled:
        corpus = replace(corpus, unlabeled=([], []))  # nothing else trains on it
    # Half the positions leaves room for an output longer than its input.
    tokenised = tokenise(corpus, made_up, subwords, min(max_tokens, generator.longest // 2))
    writes = styles if loss.forward_weight < 1 or loss.cycle_weight > 0 else styles[1:]
    model = StyleModel(
        generator,
        subwords,
        styles,
        writes,
        habits=observe(corpus, [len(ids) for ids in tokenised.inputs[1]]),
        seen=commonest(tokenised.supervised()),
        lexicons=[learn_lexicon(sides[1 - s], sides[s], subwords) for s in (0, 1)],
        edits=[
            usual_edits(learn_edits(sides[1 - s], sides[s])) if styles[s] in writes else {} for s in (0, 1)
        ],
        leaning=leaning,
        tuned={} if corpus.valid[0].references else dict(_WITHOUT_PAIRS),
        fluency=None if parallel else Fluency.learn(tokenised.unlabeled, generator.vocabulary_size),
    )
    return model, tokenised
