"""Supervised training beside Hugging Face's Seq2SeqTrainer: the same model, threads and pairs.

Each run is a process of its own, so that its peak memory is its own. Only the training loop is timed.
"""

import json
import resource
import statistics
import tempfile
import time
from argparse import ArgumentParser, Namespace
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
import transformers

import restyle
from benchmarks.unlabeled import unlabeled_cost
from datamodules.batches import Epochs
from experiments.loading import load_config
from experiments.runs.folder import RunFolder
from lightning_modules.config import TrainConfig
from restyle_io.devices import choose_device, computes_in_bf16
from restyle_io.lines import read_lines, write_lines
from restyle_io.messages import say

SIDES = ("modern", "original")


def ours(args: Namespace, data: Path, scratch: Path) -> tuple[float, Path]:
    """The seconds spent training, and the trained model's folder."""
    corpus = (f"data.root={data}", f"data.source={SIDES[0]}", f"data.target={SIDES[1]}")
    one_pass = (f"train.steps={args.steps}", "train.validations=1", "decode.beam=1")
    settings = (f"model.name={args.model}", "recipe=base", "wandb.mode=disabled", f"run.dir={scratch}")
    run = RunFolder(restyle.train("style", *corpus, *one_pass, *settings, *args.settings))
    return args.steps / run.metrics()["train/steps_per_second"], run.model


def peer(args: Namespace, data: Path, scratch: Path, tuned: bool) -> tuple[float, Path]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(args.model)
    pairs = zip(*(read_lines(data / f"train.{side}") for side in SIDES), strict=True)
    tuning = {
        "bf16": computes_in_bf16(choose_device("auto")),
        "train_sampling_strategy": "group_by_length",
        "optim": "adamw_torch_fused",
        "per_device_train_batch_size": 32,
        "learning_rate": TrainConfig.lr,
        "warmup_steps": TrainConfig.warmup,
    }
    settings = transformers.Seq2SeqTrainingArguments(
        str(scratch),
        num_train_epochs=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=choose_device("auto").type == "cpu",
        **tuning if tuned else {},
    )
    trainer = transformers.Seq2SeqTrainer(
        model,
        settings,
        transformers.DataCollatorForSeq2Seq(tokenizer, model),
        [tokenizer(source, text_target=target) for source, target in pairs],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    start = time.perf_counter()
    trainer.train()
    seconds = time.perf_counter() - start
    model.save_pretrained(scratch)
    tokenizer.save_pretrained(scratch)
    return seconds, scratch


@torch.no_grad()
def validation_loss(folder: Path, data: Path) -> float:
    """Nats a token, in plain transformers for every system. The leading `<s>` is given, not scored."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    sources, targets = (read_lines(data / f"valid.{side}") for side in SIDES)
    inputs, labels = (tokenizer(side, padding=True, return_tensors="pt") for side in (sources, targets))
    labels.input_ids[:, 0] = model.config.bos_token_id
    shifted = model.prepare_decoder_input_ids_from_labels(labels.input_ids)
    logits = model(inputs.input_ids, inputs.attention_mask, decoder_input_ids=shifted).logits
    scored = labels.attention_mask[:, 1:].bool()
    return torch.nn.functional.cross_entropy(logits[:, 1:][scored], labels.input_ids[:, 1:][scored]).item()


def run_once(system: str, args: Namespace, data: Path) -> dict[str, float]:
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seconds, model = (
            ours(args, data, scratch) if system == "restyle" else peer(args, data, scratch, system == "tuned")
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        figures = {"seconds": seconds, "peak_gb": peak, "valid_loss": validation_loss(model, data)}
        if system == "restyle":
            sides = [read_lines(data / f"valid.{side}") for side in SIDES]
            figures["unlabeled_cost"] = unlabeled_cost(model, sides, load_config("style", args.settings))
        return figures


def prepare(args: Namespace, data: Path, pairs: int) -> int:
    """Copy a slice of the corpus, set `args.steps` to one pass over it, and count its real tokens."""
    for split, count in (("train", pairs), ("valid", 64), ("test", 1)):
        for side in SIDES:
            lines = read_lines(args.data / f"{split}.{side}")
            write_lines(data / f"{split}.{side}", lines[:: len(lines) // count][:count])
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model)
    encoded = (tokenizer(read_lines(data / f"train.{side}")).input_ids for side in SIDES)
    lengths = [(len(source) + len(target)) / 2 - 1 for source, target in zip(*encoded, strict=True)]
    args.steps = Epochs(
        lengths, load_config("style", args.settings).train.batch_tokens, (1, 1)
    ).steps_per_epoch
    return round(2 * sum(lengths))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.training", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/shakespeare"))
    parser.add_argument("--model", default="facebook/bart-base")
    parser.add_argument("--pairs", type=int, default=768)
    parser.add_argument(
        "settings", metavar="key=value", nargs="*", help="for restyle, such as train.rank=None"
    )
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()

    runs: dict[str, list[dict[str, float]]] = {"restyle": [], "tuned": [], "defaults": []}
    for _ in range(args.repeats):
        for system, results in runs.items():
            with (
                tempfile.TemporaryDirectory() as data,
                ProcessPoolExecutor(1, get_context("spawn")) as process,
            ):
                # The defaults group nothing, so their speed is the same on less text.
                tokens = prepare(args, Path(data), args.pairs // (6 if system == "defaults" else 1))
                figures = process.submit(run_once, system, args, Path(data)).result()
            results.append(figures | {"tokens": tokens, "tokens_per_s": tokens / figures["seconds"]})
            say(f"{system}: {results[-1]}")
    systems = {
        system: {key: round(statistics.median(run[key] for run in results), 3) for key in results[0]}
        for system, results in runs.items()
    }
    ratios = {
        f"seq2seqtrainer_{name}": round(systems["restyle"]["tokens_per_s"] / systems[name]["tokens_per_s"], 2)
        for name in ("tuned", "defaults")
    }
    print(json.dumps({"threads": torch.get_num_threads(), "systems": systems, "ratios": ratios}))


if __name__ == "__main__":
    main()
