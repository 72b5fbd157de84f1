import pytest
import torch

from lightning_modules.hardware import batches_for
from restyle_io.devices import choose_device
from restyle_io.errors import UserError


@pytest.fixture
def card(monkeypatch):
    def insert(capability):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Tesla V100")

    return insert


def test_a_gpu_is_used_only_if_torch_has_kernels_for_it(card):
    card((8, 6))
    assert choose_device("auto").type == "cuda"
    assert not torch.backends.cuda.cudnn_sdp_enabled()
    card((7, 0))
    assert choose_device("auto").type == "cpu"
    with pytest.raises(UserError, match="no kernels for the Tesla V100"):
        choose_device("cuda")


def test_mps_is_used_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [choose_device(asked).type for asked in ("auto", "mps")] == ["cpu", "mps"]


def test_a_gpus_batches_hold_as_many_hypotheses_whatever_the_beam():
    largest = [max(map(len, batches_for([16] * 2000, beam, torch.device("mps")))) for beam in (1, 8)]
    assert largest[0] == 8 * largest[1]
