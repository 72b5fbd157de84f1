"""From a preset or YAML file and `key=value` words to a checked config."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import yaml
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from experiments.config import Experiment
from experiments.kinds import KINDS
from restyle_io.atomic import published
from restyle_io.errors import UserError, did_you_mean
from restyle_io.lines import read_lines

PRESETS = Path(__file__).parent / "presets"
RECIPES = Path(__file__).parent / "recipes"
RECORD = "record"  # the part of a run's config.yaml that describes the run and sets nothing
FORMAT = 2
_NOTHING = ("None", "null", "~", "")

Layer = dict[str, Any]  # dotted keys


class Asked(Layer):
    """A layer that the user wrote."""


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def load_config(experiment: str, overrides: Sequence[str] = ()) -> Any:
    """The config of `restyle train EXPERIMENT key=value ...`, as its kind's dataclass."""
    config = build_config([*_layers(experiment, ()), parse_overrides(overrides)])
    config.run.dir = config.run.dir or f"runs/{Path(experiment).stem}"
    if "WANDB_SWEEP_ID" in os.environ and "WANDB_RUN_ID" in os.environ:
        config.run.dir = str(Path(config.run.dir, os.environ["WANDB_RUN_ID"]))
    return config


def build_config(layers: Sequence[Layer]) -> Any:
    """Apply the layers in order. A layer's `recipe` is applied first, so that its other keys win."""
    kind = next((layer["kind"] for layer in reversed(layers) if "kind" in layer), Experiment.kind)
    if kind not in KINDS:
        raise UserError(f"kind={kind} is not one of {', '.join(KINDS)}.")
    config = OmegaConf.structured(resolve_name(KINDS[kind].config))
    asked: set[str] = set()
    for layer in layers:
        recipe = recipe_settings(layer["recipe"]) if "recipe" in layer and "recipe" in config else {}
        for key, value in (recipe | layer).items():
            leaves = _set(config, key, value)
            asked = asked | leaves if isinstance(layer, Asked) and key in layer else asked - leaves
    built = OmegaConf.to_object(config)
    assert isinstance(built, Experiment)
    built.asked = frozenset(asked)
    built.check()
    return built


def parse_overrides(words: Sequence[str]) -> Layer:
    layer = Asked()
    for word in words:
        key, equals, value = word.removeprefix("--").partition("=")
        if not equals:
            raise UserError(f"Expected key=value, got {word!r}.")
        layer[key] = value
    return layer


def slug(settings: Layer) -> str:
    """A folder name for some settings. A digest keeps names apart where characters had to go."""
    full = ",".join(f"{key}={value}" for key, value in settings.items())
    safe = re.sub(r"[^\w.,=-]", "_", full)[:80]
    return full if safe == full else f"{safe}-{hashlib.sha256(full.encode()).hexdigest()[:8]}"


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Layer:
    flat: Layer = {}
    for key, value in tree.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def flat_config(config: Experiment) -> Layer:
    return flatten(asdict(config))


def read_yaml(path: Path) -> dict[str, Any]:
    tree = _parse_yaml("\n".join(read_lines(path)), str(path)) or {}
    if not isinstance(tree, dict):
        raise UserError(f"{path} must hold `key: value` settings.")
    return tree


def parse_run_config(text: str, origin: Path) -> tuple[Layer, dict[str, Any]]:
    """The settings in a run's `config.yaml`, in today's terms, and its record."""
    tree = _parse_yaml(text, str(origin))
    record = tree.pop(RECORD, None) if isinstance(tree, dict) else None
    if not isinstance(record, dict) or not str(record.get("format")).isdecimal():
        raise UserError(f"{origin} is damaged or not from restyle: it has no format version.")
    if int(record["format"]) > FORMAT:
        raise UserError(
            f"{origin} has format {record['format']}, from a newer restyle; this one reads up to {FORMAT}. "
            "Upgrade restyle."
        )
    settings = flatten(tree)
    if record["format"] == "1":  # `seed` chose the split, and 50 sentences went to W&B unasked
        settings.setdefault("data.split_seed", settings.get("seed", 1))
        if settings.get("wandb.samples") == "50":
            del settings["wandb.samples"]
    if "train.back_translated" in settings:  # a style run, which may be older than these settings
        settings = {
            "train.self_trained": 0,
            "discriminator.blind_to_form": False,
            "loss.cycle_steers": True,
        } | settings
    return settings, record


