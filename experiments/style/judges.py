"""What a judge's name stands for: a run, `formality`, or a Hugging Face classifier."""

import json
import os
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, fingerprint
from datamodules.readers.style import read_corpus
from experiments.runs.folder import RunFolder
from experiments.runs.held_out import kept_held_out
from experiments.runs.stages import Record, cached_stage
from restyle_io.atomic import write_json
from restyle_io.errors import UserError
from restyle_text.literals import redact
from scorers.neural.models import Models, Unavailable
from scorers.neural.panel import Panel, check_latin

if TYPE_CHECKING:
    from scorers.judge import Judge

FORMALITY = "formality"
_FORMALITY_DATA = StyleDataConfig(layout="sample", root=FORMALITY, source="informal", target="formal")
_SENTIMENTS = ("positive", "negative", "pos", "neg", "1 star", "2 stars", "4 stars", "5 stars")
_TEXT = "judge-text.json"
_MOST, _FEWEST = 2500, 100  # sentences a style, to fine-tune on

Sides = Sequence[Sequence[str]]


@dataclass
class Judging:
    """How a user asks for outputs to be judged."""

    judge: str | None = None
    sentiment: bool = False  # beyond what the names of the styles show
    models: Models = field(default_factory=Models)
    to: str | None = None  # the judge's name for the wanted style

    @classmethod
    def of(
        cls,
        judge: str | Path | None = None,
        to: str | None = None,
        sentiment: bool = False,
        **models: str | None,
    ) -> "Judging":
        named = {key: str(name) for key, name in models.items() if name}
        return cls(str(judge) if judge else None, sentiment, Models(**named), to)


@dataclass
class Judges:
    panel: Panel
    words: "Judge | None" = None
    target: str = ""  # the style that is wanted unless another is named


def find_judges(judging: Judging, wanted: Sequence[str] = ()) -> Judges:
    """Nothing is downloaded or fine-tuned until a score needs it."""
    name, models = judging.judge, judging.models
    panel = Panel(models, sentiment=judging.sentiment or _is_sentiment([judging.to or "", *wanted]))
    if not name:
        return Judges(panel)
    folder = RunFolder(name, shipped=False)
    if folder.config_file.exists():
        return run_judges(folder, Judging(None, panel.sentiment, models))
    if name == FORMALITY and not (folder.path / "config.json").exists():
        panel.classifier, panel.english = _formality(models), True
        return Judges(panel, target=_FORMALITY_DATA.target)
    if folder.is_model_only:
        raise UserError(f"{name} holds a model, but no judge. Give its run folder.")
    panel.classifier = lambda: str(folder.path.resolve()) if folder.path.exists() else name
    return Judges(panel)


def run_judges(folder: RunFolder, judging: Judging) -> Judges:
    """A run's word judge, and its own classifier unless `judging` names another."""
    from scorers.judge import Judge  # imports scikit-learn

    config, models = folder.config(), judging.models
    if config.kind != "style":
        raise UserError(f"{folder.path} translates, and so has no judge of style.")
    styles = config.data.source, config.data.target
    panel = find_judges(judging, styles).panel
    panel.sentiment |= config.data.layout == "sentiment"
    panel.generator = config.model.name
    if (to := judging.to) and to.casefold() != styles[1].casefold():
        if not judging.judge:
            raise UserError(
                f"{folder.path} is scored on writing {styles[1]}. --to is for the label of a --judge."
            )
        panel.labels = {styles[0]: to[4:] if to.startswith("not ") else f"not {to}", styles[1]: to}
    is_formality = {style.casefold() for style in styles} == {"informal", "formal"}

    @cache
    def own() -> str:
        sides = _kept_text(folder)
        if is_formality and min(map(len, sides)) < _FEWEST:
            return _formality(models)()
        # What was learnt from a private corpus stays in its run, where that can be written.
        return _fine_tuned(styles, sides, models, folder.path if os.access(folder.path, os.W_OK) else None)

    if folder.is_model_only:
        panel.classifier = panel.classifier or (_formality(models) if is_formality else None)
        return Judges(panel, target=styles[1])
    panel.classifier = panel.classifier or own
    return Judges(panel, Judge.load(folder.judge), styles[1])


