"""A restyle model under CTranslate2."""

import json
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import torch
from tokenizers import Tokenizer


class CTranslate2:
    def __init__(self, model: Path, converted: Path, workers: int, threads: int, batch_tokens: int) -> None:
        """Converts `model` into the folder `converted`, unless that is already done."""
        if not converted.exists():
            ctranslate2.converters.TransformersConverter(str(model)).convert(
                str(converted), quantization="int8"
            )
        torch_threads = torch.get_num_threads()
        self._translator = ctranslate2.Translator(
            str(converted), compute_type="int8", inter_threads=workers, intra_threads=threads
        )
        torch.set_num_threads(torch_threads)  # the two share OpenMP, whose thread count was just changed
        self._tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        prefix = json.loads((model / "restyle.json").read_bytes())["tokens"]["prefix"]
        self._forced = [self._tokenizer.id_to_token(token) for token in prefix[1:]]
        self._batch_tokens = batch_tokens

    def rewrite(self, lines: Sequence[str], beam: int) -> list[str]:
        sources = [encoding.tokens for encoding in self._tokenizer.encode_batch(list(lines))]
        results = self._translator.translate_batch(
            sources,
            target_prefix=[self._forced] * len(sources),
            beam_size=beam,
            batch_type="tokens",
            max_batch_size=self._batch_tokens,
            max_decoding_length=2 * max(map(len, sources)) + 16,
        )
        ids = [list(map(self._tokenizer.token_to_id, result.hypotheses[0])) for result in results]
        return [text.strip() for text in self._tokenizer.decode_batch(ids)]
