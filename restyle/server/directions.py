"""What the served models can do, and the work that a request asks of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from restyle import api
from restyle.translator import Translator
from restyle_io.errors import UserError
from restyle_text.glossary import Glossary


@dataclass(frozen=True)
class Direction:
    name: str
    source: str
    target: str
    model: Any = field(compare=False)

    @property
    def translates(self) -> bool:
        return isinstance(self.model, Translator)


@dataclass(frozen=True)
class Work:
    """Gives a `Rewrite` for each text, or from a translator, its translations, best first."""

    direction: Direction
    nbest: int = 1
    strength: float | None = None
    terms: dict[str, str | None] | None = None

    @cached_property
    def glossary(self) -> Glossary | None:
        return Glossary(self.terms) if self.terms else None

    def __call__(self, texts: list[str]) -> list[Any]:
        model, to = self.direction.model, self.direction.target
        if self.direction.translates:
            found = model.nbest(texts, self.nbest, glossary=self.glossary)
            model.unknown.clear()  # users' words are not kept
            return [[translation.text for translation in ranking] for ranking in found]
        return list(model.review(texts, to, glossary=self.glossary, strength=self.strength, nbest=self.nbest))


def load_directions(models: Sequence[str], overrides: Sequence[str]) -> list[Direction]:
    """Each model goes by its last name, or where two share that, as it was typed."""
    models = list(dict.fromkeys(models))
    names = [Path(model).resolve().name.removesuffix(".restyle") for model in models]
    directions = []
    for typed, name in zip(models, names if len(set(names)) == len(names) else models, strict=True):
        model = api.load(typed, *overrides)
        if not hasattr(model, "directions"):
            raise UserError(f"{typed} is neither a rewriter nor a translator.")
        directions += [Direction(name, source, target, model) for source, target in model.directions]
        Work(directions[-1])(["hello there"])  # kernels load at their first call
    return directions


def choose(
    directions: Sequence[Direction], model: str | None, source: str | None, to: str | None
) -> Direction:
    """The first direction that fits all that a request names."""
    for direction in directions:
        pairs = ((model, direction.name), (source, direction.source), (to, direction.target))
        if all(not asked or asked.casefold() == served.casefold() for asked, served in pairs):
            return direction
    served = "; ".join(f"{each.name}, from {each.source} to {each.target}" for each in directions)
    raise UserError(f"No model here does that. This route serves: {served or 'nothing'}.")
