"""`combined` beside a Transformer trained on the same pairs: python -m benchmarks.neural_translation

The Transformer starts from scratch, with the settings that suit small corpora: few subwords, three layers a
side, tied embeddings, small batches, averaged weights, and heavy dropout where it will see each pair often.
It gets restyle's tokens and detokeniser. Its clock stops while it is scored, and its best point is chosen on
`valid`. With `--steps` it trains for so many steps instead of minutes, and on a GPU if there is one.
"""

import json
import random
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from torch.optim.swa_utils import AveragedModel
from transformers import M2M100Config, M2M100ForConditionalGeneration

import restyle
from benchmarks.translation import Corpus, Figures, train
from datamodules.readers.translation import read_translation_corpus
from experiments.loading import load_config
from experiments.translation.data import prepare
from restyle_io.devices import choose_device, computes_in_bf16
from restyle_io.messages import say
from restyle_text.batching import by_length
from scorers.bleu import chrf, sacre_bleu

PAD, END = 0, 1
WIDTH, LAYERS, BATCH_TOKENS, RATE, WARM_UP, BEAM = 256, 3, 800, 1e-3, 400, 5
FEW_PAIRS = 20_000  # an hour makes dozens of passes over fewer
SCORED_AT = (1 / 12, 1 / 6, 1 / 3, 2 / 3, 1)  # of the training


def scores(outputs: Sequence[str], references: Sequence[str]) -> Figures:
    return {
        "bleu": sacre_bleu(outputs, [references], lowercase=True).value,
        "chrf": chrf(outputs, [references]).value,
    }


def padded(rows: Sequence[list[int]]) -> torch.Tensor:
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=PAD)


def fit_subwords(lines: Sequence[str]) -> Tokenizer:
    """Pieces seen under five times are not merged, so the vocabulary follows the corpus."""
    bpe, markers = Tokenizer(models.BPE(unk_token="<unk>")), ["<pad>", "</s>", "<unk>"]
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=10_000, min_frequency=5, special_tokens=markers, show_progress=False
    )
    bpe.train_from_iterator(lines, trainer)
    return bpe


def new_model(size: int, dropout: float) -> M2M100ForConditionalGeneration:
    """M2M100 is transformers' plain Transformer with the norm first, which needs little warming up."""
    stack = {"layers": LAYERS, "attention_heads": 4, "ffn_dim": 4 * WIDTH, "layerdrop": 0.0}
    config = M2M100Config(
        vocab_size=size,
        d_model=WIDTH,
        dropout=dropout,
        attention_dropout=0.0,
        pad_token_id=PAD,
        bos_token_id=END,
        eos_token_id=END,
        decoder_start_token_id=END,
        **{f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in stack.items()},
    )
    return M2M100ForConditionalGeneration(config)


def learn(
    model: torch.nn.Module, sources: list[list[int]], targets: list[list[int]], budget: Figures
) -> Iterator[tuple[Figures, torch.nn.Module]]:
    """The recent weights' average, at each share of the `budget`, which is of `train_s` or `steps`."""

    def batches() -> Iterator[list[int]]:
        while True:
            lengths = [max(map(len, pair)) + rng.random() for pair in zip(sources, targets, strict=True)]
            rng.shuffle(epoch := by_length(lengths, BATCH_TOKENS))
            yield from epoch

    rng, bf16 = random.Random(1), computes_in_bf16(model.device)
    optimiser = torch.optim.AdamW(model.parameters(), RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP, (WARM_UP / (step + 1)) ** 0.5)
    )
    average = AveragedModel(
        model, multi_avg_fn=lambda means, new, count: torch._foreach_lerp_(means, new, 9 / (int(count) + 10))
    )
    spent, stream = {"train_s": 0.0, "steps": 0}, batches()
    for share in SCORED_AT:
        while all(spent[key] < share * most for key, most in budget.items()):
            start, rows = time.perf_counter(), next(stream)
            source, target = (
                padded([side[row] for row in rows]).to(model.device) for side in (sources, targets)
            )
            history = torch.nn.functional.pad(target[:, :-1], (1, 0), value=END)
            with torch.autocast(model.device.type, torch.bfloat16, enabled=bf16):
                logits = model(source, source != PAD, decoder_input_ids=history, use_cache=False).logits
                loss = cross_entropy(
                    logits.flatten(0, 1), target.flatten(), ignore_index=PAD, label_smoothing=0.1
                )
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            average.update_parameters(model)
            spent = {"train_s": spent["train_s"] + time.perf_counter() - start, "steps": spent["steps"] + 1}
        yield dict(spent), average.module.eval()


