"""Where a corpus lies and how to read it."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass
class DataConfig:
    root: str = ""
    """The corpus: a folder, or a CSV, TSV, Excel, JSON, TMX or PO file. With `sample`, its name."""
    source: str = ""
    """The style or language to start from, as it is named in the files or columns."""
    target: str = ""
    """The style or language to write."""
    train: list[str] = field(default_factory=list)
    """Training pairs outside the root: tables, folders of them, or prefixes. Wildcards work."""
    valid: str | None = None
    """Validation pairs outside the root: a table, or `PREFIX` for `PREFIX.SOURCE` and `PREFIX.TARGET`."""
    test: str | None = None
    """Test pairs outside the root, given in the same way."""
    train_source: list[str] = field(default_factory=list)
    """Line files under any names, such as `[news.de,talks.de]`."""
    train_target: list[str] = field(default_factory=list)
    """Their counterparts, in the same order."""
    valid_source: list[str] = field(default_factory=list)
    """The same for validation."""
    valid_target: list[str] = field(default_factory=list)
    """Several for one source file are its references."""
    test_source: list[str] = field(default_factory=list)
    """The same for testing."""
    test_target: list[str] = field(default_factory=list)
    """Several for one source file are its references."""
    split_seed: int = 1
    """Chooses the sentences to split off, where there is no validation or test set."""
    unlabeled_source: str | None = None
    """More text in the source style, one sentence a line."""
    unlabeled_target: str | None = None
    """More text in the target style, one sentence a line."""
    encoding: str = "utf-8"
    """The encoding of every text file that has no byte-order mark."""


@dataclass
class StyleDataConfig(DataConfig):
    layout: Literal["folder", "gyafc", "sentiment", "sample"] = "folder"
    """Your own corpus, GYAFC as distributed, Li et al.'s Yelp or Amazon, or a sample in the package."""
    domain: Literal["em", "fr", "yelp", "amazon"] = "em"
    """Which published figures apply. In GYAFC, also what selects the model and gives `test/bleu`."""
    twitter: str | None = None
    """Tweets to clean and add to the source style: text or JSON Lines, a file or a folder."""
    bookcorpus: str | None = None
    """Books to add to the target style: sentence lines or whole books, a file or a folder."""
    max_unlabeled: int = 300_000
    """The most unlabeled sentences kept for each style; a seeded sample is drawn from more."""
    max_tokens: int = 128
    """Training sentences with more subword tokens are skipped and counted."""
