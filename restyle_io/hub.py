"""Where a Hugging Face model loads from."""

from itertools import product
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from restyle_io.errors import UserError

_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # in the order that transformers prefers
# For a model's `from_pretrained`. On a GPU it would fetch kernels from the hub and run them, or fail offline.
OWN_KERNELS = {"use_kernels": False}


def load_options(name: str) -> dict[str, Any]:
    """For `from_pretrained`, which by itself waits for ever on a silent hub, even for a cached model."""
    return {"trust_remote_code": False, "local_files_only": Path(name).is_dir() or not _hub_answers(name)}


def weight_files(name: str) -> tuple[str | None, list[Path]]:
    """A hub model's revision, and its weights or those in a folder. There are none if it is out of reach."""
    if Path(name).is_dir():
        return None, _weights_in(Path(name))
    for cached, pattern in product((True, False), _WEIGHTS):
        try:
            folder = Path(hub.snapshot_download(name, allow_patterns=pattern, local_files_only=cached))
        except Exception:  # the hub's HTTP library, and so its errors, vary with its version
            continue
        if files := _weights_in(folder):
            return folder.name, files
    return None, []


def fetch(name: str, revision: str | None, file: str) -> Path:
    """One of `weight_files`. Once it is cached, this needs no connection."""
    if revision is None:
        if not (Path(name) / file).is_file():
            raise UserError(f"{Path(name) / file} is missing.")
        return Path(name) / file
    # Even for a cached file, a download first asks the hub about the client.
    if isinstance(cached := hub.try_to_load_from_cache(name, file, revision=revision), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"The Hugging Face hub did not supply it. Check the connection. ({cause})") from None


def _weights_in(folder: Path) -> list[Path]:
    return next((files for pattern in _WEIGHTS if (files := sorted(folder.glob(pattern)))), [])


def _hub_answers(name: str) -> bool:
    from huggingface_hub.errors import HfHubHTTPError

    try:
        hub.HfApi().model_info(name, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
    except HfHubHTTPError:
        return True  # transformers words a refusal well
    except Exception:
        return False
    return True
