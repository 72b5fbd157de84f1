"""Train text rewriters and translators, and use them.

>>> import restyle
>>> restyle.load("formality").rewrite(["r u coming 2nite?"], to="formal")
"""

from restyle.api import evaluate, load, report, score, train
from restyle_io.errors import UserError

__all__ = ["UserError", "evaluate", "load", "report", "score", "train"]
