"""Loading a pretrained model, and running it over lines in batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from restyle_io.devices import choose_device, computes_in_bf16
from restyle_io.hub import OWN_KERNELS, load_options
from restyle_io.messages import ProgressLine
from restyle_text.batching import by_length
from scorers.neural.models import Unavailable

CLASSIFIER = "AutoModelForSequenceClassification"
_BATCH_TOKENS = 1024
_LONGEST = 512  # tokens

Encoded = Mapping[str, Sequence[Sequence[int]]]
Step = Callable[[dict[str, torch.Tensor]], Iterable[Any]]


class Pretrained(NamedTuple):
    model: Any
    tokenizer: Any

    @property
    def window(self) -> int:
        """RoBERTa's first two positions are not for tokens."""
        return min(_LONGEST, getattr(self.model.config, "max_position_embeddings", _LONGEST + 2) - 2)

    def encode(self, *sides: Sequence[str]) -> Encoded:
        """Of lines, or of pairs of lines. A marker such as `<s>` in them is text like any other."""
        return dict(
            self.tokenizer(
                *map(list, sides), truncation=True, max_length=self.window, split_special_tokens=True
            )
        )

    def padded(self, encoded: Encoded, rows: Sequence[int]) -> dict[str, torch.Tensor]:
        filler = {"input_ids": self.tokenizer.pad_token_id or 0}
        return {
            key: torch.nn.utils.rnn.pad_sequence(
                [torch.tensor(values[row], dtype=torch.long) for row in rows], True, filler.get(key, 0)
            ).to(self.model.device)
            for key, values in encoded.items()
        }

    def run(self, step: Step, *sides: Sequence[str]) -> list[Any]:
        """What `step` gives for each line or pair, which it takes in padded batches."""
        return self.run_encoded(step, self.encode(*sides))

    @torch.inference_mode()
    def run_encoded(self, step: Step, encoded: Encoded) -> list[Any]:
        lengths, results, progress = list(map(len, encoded["input_ids"])), dict[int, Any](), ProgressLine()
        for rows in by_length(lengths, _BATCH_TOKENS):
            results.update(zip(rows, step(self.padded(encoded, rows)), strict=True))
            progress.show(f"{self.model.name_or_path}: read {len(results):,} of {len(lengths):,}")
        return [results[row] for row in range(len(lengths))]

    def probabilities(self, batch: dict[str, torch.Tensor]) -> np.ndarray:
        """Of a classifier's labels."""
        config, logits = self.model.config, self.model(**batch).logits.cpu().double()
        independent = config.num_labels == 1 or config.problem_type == "multi_label_classification"
        return np.asarray((logits.sigmoid() if independent else logits.softmax(-1)).numpy())

    def vectors(self, lines: Sequence[str]) -> np.ndarray:
        """A sentence encoder's: the mean of the tokens' states, at length one."""

        def step(batch: dict[str, torch.Tensor]) -> np.ndarray:
            sums = (self.model(**batch).last_hidden_state.float() * batch["attention_mask"][..., None]).sum(1)
            return torch.nn.functional.normalize(sums).cpu().numpy()

        return np.array(self.run(step, lines))

    def mean_over_pieces(self, texts: Sequence[tuple[str, ...]], judge: Callable[..., Any]) -> np.ndarray:
        """`judge(*sides)` for each line or pair. One too long for the model is judged in equal shares."""
        cut = [self._pieces(sides) for sides in texts]
        found = np.asarray(judge(*zip(*chain(*cut), strict=True)), float)
        return np.array([rows.mean(0) for rows in np.split(found, np.cumsum(list(map(len, cut)))[:-1])])

    def _pieces(self, sides: tuple[str, ...]) -> list[tuple[str, ...]]:
        if sum(len(side.encode()) for side in sides) < self.window - 8:
            return [sides]
        tokens = sum(map(len, self.tokenizer(list(sides), verbose=False).input_ids))
        count = 1 if tokens < self.window else 2 * tokens // self.window + 1
        return list(zip(*(_shares(side, count) for side in sides), strict=True))


def _shares(text: str, count: int) -> list[str]:
    parts, joint = (words, " ") if len(words := text.split()) >= count else (list(text), "")
    return [joint.join(parts[len(parts) * n // count : len(parts) * (n + 1) // count]) for n in range(count)]


@lru_cache(maxsize=5)
def load(kind: str, name: str, exact: bool = False) -> Pretrained:
    """Ready to judge: in bf16 where the hardware has it, unless it must be `exact`."""
    pretrained, missing = read(kind, name)
    if missing := sorted(key for key in missing if "pooler" not in key):
        raise Unavailable(f"{name} cannot judge: it has no trained weights for {missing[0]}.")
    if not exact and computes_in_bf16(pretrained.model.device):
        centre_logits(pretrained.model)
        pretrained.model.bfloat16()
    return pretrained


def centre_logits(model: Any) -> None:
    """GPT-2's share an offset of about -100, which would use up the digits of a lower precision."""
    if (head := model.get_output_embeddings()) is not None:
        head.weight = torch.nn.Parameter(head.weight - head.weight.mean(0))


def read(kind: str, name: str, **settings: Any) -> tuple[Pretrained, Iterable[str]]:
    """With the names of the weights that the files lack. `kind` names one of transformers' auto classes."""
    options = load_options(name)
    try:
        with quiet():
            model, loaded = getattr(transformers, kind).from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **OWN_KERNELS, **options, **settings
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise Unavailable(f"Cannot load {name}: {str(error).strip().splitlines()[0]}") from None
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise Unavailable(f"{name} has no tokenizer files.")
    return Pretrained(model.to(choose_device("auto")), tokenizer), loaded["missing_keys"]


@contextmanager
def quiet() -> Iterator[None]:
    """transformers reports at length the weights that `load` checks itself."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)
