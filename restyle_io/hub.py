"""Where a Hugging Face model loads from."""

from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants
from huggingface_hub.errors import HfHubHTTPError


def load_options(name: str) -> dict[str, Any]:
    """For `from_pretrained`, which by itself waits for ever on a silent hub, even for a cached model."""
    return {"trust_remote_code": False, "local_files_only": Path(name).is_dir() or not _hub_answers(name)}


def _hub_answers(name: str) -> bool:
    try:
        HfApi().model_info(name, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except HfHubHTTPError:
        return True  # transformers words a refusal well
    except Exception:  # the hub's HTTP library, and so its errors, vary with its version
        return False
    return True
