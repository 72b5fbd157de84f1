"""Whether generated literals come through real sentences once, and leave the rest of the wording as it was.

Each takes the place of a preposition's object. Two plain words there show how steady the model is.
"""

import json
import random
import re
from argparse import ArgumentParser
from pathlib import Path

import restyle
from restyle_io.lines import read_lines
from restyle_io.messages import say
from tests.literals import random_literal

SLOT = re.compile(r"\b(?:for|at|with|from|about|on|in) (\w+)(?=[.,?!]|$)")
NAMES, NUMBERS = ("Tom", "Anna", "Google", "London", "Peter", "Canada"), ("25", "340", "68", "950")
AMOUNT = re.compile(r"[-+<>=~±$£₹ ]*\d[\d. ]*(?:mg|°C|€|%)?")


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.literals", description=__doc__)
    parser.add_argument("model", metavar="MODEL", nargs="?", default="formality")
    parser.add_argument("--text", type=Path, default=Path("../shared/data/unlabeled/reddit.txt"))
    parser.add_argument("--lines", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each pair that differs")
    args = parser.parse_args()
    rng, rewriter = random.Random(args.seed), restyle.load(args.model)
    rows = []
    for slot in rng.sample([*filter(None, map(SLOT.search, read_lines(args.text)))], args.lines):
        literal, line = random_literal(rng), slot.string
        words = [literal, *rng.sample(NUMBERS if AMOUNT.fullmatch(literal) else NAMES, 2)]
        rows.append([(word, line[: slot.start(1)] + word + line[slot.end(1) :]) for word in words])
    outputs = iter(rewriter.rewrite([line for row in rows for _, line in row]))
    figures = dict.fromkeys(("once", "same_wording", "same_for_two_plain_words"), 0)
    for (literal, line), (word, _), (other, _) in rows:
        carried, plain, second = next(outputs), next(outputs), next(outputs)
        figures["once"] += carried.count(literal) == line.count(literal)
        figures["same_wording"] += (is_same := carried.replace(literal, word) == plain)
        figures["same_for_two_plain_words"] += second.replace(other, word) == plain
        if args.show and not is_same:
            say(f"{line}\n  literal: {carried}\n  plain:   {plain}")
    print(json.dumps({"lines": len(rows), **figures, "ratios": {}}))


if __name__ == "__main__":
    main()
