"""`restyle compare`: the slides' results table, for every translation system on one corpus."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from datamodules.corpus import EvalSet
from datamodules.readers.translation import read_translation_corpus
from experiments.loading import load_config, parse_overrides
from experiments.report.tables import Table
from experiments.runs.folder import RunFolder
from experiments.runs.outputs import Outputs
from experiments.translation import run as translation
from experiments.translation.pipeline import Pipeline
from experiments.translation.scoring import LowercaseBleu
from experiments.translation.simulated_asr import ERROR_RATE, simulate
from maxent.punctuation.model import CLASSES
from restyle_io.atomic import check_replaceable, publish
from restyle_io.errors import UserError
from scorers.measurement import Measurement, paired_p_value

SYSTEMS = ("slides-fst", "slides-seq", "slides-bow", "fst", "seq-maxent", "bow-maxent", "combined")
SLIDES_RANKING = ("slides-bow", "slides-seq", "slides-fst")  # on Dev 2005
_SIGNIFICANT = 0.05
_NOTE = (
    "The slides-* systems have only the slides' models, and the others add ours. "
    "Lower-cased BLEU with 95% bootstrap intervals. Tuning used valid. ASR input is simulated: "
    f"punctuation is removed, and {ERROR_RATE:.0%} of the tokens get a random error. Bag precision and "
    "recall count the words of the last set's text translations, in any order."
)

Scores = dict[str, dict[str, Measurement]]
"""By column, then by the score's name."""


def compare(overrides: Sequence[str]) -> Path:
    """Train any unfinished system, and write `results.md`, which is returned, and `results.tex`."""
    configs = [load_config(name, ["run.dir=runs/compare", *overrides]) for name in SYSTEMS]
    if "kind" in parse_overrides(overrides):
        raise UserError("compare trains every kind of system, so leave kind out.")
    home, first = Path(configs[0].run.dir).expanduser(), configs[0]
    check_replaceable(page := home / "results.md", latex := home / "results.tex")
    corpus = read_translation_corpus(first.data, first.seed)
    # A model that was trained on the validation pairs cannot be scored on them.
    splits = {"Valid": [] if first.train.valid_weight else corpus.valid, "Test": corpus.test}
    sets = {title: held[0] for title, held in splits.items() if held and held[0].references}
    if not sets:
        raise UserError("There is nothing to score: the test set has no references.")
    scores = {}
    for name, config in zip(SYSTEMS, configs, strict=True):
        config.run.dir, config.run.shared = str(home / name), config.run.shared or str(home / "shared")
        folder = translation.train(config)
        pipeline = Pipeline.load(folder.model, config)
        scores[name] = _measure(pipeline, sets, folder, config.seed)
    title, last = list(sets.items())[-1]
    tables = _results(scores), _punctuation(pipeline.punctuator.scores(last.inputs))
    verdicts = [
        f"- {column}: {verdict({name: own[column]['lowercase_bleu'] for name, own in scores.items()})}"
        for column in list(scores["fst"])[-2:]
    ]
    parts = [tables[0].markdown(), _NOTE, "\n".join(verdicts), f"{title}, source side:", tables[1].markdown()]
    publish({page: "\n\n".join(parts), latex: "\n\n".join([f"% {_NOTE}", *map(Table.latex, tables)])})
    return page


def _measure(pipeline: Pipeline, sets: Mapping[str, EvalSet], folder: RunFolder, seed: int) -> Scores:
    languages, scores = pipeline.system.languages, {}
    for title, held in sets.items():
        bleu = LowercaseBleu(held.references, languages.target_tokenizer)
        heard = Outputs(
            spoken := simulate(held.inputs, languages.source_tokenizer, seed),
            pipeline.best(spoken),
            held.references,
        )
        heard.write(folder.evaluations / "simulated-asr", title.lower())
        scores[f"{title}, text"] = bleu.measure(Outputs.read(folder.outputs, title.lower()).outputs)
        scores[f"{title}, simulated ASR"] = bleu.measure(heard.outputs)
    return scores


def _results(scores: Mapping[str, Scores]) -> Table:
    columns, rows = list(scores["fst"]), []
    for name, own in scores.items():
        bleus = (own[column]["lowercase_bleu"] for column in columns)
        bag = (f"{own[columns[-2]][f'bag_{measure}'].value:.1f}" for measure in ("precision", "recall"))
        rows.append(
            [name, *("{:.1f} ({:.1f}-{:.1f})".format(bleu.value, *bleu.interval()) for bleu in bleus), *bag]
        )
    return Table(["System", *columns, "Bag precision", "Bag recall"], rows)


def _punctuation(scores: Mapping[str, float]) -> Table:
    def cell(key: str) -> str:
        return f"{scores[key]:.1f}" if key in scores else "-"

    rows = [
        [name, f"{scores[f'{name}/count']:,}", cell(f"{name}/precision"), cell(f"{name}/recall")]
        for name in CLASSES
    ]
    return Table(["Punctuation", "Count", "Precision", "Recall"], rows)


def verdict(bleus: Mapping[str, Measurement]) -> str:
    """The systems in order, and whether the slides' three stand as they do on the slides."""
    ranked = sorted(bleus, key=lambda name: -bleus[name].value)
    order = ranked[0] + "".join(
        f" > {worse} (p = {paired_p_value(bleus[better], bleus[worse]):.3f})"
        for better, worse in pairwise(ranked)
    )
    pairs = [(bleus[better], bleus[worse]) for better, worse in pairwise(SLIDES_RANKING)]
    if any(better.value <= worse.value for better, worse in pairs):
        outcome = "does not hold"
    elif any(paired_p_value(*pair) >= _SIGNIFICANT for pair in pairs):
        outcome = "holds, but not every gap is significant"
    else:
        outcome = "holds"
    return f"{order}. The slides' ranking, {' > '.join(SLIDES_RANKING)}, {outcome}."
