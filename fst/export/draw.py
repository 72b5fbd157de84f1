"""Draw a permutation automaton: python -m fst.export.draw 4 2 | dot -Tsvg > local.svg"""

from argparse import ArgumentParser
from collections.abc import Sequence

from fst.export.openfst import draw_permutations
from fst.permutations import CONSTRAINTS

_SIZES = range(1, 9)  # past 8 words there are hundreds of states, which no page can show


def main(words: Sequence[str] | None = None) -> None:
    parser = ArgumentParser(prog="python -m fst.export.draw", description=__doc__)
    parser.add_argument("length", metavar="N", type=int, choices=_SIZES, help="the number of words, up to 8")
    parser.add_argument("window", metavar="P", type=int, choices=_SIZES, help="the window")
    parser.add_argument("--constraint", choices=CONSTRAINTS, default="local")
    args = parser.parse_args(words)
    print(draw_permutations(args.length, args.window, args.constraint), end="")


if __name__ == "__main__":
    main()
