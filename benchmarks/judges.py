"""How well the judges agree with people, how they rank published systems, and what they make of faults.

The judges' formulas were chosen on the rated outputs whose input has an even checksum, and on 80 of Yelp's
test lines. All of those are left out here.
"""

import csv
import json
import random
import re
import zlib
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from scipy.stats import spearmanr

from datamodules.corpus import fingerprint
from datamodules.readers.folder import SAMPLES
from experiments.style.judges import Judges, Judging, find_judges, text_judges
from restyle_io.lines import read_lines
from scorers.measurement import paired_p_value, ratio
from scorers.suite import JUDGED, Task

DATA = Path("../shared/data")
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TARGETS = ("positive", "negative")  # of Yelp's files .0 and .1
SYSTEMS = ("gpt-3.5", "lai2021", "liu2021", "appended")
APPENDED = {"positive": " great delicious amazing", "negative": " worst horrible rude"}
OTHER_PERSON = {
    "I": "You",
    "my": "your",
    "you": "they",
    "your": "their",
    "he": "she",
    "she": "he",
    "we": "they",
}

Rows = list[dict[str, str]]


def table(name: str, delimiter: str = ",") -> Rows:
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def some(rows: Rows, most: int) -> Rows:
    return random.Random(1).sample(rows, min(most, len(rows)))


def rated(name: str, most: int) -> Rows:
    return some(
        [row for row in table(f"human-ratings/{name}") if zlib.crc32(row["input"].encode()) % 2], most
    )


def judged(judges: Judges, rows: Rows, names: Sequence[str] = JUDGED) -> dict[str, list[float]]:
    inputs, outputs, wanted = (
        [row.get(key, judges.target) for row in rows] for key in ("input", "output", "to")
    )
    task = Task([inputs], inputs, judges.words, wanted, panel=judges.panel)
    return {name: score.per_line() for name, score in task.measure(outputs, names).items()}


def means(scores: dict[str, list[float]]) -> dict[str, float]:
    return {name: round(100 * sum(values) / len(values), 1) for name, values in scores.items()}


def rho(ours: Sequence[float], rows: Rows, column: str) -> float:
    return round(float(spearmanr(ours, [float(row[column]) for row in rows]).statistic), 2)


def formality(most: int) -> dict[str, object]:
    judges = find_judges(Judging("formality"))
    rows = some(
        [row | {"output": row["sentence"]} for row in table("human-ratings/formality.valid.csv")], most
    )
    return {"lines": len(rows), "style": rho(judged(judges, rows, ["style"])["style"], rows, "formality")}


def detox(most: int) -> dict[str, object]:
    rows, pairs = rated("detox.csv", most), table("paradetox/paradetox.tsv", "\t")
    asked = {fingerprint(row["input"]) for row in rows}
    pairs = [pair for pair in pairs if fingerprint(pair["toxic"]) not in asked]
    sides = [[pair[column] for pair in pairs] for column in ("toxic", "neutral1")]
    ours = judged(text_judges("neutral", sides, Judging()), rows, [*JUDGED, "accuracy", "bleu"])
    for row in rows:
        row["j"] = str(float(row["style"]) * float(row["meaning"]) * float(row["fluency"]))
    before = {
        "word judge": rho(ours["accuracy"], rows, "style"),
        "self-BLEU": rho(ours["bleu"], rows, "meaning"),
    }
    return {"lines": len(rows)} | {name: rho(ours[name], rows, name) for name in JUDGED} | before


def on_yelp(rows: Rows, names: Sequence[str]) -> dict[str, list[float]]:
    """By the judges of Yelp's own training text, whose labels are `positive` and `not positive`."""
    labeled = [row | {"to": row["to"].replace("negative", "not positive")} for row in rows]
    return judged(yelp_judges(), labeled, names)


@cache
def yelp_judges() -> Judges:
    sides = [read_lines(DATA / f"yelp/sentiment.train.{label}") for label in (0, 1)]
    return text_judges("positive", sides, Judging())


