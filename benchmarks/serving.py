"""`restyle serve` with 32 clients that each send a sentence at a time, beside the same model on a file.

The clients share the server's cores. The peer is restyle itself, so there is no speed-up to report.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import restyle
from restyle.server.command import KEY_VARIABLE
from restyle_io.lines import read_lines


def served(port: int, lines: Sequence[str], clients: int) -> tuple[list[str], list[float]]:
    """Each line's output, and the seconds that its client waited."""
    outputs, waits, waiting = [""] * len(lines), [], iter(range(len(lines)))

    def client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for index in waiting:
                start, body = time.perf_counter(), json.dumps({"text": [lines[index]]}).encode()
                connection.request("POST", "/rewrite", body, {"Content-Type": "application/json"})
                outputs[index] = json.load(connection.getresponse())[0]["output"]
                waits.append(time.perf_counter() - start)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    return outputs, waits


def measure(model: str, port: int, lines: list[str], clients: int, repeats: int) -> dict[str, float]:
    rewriter = restyle.load(model)
    rewriter.rewrite(lines[:clients])
    served(port, lines[:clients], clients)
    on_file, on_server = [], []
    for _ in range(repeats):
        start = time.perf_counter()
        expected = rewriter.rewrite(lines)
        middle = time.perf_counter()
        outputs, waits = served(port, lines, clients)
        on_file.append(len(lines) / (middle - start))
        on_server.append(len(lines) / (time.perf_counter() - middle))
    return {
        "file_lines_per_s": statistics.median(on_file),
        "served_lines_per_s": statistics.median(on_server),
        "share_of_file_speed": statistics.median(a / b for a, b in zip(on_server, on_file, strict=True)),
        "median_wait_s": statistics.median(waits),
        "share_of_same_outputs": statistics.mean(a == b for a, b in zip(outputs, expected, strict=True)),
    }


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    parser.add_argument("model", metavar="MODEL", nargs="?", default="formality")
    parser.add_argument(
        "file", metavar="FILE", type=Path, nargs="?", default="../shared/data/sms/test.informal"
    )
    parser.add_argument("--lines", type=int, default=300, help="how many of FILE's lines to use")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    lines = list(dict.fromkeys(read_lines(args.file)))[: args.lines]
    command = [sys.executable, "-m", "restyle", "serve", args.model, "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {KEY_VARIABLE: ""}
    ) as server:
        try:
            for message in server.stderr or ():
                if address := re.search(r"http://127\.0\.0\.1:(\d+)", message):
                    break
                print(message, end="", file=sys.stderr)
            else:
                raise SystemExit("The server did not start.")
            figures = measure(args.model, int(address[1]), lines, args.clients, args.repeats)
        finally:
            server.terminate()
    rounded = {name: round(value, 3) for name, value in figures.items()}
    print(json.dumps({"lines": len(lines), "clients": args.clients, **rounded, "ratios": {}}))


if __name__ == "__main__":
    main()
