"""The threads that turns run on. Short turns pass long ones, and under load each turn is given less work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from typing import Any, TypeVar

from models import runtime

T = TypeVar("T")
LONG_MESSAGE = 400  # characters


class Effort(IntEnum):
    SHORT_LIST = 0  # the judge reads fewer candidates
    NO_GENERATOR = 1  # no second opinion, rewriting or writing
    FULL = 2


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


def effort(text: str) -> Effort:
    is_long = len(text) > LONG_MESSAGE
    waiting = LONG.in_hand if is_long else (JUDGING.in_hand + WRITING.in_hand) / runtime.cores()
    if waiting > 5:
        return Effort.SHORT_LIST
    return Effort.NO_GENERATOR if waiting > 2 else Effort.FULL
