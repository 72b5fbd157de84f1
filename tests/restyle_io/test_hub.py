import huggingface_hub as hub
import pytest
from huggingface_hub import constants

from restyle_io.errors import UserError
from restyle_io.hub import fetch, weight_files

REVISION = "a" * 40


def test_a_cached_base_model_is_found_without_a_download_and_a_missing_one_is_named(tmp_path, monkeypatch):
    repository = tmp_path / "models--some--bart"
    weights, main = repository / "snapshots" / REVISION / "model.safetensors", repository / "refs/main"
    for path in (weights, main):
        path.parent.mkdir(parents=True)
        path.write_text(REVISION)

    def download(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert weight_files("some/bart") == (REVISION, [weights])
    assert fetch("some/bart", REVISION, weights.name) == weights
    with pytest.raises(UserError, match=r"Check the connection. \(no route\)"):
        fetch("some/bart", "b" * 40, weights.name)
