"""`chinwag test`: conversation tests, cross-validation, and faults in the examples."""

import asyncio
import dataclasses
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from bot.content.material import topic_name, written_examples
from bot.dialogue.plans import Outcome
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from models.errors import ChinwagError
from models.naive_bayes import TextClassifier
from models.text import read_text
from nlu.intents import TopicMatcher
from nlu.tokens import plain, words
from training.build import previous_content
from training.text_cache import TextCache
from training.transcripts import first_failure, read_transcripts

FOLDS = 5
MOST_TRIALS = 3000


class Trial(NamedTuple):
    """An example that was held out, and what each classifier made of it."""

    text: str
    topic: str
    found: str
    baseline: str


@dataclass(frozen=True)
class Assessment:
    tests: int
    failures: list[str]
    trials: list[Trial]
    duplicates: list[str]
    conflicts: list[str]
    changes: list[str]

    @property
    def accuracy(self) -> float | None:
        return mean(trial.found == trial.topic for trial in self.trials) if self.trials else None

    def by_topic(self) -> list[tuple[str, int, float, float]]:
        """Name, examples, accuracy and the baseline's; worst first."""
        groups = defaultdict(list)
        for trial in self.trials:
            groups[trial.topic].append(trial)
        rows = [
            (name, len(own), mean(t.found == name for t in own), mean(t.baseline == name for t in own))
            for name, own in groups.items()
        ]
        return sorted(rows, key=lambda row: (row[2], row[0]))

    def confusions(self) -> list[tuple[tuple[str, ...], int]]:
        return Counter(tuple(sorted((t.topic, t.found))) for t in self.trials if t.found != t.topic).most_common(15)


def conversation_tests(assistant: Assistant, run_actions: bool) -> list[tuple[str, str | None]]:
    """Each one's title, and its failure if it has one."""
    root = assistant.folder / assistant.settings.content.dir
    paths = [path for path in sorted((root / "tests").rglob("[!.]*")) if path.is_file()]
    transcripts = [found for path in paths for found in read_transcripts(read_text(path), str(path))]
    failures = []
    if transcripts:
        assistant.load_models()
    for transcript in tqdm(transcripts, "Conversations", delay=2):
        conversation = Conversation(assistant)
        conversation.pretended = None if run_actions else Outcome()
        failures.append(asyncio.run(first_failure(transcript, conversation)))
    return [(transcript.title, failure) for transcript, failure in zip(transcripts, failures, strict=True)]


def assess(assistant: Assistant, run_actions: bool) -> Assessment:
    failures = [failure for _, failure in conversation_tests(assistant, run_actions)]
    examples = [(text, topic_name(topic)) for topic in assistant.knowledge.topics for text in written_examples(topic)]
    owners = defaultdict(list)
    for text, name in examples:
        owners[plain(text)].append(name)
    questions = Counter(topic_name(topic) for topic in assistant.knowledge.topics)
    conflicts = [
        f"“{text}” is in {' and '.join(dict.fromkeys(names))}" for text, names in owners.items() if len(set(names)) > 1
    ]
    conflicts += [f"“{name}” has {count} different answers" for name, count in questions.items() if count > 1]
    duplicates = [
        f"“{text}” is in {names[0]} {len(names)} times"
        for text, names in owners.items()
        if len(names) > len(set(names)) == questions[names[0]]
    ]
    # A copy on the other side of the split would flatter the score.
    distinct = list({(plain(text), name): (text, name) for text, name in examples}.values())
    trials = list(_cross_validate(distinct, TextCache(assistant.folder, assistant.knowledge.content.encoder)))
    return Assessment(
        len(failures), list(filter(None, failures)), trials, duplicates, conflicts, list(_changes(assistant))
    )


def _cross_validate(examples: list[tuple[str, str]], cache: TextCache) -> Iterator[Trial]:
    """A topic with one example cannot be held out, but still competes."""
    random.Random(0).shuffle(examples)
    names, sizes = sorted({name for _, name in examples}), Counter(name for _, name in examples)
    numbers, seen = {name: number for number, name in enumerate(names)}, Counter[str]()
    folds = np.array(
        [seen.update([name]) or (seen[name] + numbers[name]) % FOLDS if sizes[name] > 1 else -1 for _, name in examples]
    )
    vectors = cache.vectors([text for text, _ in examples])
    for fold in tqdm(sorted(set(folds) - {-1}), "Cross-validating", delay=2):
        texts, labels = zip(*(examples[row] for row in np.flatnonzero(folds != fold)), strict=True)
        matcher = TopicMatcher.fit(cache.terms(texts), vectors[folds != fold], [numbers[name] for name in labels])
        baseline = TextClassifier.fit([words(text) for text in texts], labels) if len(names) <= 3000 else None
        for row in np.flatnonzero(folds == fold)[: MOST_TRIALS // FOLDS]:
            text, name = examples[row]
            found = matcher(text, vectors[row]).topics
            yield Trial(
                text, name, names[found[0]] if found else "nothing", baseline.predict(words(text)) if baseline else ""
            )


def _changes(assistant: Assistant) -> Iterator[str]:
    try:
        before = dataclasses.replace(assistant.knowledge, content=previous_content(assistant.folder))
    except ChinwagError:
        return
    now = assistant.knowledge
    for name in dict.fromkeys([*now.by_name, *before.by_name]):
        old, new = before.by_name.get(name), now.by_name.get(name)
        if not (old and new):
            yield f"{'Added' if new else 'Removed'}: {name}"
        elif keys := [key for key, value in new.model_dump().items() if value != old.model_dump().get(key)]:
            yield f"Changed: {name} ({', '.join(keys)})"
    old_passages, new_passages = ({(p.file, p.text) for p in build.content.passages} for build in (before, now))
    yield from (f"Changed: {file}" for file in sorted({file for file, _ in old_passages ^ new_passages}))
