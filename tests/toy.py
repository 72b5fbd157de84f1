"""A toy formality task that a tiny model learns in seconds, in each corpus layout."""

import itertools
import random

TINY = [
    "model.name=scratch",
    "model.layers=1",
    "model.width=48",
    "model.vocabulary=400",
    "discriminator.width=16",
    "discriminator.max_steps=4",
    "discriminator.batch_tokens=200",
    "train.steps=8",
    "train.batch_tokens=120",
    "train.unlabeled_every=4",
    "train.validations=2",
]

_SLOTS = [
    [("u", "You"), ("we", "We"), ("dey", "They"), ("ppl", "People")],
    [("gonna", "will"), ("gotta", "must"), ("cant", "cannot"), ("shud", "should")],
    [("c", "see"), ("grab", "take"), ("fix", "repair"), ("buy", "buy"), ("luv", "love")],
    [("da car", "the car"), ("da pic", "the picture"), ("ur bike", "your bicycle"), ("it", "it")],
    [("2day", "today."), ("tmr", "tomorrow."), ("l8r", "later."), ("asap", "soon.")],
]


def toy_pairs():
    choices = list(itertools.product(*_SLOTS))
    random.Random(0).shuffle(choices)
    return [tuple(" ".join(side) for side in zip(*choice, strict=True)) for choice in choices]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def _sides(pairs):
    return zip(("informal", "formal"), zip(*pairs, strict=True), strict=True)


def write_toy_corpus(root):
    pairs = toy_pairs()
    parts = {"valid": pairs[:20], "test": pairs[20:40], "train": pairs[40:640], "unlabeled": pairs[640:840]}
    for split, part in parts.items():
        for style, lines in _sides(part):
            write(root / f"{split}.{style}", lines)
    return root


def write_gyafc(root):
    """As in the real corpus, `informal` and `formal` are parallel only in `train`."""
    pairs = iter(toy_pairs())
    for domain in ("Entertainment_Music", "Family_Relationships"):
        for style, lines in _sides(itertools.islice(pairs, 30)):
            write(root / domain / "train" / style, lines)
        for split, given in itertools.product(("tune", "test"), ("informal", "formal")):
            for style, lines in _sides(itertools.islice(pairs, 3)):
                for name in [style] if style == given else [f"{style}.ref{n}" for n in range(4)]:
                    write(root / domain / split / name, lines)
    return root


def write_sentiment(root):
    things = [f"{a} {b}" for a in ("the", "our", "my", "this", "that", "their") for b in "abcdefghij"]
    for label, (word, opposite) in enumerate((("bad", "good"), ("good", "bad"))):
        lines = [f"{thing} was {word} ." for thing in things]
        write(root / f"sentiment.train.{label}", lines[6:])
        write(root / f"sentiment.dev.{label}", lines[:3])
        write(root / f"sentiment.test.{label}", lines[3:6])
        rewrites = [
            f"{line}\t{line.replace(f'{word} .', f'{opposite}.').capitalize()}" for line in lines[3:6]
        ]
        write(root / f"reference.{label}", reversed(rewrites))
    return root
