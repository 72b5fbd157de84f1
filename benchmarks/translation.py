"""The `fst` and `combined` translators beside Thot's phrase-based system: python -m benchmarks.translation

All use every core that the process may use; choose them with `taskset` and leave OMP_NUM_THREADS
unset. `--only alignment` and `--only scaling` measure `fst` alone, and `--only combined` that system.
"""

import json
import resource
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from random import Random
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import restyle
from fst.align import align_words
from fst.surface.languages import Languages
from restyle_io.lines import read_lines, read_parallel, write_lines
from restyle_io.messages import say
from restyle_text.arrays import THREADS
from scorers.bleu import sacre_bleu

Figures = dict[str, Any]
RESTYLE = [sys.executable, "-m", "restyle"]


class Corpus(NamedTuple):
    root: Path
    source: str = "zh"
    target: str = "en"

    def settings(self) -> list[str]:
        return [f"data.{key}={value}" for key, value in self._asdict().items()]

    def paths(self, split: str) -> list[Path]:
        return [self.root / f"{split}.{language}" for language in (self.source, self.target)]

    def lines(self, split: str) -> list[list[str]]:
        return read_parallel(self.paths(split))

    def tokenized(self, split: str, languages: Languages) -> list[list[str]]:
        """A peer gets the tokens that restyle's own models get."""
        sides = zip((languages.source_tokenizer, languages.target_tokenizer), self.lines(split), strict=True)
        return [[" ".join(tokenizer(line)) for line in lines] for tokenizer, lines in sides]

    def with_training(self, sides: Iterable[Iterable[str]], scratch: Path) -> "Corpus":
        copy = self._replace(root=scratch / "corpus")
        for split, files in {
            "train": sides,
            "valid": self.lines("valid"),
            "test": self.lines("test"),
        }.items():
            for path, lines in zip(copy.paths(split), files, strict=True):
                write_lines(path, lines)
        return copy

    def sample(self, count: int, scratch: Path) -> "Corpus":
        """With `count` of the training pairs, drawn at random. 0 is all."""
        pairs = list(zip(*self.lines("train"), strict=True))
        if not 0 < count < len(pairs):
            return self
        return self.with_training(zip(*Random(1).sample(pairs, count), strict=True), scratch)


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def train(corpus: Corpus, run: Path, system: str = "fst") -> Figures:
    """The whole command: imports, alignment, tuning of every mode, export and scoring."""
    command = [*RESTYLE, "train", system, *corpus.settings(), f"run.dir={run}", "wandb.mode=offline"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = _seconds(lambda: subprocess.run(command, check=True))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"train_s": seconds, "train_cpu_s": cpu, "peak_mb": after.ru_maxrss / 1024}


