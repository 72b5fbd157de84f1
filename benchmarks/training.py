"""Supervised training beside a tuned Seq2SeqTrainer: adapters beside PEFT's, and all weights beside all.

Both make one pass over the same pairs, about 32 a step, on the same threads. Only the training loop is timed.
"""

import json
import random
import tempfile
import time
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

import peft
import pytorch_lightning as pl
import torch
import transformers

from datamodules.modules import StyleDataModule
from experiments.loading import load_config
from lightning_modules.backbones.hub_loading import decoder_prefix
from lightning_modules.backbones.lora import LR_FACTOR
from lightning_modules.config import TrainConfig
from lightning_modules.generator_training import GeneratorTraining
from lightning_modules.hardware import training_precision
from restyle_io.devices import choose_device, computes_in_bf16
from restyle_io.lines import read_lines, write_lines
from restyle_io.messages import say

SMS, STYLES = Path("../shared/data/sms"), ("informal", "formal")
PRESETS = {"adapters": "style", "every_weight": "em"}
_BATCH = 32  # pairs
_WARM = 1  # steps that are not timed


class _Clock:
    """The pace of the steps, once the first has warmed the machine up."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self.tokens: list[int] = []  # of each step's targets; steps differ, as they are grouped by length

    def tick(self) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self._times.append(time.perf_counter())

    def tokens_per_second(self) -> float:
        return sum(self.tokens[_WARM : len(self._times)]) / (self._times[-1] - self._times[_WARM - 1])


def ours(name: str, train: TrainConfig, data: Path, saved: Path) -> float:
    device, clock = choose_device("auto"), _Clock()
    precision = training_precision(train.precision, device, bool(train.rank))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    lines = [line for style in STYLES for line in read_lines(data / f"train.{style}")]
    mean = 1 + sum(map(len, tokenizer(lines, add_special_tokens=False).input_ids)) / len(lines)
    train = replace(train, batch_tokens=round((_BATCH + 0.5) * mean), noised=0)
    module = GeneratorTraining(name, {"forward_weight": 1}, train)
    timing = pl.callbacks.LambdaCallback(
        on_train_batch_start=lambda _, __, batch, ___: clock.tokens.append(batch.tokens),
        on_train_batch_end=lambda *_: clock.tick(),
    )
    pl.Trainer(
        accelerator=device.type,
        devices=1,
        precision="bf16-mixed" if precision == "bf16" else "32-true",
        max_epochs=1,
        limit_val_batches=0,
        callbacks=[timing],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(module, StyleDataModule(data, *STYLES))
    module.save(saved)
    return clock.tokens_per_second()


def peer(name: str, train: TrainConfig, data: Path, saved: Path) -> float:
    """In the batches of `grouped`, with fused AdamW, and in bf16 where the hardware has it."""
    device, clock = choose_device("auto"), _Clock()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    if train.rank:
        adapters = peft.LoraConfig(r=train.rank, lora_alpha=train.rank, target_modules="all-linear")
        model = peft.get_peft_model(model, adapters)
    settings = transformers.Seq2SeqTrainingArguments(
        str(saved),
        num_train_epochs=1,
        per_device_train_batch_size=_BATCH,
        learning_rate=train.lr * (LR_FACTOR if train.rank else 1),
        warmup_steps=train.warmup,
        bf16=computes_in_bf16(device),
        train_sampling_strategy="sequential",
        optim="adamw_torch_fused",
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=device.type == "cpu",
    )
    pairs = zip(*(read_lines(data / f"train.{style}") for style in STYLES), strict=True)
    ticks: Any = transformers.TrainerCallback()
    ticks.on_step_end = lambda *_, **__: clock.tick()
    pad = transformers.DataCollatorForSeq2Seq(tokenizer, model)

    def collate(batch: list[Any]) -> Any:
        # As restyle counts them: with the end token, and without BART's `<s>`.
        clock.tokens.append(sum(token != tokenizer.bos_token_id for one in batch for token in one["labels"]))
        return pad(batch)

    trainer = transformers.Seq2SeqTrainer(
        model,
        settings,
        collate,
        [tokenizer(source, text_target=target) for source, target in pairs],
        callbacks=[ticks],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    (model.merge_and_unload() if train.rank else model).save_pretrained(saved)
    tokenizer.save_pretrained(saved)
    return clock.tokens_per_second()


@torch.no_grad()
def validation_loss(folder: Path, data: Path) -> float:
    """Nats a token, in plain transformers for both systems. The decoder's prefix is given, not scored."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    sources, targets = (read_lines(data / f"valid.{style}") for style in STYLES)
    prefix, end = decoder_prefix(model), tokenizer.eos_token_id
    rows = [
        torch.tensor([*prefix, *ids, end]) for ids in tokenizer(targets, add_special_tokens=False).input_ids
    ]
    ids = torch.nn.utils.rnn.pad_sequence(rows, True, -100)
    inputs = tokenizer(sources, padding=True, return_tensors="pt")
    logits = model(inputs.input_ids, inputs.attention_mask, decoder_input_ids=ids[:, :-1].clamp(min=0)).logits
    return torch.nn.functional.cross_entropy(logits[:, len(prefix) - 1 :].mT, ids[:, len(prefix) :]).item()


