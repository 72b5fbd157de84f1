"""Writes configuration.md from the config dataclasses. Run it as `make docs`."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal, get_args, get_origin

from experiments.kinds import KINDS

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """# Configuration

<!-- Written by `make docs` from the config dataclasses. -->

`restyle train EXPERIMENT key=value ...` starts from the defaults below, applies the preset or YAML file,
then the `key=value` words. A `recipe` applies before the other keys given beside it. `None` unsets an
optional key. The presets are in
[`experiments/presets`](../experiments/presets), and a file of your own can extend one:

```yaml
extends: em
recipe: lm-mmi
train: {lr: 1e-5}
```

A run's `config.yaml` is such a file too: `restyle train runs/em/config.yaml seed=2 run.dir=runs/em-2`.
"""


def descriptions(cls: type) -> dict[str, str]:
    """The string under each field."""
    found = {}
    for base in filter(is_dataclass, reversed(cls.__mro__)):
        for line, below in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(line, ast.AnnAssign) and isinstance(below, ast.Expr):
                found[line.target.id] = " ".join(below.value.value.split())
    return found


def rows(config: Any, prefix: str = "") -> Iterator[str]:
    about = descriptions(type(config))
    for field in fields(config):
        value = getattr(config, field.name)
        if is_dataclass(value):
            yield from rows(value, f"{prefix}{field.name}.")
        else:
            choices = get_args(field.type) if get_origin(field.type) is Literal else ()
            listed = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
            default = f"`{value}`" if value != "" else ""
            yield f"| `{prefix}{field.name}` | {default} | {about[field.name]}{listed} |"


def page() -> str:
    tables = {name: list(rows(resolve_name(kind.config)())) for name, kind in KINDS.items()}
    # A key is listed once, under all the kinds that share it.
    sections: dict[str, list[str]] = {"Every experiment": []}
    for row in dict.fromkeys(row for table in tables.values() for row in table):
        kinds = [name for name, table in tables.items() if row in table]
        title = "Every experiment" if len(kinds) == len(tables) else ", ".join(f"`kind: {k}`" for k in kinds)
        sections.setdefault(title, []).append(row)
    header = "| Key | Default | Meaning |\n|---|---|---|\n"
    return INTRODUCTION + "".join(
        f"\n## {title}\n\n{header}" + "\n".join(t) + "\n" for title, t in sections.items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
