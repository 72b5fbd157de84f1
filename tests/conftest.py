import os
import tempfile

# Set before any library reads them: tests reach no network, and tiny models run fastest on one thread.
os.environ.update(
    CUDA_VISIBLE_DEVICES="",  # the tests expect a CPU's precision, and bring a mock card of their own
    HF_HOME=f"{tempfile.gettempdir()}/restyle-tests-{os.getpid()}",  # cached real judges would take minutes
    HF_HUB_OFFLINE="1",
    OMP_NUM_THREADS="1",
    WANDB_MODE="offline",
    WANDB_ERROR_REPORTING="false",
    WANDB_X_DISABLE_STATS="true",
    WANDB_X_DISABLE_META="true",
    WANDB_X_DISABLE_MACHINE_INFO="true",
)

import pytest

import restyle
from tests.toy import TINY, toy_pairs, write_toy_corpus


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    return write_toy_corpus(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def toy_settings(toy_corpus):
    return [f"data.root={toy_corpus}", "data.source=informal", "data.target=formal", *TINY]


@pytest.fixture(scope="session")
def toy_run(toy_settings, tmp_path_factory):
    """A run with every loss, trained long enough to learn the toy task."""
    learn = [
        "recipe=paper",
        "train.steps=500",
        "train.lr=4e-3",
        "train.reverse_share=1",
        "discriminator.max_steps=40",
        "loss.disc_weight=0.1",  # so rough a discriminator would otherwise cost it the odd word
        "loss.cycle_weight=0.1",
    ]
    return restyle.train("style", *toy_settings, *learn, f"run.dir={tmp_path_factory.mktemp('run')}")


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory):
    import transformers

    from datamodules.subwords import learn_subwords

    folder = tmp_path_factory.mktemp("gpt2")
    tokenizer = learn_subwords((side for pair in toy_pairs() for side in pair), 300)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>"
    ).save_pretrained(folder)
    config = transformers.GPT2Config(
        vocab_size=300, n_positions=64, n_embd=16, n_layer=1, n_head=2, initializer_range=0.3
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_bart(toy_run):
    """A pretrained model's folder, as transformers writes it. It knows the toy task's words."""
    import transformers

    folder = toy_run.parent / "tiny-bart"
    for kind in (transformers.AutoModelForSeq2SeqLM, transformers.AutoTokenizer):
        kind.from_pretrained(toy_run / "model").save_pretrained(folder)
    return folder