def grouped(name: str, sources: list[str], pairs: int) -> list[int]:
    """Some rows of a corpus, as batches of one length, from short to long and then shuffled.

    The Trainer's own grouping needs thousands of pairs, and on a few hundred it would pad a great deal.
    """
    lengths = list(map(len, transformers.AutoTokenizer.from_pretrained(name)(sources).input_ids))
    order = sorted(range(len(sources)), key=lengths.__getitem__)
    batches = [order[start : start + _BATCH] for start in range(0, len(order) - _BATCH + 1, _BATCH)]
    count = min(len(batches), max(_WARM + 1, pairs // _BATCH))
    spread = [batches[int((index + 0.5) * len(batches) / count)] for index in range(count)]
    return [row for batch in random.Random(0).sample(spread, count) for row in batch]


def compare(name: str, case: str, corpus: Path, pairs: int, scratch: Path) -> dict[str, float]:
    """restyle's model is left in `scratch / "restyle"`."""
    data, train = scratch / "data", load_config(PRESETS[case], []).train
    chosen = grouped(name, read_lines(corpus / f"train.{STYLES[0]}"), pairs)
    for split, rows in (("train", chosen), ("valid", range(_BATCH)), ("test", [0])):
        for style in STYLES:
            lines = read_lines(corpus / f"{split}.{style}")
            write_lines(data / f"{split}.{style}", [lines[row] for row in rows])
    figures = {}
    for system, run in {"restyle": ours, "trainer": peer}.items():
        torch.manual_seed(0)
        figures[f"{system}_tokens_per_s"] = run(name, train, data, scratch / system)
        figures[f"{system}_valid_loss"] = validation_loss(scratch / system, data)
    figures["ratio"] = figures["restyle_tokens_per_s"] / figures["trainer_tokens_per_s"]
    say(f"{case}: {(figures := {key: round(value, 2) for key, value in figures.items()})}")
    return figures


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--data", type=Path, default=SMS, help="a corpus of informal and formal text")
    parser.add_argument("--model", default="facebook/bart-base")
    parser.add_argument("--pairs", type=int, default=160)
    parser.add_argument("--cases", nargs="+", choices=PRESETS, default=list(PRESETS))
    args = parser.parse_args()
    cases = {}
    for case in args.cases:
        with tempfile.TemporaryDirectory() as scratch:
            cases[case] = compare(args.model, case, args.data, args.pairs, Path(scratch))
    ratios = {case: figures["ratio"] for case, figures in cases.items()}
    print(json.dumps({"threads": torch.get_num_threads(), "cases": cases, "ratios": ratios}))


if __name__ == "__main__":
    main()
