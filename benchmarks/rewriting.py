"""Rewriting beside a peer with the same model, beam, threads and lines, from text to text.

restyle has every guard on, and gives each line its confidence. The peer is CTranslate2 in int8 or, for a GPU
or a model outside BART's family, batched `generate`.
"""

import json
import statistics
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

import restyle
from benchmarks.peers import CTranslate2, Generate
from lightning_modules.backbones.packed_bart import PackedBart
from lightning_modules.model_folder import StyleModel
from restyle_io.devices import computes_in_bf16
from restyle_io.lines import read_parallel
from restyle_io.messages import say
from scorers.bleu import sacre_bleu

LINES = Path("../shared/data/sms/test.informal")
# Each load's settings, and whether its lines come one at a time.
LOADS = {"file": ((), False), "one_line": ((), True), "file_greedy": (("decode.beam=1",), False)}
_SINGLES = 12  # lines timed one at a time
_TRIED = 24  # lines on which the peer's settings are chosen

Rewrite = Callable[[Sequence[str]], list[str]]


def timed(rewrite: Rewrite, lines: Sequence[str], singly: bool) -> tuple[float, list[str]]:
    """Lines a second, and the outputs."""
    start = time.perf_counter()
    outputs = [rewrite([line])[0] for line in lines] if singly else rewrite(lines)
    return len(lines) / (time.perf_counter() - start), outputs


def best_peer(
    rewriter_model: StyleModel, folder: Path, beam: int, singly: bool, lines: Sequence[str]
) -> Rewrite:
    """With whichever split of the threads, or precision, is fastest on `lines`."""
    generator, threads = rewriter_model.generator, torch.get_num_threads()
    peers: list[CTranslate2] | list[Generate]
    if isinstance(generator, PackedBart) and generator.device.type == "cpu":
        splits = {(1, threads)} if singly else {(1, threads), (threads, 1)}
        peers = [CTranslate2(folder, *split, int(1200 / beam**0.5)) for split in splits]
    else:
        dtypes = [torch.float32, *[torch.bfloat16] * computes_in_bf16(generator.device)]
        peers = [Generate(folder, generator.device, dtype) for dtype in dtypes]
    rewrites = [partial(peer.rewrite, beam=beam) for peer in peers]
    for rewrite in rewrites:
        rewrite(lines[:2])
    if len(rewrites) == 1:
        return rewrites[0]
    return max(rewrites, key=lambda rewrite: timed(rewrite, lines[: 2 if singly else _TRIED], singly)[0])


def measure(
    model: str | Path,
    loads: Sequence[str],
    file: Path,
    count: int,
    repeats: int,
    settings: Sequence[str] = (),
) -> dict[str, dict[str, float]]:
    saved, results = StyleModel.load(model), {}
    reference = file.with_suffix(f".{saved.styles[1]}")
    paths = [file, reference] if reference.exists() and reference != file else [file]
    every_line, *references = (column[:count] for column in read_parallel(paths))
    with tempfile.TemporaryDirectory() as scratch:
        for load in loads:
            own, singly = LOADS[load]
            rewriter, lines = restyle.load(model, *settings, *own), every_line[: _SINGLES if singly else None]
            saved.save(folder := Path(scratch, "model"), decode := rewriter.decoder.config)
            systems = {
                "restyle": partial(_reviewed, rewriter.review),
                "peer": best_peer(rewriter.model, folder, decode.beam, singly, lines),
            }
            systems["restyle"](["ok see u there", "thx"])
            runs = [
                {name: timed(run, lines, singly) for name, run in systems.items()} for _ in range(repeats)
            ]
            figures = {f"{n}_lines_per_s": statistics.median(run[n][0] for run in runs) for n in systems}
            figures["ratio"] = figures["restyle_lines_per_s"] / figures["peer_lines_per_s"]
            if references and not singly:
                figures |= {
                    f"{name}_bleu": sacre_bleu(runs[0][name][1], references).value for name in systems
                }
            results[load] = {key: round(value, 2) for key, value in figures.items()}
            say(f"{load}: {results[load]}")
    return results


def _reviewed(review: Callable[[Sequence[str]], list[Any]], lines: Sequence[str]) -> list[str]:
    return [one.output for one in review(lines)]


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.rewriting", description=__doc__)
    parser.add_argument("model", metavar="MODEL", nargs="?", default="formality")
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?", default=LINES)
    parser.add_argument("--lines", type=int, default=100, help="how many of FILE's lines to use")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--loads", nargs="+", choices=LOADS, default=list(LOADS))
    parser.add_argument("--settings", metavar="key=value", nargs="+", default=[])
    args = parser.parse_args()
    loads = measure(args.model, args.loads, args.file, args.lines, args.repeats, args.settings)
    ratios = {name: figures["ratio"] for name, figures in loads.items()}
    print(json.dumps({"threads": torch.get_num_threads(), "loads": loads, "ratios": ratios}))


if __name__ == "__main__":
    main()
