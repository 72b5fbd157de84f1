"""The time from reading a GYAFC-sized corpus to the first training step, less loading the model.

The text is the shared tweets, books and speeches, repeated with words swapped so that no two lines are alike.
"""

import json
import random
import resource
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from datamodules.modules import StyleDataModule
from datamodules.readers.style import read_corpus
from experiments.loading import load_config
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.lifecycle.preparation import prepare
from restyle_io.lines import read_lines, write_lines

UNLABELED = Path("../shared/data/unlabeled")
PAIRS, LINES = 105_000, 425_000


def varied(name: str, count: int, rng: random.Random) -> Iterator[str]:
    for line in islice(cycle(read_lines(UNLABELED / f"{name}.txt")), count):
        words = line.split()
        first, second = (rng.randrange(len(words)) for _ in range(2))
        words[first], words[second] = words[second], words[first]
        yield " ".join(words)


def write_corpus(root: Path, scale: int) -> None:
    rng = random.Random(0)
    formal = list(varied("books", scale * PAIRS, rng))
    write_lines(root / "train.formal", formal)
    write_lines(root / "train.informal", (line.lower().replace("you", "u").rstrip(".") for line in formal))
    for style, name in (("informal", "tweets"), ("formal", "speeches")):
        write_lines(root / f"unlabeled.{style}", varied(name, scale * LINES // 2, rng))


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.preparation", description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="how many times GYAFC's size")
    parser.add_argument("--recipes", nargs="+", default=["best", "paper"])
    args = parser.parse_args()
    styles, seconds = ["informal", "formal"], {}
    with tempfile.TemporaryDirectory() as root:
        write_corpus(Path(root), args.scale)
        data = [
            f"data.root={root}",
            "data.source=informal",
            "data.target=formal",
            f"data.max_unlabeled={10**9}",
        ]
        for recipe in args.recipes:
            config = load_config("style", [*data, f"recipe={recipe}"])
            generator, subwords = start_generator(config.model, styles, (), 0)
            start = time.perf_counter()
            module = StyleDataModule.of(config.data, config.seed, read_corpus(config.data, config.seed))
            prepare(module, generator, subwords, config.loss, config.train)
            seconds[recipe] = round(time.perf_counter() - start, 1)
    peak = round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 2)
    print(json.dumps({"scale": args.scale, "seconds": seconds, "peak_gb": peak, "ratios": {}}))


if __name__ == "__main__":
    main()
