"""Weight files: safetensors with a kind, a format version and JSON details."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from models.errors import ChinwagError

Array = NDArray[Any]
STOCK = Path(__file__).parent / "stock"
FORMAT = 1
_SCALE = ":scale"


def stock(name: str) -> Path:
    return STOCK / f"{name}.safetensors"


def save(path: Path, kind: str, arrays: Mapping[str, Array], **details: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    header = json.dumps({"kind": kind, "format": FORMAT, **details})
    try:
        save_file({k: np.ascontiguousarray(v) for k, v in arrays.items()}, partial, {"chinwag": header})
    except SafetensorError as error:  # its word for a full disk
        partial.unlink(missing_ok=True)
        raise OSError(str(error)) from error
    partial.chmod(0o644)
    partial.replace(path)


def details(path: Path, kind: str) -> dict[str, Any]:
    try:
        with safe_open(path, "numpy") as file:
            found: dict[str, Any] = json.loads((file.metadata() or {}).get("chinwag", "{}"))
    except (OSError, SafetensorError) as error:
        raise ChinwagError(f"{path} cannot be read ({error}). Restore it or train it again.") from error
    if (found.get("kind"), found.get("format")) != (kind, FORMAT):
        raise ChinwagError(
            f"{path} holds a {found.get('kind')} in format {found.get('format')}; this version of "
            f"chinwag reads a {kind} in format {FORMAT}. Upgrade chinwag or train it again."
        )
    return found


def load(path: Path, kind: str, prefix: str = "") -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays whose names start with `prefix`, and the file's details."""
    found = details(path, kind)
    with safe_open(path, "numpy") as file:
        names = file.keys()
        return {name: file.get_tensor(name) for name in names if name.startswith(prefix)}, found


def quantize_rows(matrix: Array) -> tuple[Array, Array]:
    """Symmetric int8 values, and one scale for each row."""
    scale = (np.abs(matrix).max(axis=1).clip(1e-12) / 127).astype(np.float32)
    return np.rint(matrix / scale[:, None]).astype(np.int8), scale


def shrink(arrays: Mapping[str, Array], least: int = 50_000) -> dict[str, Array]:
    """Stores large matrices as int8, which is how they run anyway."""
    small = dict(arrays)
    for name, array in arrays.items():
        if array.ndim == 2 and array.size > least:
            small[name], small[name + _SCALE] = quantize_rows(array.astype(np.float32))
    return small


def expand(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Undoes `shrink`."""
    return {
        name: array * arrays[name + _SCALE][:, None] if name + _SCALE in arrays else array
        for name, array in arrays.items()
        if not name.endswith(_SCALE)
    }


def pack(content: bytes, level: int = 9) -> Array:
    """Bytes, compressed, in a form that a weight file can hold."""
    return np.frombuffer(zlib.compress(content, level), np.uint8)


def unpack(packed: Array, size: int = zlib.DEF_BUF_SIZE) -> bytes:
    """Given the unpacked `size`, no second copy is made on the way."""
    return zlib.decompress(packed.data, bufsize=size)
