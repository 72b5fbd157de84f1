"""Style, as a classifier's probability, and fine-tuning a pretrained encoder to be that classifier."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from transformers import get_linear_schedule_with_warmup

from restyle_io.devices import computes_in_bf16
from restyle_io.errors import UserError
from restyle_io.lines import are_lower_cased
from restyle_io.messages import ProgressLine, say
from restyle_text.batching import batches
from scorers.neural.loading import CLASSIFIER, load, quiet, read
from scorers.neural.surface import as_written, detokenised, formless

_SENTENCES = 5000  # that fine-tuning sees, in at most three passes
_BATCH_TOKENS = 320
_LEARNING_RATE = 1e-4


def style(lines: Sequence[str], wanted: Sequence[str], name: str) -> list[float]:
    """The probability of each line's wanted label. `not LABEL` is any other."""
    classifier = load(CLASSIFIER, name)
    config = classifier.model.config
    labels = {label.casefold(): int(index) for index, label in config.id2label.items()}
    columns = {}
    for label in dict.fromkeys(wanted):
        known = [key for key in (label.casefold(), label.casefold().removeprefix("not ")) if key in labels]
        if not known:
            raise UserError(
                f"Say with --to which of the judge's labels is wanted: {', '.join(config.id2label.values())}."
            )
        columns[label] = labels[known[0]], known[0] != label.casefold()
    texts = [(_shown(line, getattr(config, "blind_to_form", False)),) for line in lines]
    found = classifier.mean_over_pieces(texts, partial(classifier.run, classifier.probabilities))
    return [
        float(1 - row[column] if negated else row[column])
        for row, (column, negated) in zip(found, map(columns.__getitem__, wanted), strict=True)
    ]


def fine_tune(styles: Sequence[str], sides: Sequence[Sequence[str]], encoder: str, folder: Path) -> None:
    """Save in `folder` a Hugging Face classifier that tells the two sides apart."""
    # Where a side was lower-cased and tokenised for publication, form alone would give it away.
    blind = any(
        are_lower_cased(side) and sum(line != detokenised(line) for line in side) > len(side) / 2
        for side in sides
    )
    with torch.random.fork_rng(), torch.inference_mode(False), torch.enable_grad():
        torch.manual_seed(0)
        pretrained, _ = read(
            CLASSIFIER, encoder, id2label=dict(enumerate(styles)), ignore_mismatched_sizes=True
        )
        model, lines = pretrained.model, _lessons(sides, blind)
        say(f"Fine-tuning {encoder} on {len(lines):,} sentences to judge style. This is done once.")
        encoded = pretrained.encode(lines)
        labels = torch.tensor([label for label, side in enumerate(sides) for _ in side], device=model.device)
        steps = _schedule(list(map(len, encoded["input_ids"])), len(sides[0]))
        weights = list(model.train().base_model.parameters())
        for weight in weights[: len(weights) // 2]:  # the lower half stays, which saves a third of the work
            weight.requires_grad_(False)
        optimizer = torch.optim.AdamW(
            [p for p in model.parameters() if p.requires_grad], _LEARNING_RATE, fused=True
        )
        rate, progress = (
            get_linear_schedule_with_warmup(optimizer, len(steps) // 10, len(steps)),
            ProgressLine(),
        )
        for step, rows in enumerate(steps, 1):
            with torch.autocast(model.device.type, torch.bfloat16, computes_in_bf16(model.device)):
                logits = model(**pretrained.padded(encoded, rows)).logits
            torch.nn.functional.cross_entropy(logits.float(), labels[rows], 1 / labels.bincount()).backward()
            optimizer.step()
            optimizer.zero_grad()
            rate.step()
            progress.show(f"judge step {step}/{len(steps)}")
    model.config.blind_to_form = blind
    with quiet():
        model.bfloat16().save_pretrained(folder)
    pretrained.tokenizer.save_pretrained(folder)


def _lessons(sides: Sequence[Sequence[str]], blind: bool) -> list[str]:
    """Every third line gets its capitals and its stop, or adding those alone would pass for a new style."""
    first, second = ([_shown(line, blind) for line in side] for side in sides)
    return [
        as_written(line) if row % 3 == 0 and as_written(line) not in other else line
        for side, other in ((first, set(second)), (second, set(first)))
        for row, line in enumerate(side)
    ]


def _schedule(lengths: Sequence[int], second: int) -> list[list[int]]:
    """Batches of roughly one length, each with both styles. The second style starts at row `second`."""
    rng, steps = random.Random(0), []
    for _ in range(min(3, max(1, round(_SENTENCES / len(lengths))))):
        quantiles: dict[int, float] = {}
        for side in (range(second), range(second, len(lengths))):
            ranked = sorted(side, key=lambda row: lengths[row] * rng.uniform(1, 1.2))
            quantiles |= {row: rank / len(side) for rank, row in enumerate(ranked)}
        order = sorted(quantiles, key=quantiles.__getitem__)
        # A small corpus takes small batches, to have steps enough.
        epoch = list(batches(order, lengths.__getitem__, min(_BATCH_TOKENS, sum(lengths) / 30)))
        steps += rng.sample(epoch, len(epoch))
    return steps


def _shown(line: str, blind_to_form: bool) -> str:
    return formless(line) if blind_to_form else detokenised(line)
