"""All that a generator takes from its corpus before training: the ids, and the tables kept with it."""

import random
from dataclasses import replace

from datamodules.augment.pseudo_pairs import make_up
from datamodules.augment.roughen import Roughener
from datamodules.corpus import Corpus
from datamodules.modules import StyleDataModule
from datamodules.statistics.conventions import observe
from datamodules.statistics.edits import learn_edits, usual_edits
from datamodules.statistics.style_odds import StyleOdds
from datamodules.statistics.word_rates import learn_word_rates, merged_rates
from datamodules.subwords import Subwords
from datamodules.tokenised import TokenisedCorpus, commonest, tokenise
from lightning_modules.config import LossConfig, TrainConfig
from lightning_modules.decoding.fluency import Fluency
from lightning_modules.generator import Generator
from lightning_modules.model_folder import StyleModel
from restyle_io.memory import no_collection
from restyle_text.literals import redact

# Sentences a style that the odds are counted on. Without pairs, all of training rests on them.
_COUNTED = {True: 15_000, False: 70_000}
# With no references there is nothing to tune by. These were chosen on Yelp's development sentences.
_WITHOUT_PAIRS = {"strength": 1.75, "length_penalty": 0.0, "change_cost": 2.5}
_MOST_FOR_FLUENCY = 150_000  # sentences a style
_RETUNED = 1000  # pairs; fewer leave the way in which an earlier model decodes as it is
_NEVER_TUNED = ("negation", "caution", "respell")
_EVERYDAY = 1500  # tokens of an earlier model that stay ahead of the new text's own


@no_collection()
def prepare(
    data: StyleDataModule,
    generator: Generator,
    subwords: Subwords,
    loss: LossConfig,
    train: TrainConfig,
) -> tuple[StyleModel, TokenisedCorpus]:
    corpus, styles, max_tokens, seed = data.corpus, data.styles, data.config.max_tokens, data.seed
    parallel, sides = bool(corpus.train), (corpus.train.source, corpus.train.target)
    leaning = StyleOdds.learn([s[:: 1 + len(s) // _COUNTED[parallel]] for s in styled_text(corpus, train)])
    rewritten = train.self_trained if parallel else train.back_translated
    made_up = make_up(corpus, leaning, train.noised, rewritten, seed)
    if parallel and train.roughened:
        spellings = subwords.tokenizer.decode_batch([[i] for i in range(subwords.tokenizer.get_vocab_size())])
        made_up.roughened = Roughener(*sides, spellings).pairs(train.roughened, random.Random(seed))
    made_up.rehearsed = data.rehearsed
    if parallel and not loss.needs_unlabeled:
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
        lexicons=[learn_word_rates(sides[1 - s], sides[s], subwords) for s in (0, 1)],
        edits=[
            usual_edits(learn_edits(sides[1 - s], sides[s])) if styles[s] in writes else {} for s in (0, 1)
        ],
        leaning=leaning,
        tuned={} if corpus.valid[0].references else dict(_WITHOUT_PAIRS),
        fluency=None if parallel else _fluency(corpus, subwords, generator.vocabulary_size),
    )
    return model, tokenised


def styled_text(corpus: Corpus, train: TrainConfig) -> list[list[str]]:
    """What tells the styles apart. Unlabeled text in just one would make every rare word a mark of it."""
    sides = [corpus.train.source, corpus.train.target]
    if corpus.train and not (train.self_trained and all(corpus.unlabeled)):
        return sides
    return [paired + alone for paired, alone in zip(sides, corpus.unlabeled, strict=True)]


def _fluency(corpus: Corpus, subwords: Subwords, vocabulary: int) -> Fluency:
    """Its n-grams are shared with the model, so sentences that hold an address or a number are left out."""
    sides = [[text for text in side[:_MOST_FOR_FLUENCY] if redact(text) == text] for side in corpus.unlabeled]
    return Fluency.learn([subwords.encode(side or [""]) for side in sides], vocabulary)


def building_on(parent: StyleModel, new: StyleModel, pairs: int) -> StyleModel:
    """`new`, with all that the tables of the model that it started from knew."""
    inherited = {
        key: value for key, value in parent.tuned.items() if 0 < pairs < _RETUNED or key in _NEVER_TUNED
    }
    return replace(
        new,
        writes=[style for style in new.styles if style in parent.writes + new.writes],
        habits=parent.habits.merged(new.habits),
        seen=list(dict.fromkeys([*parent.seen[:_EVERYDAY], *new.seen, *parent.seen])),
        lexicons=list(map(merged_rates, parent.lexicons, new.lexicons)),
        edits=[old | added for old, added in zip(parent.edits, new.edits, strict=True)],
        leaning=parent.leaning.merged(new.leaning)
        if 0 < pairs < _RETUNED
        else new.leaning.merged(parent.leaning),
        tuned=new.tuned | inherited,
        fluency=new.fluency or (parent.fluency if pairs < _RETUNED else None),
    )
