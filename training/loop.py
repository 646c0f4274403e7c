"""The one training loop: seeded batches, a time budget, progress and resumable checkpoints."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

T = TypeVar("T")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Without hardware support bfloat16 is emulated, and far slower than float32.
BFLOAT16: bool = torch.cuda.is_bf16_supported() if DEVICE.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
CHECKPOINT_SECONDS = 120


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    minutes: float | None = None  # the rate decays to zero by this time, or by the last batch
    checkpoint: Path | None = None


def mixed_precision() -> AbstractContextManager[Any]:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=BFLOAT16)


def padded(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    """Rows as one matrix. Widths are multiples of four, as each new shape costs a kernel set-up."""
    width = max(map(len, rows))
    matrix = np.full((len(rows), width + -width % 4), value, np.int64)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return torch.from_numpy(matrix).to(DEVICE)


def batched(items: Sequence[T], length: Callable[[T], int], tokens: int, seed: int = 0) -> list[list[T]]:
    """Shuffled batches of items of like length, each of about `tokens` tokens."""
    chance = random.Random(seed)
    batches: list[list[T]] = [[]]
    for item in sorted(items, key=lambda item: length(item) + chance.random() * 2):
        if batches[-1] and (len(batches[-1]) + 1) * length(item) > tokens:
            batches.append([])
        batches[-1].append(item)
    chance.shuffle(batches)
    return batches


def fit(
    network: nn.Module, batches: Sequence[T], loss_of: Callable[[T], Tensor], schedule: Schedule, label: str
) -> None:
    """Trains the unfrozen parameters. After an interrupt, the same call carries on."""
    trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
    optimizer = torch.optim.AdamW(trained.values(), betas=(0.9, 0.98), fused=True)
    done, spent = 0, 0.0
    if schedule.checkpoint and schedule.checkpoint.exists():
        saved = torch.load(schedule.checkpoint, map_location=DEVICE, weights_only=True)
        network.load_state_dict(saved["parameters"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        done, spent = saved["done"], saved["spent"]
        tqdm.write(f"Resuming at batch {done} of {len(batches)}.")
    resumed_at = done
    started, last_saved, mean = time.monotonic() - spent, time.monotonic(), 0.0

    def save() -> None:
        if schedule.checkpoint:
            schedule.checkpoint.parent.mkdir(parents=True, exist_ok=True)
            partial = schedule.checkpoint.with_suffix(".partial")
            state = {"parameters": trained, "optimizer": optimizer.state_dict()}
            torch.save(state | {"done": done, "spent": time.monotonic() - started}, partial)
            partial.replace(schedule.checkpoint)

    network.train()
    try:
        with tqdm(desc=label, total=len(batches), initial=done, unit="batch", mininterval=2) as bar:
            while done < len(batches):
                by_clock = (time.monotonic() - started) / 60 / schedule.minutes if schedule.minutes else 0
                share = max(done / len(batches), by_clock)
                if share >= 1:
                    break
                for group in optimizer.param_groups:
                    group["lr"] = schedule.learning_rate * min(0.05 + share / 0.04, 1 - share)
                with mixed_precision():
                    loss = loss_of(batches[done])
                torch.autograd.backward(loss)
                nn.utils.clip_grad_norm_(trained.values(), 1.0)
                optimizer.step()
                optimizer.zero_grad()
                done += 1
                mean += (loss.item() - mean) / min(done - resumed_at, 50)
                bar.set_postfix(loss=f"{mean:.3f}", refresh=False)
                bar.update()
                if time.monotonic() - last_saved > CHECKPOINT_SECONDS:
                    save()
                    last_saved = time.monotonic()
    except KeyboardInterrupt:
        save()
        raise
    network.eval()
    if schedule.checkpoint:
        schedule.checkpoint.unlink(missing_ok=True)
