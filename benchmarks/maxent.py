"""The one-vs-other trainer beside scikit-learn's liblinear and napkinXC: python -m benchmarks.maxent

The problem is the bag-of-words model's on Tatoeba, and every trainer has one thread. Ours trains every class.
The peers train a sample of the common, the middling and the rare classes, and each band's time is scaled to
its size. F1 is micro-averaged over the sampled classes on `valid` and `test`, at a probability of 0.5.
"""

import json
import time
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from napkinxc.models import BR
from scipy.sparse import csc_array, csr_matrix
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from fst.surface.tokens import Tokenizer
from maxent.bag import ORDER, bag_labels
from maxent.config import MaxentModelConfig
from maxent.solver.classifiers import feature_matrix, fit
from restyle_io.lines import read_lines
from restyle_io.messages import say
from restyle_text.arrays import Ragged, Vocabulary
from restyle_text.ngram.bags import sentence_ngrams

C = MaxentModelConfig.bag_c
BANDS = ((0, 30, 6), (30, 300, 12), (300, None, 24))  # first rank, last rank, classes sampled
Predict = Callable[[csr_matrix], np.ndarray]


class Problem(NamedTuple):
    train: Ragged
    held: Ragged
    labels: csc_array
    """For the training sentences, then the held-out ones."""
    matrix: csr_matrix
    """The same features, as the peers take them."""
    size: int


def read_problem(corpus: Path) -> Problem:
    sides, size = [], len(read_lines(corpus / "train.zh"))
    for language in ("zh", "en"):
        lines = [
            line
            for split in ("train", "valid", "test")
            for line in read_lines(corpus / f"{split}.{language}")
        ]
        sentences = list(map(Tokenizer.fit(lines), lines))
        sides.append(
            Ragged.of(map(Vocabulary(word for words in sentences for word in words).encode, sentences))
        )
    samples, labels = sentence_ngrams(sides[0], ORDER), bag_labels(sides[1], 2)[1]
    train, held = (samples.select(rows) for rows in np.split(np.arange(len(samples.lengths)), [size]))
    keys, every = feature_matrix(samples)
    matrix = csr_matrix(every[:, np.searchsorted(keys, feature_matrix(train, 2)[0])], dtype=np.float32)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return Problem(train, held, labels[:, labels[:size].sum(0) >= 2], matrix, size)


def _timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """In CPU seconds, which on one thread are the wall clock's on an idle machine."""
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def liblinear(matrix: csr_matrix, labels: np.ndarray, _: Path) -> Predict:
    models = [
        LogisticRegression(C=C, l1_ratio=1, solver="liblinear").fit(matrix, column) for column in labels.T
    ]
    return lambda held: np.column_stack([model.predict(held) for model in models])


def napkinxc(matrix: csr_matrix, labels: np.ndarray, scratch: Path, **settings: Any) -> Predict:
    model = BR(str(scratch / "napkinxc"), threads=1, seed=1, **settings)
    model.fit(matrix, csr_matrix(labels, dtype=np.float32))

    def predict(held: csr_matrix) -> np.ndarray:
        return np.array([np.isin(range(labels.shape[1]), row) for row in model.predict(held, threshold=0.5)])

    return predict


# napkinXC's defaults are L2 on normalised rows. With the L1 objective, its usual tolerance of 0.1 loses F1.
_SAME_OBJECTIVE = {"liblinear_solver": "L1R_LR", "liblinear_c": C, "norm": False, "weights_threshold": 0}
PEERS: dict[str, Callable[..., Predict]] = {
    "liblinear": liblinear,
    "napkinxc": partial(napkinxc, liblinear_eps=0.01, **_SAME_OBJECTIVE),
    "napkinxc_defaults": napkinxc,
}


def time_peer(
    train: Callable[..., Predict], problem: Problem, bands: list[tuple[int, np.ndarray]]
) -> dict[str, float]:
    matrix, held = problem.matrix[: problem.size], problem.matrix[problem.size :]
    seconds, answers = 0.0, []
    with TemporaryDirectory() as scratch:
        for count, classes in bands:
            predict, spent = _timed(
                train, matrix, problem.labels[: problem.size, classes].toarray() > 0, Path(scratch)
            )
            seconds += spent * count / len(classes)
            answers.append(predict(held))
    return {"seconds": seconds, "f1": _f1(problem, bands, np.hstack(answers))}


def _f1(problem: Problem, bands: list[tuple[int, np.ndarray]], answers: np.ndarray) -> float:
    truth = problem.labels[problem.size :, np.concatenate([classes for _, classes in bands])].toarray() > 0
    return 100 * float(f1_score(truth, answers, average="micro"))


def time_ours(problem: Problem, bands: list[tuple[int, np.ndarray]]) -> dict[str, float]:
    labels = csc_array(problem.labels[: problem.size])
    fit(problem.train, labels[:, [-1]], C, least_count=2)  # compiles the solver, once on a machine
    model, seconds = _timed(fit, problem.train, labels, C, least_count=2, threads=1)
    rows, classes = np.meshgrid(
        np.arange(len(problem.held.lengths)), np.concatenate([classes for _, classes in bands]), indexing="ij"
    )
    answers = model.logits(problem.held, rows.ravel(), classes.ravel()).reshape(rows.shape) > 0
    return {"seconds": seconds, "f1": _f1(problem, bands, answers), "weights": len(model.weights)}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.maxent", description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    problem = read_problem(parser.parse_args().data / "tatoeba-zh-en")
    bands = []
    for first, last, count in BANDS:
        ranks = np.arange(problem.labels.shape[1])[first:last]
        bands.append((len(ranks), ranks[((np.arange(count) + 0.5) * len(ranks) / count).astype(int)]))
    figures = {"restyle": time_ours(problem, bands)}
    for name, peer in PEERS.items():
        say(f"{figures}\nTiming {name}.")
        figures[name] = time_peer(peer, problem, bands)
    sizes = {"samples": problem.size, "features": problem.matrix.shape[1], "classes": problem.labels.shape[1]}
    sizes |= {"peer_classes": sum(len(classes) for _, classes in bands), "threads": 1}
    ours = figures["restyle"]["seconds"]
    ratios = {f"train_vs_{name}": figures[name]["seconds"] / ours for name in PEERS}
    print(json.dumps(sizes | figures | {"ratios": ratios}))


if __name__ == "__main__":
    main()
