"""Text to subword ids and back."""

import re
from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from restyle_io.memory import no_collection

_CHUNK = 10_000  # sentences; the library's `Encoding` objects are large


class Subwords:
    def __init__(self, tokenizer: Tokenizer, end: int) -> None:
        tokenizer.encode_special_tokens = True  # `<s>` or `<mask>` in a user's text is text
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.end = tokenizer, end
        self._spelt: dict[str, bool] = {}

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's ids, with the end token."""
        with no_collection():
            chunks = (sentences[start : start + _CHUNK] for start in range(0, len(sentences), _CHUNK))
            return [
                [*encoding.ids, self.end]
                for chunk in chunks
                for encoding in self.tokenizer.encode_batch_fast(chunk, add_special_tokens=False)
            ]

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(ids).split())

    def unspellable(self, text: str) -> list[tuple[int, int]]:
        """The bounds of what would not come back from its ids: such marks, and words with such letters."""
        lost = {character for character in set(text) if not self._spells(character)}
        spans: list[tuple[int, int]] = []
        for part in re.finditer(r"\w+|\S", text) if lost else ():
            if not lost.isdisjoint(part[0]):
                joined = spans and spans[-1][1] == part.start()
                spans.append((spans.pop()[0] if joined else part.start(), part.end()))
        return spans

    def _spells(self, character: str) -> bool:
        if character not in self._spelt:
            self._spelt[character] = self.decode(self.encode([character])[0]) == character.strip()
        return self._spelt[character]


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
