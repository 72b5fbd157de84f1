"""W&B, the model hub or memory failing under a run."""

import json
import os
import shutil
import threading
from contextlib import contextmanager

import pytest
import torch
import wandb
from huggingface_hub import constants

import restyle
from experiments.config import Experiment
from experiments.runs import tracking
from experiments.runs.folder import RunFolder
from experiments.runs.supervisor import Supervisor
from lightning_modules.backbones.pretrained import start_generator
from lightning_modules.config import ModelConfig
from restyle import UserError
from restyle_io.lines import read_lines
from restyle_io.memory import enough_memory
from scorers.neural.fluency import surprise
from tests.loopback import WandbMock, serve


@contextmanager
def logged_in(folder, status):
    """A W&B server that works while `status()` is None."""
    wandb.teardown()  # first, or the address of a service that has gone would be restored
    mock, environment = WandbMock(), dict(os.environ)
    with serve(lambda *request: (status(), b"") if status() else mock(*request)) as mock.address:
        os.environ.update(
            WANDB_MODE="online", WANDB_BASE_URL=mock.address, WANDB_API_KEY="0" * 40, HOME=str(folder)
        )
        try:
            yield
        finally:
            wandb.teardown()
            os.environ.clear()  # W&B adds variables of its own
            os.environ.update(environment)


def test_a_run_starts_offline_when_wandb_is_down(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(tracking, "_START_SECONDS", 1)
    with logged_in(tmp_path, lambda: 503), tracking.track(Experiment(), RunFolder(tmp_path)) as run:
        run.log_step({"loss": 1.5})
    [kept] = tmp_path.glob("wandb/offline-run-*/*.wandb")
    said = capsys.readouterr().err
    assert "could not start online" in said and f"wandb sync {kept.parent}" in said
    assert b"loss" in kept.read_bytes()


@pytest.mark.parametrize(("status", "samples"), [(503, 0), (401, 5)], ids=["at the end", "at the samples"])
def test_a_run_finishes_when_wandb_fails_in_mid_run(
    status, samples, toy_settings, tmp_path, monkeypatch, capsys
):
    run = RunFolder(tmp_path / "run")
    monkeypatch.setattr(tracking, "_FINISH_SECONDS", 1)
    with logged_in(tmp_path, lambda: status if run.history.exists() else None):
        restyle.train(
            "style", *toy_settings, "recipe=base", f"wandb.samples={samples}", f"run.dir={run.path}"
        )
    [kept] = run.path.glob("wandb/run-*/*.wandb")
    said = capsys.readouterr().err
    assert said.count("W&B is failing") == 1 and f"wandb sync {kept.parent}" in said
    assert "test/bleu" in run.metrics() and b"test/bleu" in kept.read_bytes()
    assert {json.loads(line)["step"] for line in read_lines(run.history)} == set(range(1, 9))


def test_a_silent_hub_is_given_up_on_and_a_cached_model_still_loads(tiny_gpt2, tmp_path, monkeypatch):
    def never(path, _):
        if "some/" in path:
            asked.append(path)
            over.wait(60)
        return 503, b""

    asked, over, cached = [], threading.Event(), tmp_path / "models--some--cached"
    shutil.copytree(tiny_gpt2, cached / "snapshots" / ("0" * 40))
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)
    with serve(never) as address:
        settings = {"ENDPOINT": address, "HF_HUB_OFFLINE": False, "HF_HUB_ETAG_TIMEOUT": 0.2}
        for name, value in (settings | {"HF_HUB_CACHE": str(tmp_path)}).items():
            monkeypatch.setattr(constants, name, value)
        with pytest.raises(UserError, match="some/model.*Check the name and the connection"):
            start_generator(ModelConfig(name="some/model"), ["a", "b"], [], 0)
        assert surprise(["u c it"], "some/cached")[0, 0] == surprise(["u c it"], str(tiny_gpt2))[0, 0]
        over.set()
    assert asked == ["/api/models/some/model", "/api/models/some/cached"]


def test_running_out_of_memory_says_what_to_do_and_the_run_goes_on(toy_settings, tmp_path, capsys):
    def exhaust(self, trainer, *_):
        before_step(self, trainer)
        if trainer.global_step == 3:
            torch.empty(2**60, dtype=torch.uint8)

    before_step = Supervisor.on_train_batch_start
    command = ["style", *toy_settings, "recipe=base", "train.checkpoint_minutes=0", f"run.dir={tmp_path}"]
    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(UserError, match="Out of memory.*train.batch_tokens"),
    ):
        patch.setattr(Supervisor, "on_train_batch_start", exhaust)
        restyle.train(*command)
    assert RunFolder(restyle.train(*command)).finished
    assert "resuming" in capsys.readouterr().err


def test_only_a_lack_of_memory_is_called_one():
    with pytest.raises(UserError, match="Out of memory. Free some."), enough_memory("Free some."):
        bytes(2**60)
    with pytest.raises(RuntimeError, match="size"), enough_memory("Free some."):
        torch.ones(2) @ torch.ones(3)
