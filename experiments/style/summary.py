"""The table of scores that a style run prints at its end."""

from tabulate import tabulate

from experiments.report.published import published
from experiments.runs.folder import Metrics

TITLES = {
    "bleu": "BLEU",
    "nltk_bleu": "NLTK BLEU",
    "lowercase_bleu": "Lower-cased BLEU",
    "chrf": "chrF",
    "li_bleu": "Li BLEU",
    "accuracy": "Accuracy",
    "g_score": "G",
    "style": "Style",
    "meaning": "Meaning",
    "fluency": "Fluency",
    "j": "J",
    "perplexity": "Perplexity",
    "content_kept": "Content",
    "length_ratio": "Length",
    "copy_rate": "Copied",
}
_FOR_SENTIMENT = ("lowercase_bleu", "li_bleu", "g_score")


def summary(metrics: Metrics) -> str:
    """A row for each scored set and for its copy baseline, with Table 3's figure beside GYAFC's."""
    labels = [key.removesuffix("/copy_rate") for key in metrics if key.endswith("/copy_rate")]
    labels = [label for label in labels if "/baselines/" not in label or label.endswith("/copy")]
    if "test/em" in labels:  # the headline repeats one of the domains
        labels = [label for label in labels if label not in ("test", "test/baselines/copy")]
    sentiment = "test/forward" in labels
    columns = [key for key in TITLES if f"test/{key}" in metrics and (sentiment or key not in _FOR_SENTIMENT)]
    rows = []
    for label in sorted(labels, key=lambda label: (label.startswith("test"), label.partition("/baselines"))):
        cited = (
            published(label.removeprefix("test/").removesuffix("/baselines/copy")) if "copy" in label else {}
        )
        note = f"Table 3: {cited['SimpleCopy']['nltk_bleu']} NLTK BLEU" if cited else ""
        rows.append(
            [
                label.replace("/baselines/copy", ", copying"),
                *(metrics.get(f"{label}/{c}") for c in columns),
                note,
            ]
        )
    table = tabulate(
        rows, ["", *(TITLES[key] for key in columns), ""], "plain", floatfmt=".2f", missingval="-"
    )
    return "\n".join(line.rstrip() for line in table.splitlines())
