"""How outputs relate to their inputs."""

from collections.abc import Sequence


def copy_rate(inputs: Sequence[str], outputs: Sequence[str]) -> float:
    """The percentage of outputs that are their input, spacing aside."""
    return 100 * sum(a.split() == b.split() for a, b in zip(inputs, outputs, strict=True)) / len(inputs)
