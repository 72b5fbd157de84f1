"""A model in one file, to share: a ZIP archive of plain data, with a checksum of each part."""

import json
import zlib
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from restyle_io.atomic import new_path
from restyle_io.errors import UserError

_SUMS = "checksums.json"
_UNREADABLE = (BadZipFile, KeyError, TypeError, ValueError, EOFError, OSError, RuntimeError, zlib.error)


def find_model(name: str | Path) -> Path:
    """A path that exists wins over the name of a model that ships with restyle."""
    path = Path(name).expanduser()
    shipped = {file.stem: file for file in (Path(__file__).parents[1] / "restyle/models").glob("*.restyle")}
    return path if path.exists() else shipped.get(str(name), path)


def write_bundle(path: Path, files: Mapping[str, bytes]) -> None:
    """The same files give the same bytes."""
    with new_path(path) as partial, ZipFile(partial, "w") as archive:
        for name, content in {**files, _SUMS: json.dumps(_sums(files), indent=2).encode()}.items():
            # Weights shrink by only a tenth, and would take longer to unpack than to use.
            method = ZIP_STORED if name.endswith(".safetensors") else ZIP_DEFLATED
            archive.writestr(ZipInfo(name), content, method)


def read_bundle(path: Path) -> dict[str, bytes]:
    try:
        with ZipFile(path) as archive:
            sums = json.loads(archive.read(_SUMS))
            files = {name: archive.read(name) for name in sums}
    except _UNREADABLE as error:
        raise UserError(f"{path} is damaged, or is not a file from `restyle export`: {error}") from None
    if _sums(files) != sums:
        raise UserError(f"{path} is damaged: its parts do not match their checksums.")
    return files


def _sums(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: sha256(content).hexdigest() for name, content in files.items()}
