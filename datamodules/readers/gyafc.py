"""Grammarly's Yahoo Answers Formality Corpus (Rao and Tetreault 2018), as it is distributed."""

from pathlib import Path

from datamodules import licensed
from datamodules.config import StyleDataConfig
from datamodules.corpus import Corpus, EvalSet
from datamodules.readers.files import Reader, as_eval_set, as_pairs, existing, joined, require
from restyle_io.errors import UserError

DOMAINS = {"em": "Entertainment_Music", "fr": "Family_Relationships"}


def read_gyafc(config: StyleDataConfig) -> Corpus:
    """Train on both domains. Validate on `config.domain`, and test on it first, then on the other."""
    root, reader = _find_root(config.root), Reader(config.encoding)
    if (config.source, config.target) != ("informal", "formal"):
        raise UserError("GYAFC takes data.source=informal and data.target=formal; one run learns both ways.")
    if config.domain not in DOMAINS:
        raise UserError("GYAFC takes data.domain=em or fr.")
    sides = [
        [require(root / domain / "train", style) for style in ("informal", "formal")]
        for domain in DOMAINS.values()
    ]
    origin, rows = joined([(paths[0], reader.parallel(paths)) for paths in sides])
    domains = sorted(DOMAINS, key=lambda domain: domain != config.domain)
    valid, test = (
        [_read_set(reader, root, domain, split, reverse) for reverse in (False, True) for domain in domains]
        for split in ("tune", "test")
    )
    return Corpus(as_pairs(rows, origin), valid, test, ([], []), reader.files)


def _find_root(given: str) -> Path:
    """The folder that holds the two domains, from itself, its parent or one of them."""
    if not given or not Path(given).expanduser().exists():
        raise UserError(f"{given} does not exist. {licensed.GYAFC}" if given else licensed.GYAFC)
    path = existing(given, "data.root")
    for root in (path, path / "GYAFC_Corpus", path.parent):
        if any((root / domain).is_dir() for domain in DOMAINS.values()):
            return root
    raise UserError(f"{path} does not hold {' and '.join(DOMAINS.values())}. {licensed.GYAFC}")


def _read_set(reader: Reader, root: Path, domain: str, split: str, reverse: bool) -> EvalSet:
    """Here `informal` goes with `formal.ref*` and `formal` with `informal.ref*`; the two are not parallel."""
    folder = root / DOMAINS[domain] / split
    given, wanted = ("formal", "informal") if reverse else ("informal", "formal")
    paths = [require(folder, given), *(require(folder, f"{wanted}.ref{number}") for number in range(4))]
    rows = reader.playing("test" if split == "test" else "valid").parallel(paths)
    return as_eval_set(rows, f"{domain}-reverse" if reverse else domain, reverse)
