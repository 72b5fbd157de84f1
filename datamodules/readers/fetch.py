"""Downloading public corpora from pinned commits.

Yelp and Amazon are Li et al.'s (2018; CC BY-SA 4.0), and ParaDetox is Logacheva et al.'s (2022; CC0).
"""

import hashlib
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from datamodules.readers.folder import SAMPLES
from datamodules.readers.sentiment import WORD_LIST
from restyle_io.atomic import new_path
from restyle_io.errors import UserError
from restyle_io.messages import say

_LI = "lijuncen/Sentiment-and-Style-Transfer/14a48fa3f49a5d0020083830901037a4640deab4"
HOST = "https://raw.githubusercontent.com"
COMMITS = {
    "yelp": _LI,
    "amazon": _LI,
    "paradetox": "s-nlp/paradetox/d97b17d0813539cf05c74f9cdb5e66372704ca57",
}
_WORD_LIST = {f"src/test_tool/BLEU/{WORD_LIST}": "096f081d6c1e154a249aa38905374d7efbab0330"}
# Each file's path in its repository, and its git blob id.
FILES = {
    "yelp": {
        "data/yelp/sentiment.train.0": "e99b47df0b0ff84de07ea931769a2b5bb3325ac1",
        "data/yelp/sentiment.train.1": "3e8e85b9d6b0b50f26541674d280fbd7c88ee2f8",
        "data/yelp/sentiment.dev.0": "6a3b1edc58b7af4ccf8f1ebb524ae11c4d683ce5",
        "data/yelp/sentiment.dev.1": "42b3eb75504547c985b3dcfecace0729ab272ace",
        "data/yelp/sentiment.test.0": "2644815d5cff0683587f8890337761642ae8ca2b",
        "data/yelp/sentiment.test.1": "248f90c61f8c20cb680bc507f587ad75b479c590",
        "data/yelp/reference.0": "401cf00e34277ccc37f2449e23e60d346b46f6e1",
        "data/yelp/reference.1": "7969ad0b5fbc22b8609fc8e0dd4bebf70fcb8976",
    }
    | _WORD_LIST,
    "amazon": {
        "data/amazon/sentiment.train.0": "fb85465678d4d1a9c02ec2107813c77bf290ffc9",
        "data/amazon/sentiment.train.1": "716a1737620c68250f19c31ae80195561c55a24f",
        "data/amazon/sentiment.dev.0": "eee39d0f988caf3a0ef4379c2cbed3bb229f3fb1",
        "data/amazon/sentiment.dev.1": "b380e60b982716ef8cec8ab3e6e233583c9fe8af",
        "data/amazon/sentiment.test.0": "22d0e2f75fd8702ced7f9bc423f6de1bfcd25318",
        "data/amazon/sentiment.test.1": "8719c4ddad7e30caddc64b8242e53eadee07c41d",
        "data/amazon/reference.0": "d3639e5331a673f746a6ffe9f0deccc1e95cc6bd",
        "data/amazon/reference.1": "7e0f0ab8a3bfdd2079fd7c14929723ec2d2964c7",
    }
    | _WORD_LIST,
    "paradetox": {"paradetox/paradetox.tsv": "9cb32d6a2ec275a3582fe07d02dbcbf96c0fd75f"},
}


def fetch(corpus: str, folder: Path) -> None:
    """Download what `folder` lacks. A file gets its name only once it is verified, and none is replaced."""
    for remote, blob in FILES[corpus].items():
        path, url = folder / Path(remote).name, f"{HOST}/{COMMITS[corpus]}/{remote}"
        if path.exists():
            if _blob_id(path) != blob:
                raise UserError(
                    f"{path} is not the published file. Move it away, or fetch to another folder."
                )
            continue
        say(f"Downloading {path}.")
        with new_path(path) as partial, partial.open("wb") as file:
            try:
                with urlopen(url, timeout=60) as response:
                    shutil.copyfileobj(response, file)
            except (OSError, HTTPException) as error:
                raise UserError(
                    f"Could not download {url}: {error}. Run the command again to go on."
                ) from None
            file.close()
            if _blob_id(partial) != blob:
                raise UserError(f"{url} did not arrive as published. Run the command again to go on.")
    say(f"{folder} is complete and verified.")


def is_public(path: Path) -> bool:
    """Whether the file is part of a sample in the package, or one that `fetch` downloads."""
    blobs = [
        blob for files in FILES.values() for remote, blob in files.items() if Path(remote).name == path.name
    ]
    return path.resolve().is_relative_to(SAMPLES.resolve()) or (bool(blobs) and _blob_id(path) in blobs)


def _blob_id(path: Path) -> str:
    content = path.read_bytes()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
