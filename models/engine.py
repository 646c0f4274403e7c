"""Greedy decoding for many requests at once, with drafted tokens checked in the same step."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from models import runtime
from models.vocabulary import END, PAD
from models.weights import Array

Drafter = Callable[[list[int]], Sequence[int]]  # the reply so far -> a guess at what follows
MAX_BATCH = 8
DRAFT_BUDGET = 48  # drafted tokens in one step, over the whole batch


class Overloaded(Exception):
    """The queue is full."""


@dataclass(eq=False)
class Request:
    prompt: list[int]
    limit: int = 96
    deadline: float = float("inf")  # by time.monotonic()
    drafter: Drafter | None = None
    on_tokens: Callable[[list[int]], None] | None = None  # called from the engine's thread
    opening_logits: Array | None = None  # filled in: of the first token
    log_chance: float = 0.0  # filled in: of the whole reply
    attention: list[Array] = field(default_factory=list)  # filled in: over the prompt, for each token written
    result: Future[list[int]] = field(default_factory=Future)  # cancel it to cancel the request


@dataclass(eq=False)
class _Running:
    request: Request
    memory: list[Array]  # for each layer's key and value: [1, H, prompt length, K]
    cache: Array  # [keys and values, H, reply length, K]
    reply: list[int] = field(default_factory=list)


class Engine:
    def __init__(self, graphs: Path, queue_limit: int = 32) -> None:
        self._encode = runtime.background_session(graphs / "encode.onnx")
        self._decode = runtime.background_session(graphs / "decode.onnx")
        self._inputs = [spec.name for spec in self._decode.get_inputs()]
        self._queue_limit = queue_limit
        self._waiting: deque[Request] = deque()
        self._running: list[_Running] = []
        self._stacked: tuple[list[_Running], list[Array]] = ([], [])
        self._lock = threading.Lock()
        self._working = False

    def submit(self, request: Request) -> Future[list[int]]:
        """The reply's tokens. Fails with TimeoutError at the deadline."""
        with self._lock:
            if len(self._waiting) >= self._queue_limit:
                raise Overloaded
            self._waiting.append(request)
            if not self._working:
                self._working = True
                threading.Thread(target=self._work, name="generator").start()
        return request.result

    def _work(self) -> None:
        runtime.give_way()
        while True:
            with self._lock:
                room = min(MAX_BATCH - len(self._running), len(self._waiting))
                joining = [self._waiting.popleft() for _ in range(room)]
                if not joining and not self._running:
                    self._working, self._stacked = False, ([], [])
                    return
            batch = [*joining, *(row.request for row in self._running)]
            try:
                self._running += [self._start(request) for request in joining if _is_wanted(request)]
                if self._running:
                    self._step()
            except Exception as error:
                logging.getLogger("chinwag").exception("A decoding step failed")
                for request in batch:
                    _settle(request, error)
            self._running = [row for row in self._running if _is_wanted(row.request)]

    def _start(self, request: Request) -> _Running:
        memory = self._encode.run(None, {"prompt": np.array([request.prompt])})
        _, heads, _, size = memory[0].shape
        return _Running(request, memory, np.zeros((len(memory), heads, 0, size), np.float32))

    def _step(self) -> None:
        """Feeds each row its last token and its draft, and keeps the drafted tokens that were right."""
        rows = self._running
        drafts = [
            list(row.request.drafter(row.reply)[: DRAFT_BUDGET // len(rows)]) if row.request.drafter else []
            for row in rows
        ]
        tokens = _padded(
            [
                np.array([[row.reply[-1] if row.reply else PAD, *draft]])
                for row, draft in zip(rows, drafts, strict=True)
            ],
            1,
        )
        if self._stacked[0] != rows:
            prompts = _padded([np.array([row.request.prompt]) for row in rows], 1)
            self._stacked = (
                list(rows),
                [prompts, *(_padded(parts, 2) for parts in zip(*(row.memory for row in rows), strict=True))],
            )
        cache = np.zeros((len(rows[0].cache), len(rows), *_widest([row.cache for row in rows])[1:]), np.float32)
        for index, row in enumerate(rows):
            cache[:, index, :, : len(row.reply)] = row.cache
        values = [tokens, np.array([len(row.reply) for row in rows]), *self._stacked[1], *cache]
        logits, attention, *parts = self._decode.run(None, dict(zip(self._inputs, values, strict=True)))
        fresh = np.stack(parts, axis=1)  # [B, keys and values, H, T, K]
        for row, draft, own_logits, looks, own_fresh in zip(rows, drafts, logits, attention, fresh, strict=True):
            if not row.reply:
                row.request.opening_logits = own_logits[0]
            accepted = _accepted(own_logits, draft)
            row.cache = np.concatenate((row.cache, own_fresh[:, :, : len(accepted)]), axis=2)
            row.reply += accepted
            row.request.log_chance += _log_chance(own_logits[: len(accepted)])
            row.request.attention += list(looks[: len(accepted), : len(row.request.prompt)])
            if accepted[-1] == END or len(row.reply) >= row.request.limit:
                _settle(row.request, row.reply[: row.request.limit])
            elif row.request.on_tokens:
                row.request.on_tokens(list(row.reply))


def _accepted(logits: Array, draft: list[int]) -> list[int]:
    """The model's own choices, up to and including the first that departs from the draft."""
    chosen = [int(logits[0].argmax())]
    while len(chosen) <= len(draft) and chosen[-1] == draft[len(chosen) - 1] != END:
        chosen.append(int(logits[len(chosen)].argmax()))
    return chosen


def _log_chance(logits: Array) -> float:
    """Of the likeliest token of each row, together."""
    return -float(np.log(np.exp(logits - logits.max(axis=1, keepdims=True)).sum(axis=1)).sum())


def _widest(arrays: Sequence[Array]) -> tuple[int, ...]:
    return max(array.shape for array in arrays)


def _padded(rows: Sequence[Array], axis: int) -> Array:
    """Joins arrays of batch size one, padding `axis` with zeros."""
    if len(rows) == 1:
        return rows[0]
    joined = np.zeros((len(rows), *_widest(rows)[1:]), rows[0].dtype)
    for target, row in zip(joined, rows, strict=True):
        target[(slice(None),) * (axis - 1) + (slice(row.shape[axis]),)] = row[0]
    return joined


def _is_wanted(request: Request) -> bool:
    if time.monotonic() > request.deadline:
        _settle(request, TimeoutError())
    return not request.result.done()


def _settle(request: Request, outcome: list[int] | Exception) -> None:
    with suppress(InvalidStateError):  # cancelled, or settled already
        if isinstance(outcome, Exception):
            request.result.set_exception(outcome)
        else:
            request.result.set_result(outcome)
