"""Reading the files to score."""

from collections.abc import Sequence
from pathlib import Path

from restyle_io.errors import UserError
from restyle_io.lines import read_parallel


def read_scored(paths: Sequence[Path], encoding: str = "utf-8") -> list[list[str]]:
    """Line-parallel files. A table among them would be scored with all its columns, and so is refused."""
    files = read_parallel(paths, encoding, "--encoding")
    if not files[0]:
        raise UserError(f"{paths[0]} has no lines.")
    for path, lines in zip(paths, files, strict=True):
        tabbed = ["\t" in line.strip() for line in lines if line.strip()]
        if sum(tabbed) > 0.8 * len(tabbed):
            raise UserError(
                f"{path} has tab-separated columns, like Li et al.'s source<TAB>output<TAB>label. Give only "
                "the sentences to score, one a line: `cut -f2` takes the second column."
            )
    return files