def yelp(most: int) -> dict[str, object]:
    rows = rated("yelp.csv", most)
    ours = on_yelp(rows, ["style", "accuracy", "meaning", "bleu"])
    ours["SST-2 style"] = judged(find_judges(Judging(SST2), TARGETS), rows, ["style"])["style"]
    columns = {name: "content" if name in ("meaning", "bleu") else "style_change" for name in ours}
    return {"lines": len(rows)} | {name: rho(ours[name], rows, columns[name]) for name in ours}


def ranking(most: int, systems: Sequence[str]) -> dict[str, object]:
    """On the same test lines, among those that GPT-3.5's cover. `p` sets j against the system before."""
    covered = table("published-outputs/yelp/gpt-3.5.csv")
    seen = random.Random(0).sample(covered, 80)
    rows = some([row for row in covered if row not in seen], 2 * most // 5)
    results: dict[str, object] = {"lines": len(rows)}
    before = None
    for system in systems:
        outputs = [row | {"output": line} for row, line in zip(rows, written(system, rows), strict=True)]
        scores = on_yelp(outputs, [*JUDGED, "accuracy"])
        j = ratio(scores["j"], 1, "")
        results[system] = means(scores) | ({"p": round(paired_p_value(j, before), 3)} if before else {})
        before = j
    return results


def written(system: str, rows: Rows) -> list[str]:
    if system == "gpt-3.5":
        return [row["output"] for row in rows]
    if system == "appended":
        return [row["input"] + APPENDED[row["to"]] for row in rows]
    published = [DATA / f"published-outputs/yelp/{system}.{label}" for label in (0, 1)]
    lines = [
        line for path in (published if system in SYSTEMS else [Path(system)]) for line in read_lines(path)
    ]
    return [lines[500 * TARGETS.index(row["to"]) + int(row["line"]) - 1] for row in rows]


def faults(most: int) -> dict[str, object]:
    """Planted in the references of the formality sample's test set."""
    verb = re.compile(r"\b(?:am|is|are|was|were|will|should)\b(?! not)")
    person = re.compile(rf"\b(?:{'|'.join(OTHER_PERSON)})\b")
    plant = {
        "sound": lambda line: line,
        "negated": lambda line: verb.sub(r"\g<0> not", line, 1),
        "person swapped": lambda line: person.sub(lambda found: OTHER_PERSON[found[0]], line, 1),
        "three words appended": lambda line: line + APPENDED["positive"],
    }
    pairs = [line.split("\t") for line in read_lines(SAMPLES / "formality/test.tsv")]
    rows = some(
        [{"input": a, "output": b} for a, b in pairs if verb.search(b) and person.search(b)], most // 5
    )
    judges = find_judges(Judging("formality"))
    return {"lines": len(rows)} | {
        name: means(judged(judges, [row | {"output": fault(row["output"])} for row in rows]))
        for name, fault in plant.items()
    }


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.judges", description=__doc__)
    parser.add_argument("parts", nargs="*", help="formality, detox, yelp, ranking or faults (default: all)")
    parser.add_argument("--lines", type=int, default=500, help="the most rated lines; fewer go elsewhere")
    parser.add_argument(
        "--systems", nargs="+", default=SYSTEMS, help="to rank: these, or files of Yelp's 1,000 test outputs"
    )
    args = parser.parse_args()
    parts = {
        "formality": formality,
        "detox": detox,
        "yelp": yelp,
        "ranking": lambda most: ranking(most, args.systems),
        "faults": faults,
    }
    results = {}
    for name in args.parts or parts:
        results[name] = parts[name](args.lines)
        print(*(f"{name}, {key}: {value}" for key, value in results[name].items()), sep="\n", flush=True)
    print(json.dumps(results | {"ratios": {}}))


if __name__ == "__main__":
    main()
