"""Finds a pretrained model's files, in a folder or on the Hugging Face hub."""

import hashlib
import json
import os
from pathlib import Path

from models import cache
from models.errors import ChinwagError

# The stock heads, readers and adapter were trained on exactly these weights.
CHECKSUMS = {
    "sentence-transformers/all-MiniLM-L6-v2": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
    "mixedbread-ai/mxbai-rerank-xsmall-v1": "a29bc212faf59c136ad0fd5712ecd2346e7b32c44a25b690625bc9ecebb14b8f",
    "cross-encoder/nli-deberta-v3-xsmall": "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
    "google/flan-t5-base": "1dfb70afdcedceb9f9fae2f9b68e004ad934361fb35b9b2bd50b45ea90790fc8",
}


def checkpoint_files(model: str) -> list[Path]:
    """One file, or the shards of a large model."""
    try:
        return [model_file(model, "model.safetensors")]
    except ChinwagError as error:
        try:
            index = json.loads(model_file(model, "model.safetensors.index.json").read_bytes())
        except ChinwagError:
            raise error from None
    return [model_file(model, name) for name in sorted(set(index["weight_map"].values()))]


def checked_files(model: str) -> list[Path]:
    files = checkpoint_files(model)
    if model in CHECKSUMS:
        with files[0].open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != CHECKSUMS[model]:
                raise ChinwagError(
                    f"{files[0]} is not the version of {model} that chinwag's own weights were trained on. "
                    "Delete it to download it again. If the hub's copy has changed, upgrade chinwag."
                )
    return files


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
