"""Two processes on two "nodes" that meet over loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import restyle
from experiments.runs.folder import RunFolder

ROOT = Path(__file__).parents[3]


def start(launcher, settings):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    processes = []
    for rank in "01":
        command, more = [sys.executable], {}
        if launcher == "torchrun":
            command += [
                "-m",
                "torch.distributed.run",
                "--nnodes=2",
                "--nproc-per-node=1",
                f"--node-rank={rank}",
            ]
            command += ["--master-addr=127.0.0.1", f"--master-port={port}"]
        else:  # what `srun --nodes=2 --ntasks-per-node=1` sets
            more = {"SLURM_PROCID": rank, "SLURM_NODEID": rank, "SLURM_LOCALID": "0", "SLURM_NTASKS": "2"}
            more |= {"SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_TASKS_PER_NODE": "1(x2)"}
            more |= {"SLURM_NTASKS_PER_NODE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
        command += ["-m", "restyle", "train", "style", *settings]
        processes.append(subprocess.Popen(command, env=environment | more, cwd=ROOT))
    return processes


def wait(processes):
    try:
        return [process.wait(400) for process in processes]
    finally:
        for process in processes:
            process.kill()


def losses(run):
    entries = map(json.loads, RunFolder(run).history.read_text().splitlines())
    return [entry["train/loss"] for entry in entries if "train/loss" in entry]


def test_two_nodes_stop_together_resume_and_end_where_one_process_does(toy_settings, tmp_path):
    settings = [*toy_settings, "train.dropout=0", "train.steps=60"]
    alone, run = restyle.train("style", *settings, f"run.dir={tmp_path / 'alone'}"), tmp_path / "two"
    processes, deadline = start("srun", [*settings, f"run.dir={run}"]), time.monotonic() + 400
    while time.monotonic() < deadline and all(process.poll() is None for process in processes):
        if RunFolder(run).history.exists() and '"train/loss"' in RunFolder(run).history.read_text():
            break
        time.sleep(0.02)
    for process in processes:
        process.terminate()
    assert wait(processes) == [128 + signal.SIGTERM] * 2
    assert (run / "checkpoints/generator.ckpt").exists()

    assert wait(start("torchrun", [*settings, f"run.dir={run}"])) == [0, 0]
    assert losses(run) == pytest.approx(losses(alone), rel=1e-3)
    ours, theirs = (load_file(folder / "model/model.safetensors") for folder in (run, alone))
    # The gradient of a key's bias is zero but for rounding, which Adam magnifies.
    names = [name for name in ours if not name.endswith("k_proj.bias")]
    torch.testing.assert_close([ours[n] for n in names], [theirs[n] for n in names], atol=2e-4, rtol=0)
