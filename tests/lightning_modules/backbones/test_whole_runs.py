"""`restyle train` on the transformers backbone."""

import json

import pytest
from pytorch_lightning.callbacks import LambdaCallback

import restyle
from tests.lightning_modules.tiny import save_checkpoint
from tests.toy import write, write_toy_corpus


def test_every_loss_trains_and_a_crashed_run_resumes_to_the_same_weights(tmp_path):
    data = write_toy_corpus(tmp_path / "data")
    for split in ("valid", "test"):
        write(data / f"{split}.informal", ["u c"])
        write(data / f"{split}.formal", ["You see."])
    settings = f"""style recipe=paper data.root={data} data.source=informal data.target=formal decode.beam=1
        model.name={save_checkpoint("llama", tmp_path / "base").name} wandb.mode=disabled train.steps=3
        train.rank=2 train.batch_tokens=40 train.unlabeled_every=2 train.validations=1
        train.checkpoint_minutes=0 discriminator.width=8 discriminator.max_steps=1""".split()
    unbroken = restyle.train(*settings, f"run.dir={tmp_path / 'unbroken'}")
    history = list(map(json.loads, (unbroken / "history.jsonl").read_text().splitlines()))
    [last] = [step for step in history if "train/cycle" in step]
    assert min(last[f"train/{term}"] for term in ("forward", "disc", "cycle")) > 0

    started = []

    def crash_once(trainer, *_):
        started.append(trainer.global_step)
        if len(started) == 3:
            raise InterruptedError

    command, callbacks = (
        [*settings, f"run.dir={tmp_path / 'run'}"],
        [LambdaCallback(on_train_batch_start=crash_once)],
    )
    with pytest.raises(InterruptedError):
        restyle.train(*command, callbacks=callbacks)
    resumed = restyle.train(*command, callbacks=callbacks)
    assert started == [0, 1, 2, 2]
    assert len({(run / "model/model.safetensors").read_bytes() for run in (unbroken, resumed)}) == 1
