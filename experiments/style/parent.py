"""Going on from an earlier model: the pairs that keep it from forgetting, and how it did before."""

from collections.abc import Iterator
from dataclasses import replace

from datamodules.augment.noise import Sides
from datamodules.corpus import Corpus, fingerprint
from datamodules.readers.style import read_corpus
from experiments.runs.folder import Metrics, RunFolder
from experiments.style.config import StyleExperiment
from restyle_io.errors import UserError
from restyle_io.messages import say

_MOST_SHOWN = 200  # training pairs; more are a corpus, and not corrections to be learnt one by one


def parent_of(config: StyleExperiment) -> StyleExperiment | None:
    """The config of the model that `config` goes on from, if it has one and the same styles."""
    folder = RunFolder(config.model.name)
    if not (folder.is_model_only or folder.config_file.exists()):
        return None
    parent: StyleExperiment = folder.config()
    old, new = ((one.data.source.casefold(), one.data.target.casefold()) for one in (parent, config))
    return parent if old == new else None


def pairs_to_rehearse(config: StyleExperiment, corpus: Corpus) -> Sides:
    """The parent's training pairs, but for any that this run holds out or gives another rewrite."""
    if not (config.train.rehearse and corpus.train):
        return [], []
    pairs = list(_earlier_pairs(config))
    taken = corpus.held_out() | set(map(fingerprint, corpus.train.source))
    kept = [pair for pair in pairs if fingerprint(pair[0]) not in taken]
    return [source for source, _ in kept], [target for _, target in kept]


def _earlier_pairs(config: StyleExperiment) -> Iterator[tuple[str, str]]:
    """Those of each generation. An exported file may be a stranger's, so the paths in it are not followed."""
    name, met = config.model.name, set()
    while name not in met and (parent := parent_of(config)):
        met.add(name)
        if RunFolder(name).is_model_only and (parent.data.layout, parent.data.train) != ("sample", []):
            say(f"{name} does not hold its training pairs, so it may forget some of what it knew.")
            return
        say(f"Reading the pairs of {name}, so that it does not forget them.")
        try:
            pairs = read_corpus(replace(parent.data, twitter=None, bookcorpus=None), parent.seed).train
        except UserError as error:
            say(f"They cannot be read, so it may forget some of what it knew. ({error})")
            return
        yield from zip(pairs.source, pairs.target, strict=True)
        config, name = parent, parent.model.name


def before_and_after(config: StyleExperiment, corpus: Corpus, folder: RunFolder) -> Metrics:
    """The parent's test BLEU, and how many of a few training pairs each model writes exactly."""
    if not (corpus.train and corpus.test[0].references and parent_of(config)):
        return {}
    from lightning_modules.decoding.rewriter import Rewriter
    from scorers.bleu import sacre_bleu

    test, pairs, metrics = corpus.test[0], corpus.train, {}
    before = Rewriter.load(RunFolder(config.model.name).model, config.decode, config.device)
    references = [list(map(before.model.habits.conform, column)) for column in test.references]
    metrics["test/before/bleu"] = sacre_bleu(before.rewrite(test.inputs), references).value
    if len(pairs) <= _MOST_SHOWN:
        after = Rewriter.load(folder.model, config.decode, config.device)
        for key, model in (("train/before/exact", before), ("train/exact", after)):
            wanted = map(model.model.habits.conform, pairs.target)
            metrics[key] = sum(map(str.__eq__, model.rewrite(pairs.source), wanted))
    return metrics


def change(metrics: Metrics) -> str:
    """What `before_and_after` found, as lines to print after the summary."""
    if "test/before/bleu" not in metrics:
        return ""
    lines = [f"Test BLEU: {metrics['test/before/bleu']:.1f} before, {metrics['test/bleu']:.1f} after."]
    if "train/exact" in metrics:
        lines += [
            f"Training pairs written exactly, of {metrics['train/pairs']}: "
            f"{metrics['train/before/exact']} before, {metrics['train/exact']} after."
        ]
    return "".join(f"\n{line}" for line in lines)
