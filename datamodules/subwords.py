"""Text to subword ids and back."""

import re
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from restyle_io.memory import no_collection

_CHUNK = 10_000  # sentences; the library's `Encoding` objects are large
_MANY = 1000  # sentences, from which on words repeat enough to be worth remembering
_MOST_REMEMBERED = 500_000  # words
# A word with the white space before it, or the marks after one: byte-level BPE never merges across these.
# Python alone counts the separators 1C to 1F as white space.
_WORD = re.compile(r"[^\S\x1c-\x1f]*+(?:[A-Za-z]++(?=[ -@])|[\S\x1c-\x1f]+)|\s+")


class Subwords:
    def __init__(self, tokenizer: Tokenizer, end: int) -> None:
        tokenizer.encode_special_tokens = True  # `<s>` or `<mask>` in a user's text is text
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.end = tokenizer, end
        self._words = _WordIds(tokenizer) if _splits_at_spaces(tokenizer) else None

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's ids, with the end token."""
        with no_collection():
            if self._words is not None and len(sentences) >= _MANY:
                return self._words.encode(sentences, self.end)
            chunks = (sentences[start : start + _CHUNK] for start in range(0, len(sentences), _CHUNK))
            return [
                [*encoding.ids, self.end]
                for chunk in chunks
                for encoding in self.tokenizer.encode_batch_fast(chunk, add_special_tokens=False)
            ]

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(ids).split())


class _WordIds(dict[str, tuple[int, ...]]):
    """A byte-level tokenizer's own ids, with each distinct word tokenised once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._model, self._prefix = tokenizer.model, tokenizer.pre_tokenizer.add_prefix_space
        self._split = pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str

    def __missing__(self, word: str) -> tuple[int, ...]:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if word.isascii() and word.removeprefix(" ").isalpha():
            parts = [word.replace(" ", "Ġ")]
        else:
            parts = [part for part, _ in self._split(word)]
        ids = self[word] = tuple([token.id for part in parts for token in self._model.tokenize(part)])
        return ids

    def encode(self, sentences: Iterable[str], end: int) -> list[list[int]]:
        encoded = []
        for text in sentences:
            ids: list[int] = []
            for word in _WORD.findall(f" {text.removeprefix(' ')}" if self._prefix and text else text):
                ids += self[word]
            encoded.append(ids + [end])  # a new list has no spare room
        return encoded


def _splits_at_spaces(tokenizer: Tokenizer) -> bool:
    """Whether a word's ids depend on nothing around it, as in plain byte-level BPE."""
    return (
        tokenizer.normalizer is None
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel)
        and tokenizer.pre_tokenizer.use_regex
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    )


def learn_subwords(sentences: Iterable[str], size: int) -> Tokenizer:
    """Byte-level BPE with BART's special tokens, for a model that starts from nothing."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=2,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(sentences, trainer)
    return tokenizer