def text_judges(target: str, sides: Sides, judging: Judging) -> Judges:
    """Judges that learn from the given text in each style."""
    from scorers.judge import Judge

    panel, styles = find_judges(judging, [target]).panel, (f"not {target}", target)
    panel.classifier = cache(lambda: _fine_tuned(styles, _sample(sides), judging.models))
    return Judges(panel, Judge.train(styles, sides), styles[1])


def train_judge(corpus: Corpus, styles: Sequence[str], folder: RunFolder) -> float:
    """Save the word judge, and the text for fine-tuning one later. Returns its validation accuracy."""
    from scorers.judge import Judge

    judge = Judge.train(styles, _sides(corpus))
    judge.save(folder.judge)
    write_json(folder.path / _TEXT, _sample(_sides(corpus)))
    labeled = [(line, styles[held.reverse]) for held in corpus.valid for line in held.inputs]
    for held in corpus.valid:
        labeled += [(line, styles[not held.reverse]) for line in chain(*held.references[:1])]
    return judge.accuracy(*zip(*labeled, strict=True)).value


def _is_sentiment(styles: Sequence[str]) -> bool:
    return any(style.casefold() in _SENTIMENTS for style in styles)


def _sides(corpus: Corpus) -> Sides:
    return (corpus.train.source, corpus.train.target) if corpus.parallel else corpus.unlabeled


def _sample(sides: Sides) -> Sides:
    """Pairs stay together, since they show the difference best. Lines with addresses or codes stay out."""
    first, second = (random.Random(0).sample(side, min(len(side), _MOST)) for side in sides)
    finished = set(second)  # a source that needs no change is already in the target style
    return [
        list(dict.fromkeys(line for line in side if redact(line) == line))
        for side in ([line for line in first if line not in finished], second)
    ]


def _kept_text(folder: RunFolder) -> Sides:
    """A run of format 1 kept none, so its corpus is read again."""
    try:
        if (folder.path / _TEXT).exists():
            first, second = json.loads((folder.path / _TEXT).read_bytes())
            return first, second
        config, held = folder.config(), kept_held_out(folder)
        sides = _sides(read_corpus(config.data, config.seed))
    except (UserError, ValueError, TypeError) as error:
        raise Unavailable(f"The text for the judge of {folder.path} cannot be read: {error}") from None
    scored = {
        fingerprint(line) for one in held.valid + held.test for line in chain(one.inputs, *one.references)
    }
    return _sample([[line for line in side if fingerprint(line) not in scored] for side in sides])


def _formality(models: Models) -> Callable[[], str]:
    styles = _FORMALITY_DATA.source, _FORMALITY_DATA.target
    return cache(lambda: _fine_tuned(styles, _sample(_sides(read_corpus(_FORMALITY_DATA, 0))), models))


def _fine_tuned(styles: Sequence[str], sides: Sides, models: Models, home: Path | None = None) -> str:
    """The classifier's folder: in `home`, or else in Hugging Face's cache."""
    from huggingface_hub import cached_assets_path

    def train(checkpoint: Path) -> Record:
        from scorers.neural.style import fine_tune

        fine_tune(styles, sides, models.style_encoder, checkpoint.parent)
        return Record()

    if not all(sides):
        raise Unavailable("A judge needs sentences that are in one style and not in the other.")
    if models.style_encoder == Models.style_encoder:
        for side in sides:
            check_latin(side, "style_encoder")
    key = json.dumps([models.style_encoder, styles, sides])
    try:
        return str(cached_stage((home or cached_assets_path("restyle")).resolve(), "judge", key, train)[0])
    except OSError as error:
        raise Unavailable(f"The judge cannot be saved: {error}") from None
