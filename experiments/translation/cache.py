"""The expensive steps of translation training, kept on disk so that a restart or another run skips them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from experiments.runs.stages import Record, cached_stage
from fst import store
from restyle_io.atomic import atomic_path
from restyle_io.messages import say

Model = TypeVar("Model")
_FILE = "arrays.npz"


class Stages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, name: str, kind: type[Model], make: Callable[..., Model], *arguments: Any) -> Model:
        """`make(*arguments)`, a named tuple of arrays."""

        def train(checkpoint: Path) -> Record:
            say(f"Training the {name} model.")
            model = make(*arguments)
            with atomic_path(checkpoint.with_name(_FILE)) as partial:
                store.write_arrays(partial, model)
            return Record()

        home, reused = cached_stage(self.folder, name, (store.FORMAT, arguments), train)
        if reused:
            say(f"Reusing the {name} model.")
        return store.read_arrays(home / _FILE, kind)
