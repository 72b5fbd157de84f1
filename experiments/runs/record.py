"""A run's `config.yaml`: its settings as they ran, and a record of the files and packages that it used."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from experiments.loading import FORMAT, RECORD

_PACKAGES = ("restyle", "torch", "pytorch-lightning", "transformers", "tokenizers", "sacrebleu", "nltk")


def config_text(settings: Mapping[str, Any], **record: Any) -> str:
    versions = {}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    tree = {**settings, RECORD: {"format": FORMAT, "versions": versions, **record}}
    return yaml.safe_dump(tree, sort_keys=False, allow_unicode=True)


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    hashes = {}
    for path in paths:
        with path.open("rb") as file:
            hashes[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def changed_files(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """Under the same settings a file's path decides its part, so files are compared path by path."""
    # A sample moves with the package.
    old, new = ({path.rpartition("datamodules/")[2]: side[path] for path in side} for side in (old, new))
    for path in {**new, **old}:
        if old.get(path) != new.get(path):
            yield f"{path} {'is new' if path not in old else 'is gone' if path not in new else 'has changed'}"
