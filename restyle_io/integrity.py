"""The check that a saved folder's files are still the ones that were written."""

import json
import zlib
from pathlib import Path

from restyle_io.atomic import write_json
from restyle_io.errors import UserError

CHECKSUMS = "checksums.json"
FOR_OTHER_TOOLS = (".arpa", ".fst", ".syms")  # never read back, so a user may edit or delete them


def seal(folder: Path) -> None:
    """Record the checksum of each file in `folder`, once no more will change."""
    paths = sorted(path for path in folder.glob("[!.]*") if path.is_file() and path.name != CHECKSUMS)
    write_json(folder / CHECKSUMS, {p.name: _checksum(p) for p in paths if p.suffix not in FOR_OTHER_TOOLS})


def verify(folder: Path) -> None:
    """Name a file that is missing or has changed. A folder that is still being written has no seal."""
    if not (folder / CHECKSUMS).exists():
        return
    try:
        checksums = dict(json.loads((folder / CHECKSUMS).read_bytes()))
    except (ValueError, TypeError):
        raise UserError(f"{folder / CHECKSUMS} is damaged.") from None
    for name, checksum in checksums.items():
        if not (path := folder / Path(name).name).is_file():
            raise UserError(f"{path} is missing, so {folder} is damaged.")
        if _checksum(path) != checksum:
            raise UserError(f"{path} is damaged: it has changed since training.")


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
