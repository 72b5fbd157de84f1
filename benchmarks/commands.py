"""Commands as users meet them, each in a new process, on text that nothing was tuned to.

There is no peer. A command that outlasts `--limit` is stopped, and its pace until then is reported.
"""

import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from itertools import count, islice
from pathlib import Path

import psutil

from restyle_io.lines import read_lines, write_lines
from restyle_io.messages import say

UNLABELED = Path("../shared/data/unlabeled")
_SECTIONS, _ROWS = 40, 100_000


def timed(words: Sequence[str | Path], limit: float, status: int = 0) -> dict[str, float]:
    """`seconds` is missing if it was stopped."""
    with tempfile.NamedTemporaryFile() as output, tempfile.TemporaryFile("w+") as errors:
        start, peak, arrivals = time.perf_counter(), 0, {0: 0.0}
        process = psutil.Popen([sys.executable, "-m", "restyle", *words], stdout=output, stderr=errors)
        while (code := process.poll()) is None and time.perf_counter() - start < limit:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
            arrivals.setdefault(Path(output.name).stat().st_size, time.perf_counter() - start)
        figures = {"peak_gb": peak / 2**30}
        if code is None:
            process.kill()
            process.wait()
            size, seconds = max(arrivals.items())
            lines = Path(output.name).read_bytes()[:size].count(b"\n")
            return figures | {"stopped_after_lines": lines, "lines_per_s": lines and lines / seconds}
        if code != status:
            errors.seek(0)
            raise subprocess.SubprocessError(f"restyle {words[0]} ended with {code}: {errors.read()}")
        first = {"first_output_s": sorted(arrivals.values())[1]} if len(arrivals) > 1 else {}
        return figures | first | {"seconds": time.perf_counter() - start}


def write_inputs(folder: Path, judged: int) -> None:
    comments, tweets = (read_lines(UNLABELED / f"{name}.txt") for name in ("reddit", "tweets"))
    write_lines(folder / "line.txt", comments[:1])
    rest = iter(comments[1:])
    sections = (
        f"## Part {number + 1}\n\n{' '.join(islice(rest, 4))}\n\n- {next(rest)}\n\n```\nmake test\n```\n"
        for number in range(_SECTIONS)
    )
    (folder / "document.md").write_text("\n".join(sections), encoding="utf-8")
    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *zip(count(1), tweets[:_ROWS])])
    write_lines(folder / "inputs.txt", comments[:judged])
    write_lines(folder / "outputs.txt", (line.capitalize().rstrip(".") + "." for line in comments[:judged]))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("model", metavar="MODEL", nargs="?", default="formality")
    parser.add_argument("--limit", type=float, default=80, help="seconds for one command")
    parser.add_argument("--judged", type=int, default=50, help="lines for the judges")
    parser.add_argument("--only", metavar="NAME", nargs="+", help="of the commands, such as one_line")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch), args.judged)
        judging = ["--judge", "formality", "--to", "formal", "--metrics", "style,meaning,fluency,j"]
        # Each command's words, its exit status, and how often it runs.
        commands: dict[str, tuple[list[str | Path], int, int]] = {
            "help": (["--help"], 0, 3),
            "misspelt_key": (["train", "demo", "train.stepz=1"], 2, 3),
            "one_line": (["rewrite", args.model, folder / "line.txt"], 0, 3),
            "document": (["rewrite", args.model, folder / "document.md"], 0, 1),
            "table": (["rewrite", args.model, folder / "table.csv", "--column", "text"], 0, 1),
            "judges": (["score", folder / "outputs.txt", "--source", folder / "inputs.txt", *judging], 0, 1),
        }
        # First use downloads the models, compiles the kernels and fine-tunes a judge.
        line, results = folder / "line.txt", {}
        timed(["rewrite", args.model, line], math.inf)
        if "judges" in (args.only or commands):
            timed(["score", line, "--source", line, *judging], math.inf)
        for name in args.only or commands:
            words, status, repeats = commands[name]
            runs = [timed(words, args.limit, status) for _ in range(repeats)]
            shared = [key for key in runs[0] if all(key in run for run in runs)]
            results[name] = {key: round(statistics.median(run[key] for run in runs), 2) for key in shared}
            say(f"{name}: {results[name]}")
    print(json.dumps({"commands": results, "ratios": {}}))


if __name__ == "__main__":
    main()
