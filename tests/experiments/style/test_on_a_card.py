"""Whole runs with their tensors on a pretended CUDA card."""

import pytest
import torch

import restyle
from restyle_io.lines import read_lines
from tests.lightning_modules.tiny import save_checkpoint
from tests.mock_card import mock_card
from tests.toy import TINY, toy_pairs, write, write_toy_corpus


@pytest.fixture
def card():
    with mock_card():
        yield


@pytest.mark.parametrize(
    "slip",
    [
        lambda x: x + torch.ones(2),
        lambda x: (2 * x).numpy(),
        lambda x: torch.ones(3)[x.long()],
        lambda x: torch.nn.Linear(2, 2)(x),
        lambda x: torch.nn.Linear(2, 2).to(x.device)(x.cpu()),
    ],
)
def test_the_card_refuses_what_cuda_does(card, slip):
    with pytest.raises((RuntimeError, TypeError), match="both devices|on the card"):
        slip(torch.ones(2, device="cuda"))


def test_a_model_from_the_cpu_rewrites_as_well_in_bf16_on_the_card(toy_run, card):
    informal, formal = map(list, zip(*toy_pairs()[900:910], strict=True))
    rewriter = restyle.load(toy_run)
    weights = rewriter.model.generator.directions
    assert (weights.device.type, weights.dtype) == ("cuda", torch.bfloat16)
    assert rewriter.rewrite(informal) == formal


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        (None, "recipe=paper"),
        ("mbart-25", "train.rank=2 train.self_trained=20 train.guide_lm={gpt2} train.guide_encoder={gpt2}"),
        ("t5", "train.rank=2 recipe=cnn"),
    ],
)
def test_a_run_trains_on_the_card_and_opens_on_the_cpu(family, settings, tiny_gpt2, tmp_path, capsys):
    data = write_toy_corpus(tmp_path / "data")
    for split in ("valid", "test"):
        write(data / f"{split}.informal", ["u c"])
        write(data / f"{split}.formal", ["You see."])
    unused = ("model.",) * bool(family) + ("discriminator.", "train.unlabeled") * ("recipe" not in settings)
    words = [word for word in TINY if not word.startswith(unused)] + settings.format(gpt2=tiny_gpt2).split()
    if family:
        base = save_checkpoint(family, tmp_path / "base")
        words += [f"model.name={base.name}", f"model.language={base.language or 'null'}"]
    words += [f"data.root={data}", "data.source=informal", "data.target=formal", "wandb.mode=disabled"]
    with mock_card():
        run = restyle.train("style", *words, "decode.beam=2", f"run.dir={tmp_path / 'run'}")
        assert restyle.load(run).rewrite(["u c"]) == read_lines(run / "outputs/test.txt")
    assert "8 steps on cuda in bf16" in capsys.readouterr().err
    assert restyle.load(run).model.generator.device.type == "cpu"
