"""Tables of examples in skills/, and the topics that they belong to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from bot.content.material import Content, FaqEntry, topic_name
from bot.content.skills import Skill
from models.errors import ChinwagError
from training.readers import tables

EXAMPLE_COLUMNS = {"text": ("example", "utterance"), "intent": ("skill", "category", "label")}
TAUGHT = "skills/studio.csv"  # customers' words, and what a trainer said that they should get
ANSWER_CHARACTERS = 200


class Example(NamedTuple):
    text: str
    topic: str
    answer: str  # how that entry's answer began, if the table says
    is_taught: bool


def read_examples(path: Path, is_taught: bool) -> Iterator[Example]:
    problems = []
    for place, row in tables.read_table(path, EXAMPLE_COLUMNS, re.compile("answer") if is_taught else None):
        text, topic, *answer = row.values()
        if text and topic:
            yield Example(text, topic, "".join(answer), is_taught)
        else:
            problems.append(f"{place}: the text or the intent is empty. Fill it in or delete the row.")
    if problems:
        raise ChinwagError("\n".join(problems))


def attach(content: Content, examples: Sequence[Example], answers_before: Mapping[str, str]) -> None:
    """An example names a skill, or an FAQ entry by one of its questions. An entry that has been reworded is known by its answer."""
    skills = {skill.name: skill for skill in content.skills}
    by_question = {question: entry for entry in reversed(content.faq) for question in entry.questions}
    by_answer: dict[str, list[FaqEntry]] = {}
    for own in content.faq:
        by_answer.setdefault(own.answer[:ANSWER_CHARACTERS].strip(), []).append(own)
    for example in examples:
        alike = by_answer.get(example.answer or answers_before.get(example.topic, ""), [])
        entry = by_question.get(example.topic) or (alike[0] if len(alike) == 1 else None)
        if entry and example.topic not in skills:
            entry.questions += [example.text] if example.text not in entry.questions else []
            content.named_answers[example.topic] = entry.answer[:ANSWER_CHARACTERS].strip()
        elif example.answer:  # its entry is gone
            continue
        else:
            entry = None
            skills.setdefault(example.topic, Skill(name=example.topic)).examples.append(example.text)
        if example.is_taught:
            content.taught[example.text] = topic_name(entry) if entry and example.topic not in skills else example.topic
    content.skills = list(skills.values())
