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
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

import restyle
from fst.align import align, symmetrize
from fst.surface.tokens import Tokenizer
from restyle_io.lines import read_lines, write_lines
from restyle_io.messages import say
from restyle_text.arrays import THREADS
from scorers.bleu import sacre_bleu

Figures = dict[str, Any]
RESTYLE = [sys.executable, "-m", "restyle"]
LANGUAGES = ("zh", "en")


def _seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def _train(corpus: Path, run: Path, system: str = "fst") -> Figures:
    """The whole command: imports, alignment, tuning of every mode, export and scoring."""
    settings = [f"data.root={corpus}", "data.source=zh", "data.target=en", f"run.dir={run}"]
    command = [*RESTYLE, "train", system, *settings, "wandb.mode=offline"]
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


def _bleu(outputs: Sequence[str], corpus: Path) -> float:
    return sacre_bleu(outputs, [read_lines(corpus / "test.en")], lowercase=True).value


def ours(corpus: Path, run: Path, system: str) -> Figures:
    """The peak memory is the highest of any training so far."""
    figures = _train(corpus, run, system)
    translator, lines = restyle.load(run), read_lines(corpus / "test.zh")
    long_line = "".join(lines)[:200]
    return figures | {
        "bleu": _bleu(translator.translate(lines), corpus),
        "sentences_per_s": len(lines) / _seconds(lambda: translator.translate(lines), 5),
        "200_tokens_s": _seconds(lambda: translator.translate([long_line]), 5),
        "first_line_s": median(_first_line(run, lines[0]) for _ in range(5)),
    }


def thot(corpus: Path, run: Path, scratch: Path, evaluations: int) -> Figures:
    """sil-machine's trainer with HMM alignment, given the same tokens and the same detokeniser."""
    from machine.corpora import TextFileTextCorpus
    from machine.translation.thot import ThotSmtModel, ThotSmtModelTrainer, ThotSmtParameters

    languages = restyle.load(run).system.languages

    def tokenized(name: str, tokenizer: Tokenizer) -> list[str]:
        return [" ".join(tokenizer(line)) for line in read_lines(corpus / name)]

    write_lines(scratch / "zh.txt", tokenized("train.zh", languages.source_tokenizer))
    write_lines(scratch / "en.txt", tokenized("train.en", languages.target_tokenizer))
    pairs = TextFileTextCorpus(scratch / "zh.txt").align_rows(TextFileTextCorpus(scratch / "en.txt"))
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
    lines, results = tokenized("test.zh", languages.source_tokenizer), []
    seconds = _seconds(lambda: results.extend(model.translate_batch(lines)))
    return {
        "train_s": train_s,
        "of_which_tuning_s": phases["Tuning translation model"] - phases["Tuning language model"],
        "tuning_evaluations": evaluations,
        "bleu": _bleu([languages.spelling.write(result.target_tokens) for result in results], corpus),
        "sentences_per_s": len(lines) / seconds,
    }


def side_by_side(data: Path, scratch: Path, evaluations: int) -> Figures:
    corpus, run = data / "tatoeba-zh-en", scratch / "run"
    mine, combined = ours(corpus, run, "fst"), ours(corpus, scratch / "combined", "combined")
    say(f"fst: {mine}\ncombined: {combined}\nTraining Thot, which takes minutes.")
    peer = thot(corpus, run, scratch, evaluations)
    ratios = {
        "train_vs_thot": peer["train_s"] / mine["train_s"],
        "translate_vs_thot": mine["sentences_per_s"] / peer["sentences_per_s"],
        "combined_translate_vs_thot": combined["sentences_per_s"] / peer["sentences_per_s"],
    }
    return {"restyle": mine, "combined": combined, "thot": peer, "ratios": ratios}


def alignment(data: Path) -> Figures:
    """Och and Ney's alignment error rate on Hansards, as a percentage."""
    folder = data / "hansards-fr-en"
    french, english = (
        [line.split() for name in ("gold", "train") for line in read_lines(folder / f"{name}.{language}")]
        for language in ("fr", "en")
    )
    forward, backward = align(french, english, seed=1)
    matched = total = 0
    for gold, *directions in zip(
        read_lines(folder / "gold.align"), forward.rows(), backward.rows(), strict=False
    ):
        found = {f"{i}-{j}" for i, j in symmetrize(*directions)}
        sure, possible = {link for link in gold.split() if "-" in link}, set(gold.replace("?", "-").split())
        matched += len(found & sure) + len(found & possible)
        total += len(found) + len(sure)
    return {"alignment_error": 100 * (1 - matched / total), "ratios": {}}


def scaling(data: Path, scratch: Path) -> Figures:
    """The corpus, then ten copies of it in ten ciphers, so that no copy repeats another's n-grams."""
    corpus, large = data / "tatoeba-zh-en", scratch / "large"
    han = "".join(map(chr, range(0x4E00, 0xA000)))
    for language, letters in zip(LANGUAGES, (han, ascii_lowercase), strict=True):
        ciphers = [str.maketrans(letters, letters[shift:] + letters[:shift]) for shift in range(10)]
        lines = read_lines(corpus / f"train.{language}")
        write_lines(large / f"train.{language}", (line.translate(c) for c in ciphers for line in lines))
        for split in ("valid", "test"):
            write_lines(large / f"{split}.{language}", read_lines(corpus / f"{split}.{language}"))
    return {"1x": _train(corpus, scratch / "1x"), "10x": _train(large, scratch / "10x"), "ratios": {}}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.translation", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", choices=("alignment", "scaling", "combined"))
    parser.add_argument(
        "--thot-evaluations",
        type=int,
        default=20,
        help="Thot's tuning stops after this many decodings; its own limit, 100, takes several times as long",
    )
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if args.only == "alignment":
            figures = alignment(args.data)
        elif args.only == "scaling":
            figures = scaling(args.data, Path(scratch))
        elif args.only == "combined":
            figures = ours(args.data / "tatoeba-zh-en", Path(scratch, "run"), "combined") | {"ratios": {}}
        else:
            figures = side_by_side(args.data, Path(scratch), args.thot_evaluations)
    print(json.dumps({"threads": THREADS} | figures))


if __name__ == "__main__":
    main()
