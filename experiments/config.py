"""The settings that every experiment has."""

from dataclasses import dataclass, field
from typing import Literal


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
    samples: int = 50
    """Rows in the table of sample outputs. With 0, none of your sentences reach W&B."""


@dataclass
class Experiment:
    kind: str = "style"
    """Which system to train; the preset sets it."""
    seed: int = 1
    """Seeds splits, batches, initial weights and dropout."""
    run: RunConfig = field(default_factory=RunConfig)
    wandb: WandbConfig = field(default_factory=WandbConfig)

    def check(self) -> None:
        """Raise UserError for values of the right type that make no sense."""
