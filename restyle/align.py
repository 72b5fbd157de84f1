"""`restyle align`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from datamodules.corpus import tidy
from restyle_io.errors import UserError
from restyle_io.lines import read_parallel

MOST_TOKENS = 1000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", type=Path, help="sentences, one a line")
    parser.add_argument("target", metavar="TARGET", type=Path, help="their translations, line for line")
    parser.add_argument("--encoding", default="utf-8", help="of both files (default: utf-8)")


def run(args: Namespace) -> None:
    files = read_parallel([args.source, args.target], args.encoding, "--encoding")
    from fst.align import align_words, counted_words
    from fst.surface.tokens import Tokenizer

    sides = []
    for path, lines in zip((args.source, args.target), files, strict=True):
        tokenizer, sentences = Tokenizer.fit(lines), []
        word = counted_words(lines, tokenizer)
        for number, line in enumerate(lines, 1):
            sentences.append(words := list(map(tokenizer, word.findall(tidy(line)))))
            if sum(map(len, words)) > MOST_TOKENS:
                raise UserError(
                    f"{path}, line {number}: over {MOST_TOKENS:,} tokens. Split it into sentences."
                )
        sides.append(sentences)
    for links in align_words(*sides):
        print(" ".join(f"{i}-{j}" for i, j in links))
