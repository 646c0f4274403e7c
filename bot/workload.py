"""The threads that turns run on. Short turns pass long ones, and under load each turn is given less work."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import Any, TypeVar

from models import runtime

T = TypeVar("T")
LONG_MESSAGE = 400  # characters
_HALF_LIFE = 0.5  # seconds


class Effort(IntEnum):
    SHORT_LIST = 0  # as the next, on fewer candidates
    SMALL_JUDGE = 1  # it alone is heard
    NO_GENERATOR = 2  # no third opinion, rewriting or writing
    FULL = 3


class Tally:
    """Counts the turns that are inside a `with`."""

    def __init__(self) -> None:
        self.in_hand = 0

    def __enter__(self) -> None:
        self.in_hand += 1

    def __exit__(self, *_: object) -> None:
        self.in_hand -= 1


class Lane(Tally):
    def __init__(
        self, name: str, threads: int, most_waiting: int, initializer: Callable[[], None] | None = None
    ) -> None:
        self.threads, self._most_waiting = ThreadPoolExecutor(threads, name, initializer), most_waiting
        super().__init__()

    @property
    def is_full(self) -> bool:
        return self.in_hand >= self._most_waiting

    async def __call__(self, work: Callable[..., T], *arguments: Any) -> T:
        with self:
            return await asyncio.get_running_loop().run_in_executor(self.threads, work, *arguments)


QUICK = Lane("quick", runtime.cores(), 1000 * runtime.cores())
JUDGING = Lane("judging", 2 * runtime.cores(), 100 * runtime.cores())  # its threads mostly wait for a network
LONG = Lane("long", 1, 30, runtime.give_way)
WRITING = Tally()  # answers that wait for the generator or the verifier


def lane_for(text: str, needs_a_network: bool) -> Lane:
    if len(text) > LONG_MESSAGE:
        return LONG
    return JUDGING if needs_a_network else QUICK


def is_full(text: str) -> bool:
    """A message would wait so long that it is better refused, and sent again."""
    return lane_for(text, True).is_full or QUICK.is_full


class _Pressure:
    """Turns in hand for each core. It fades slowly, or each lull in a rush would let in work that prolongs it."""

    def __init__(self) -> None:
        self._level, self._at = 0.0, time.monotonic()

    def __call__(self) -> float:
        now = time.monotonic()
        faded = self._level * 0.5 ** ((now - self._at) / _HALF_LIFE)
        in_hand = QUICK.in_hand + JUDGING.in_hand + WRITING.in_hand
        self._level, self._at = max(faded, in_hand / runtime.cores()), now
        return self._level


_pressure = _Pressure()


def effort(text: str) -> Effort:
    waiting = LONG.in_hand if len(text) > LONG_MESSAGE else _pressure()
    if waiting > 4:
        return Effort.SHORT_LIST
    return Effort.NO_GENERATOR if waiting > 2 else Effort.FULL
