import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from experiments.loading import load_config
from experiments.runs.folder import RunFolder
from experiments.sweep import SWEEPS, Sweep
from restyle import UserError
from tests.loopback import WandbMock, serve
from tests.toy import write

ROOT = Path(__file__).parents[2]
GRID = [
    "method: grid",
    "metric: {name: valid/bleu, goal: maximize}",
    "parameters:",
    "  loss.forward_weight: {values: [0.5, 0.9]}",
]


@pytest.mark.parametrize("path", sorted(SWEEPS.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_sweep_names_real_settings_and_a_validation_metric(path):
    sweep = yaml.safe_load(path.read_text())
    experiment, *fixed = sweep["command"][sweep["command"].index("train") + 1 : -1]
    assert sweep["metric"]["name"].startswith("valid/")
    for key, given in sweep["parameters"].items():
        values = given.get("values") or [given["value"]]
        configs = [load_config(experiment, [*fixed, f"{key}={value}"]) for value in values]
        assert len(set(map(repr, configs))) == len(values)


def test_a_local_grid_shares_its_stages_and_skips_finished_trials(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(ROOT)
    grid = write(tmp_path / "grid.yaml", [*GRID[:3], "  model.order: {values: [2, 3]}"])
    quick = ["decode.reorder=none", "train.max_minutes=0", "wandb.mode=disabled"]
    sweep = Sweep(str(grid), "demo-mt", [*quick, f"run.dir={tmp_path / 'runs'}"])
    runs = sweep.run_locally()
    assert [RunFolder(run).config().model.order for run in runs] == [2, 3]
    assert capfd.readouterr().err.count("Reusing the alignment") == 1
    sweep.run_locally()
    assert capfd.readouterr().err.count("already finished") == 2


def test_the_real_agent_drives_two_trials_and_the_server_gets_their_configs_and_metrics(
    toy_settings, tmp_path
):
    sweep = Sweep(
        str(write(tmp_path / "grid.yaml", GRID)),
        "style",
        [*toy_settings, "recipe=paper", f"run.dir={tmp_path / 'runs'}"],
    )
    mock = WandbMock()
    with serve(mock) as mock.address:
        environment = os.environ | {
            "WANDB_MODE": "online",
            "WANDB_BASE_URL": mock.address,
            "WANDB_API_KEY": "0" * 40,
            "HOME": str(tmp_path),
            "PYTHONPATH": str(ROOT),
        }

        def wandb(*words):
            command = [sys.executable, "-m", "wandb", *map(str, words)]
            done = subprocess.run(
                command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=240
            )
            assert done.returncode == 0, done.stderr
            return done.stderr

        created = wandb("sweep", "--project", "restyle", "--entity", "team", sweep.write_for_wandb())
        printed = wandb("agent", "--count", "2", re.search(r"wandb agent (\S+)", created)[1])
    assert [mock.configs[trial]["loss.forward_weight"] for trial in ("trial0", "trial1")] == [0.5, 0.9], (
        printed
    )
    for trial in ("trial0", "trial1"):
        assert (
            mock.history[trial]["valid/bleu"] == RunFolder(tmp_path / "runs" / trial).metrics()["valid/bleu"]
        )
        assert mock.configs[trial]["train.steps"] == 8
        assert "test/samples" not in mock.history[trial]
    assert printed.count("Discriminator: reused") == 1


@pytest.mark.parametrize(
    ("experiment", "key", "words"),
    [
        ("demo", "discriminator.epochs", []),
        ("demo", "model.layers", []),
        ("demo", "train.epochs", ["train.steps=9"]),
        ("demo-mt", "decode.target_window", ["decode.reorder=source"]),
        ("demo-mt", "train.folds", []),
    ],
)
def test_a_grid_whose_trials_would_not_differ_is_refused(experiment, key, words, tmp_path):
    grid = write(tmp_path / "grid.yaml", [*GRID[:3], f"  {key}: {{values: [2, 3]}}"])
    with pytest.raises(UserError, match=f"{key} has no effect"):
        Sweep(str(grid), experiment, [*words, f"run.dir={tmp_path / 'runs'}"]).run_locally()
    assert not (tmp_path / "runs").exists()
