"""Train text rewriters and translators, and use them.

>>> import restyle
>>> restyle.load("formality").rewrite(["r u coming 2nite?"], to="formal")
"""

from restyle.api import evaluate, export, load, report, score, train
from restyle_io.errors import UserError

__all__ = ["UserError", "evaluate", "export", "load", "report", "score", "train"]


def __getattr__(name: str) -> type:
    """`Glossary` brings the text layer with it, so it is imported when it is asked for."""
    if name != "Glossary":
        raise AttributeError(f"module 'restyle' has no attribute {name!r}")
    from restyle_text.glossary import Glossary

    return Glossary
