"""The table of scores that a style-transfer run prints at its end."""

from datamodules.gyafc import DOMAINS, PUBLISHED_COPY_BLEU
from experiments.run_folder import Metrics


def summary(metrics: Metrics) -> str:
    """A table with a row for each scored set."""
    labels = [key.removesuffix("/copy_rate") for key in metrics if key.endswith("/copy_rate")]
    # A split's headline repeats its first set when that set has a name.
    labels = [label for label in labels if not any(f"{label}/{domain}" in labels for domain in DOMAINS)]
    columns = {"bleu": "BLEU", "nltk_bleu": "NLTK BLEU", "copy_bleu": "copy BLEU"}
    columns |= {"copy_nltk_bleu": "copy NLTK", "copy_rate": "% copied"}
    rows = [f"{'':16}" + "".join(f"{title:>11}" for title in columns.values())]
    for label in sorted(labels, key=lambda label: (label.startswith("test"), label)):
        values = (metrics.get(f"{label}/{key}") for key in columns)
        cells = "".join(f"{'-':>11}" if value is None else f"{value:11.2f}" for value in values)
        published = PUBLISHED_COPY_BLEU.get(label.removeprefix("test/"))
        rows.append(f"{label:16}{cells}" + (f"   (copy NLTK in Table 3: {published})" if published else ""))
    return "\n".join(rows)
