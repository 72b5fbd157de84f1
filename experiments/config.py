"""The settings that every experiment has."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from restyle_io.errors import UserError

ABOVE_ZERO = 1e-12


@dataclass
class RunConfig:
    dir: str = ""
    """The run folder; by default `runs/` and the experiment's name. A sweep's trials go in subfolders."""


@dataclass
class WandbConfig:
    mode: Literal["auto", "offline", "disabled"] = "auto"
    """`auto` is online when you are logged in or in a sweep, and otherwise offline."""
    project: str = "restyle"
    """The W&B project."""
    entity: str | None = None
    """The W&B user or team."""
    samples: int | None = None
    """Test sentences to send, with their outputs. None: 50 of a public corpus, and none of yours."""


@dataclass
class Experiment:
    kind: str = "style"
    """Which system to train; the preset sets it."""
    seed: int = 1
    """Seeds batches, initial weights and dropout."""
    run: RunConfig = field(default_factory=RunConfig)
    wandb: WandbConfig = field(default_factory=WandbConfig)

    asked = frozenset[str]()  # the keys that the user set, and not a preset or an earlier run

    def check(self) -> None:
        """Raise UserError for values of the right type that make no sense."""

    def check_ranges(self, ranges: Mapping[tuple[float, float], str]) -> None:
        """`ranges` gives the keys that must lie between each least and most value, unless they are None."""
        for (least, most), keys in ranges.items():
            for key in keys.split():
                value = attrgetter(key)(self)
                if value is not None and not (least <= value <= most and math.isfinite(value)):
                    lower = "above 0" if least == ABOVE_ZERO else f"at least {least}"
                    upper = f" and at most {most}" if most < math.inf else ""
                    raise UserError(f"{key}={value} must be {lower}{upper}.")
