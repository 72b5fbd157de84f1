import gc
import random

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from datamodules.corpus import fingerprint
from datamodules.subwords import Subwords, learn_subwords

SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]
PARTS = [*SPACES, *" " * 30, *"..,!?'''-@_12éßİ你😀\u200b\u0301", *["the", "cat", "s", "ll", "A", "<s>"] * 4]
_RNG = random.Random(0)
LINES = ["".join(_RNG.choices(PARTS, k=_RNG.randint(0, 12))) for _ in range(3000)]


def test_byte_level_subwords_spell_anything():
    subwords = Subwords(learn_subwords(LINES, 900), 2)
    lines = LINES[:300]
    assert list(map(subwords.decode, subwords.encode(lines))) == [" ".join(line.split()) for line in lines]
    assert not any(map(subwords.unspellable, lines))
    assert gc.isenabled()


def test_what_a_tokenizer_would_lose_or_change_is_found():
    tokenizer = Tokenizer(models.Unigram([("</s>", 0), ("<unk>", 0), *((c, -1) for c in "▁amn.,")], 1))
    tokenizer.add_special_tokens(["</s>", "<unk>"])
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    text = "a man, mañana… {a} 😀😀."
    assert [text[a:b] for a, b in Subwords(tokenizer, 0).unspellable(text)] == ["mañana…", "{", "}", "😀😀"]


def test_a_fingerprint_is_the_case_folded_letters_and_digits():
    for line in LINES:
        assert fingerprint(line) == ("".join(filter(str.isalnum, line.casefold())) or line)
