"""Converted networks: the cache that holds them and the ONNX Runtime sessions that run them."""

import ctypes
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from filelock import FileLock

from models import int8
from models.cache import cache_folder
from models.errors import ChinwagError
from models.hub import checkpoint_files, model_file

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

Session = Any
GRAPH_FORMAT = 6  # raise it when the networks or the export change
_M_ARENA_MAX = -8  # from malloc.h


def cores() -> int:
    """How many threads a large network may use. CHINWAG_THREADS sets it."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(os.environ.get("CHINWAG_THREADS", min(available, 8)))


def converted(kind: str, model: str | None, files: Sequence[Path] = (), kernel: str | None = None) -> Path:
    """The folder with the runnable form of a pretrained `model` and our own weight `files`."""
    kernel = kernel or int8.best_kernel()
    key = hashlib.sha256(f"{GRAPH_FORMAT} {kernel}".encode())
    if model:
        model_file(model, "config.json")
        for checkpoint in map(Path.resolve, checkpoint_files(model)):
            key.update(f"{checkpoint} {checkpoint.stat().st_size} {checkpoint.stat().st_mtime_ns}".encode())
    for file in files:
        key.update(file.read_bytes())
    folder = cache_folder() / f"{kind}-{key.hexdigest()[:20]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{folder.name}.lock"):
            if not folder.exists():
                _convert(kind, folder, kernel, [*filter(None, [model]), *map(str, files)])
    return folder


def _convert(kind: str, folder: Path, kernel: str, sources: list[str]) -> None:
    print(f"Converting {Path(sources[0]).stem} for this CPU (once)…", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        staged = Path(scratch) / "graphs"
        staged.mkdir()
        if problem := run_module("models.networks.export", json.dumps([kind, str(staged), kernel, sources])):
            raise ChinwagError(f"Cannot convert {sources[0]}: {problem.splitlines()[-1]}")
        staged.rename(folder)


def module_process(module: str, *arguments: str) -> dict[str, Any]:
    """How to start one of our modules in a process of its own."""
    # -P keeps a folder named `models` in the working directory from shadowing ours.
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent), "TQDM_DISABLE": "1"}
    return {"args": [sys.executable, "-P", "-m", module, *arguments], "env": environment}


def run_module(module: str, *arguments: str) -> str | None:
    """Returns its error output if it fails."""
    result = subprocess.run(**module_process(module, *arguments), capture_output=True, text=True, check=False)
    return (result.stderr.strip() or "it was killed, probably for lack of memory") if result.returncode else None


def share_one_heap() -> None:
    """glibc otherwise gives each thread a heap, and each grows to the largest call that it has run."""
    if set_option := sys.platform == "linux" and getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """Gives freed memory back to the system. glibc otherwise keeps what loading a model left over."""
    if trim := sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def give_way() -> None:
    """Lets other threads go first. On Linux, priority is a thread's own and passes to those it starts."""
    if sys.platform == "linux":
        os.setpriority(
            os.PRIO_PROCESS, threading.get_native_id(), min(19, os.getpriority(os.PRIO_PROCESS, os.getpid()) + 10)
        )


def background_session(path: Path) -> Session:
    """For a large network: it may use every core, but its threads give way to quick turns."""
    with ThreadPoolExecutor(1, initializer=give_way) as starter:
        return starter.submit(session, path, cores()).result()


def session(path: Path, threads: int = 1) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # shapes change on every call
    options.enable_cpu_mem_arena = False  # each network would keep the memory of its largest call
    options.log_severity_level = 3
    options.add_session_config_entry("session.set_denormal_as_zero", "1")  # slow on some CPUs
    # Workers spin between the operators of one call, and sleep between calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
