"""A scored set's files in `outputs/`: `NAME.txt`, `NAME.input.txt` and `NAME.ref0.txt`, ..."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from restyle_io.integrity import verify
from restyle_io.lines import read_parallel, write_lines


class Outputs(NamedTuple):
    inputs: Sequence[str]
    outputs: Sequence[str]
    references: Sequence[Sequence[str]]

    def columns(self) -> dict[str, Sequence[str]]:
        """For a table of samples, with the first reference if there is one."""
        reference = {"reference": self.references[0]} if self.references else {}
        return {"input": self.inputs, "output": self.outputs} | reference

    def write(self, folder: Path, name: str) -> None:
        write_lines(folder / f"{name}.txt", self.outputs)
        write_lines(folder / f"{name}.input.txt", self.inputs)
        for earlier in folder.glob(f"{name}.ref*.txt"):
            earlier.unlink()
        for number, lines in enumerate(self.references):
            write_lines(folder / f"{name}.ref{number}.txt", lines)

    @classmethod
    def read(cls, folder: Path, name: str) -> "Outputs":
        verify(folder)
        paths = [
            folder / f"{name}.input.txt",
            folder / f"{name}.txt",
            *sorted(folder.glob(f"{name}.ref*.txt")),
        ]
        inputs, outputs, *references = read_parallel(paths)
        return cls(inputs, outputs, references)
