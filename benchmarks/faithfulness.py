"""What a formality model loses or needlessly changes in text unlike its corpus: tweets and speeches.

With no arguments it measures runs/demo, which it trains if need be.
"""

import json
import random
from argparse import ArgumentParser
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path

import restyle
from restyle_io.lines import read_lines
from restyle_io.messages import say
from restyle_text.names import holds, protected_spans
from restyle_text.sentences import split_sentences

UNLABELED = Path("../shared/data/unlabeled")
FEWEST_WORDS = 3  # in a sentence that counts
SURVIVING = 0.4  # a sentence is dropped if less of its letters than this is in the output, in runs of three


def dropped(sentence: str, output: str) -> bool:
    old, new = ("".join(filter(str.isalnum, text.lower())) for text in (sentence, output))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks if block.size >= 3) < SURVIVING * len(old)


def measure(lines: Sequence[str], outputs: Sequence[str], changeable: set[str]) -> dict[str, float]:
    pairs = list(zip(lines, outputs, strict=True))
    spans = [(span[0], output) for line, output in pairs for span in protected_spans(line)]
    spans = [(span, output) for span, output in spans if span not in changeable]
    sentences = [(s, y) for x, y in pairs for s in split_sentences(x)[::2] if len(s.split()) >= FEWEST_WORDS]
    return {
        "lines": len(lines),
        "lines_changed": sum(line.split() != output.split() for line, output in pairs),
        "spans": len(spans),
        "spans_lost": sum(not holds(output, span) for span, output in spans),
        "sentences": len(sentences),
        "sentences_dropped": sum(dropped(*pair) for pair in sentences),
    }


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.faithfulness", description=__doc__)
    parser.add_argument("run", metavar="RUN", type=Path, nargs="?")
    parser.add_argument("--lines", type=int, default=500, help="how many to draw from each file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each line that changed")
    args = parser.parse_args()
    rewriter = restyle.load(args.run or restyle.train("demo"))
    figures = {}
    for name in ("tweets", "speeches"):
        lines = random.Random(args.seed).sample(read_lines(UNLABELED / f"{name}.txt"), args.lines)
        outputs = rewriter.rewrite(lines)
        figures[name] = measure(lines, outputs, set(rewriter.model.habits.changeable[1]))
        for line, output in zip(lines, outputs, strict=True):
            if args.show and line != output:
                say(f"  before: {line}\n  after:  {output}")
    print(json.dumps(figures | {"ratios": {}}))


if __name__ == "__main__":
    main()
