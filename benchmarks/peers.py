"""A restyle model's folder under CTranslate2, and under transformers' `generate`."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer


class CTranslate2:
    def __init__(self, model: Path, workers: int, threads: int, batch_tokens: int) -> None:
        """Converts `model` into a folder beside it, unless that is already done."""
        import ctranslate2

        if not (converted := model.with_name("converted")).exists():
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


class Generate:
    def __init__(self, model: Path, device: torch.device, dtype: torch.dtype) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        self._causal = not transformers.AutoConfig.from_pretrained(model).is_encoder_decoder
        auto = transformers.AutoModelForCausalLM if self._causal else transformers.AutoModelForSeq2SeqLM
        self._model = auto.from_pretrained(model, dtype=dtype).to(device)
        # Checking each of these would slow it, and a trained model does not write them.
        self._model.generation_config.bad_words_ids = None
        self._model.generation_config.max_length = None  # each batch has its own limit
        self._batch = 32 if device.type == "cpu" else 256

    def rewrite(self, lines: Sequence[str], beam: int) -> list[str]:
        """In batches of lines that are alike in length."""
        order, outputs = sorted(range(len(lines)), key=lambda i: len(lines[i])), {}
        for batch in (order[start : start + self._batch] for start in range(0, len(order), self._batch)):
            inputs = self._tokenizer([lines[i] for i in batch], padding=True, return_tensors="pt")
            width = inputs.input_ids.shape[1]
            ids = self._model.generate(
                **inputs.to(self._model.device), num_beams=beam, max_new_tokens=2 * width + 16
            )
            texts = self._tokenizer.batch_decode(ids[:, width * self._causal :], skip_special_tokens=True)
            outputs |= dict(zip(batch, map(str.strip, texts), strict=True))
        return [outputs[i] for i in range(len(lines))]