def _first_line(run: Path, line: str) -> float:
    start = time.perf_counter()
    with subprocess.Popen(
        [*RESTYLE, "translate", str(run)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        assert process.stdin and process.stdout
        process.stdin.write(f"{line}\n".encode())
        process.stdin.flush()
        assert process.stdout.readline()
        return time.perf_counter() - start


def _bleu(outputs: Sequence[str], corpus: Corpus) -> float:
    return sacre_bleu(outputs, corpus.lines("test")[1:], lowercase=True).value


def _rates(work: Callable[[], object], count: int) -> Figures:
    start = time.process_time()
    seconds = _seconds(work)
    return {"sentences_per_s": count / seconds, "sentences_per_cpu_s": count / (time.process_time() - start)}


def ours(corpus: Corpus, run: Path, system: str) -> Figures:
    """The peak memory is the highest of any training so far."""
    figures = train(corpus, run, system)
    translator, lines = restyle.load(run), corpus.lines("test")[0]
    long_line = "".join(lines)[:200]
    return figures | {
        "bleu": _bleu(translator.translate(lines), corpus),
        **_rates(lambda: translator.translate(lines), len(lines)),
        "200_tokens_s": _seconds(lambda: translator.translate([long_line]), 5),
        "first_line_s": median(_first_line(run, lines[0]) for _ in range(5)),
    }


def thot(corpus: Corpus, run: Path, scratch: Path, evaluations: int) -> Figures:
    """sil-machine's trainer with HMM alignment. Only Thot's own decoder is timed, with no wrapper."""
    from machine.corpora import TextFileTextCorpus
    from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer, ThotSmtParameters
    from machine.translation.thot.thot_utils import to_sentence, to_target_tokens

    languages = restyle.load(run).system.languages
    for name, lines in zip(("source", "target"), corpus.tokenized("train", languages), strict=True):
        write_lines(scratch / name, lines)
    pairs = TextFileTextCorpus(scratch / "source").align_rows(TextFileTextCorpus(scratch / "target"))
    parameters = ThotSmtParameters(
        translation_model_filename_prefix=str(scratch / "tm" / "src_trg"),
        language_model_filename_prefix=str(scratch / "lm" / "trg.lm"),
    )
    with ThotSmtModelTrainer("hmm", pairs, parameters) as trainer:
        tuner = trainer._model_weight_tuner
        tuner.max_function_evaluations = evaluations
        phases: dict[str | None, float] = {}
        start = time.perf_counter()
        trainer.train(lambda status: phases.update({status.message: time.perf_counter()}))
        trainer.save()
        train_s = time.perf_counter() - start
        model = ThotSmtModel("hmm", trainer.parameters)
    lines, results = [to_sentence(line.split()) for line in corpus.tokenized("test", languages)[0]], []
    decoder = model._get_decoder()
    rates = _rates(lambda: results.extend(decoder.translate_batch(lines)), len(lines))
    return {
        "train_s": train_s,
        "of_which_tuning_s": phases["Tuning translation model"] - phases["Tuning language model"],
        "tuning_evaluations": evaluations,
        "bleu": _bleu([languages.write(to_target_tokens(result.target)) for result in results], corpus),
        **rates,
    }


def side_by_side(corpus: Corpus, scratch: Path, evaluations: int) -> Figures:
    run = scratch / "run"
    mine, combined = ours(corpus, run, "fst"), ours(corpus, scratch / "combined", "combined")
    say(f"fst: {mine}\ncombined: {combined}\nTraining Thot, which takes minutes.")
    peer = thot(corpus, run, scratch, evaluations)
    ratios = {
        "train_vs_thot": peer["train_s"] / mine["train_s"],
        "translate_vs_bare_thot": mine["sentences_per_s"] / peer["sentences_per_s"],
        "combined_translate_vs_bare_thot": combined["sentences_per_s"] / peer["sentences_per_s"],
    }
    return {"restyle": mine, "combined": combined, "thot": peer, "ratios": ratios}


def alignment(data: Path) -> Figures:
    """Och and Ney's alignment error rate on Hansards, as a percentage."""
    folder = data / "hansards-fr-en"
    sides = [
        read_lines(folder / f"gold.{language}") + read_lines(folder / f"train.{language}")
        for language in ("fr", "en")
    ]
    links = align_words(*([[[word] for word in line.split()] for line in side] for side in sides))
    matched = total = 0
    for gold, own in zip(read_lines(folder / "gold.align"), links, strict=False):
        found = {f"{i}-{j}" for i, j in own}
        sure, possible = {link for link in gold.split() if "-" in link}, set(gold.replace("?", "-").split())
        matched += len(found & sure) + len(found & possible)
        total += len(found) + len(sure)
    return {"alignment_error": 100 * (1 - matched / total), "ratios": {}}


def scaling(corpus: Corpus, scratch: Path) -> Figures:
    """The corpus, then ten copies of it in ten ciphers, so that no copy repeats another's n-grams."""
    han, sides = "".join(map(chr, range(0x4E00, 0xA000))), []
    for lines, letters in zip(corpus.lines("train"), (han, ascii_lowercase), strict=True):
        ciphers = [str.maketrans(letters, letters[shift:] + letters[:shift]) for shift in range(10)]
        sides.append([line.translate(cipher) for cipher in ciphers for line in lines])
    large = corpus.with_training(sides, scratch / "large")
    return {"1x": train(corpus, scratch / "1x"), "10x": train(large, scratch / "10x"), "ratios": {}}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.translation", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--pairs", type=int, default=0, help="train on this many pairs; 0 is all")
    parser.add_argument("--only", choices=("alignment", "scaling", "combined"))
    parser.add_argument(
        "--thot-evaluations",
        type=int,
        default=20,
        help="Thot's tuning stops after this many decodings; its own limit, 100, takes several times as long",
    )
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        corpus = Corpus(args.data / "tatoeba-zh-en").sample(args.pairs, Path(scratch))
        if args.only == "alignment":
            figures = alignment(args.data)
        elif args.only == "scaling":
            figures = scaling(corpus, Path(scratch))
        elif args.only == "combined":
            figures = ours(corpus, Path(scratch, "run"), "combined") | {"ratios": {}}
        else:
            figures = side_by_side(corpus, Path(scratch), args.thot_evaluations)
    print(json.dumps({"threads": THREADS} | figures))


if __name__ == "__main__":
    main()
