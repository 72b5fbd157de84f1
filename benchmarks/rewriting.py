"""Rewriting beside CTranslate2 int8: the same model, threads and lines, from text to text.

With no arguments it first trains a model on the shared sms pairs, for four minutes, in runs/bench-sms.
"""

import json
import statistics
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

import restyle
from benchmarks.peers import CTranslate2
from experiments.runs.folder import RunFolder
from restyle_io.lines import read_parallel
from restyle_io.messages import say
from scorers.bleu import sacre_bleu

SMS = Path("../shared/data/sms")
# The search that tests hold equal to `generate` in fp32, at a fraction of its cost.
EXACT = ("decode.precision=fp32", "decode.shortlist=None", "decode.prune=None")
SINGLES = 30  # lines timed one at a time

Rewrite = Callable[[Sequence[str]], list[str]]


class Load(NamedTuple):
    beam: int
    singly: bool


LOADS = {"one_greedy": Load(1, True), "file_greedy": Load(1, False), "file_beam10": Load(10, False)}


def timed(rewrite: Rewrite, lines: Sequence[str], singly: bool) -> tuple[float, list[str]]:
    """Lines a second, and the outputs."""
    start = time.perf_counter()
    outputs = [rewrite([line])[0] for line in lines] if singly else rewrite(lines)
    return len(lines) / (time.perf_counter() - start), outputs


def best_peer(model: Path, converted: Path, load: Load, lines: Sequence[str]) -> Rewrite:
    """CTranslate2 with whichever split of the threads and batch size is fastest on `lines`."""
    threads = torch.get_num_threads()
    settings = [(1, threads, 2000)]
    if not load.singly:
        settings += [(threads, 1, tokens // load.beam**0.5) for tokens in (400, 1200)]
    peers = [
        partial(CTranslate2(model, converted, *map(int, setting)).rewrite, beam=load.beam)
        for setting in settings
    ]
    return peers[0] if load.singly else max(peers, key=lambda peer: timed(peer, lines, False)[0])


def measure(
    run: Path, converted: Path, load: Load, lines: list[str], references: list[list[str]], repeats: int
) -> dict[str, float]:
    same = (
        f"decode.beam={load.beam}",
        "decode.length_penalty=1",
        "decode.protect=false",
        "decode.fidelity=0",
        "device=cpu",
    )
    systems: dict[str, Rewrite] = {
        "restyle": restyle.load(run, *same).rewrite,
        "ctranslate2": best_peer(run / "model", converted, load, lines[: 200 if load.beam == 1 else 40]),
    }
    lines = lines[:SINGLES] if load.singly else lines
    speeds: dict[str, list[float]] = {name: [] for name in systems}
    outputs = {}
    for rewrite in systems.values():
        rewrite(lines[:2])
    for _ in range(repeats):
        for name, rewrite in systems.items():
            speed, outputs[name] = timed(rewrite, lines, load.singly)
            speeds[name].append(speed)
    figures = {f"{name}_lines_per_s": statistics.median(values) for name, values in speeds.items()}
    if not load.singly:
        outputs["fp32"] = restyle.load(run, *same, *EXACT).rewrite(lines)
        # Without references, BLEU is agreement with the exact search.
        against = references or [outputs["fp32"]]
        figures |= {f"{name}_bleu": sacre_bleu(texts, against).value for name, texts in outputs.items()}
    return {key: round(value, 2) for key, value in figures.items()}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.rewriting", description=__doc__)
    parser.add_argument("run", metavar="RUN", type=Path, nargs="?")
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", default=SMS / "test.informal")
    parser.add_argument("--lines", type=int, default=300, help="how many of FILE's lines to use")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--loads", nargs="+", choices=LOADS, default=list(LOADS))
    args = parser.parse_args()
    sms = (f"data.root={SMS}", "data.source=informal", "data.target=formal", "wandb.mode=disabled")
    run = args.run or restyle.train("style", *sms, "train.max_minutes=4", "run.dir=runs/bench-sms")
    reference = args.file.with_suffix(f".{RunFolder(run).config().data.target}")
    paths = [args.file, reference] if reference.exists() and reference != args.file else [args.file]
    lines, *references = (column[: args.lines] for column in read_parallel(paths))

    loads = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.loads:
            loads[name] = measure(
                run, Path(scratch, "converted"), LOADS[name], lines, references, args.repeats
            )
            say(f"{name}: {loads[name]}")
    ratios = {
        name: round(f["restyle_lines_per_s"] / f["ctranslate2_lines_per_s"], 2) for name, f in loads.items()
    }
    print(
        json.dumps(
            {"threads": torch.get_num_threads(), "lines": len(lines), "loads": loads, "ratios": ratios}
        )
    )


if __name__ == "__main__":
    main()
