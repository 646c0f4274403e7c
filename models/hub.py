"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

import hashlib
import os
from pathlib import Path

from models import cache
from models.errors import ChinwagError


def model_file(model: str, name: str) -> Path:
    """The path of one file of `model`. The network is used only the first time."""
    if Path(model).is_dir():
        path = Path(model) / name
        if not path.is_file():
            raise ChinwagError(f"{path} is missing. The model's folder needs that file.")
        return path

    # The hub's client is slow to import, so where it put a file is noted.
    place = (os.environ.get("HF_HOME"), os.environ.get("HF_HUB_CACHE"), model, name)
    note = f"hub/{hashlib.sha256(repr(place).encode()).hexdigest()[:24]}"
    if (path := Path(os.fsdecode(cache.recall(note)))).is_file():
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name)
        path = Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise ChinwagError(
            f"Cannot download {name} of the model {model} ({type(error).__name__}). Check the name "
            "and the network, or set the model to a folder that holds its files."
        ) from error
    cache.remember(note, os.fsencode(path))
    return path
