"""Text to subword ids and back."""

from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

_CHUNK = 10_000  # sentences; the library's `Encoding` objects are large


class Subwords:
    def __init__(self, tokenizer: Tokenizer, end: int) -> None:
        tokenizer.encode_special_tokens = True  # `<s>` or `<mask>` in a user's text is text
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.end = tokenizer, end

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's ids, with the end token."""
        chunks = (sentences[start : start + _CHUNK] for start in range(0, len(sentences), _CHUNK))
        return [
            [*encoding.ids, self.end]
            for chunk in chunks
            for encoding in self.tokenizer.encode_batch_fast(chunk, add_special_tokens=False)
        ]

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self.tokenizer.decode(ids).split())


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
