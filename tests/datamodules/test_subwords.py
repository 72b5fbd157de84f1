import gc
import random

import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

from datamodules.corpus import fingerprint
from datamodules.subwords import Subwords, learn_subwords

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]
PARTS = [*SPACES, *" " * 30, *"..,!?'''-@_12éßİ你😀\u200b\u0301", *["the", "cat", "s", "ll", "A", "<s>"] * 4]
_RNG = random.Random(0)
LINES = ["".join(_RNG.choices(PARTS, k=_RNG.randint(0, 12))) for _ in range(3000)]


def byte_level(prefix, **changes):
    tokenizer = learn_subwords(LINES, 900)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=prefix)
    for name, value in changes.items():
        setattr(tokenizer, name, value)
    return tokenizer


def with_a_phrase():
    tokenizer = byte_level(False)
    tokenizer.add_tokens(["the cat", "s "])
    return tokenizer


def unigram():
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    trainer = trainers.UnigramTrainer(vocab_size=99, special_tokens=["?"], unk_token="?", show_progress=False)
    tokenizer.train_from_iterator(LINES[:200], trainer)
    return tokenizer


KINDS = {
    "BART and MVP": lambda: byte_level(False),
    "Blenderbot and scratch": lambda: byte_level(True),
    "mBART and Pegasus": unigram,
    "normalised": lambda: byte_level(False, normalizer=normalizers.Strip()),
    "added phrases": with_a_phrase,
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_corpus_gets_the_tokenizers_own_ids(kind, monkeypatch):
    monkeypatch.setattr("datamodules.subwords._MOST_REMEMBERED", 500)
    subwords = Subwords(KINDS[kind](), 2)
    assert subwords.encode(LINES) == [[*subwords.tokenizer.encode(line).ids, 2] for line in LINES]
    assert gc.isenabled()


def test_a_fingerprint_is_the_case_folded_letters_and_digits():
    for line in LINES:
        assert fingerprint(line) == ("".join(filter(str.isalnum, line.casefold())) or line)