def _parse_yaml(text: str, origin: str) -> Any:
    """Every scalar stays a string for the schema to convert, so that `no` and `007` survive as names."""
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{origin}, line {mark.line + 1}" if mark else origin
        raise UserError(f"{place}: not valid YAML ({getattr(error, 'problem', error)}).") from None


def _layers(experiment: str, extended_by: tuple[Path, ...]) -> Iterator[Layer]:
    """The settings of a preset or file, after those of whatever it `extends`."""
    beside = extended_by[-1].parent if extended_by else Path()
    path = PRESETS / f"{experiment}.yaml" if experiment in preset_names() else beside / experiment
    if not path.is_file():
        raise UserError(
            f"{experiment} is neither a YAML file nor a preset ({', '.join(preset_names())})."
            + did_you_mean(experiment, preset_names())
        )
    if path.resolve() in extended_by:
        raise UserError(f"{path} extends itself.")
    tree = read_yaml(path)
    if RECORD in tree:
        yield parse_run_config("\n".join(read_lines(path)), path)[0]
        return
    if "extends" in tree:
        yield from _layers(str(tree.pop("extends")), (*extended_by, path.resolve()))
    is_restyles = path.parent == PRESETS or (path.suffix == ".yaml" and published(path) is not None)
    yield flatten(tree) if is_restyles else Asked(flatten(tree))


def recipe_settings(name: str) -> Layer:
    names = sorted(path.stem for path in RECIPES.glob("*.yaml"))
    if name not in names:
        raise UserError(f"recipe={name} is not one of {', '.join(names)}.")
    return flatten(read_yaml(RECIPES / f"{name}.yaml"))


def _set(config: DictConfig, key: str, value: Any) -> set[str]:
    """Returns the keys that were set, of which a group has several."""
    *groups, leaf = key.split(".")
    node: Any = config
    for group in groups:
        node = node.get(group) if isinstance(node, DictConfig) else None
    if not isinstance(node, DictConfig) or leaf not in node.keys():  # noqa: SIM118 (`in` hides unset keys)
        known = flatten(OmegaConf.to_container(config))  # type: ignore[arg-type]
        alike = [name for name in known if name.endswith(f".{leaf}")]
        misplaced = next(iter(get_close_matches(key, alike, cutoff=0)), key)
        raise UserError(f"Unknown setting {key}.{did_you_mean(misplaced, known)}")
    if isinstance(node[leaf], ListConfig) and isinstance(value, str) and not value.startswith("["):
        value = [] if value in _NOTHING else [value]
    elif isinstance(node[leaf], DictConfig | ListConfig) and isinstance(value, str):
        value = _parse_yaml(value, key)  # a sweep agent passes a nested parameter as one string
    if isinstance(node[leaf], DictConfig):
        if not isinstance(value, dict):
            raise UserError(f"{key} is a group of settings: {', '.join(map(str, node[leaf]))}.")
        return {leaf for item in flatten(value, f"{key}.").items() for leaf in _set(config, *item)}
    if value in _NOTHING and node._get_node(leaf)._is_optional():  # type: ignore[union-attr]
        value = None
    try:
        OmegaConf.update(config, key, _literal(value), merge=False)
    except OmegaConfBaseException as error:
        raise UserError(f"{key}={value}: {str(error).splitlines()[0]}") from None
    return {key}


def _literal(value: Any) -> Any:
    """Escape what OmegaConf would interpolate, so that a path with `${` stays a path."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    if value == "???":
        return "\\???"
    if isinstance(value, str):
        *before, last = value.split("${")
        doubled = [part + "\\" * (len(part) - len(part.rstrip("\\"))) for part in before]
        return "\\${".join([*doubled, last])
    return value
