"""`combined` beside a Transformer trained on the same pairs: python -m benchmarks.neural_translation

The Transformer starts from scratch, with the settings that suit small corpora: few subwords, three layers a
side, tied embeddings, heavy dropout, small batches and averaged weights. It gets restyle's tokens and
detokeniser. Its clock stops while it is scored, and its best point is chosen on `valid`.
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
from restyle_io.devices import computes_in_bf16
from restyle_io.messages import say
from restyle_text.batching import by_length
from scorers.bleu import chrf, sacre_bleu

PAD, END = 0, 1
WIDTH, LAYERS, BATCH_TOKENS, RATE, WARM_UP, BEAM = 256, 3, 1500, 1e-3, 400, 5
SCORED_AT = (1 / 12, 1 / 6, 1 / 3, 2 / 3, 1)  # of the time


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


def new_model(size: int) -> M2M100ForConditionalGeneration:
    """M2M100 is transformers' plain Transformer with the norm first, which needs little warming up."""
    stack = {"layers": LAYERS, "attention_heads": 4, "ffn_dim": 4 * WIDTH, "layerdrop": 0.0}
    config = M2M100Config(
        vocab_size=size,
        d_model=WIDTH,
        dropout=0.3,
        pad_token_id=PAD,
        bos_token_id=END,
        eos_token_id=END,
        decoder_start_token_id=END,
        **{f"{side}_{key}": value for side in ("encoder", "decoder") for key, value in stack.items()},
    )
    return M2M100ForConditionalGeneration(config)


def learn(
    model: torch.nn.Module, sources: list[list[int]], targets: list[list[int]], minutes: float
) -> Iterator[tuple[Figures, torch.nn.Module]]:
    """The recent weights' average, at each share of the time."""

    def batches() -> Iterator[list[int]]:
        while True:
            lengths = [max(map(len, pair)) + rng.random() for pair in zip(sources, targets, strict=True)]
            rng.shuffle(epoch := by_length(lengths, BATCH_TOKENS))
            yield from epoch

    rng, bf16 = random.Random(1), computes_in_bf16(torch.device("cpu"))
    optimiser = torch.optim.AdamW(model.parameters(), RATE, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP, (WARM_UP / (step + 1)) ** 0.5)
    )
    average = AveragedModel(model, avg_fn=lambda mean, new, count: mean.lerp(new, 9 / (count.item() + 10)))
    seconds, steps, stream = 0.0, 0, batches()
    for share in SCORED_AT:
        while seconds < 60 * minutes * share:
            start, rows = time.perf_counter(), next(stream)
            source, target = (padded([side[row] for row in rows]) for side in (sources, targets))
            history = torch.nn.functional.pad(target[:, :-1], (1, 0), value=END)
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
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
            seconds, steps = seconds + time.perf_counter() - start, steps + 1
        yield {"train_s": seconds, "steps": steps}, average.module.eval()


def generate(model: torch.nn.Module, sources: list[list[int]]) -> list[list[int]]:
    outputs: dict[int, list[int]] = {}
    for rows in by_length(list(map(len, sources)), BATCH_TOKENS // 2):
        source = padded([sources[row] for row in rows])
        found = model.generate(
            source, attention_mask=source != PAD, num_beams=BEAM, max_new_tokens=2 * source.shape[1] + 5
        )
        outputs.update(zip(rows, found.tolist(), strict=True))
    return [outputs[row] for row in range(len(sources))]


def side_by_side(corpus: Corpus, run: Path, minutes: float) -> Figures:
    combined, translator = train(corpus, run, "combined"), restyle.load(run)
    languages = translator.system.languages
    held = {split: corpus.lines(split) for split in ("valid", "test")}
    combined |= {split: scores(translator.translate(pair[0]), pair[1]) for split, pair in held.items()}

    text = corpus.tokenized("train", languages)
    bpe = fit_subwords([*text[0], *text[1]])

    def encode(lines: Sequence[str]) -> list[list[int]]:
        return [[*encoding.ids, END] for encoding in bpe.encode_batch(lines)]

    torch.manual_seed(1)
    curve = []
    for point, model in learn(new_model(bpe.get_vocab_size()), *map(encode, text), minutes):
        for split, (_, references) in held.items():
            ids = generate(model, encode(corpus.tokenized(split, languages)[0]))
            outputs = [languages.write(line.split()) for line in bpe.decode_batch(ids)]
            point[split] = scores(outputs, references)
        say(f"Transformer: {point}")
        curve.append(point)
    best = max(curve, key=lambda point: point["valid"]["bleu"])
    return {"pairs": len(text[0]), "combined": combined, "transformer": best, "transformer_curve": curve}


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.neural_translation", description=__doc__)
    parser.add_argument("--corpus", type=Path, default=Path("../shared/data/tatoeba-zh-en"))
    parser.add_argument("--languages", nargs=2, default=("zh", "en"), metavar=("SOURCE", "TARGET"))
    parser.add_argument("--minutes", type=float, default=60, help="the Transformer's, for each size")
    parser.add_argument("--pairs", type=int, nargs="+", default=(5000, 0), help="sizes to train on; 0 is all")
    args = parser.parse_args()
    whole, sizes = Corpus(args.corpus, *args.languages), []
    for pairs in args.pairs:
        with TemporaryDirectory() as scratch:
            sizes.append(side_by_side(whole.sample(pairs, Path(scratch)), Path(scratch, "run"), args.minutes))
    print(json.dumps({"threads": torch.get_num_threads(), "sizes": sizes, "ratios": {}}))


if __name__ == "__main__":
    main()