def generate(model: torch.nn.Module, sources: list[list[int]]) -> list[list[int]]:
    outputs: dict[int, list[int]] = {}
    for rows in by_length(list(map(len, sources)), BATCH_TOKENS):
        source = padded([sources[row] for row in rows]).to(model.device)
        found = model.generate(
            source, attention_mask=source != PAD, num_beams=BEAM, max_new_tokens=2 * source.shape[1] + 5
        )
        outputs.update(zip(rows, found.tolist(), strict=True))
    return [outputs[row] for row in range(len(sources))]


def combined(corpus: Corpus, run: Path) -> Figures:
    figures, translator = train(corpus, run, "combined"), restyle.load(run)
    held = {split: corpus.lines(split) for split in ("valid", "test")}
    return figures | {split: scores(translator.translate(pair[0]), pair[1]) for split, pair in held.items()}


def transformer(corpus: Corpus, budget: Figures) -> Figures:
    config = load_config("bow-maxent", corpus.settings())  # which needs no aligner
    languages = prepare(config, read_translation_corpus(config.data, config.seed)).languages
    held = {split: corpus.lines(split) for split in ("valid", "test")}
    text = corpus.tokenized("train", languages)
    bpe = fit_subwords([*text[0], *text[1]])

    def encode(lines: Sequence[str]) -> list[list[int]]:
        return [[*encoding.ids, END] for encoding in bpe.encode_batch(lines)]

    torch.manual_seed(1)
    curve, device = [], choose_device("auto" if "steps" in budget else "cpu")
    fresh = new_model(bpe.get_vocab_size(), 0.3 if len(text[0]) < FEW_PAIRS else 0.1).to(device)
    for point, model in learn(fresh, *map(encode, text), budget):
        for split, (_, references) in held.items():
            ids = generate(model, encode(corpus.tokenized(split, languages)[0]))
            outputs = [languages.write(line.split()) for line in bpe.decode_batch(ids)]
            point[split] = scores(outputs, references)
        say(f"Transformer: {point}")
        curve.append(point)
    return max(curve, key=lambda point: point["valid"]["bleu"]) | {"curve": curve}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.neural_translation", description=__doc__)
    parser.add_argument("--corpus", type=Path, default=Path("../shared/data/tatoeba-zh-en"))
    parser.add_argument("--languages", nargs=2, default=("zh", "en"), metavar=("SOURCE", "TARGET"))
    parser.add_argument("--minutes", type=float, default=60, help="the Transformer's, for each size")
    parser.add_argument("--pairs", type=int, nargs="+", default=(5000, 0), help="sizes to train on; 0 is all")
    parser.add_argument("--steps", type=int, help="the Transformer's, in place of --minutes")
    parser.add_argument("--only", choices=("combined", "transformer"))
    args = parser.parse_args()
    budget = {"steps": args.steps} if args.steps else {"train_s": 60 * args.minutes}
    whole, sizes = Corpus(args.corpus, *args.languages), []
    for pairs in args.pairs:
        with TemporaryDirectory() as scratch:
            corpus = whole.sample(pairs, Path(scratch))
            sizes.append(figures := {"pairs": len(corpus.lines("train")[0])})
            if args.only != "transformer":
                figures["combined"] = combined(corpus, Path(scratch, "run"))
            if args.only != "combined":
                figures["transformer"] = transformer(corpus, budget)
    print(json.dumps({"threads": torch.get_num_threads(), "sizes": sizes, "ratios": {}}))


if __name__ == "__main__":
    main()
