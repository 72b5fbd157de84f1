"""The transformers backbone: training beside Seq2SeqTrainer with PEFT, then rewriting beside `generate`."""

import json
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import torch

from benchmarks.rewriting import measure
from benchmarks.training import SMS, STYLES, compare


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.backbone", description=__doc__)
    parser.add_argument("--data", type=Path, default=SMS, help="a corpus of informal and formal text")
    parser.add_argument("--model", default="google/flan-t5-small", help="an encoder-decoder")
    parser.add_argument("--pairs", type=int, default=480)
    parser.add_argument("--lines", type=int, default=64)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cases = {"training": compare(args.model, "adapters", args.data, args.pairs, Path(scratch))}
        lines = args.data / f"test.{STYLES[0]}"
        cases["rewriting"] = measure(Path(scratch, "restyle"), ["file"], lines, args.lines, 1)["file"]
    ratios = {case: figures["ratio"] for case, figures in cases.items()}
    print(json.dumps({"threads": torch.get_num_threads(), "cases": cases, "ratios": ratios}))


if __name__ == "__main__":
    main()
