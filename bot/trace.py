"""What each step of one turn gave, and how long it took."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bot.dialogue.evidence import Evidence
from bot.workload import Effort
from nlu.analysis import Analysis


@dataclass
class Trace:
    milliseconds: dict[str, float] = field(default_factory=dict)  # of each step that ran
    effort: Effort = Effort.FULL
    message: Analysis | None = None
    evidence: Evidence | None = None
    attention: list[tuple[str, float]] = field(default_factory=list)  # the generator's, on each piece of its prompt
    rejected: str = ""  # what the verifier stopped, and why
    custom: list[object] = field(default_factory=list)  # payloads from a Rasa project's responses

    @property
    def question(self) -> str:
        """The message as it would stand alone."""
        findings = self.evidence.findings if self.evidence else []
        return findings[0].question if len(findings) == 1 else ""

    @contextmanager
    def timing(self, step: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.milliseconds[step] = self.milliseconds.get(step, 0.0) + 1000 * (time.perf_counter() - started)
