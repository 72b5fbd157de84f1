"""The expensive steps of translation training, kept on disk so that a restart or another run skips them."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import joblib
from filelock import FileLock

from fst import store
from restyle_io.atomic import atomic_path
from restyle_io.messages import say

Model = TypeVar("Model")


class Stages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, name: str, kind: type[Model], make: Callable[..., Model], *arguments: Any) -> Model:
        """`make(*arguments)`, a named tuple of arrays. The arguments name its file, so it is never stale."""
        path = self.folder / f"{name}-{joblib.hash((store.FORMAT, arguments))}.npz"
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / f".{path.stem}.lock"):
            with suppress(FileNotFoundError, *store.UNREADABLE):  # a damaged file is made again
                model = store.read_arrays(path, kind)
                say(f"Reusing the {name} model.")
                return model
            say(f"Training the {name} model.")
            model = make(*arguments)
            with atomic_path(path) as partial:
                store.write_arrays(partial, model)
        return model
