"""Model-written examples of answering from a passage. They need no downloaded data."""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

from bot.content.prompts import NO_ANSWER, SEPARATOR, answer_prompt
from training.seq2seq import Example


def answer_example(prompt: str, span: str = "", sentence: str = "") -> Example:
    if not sentence:
        return Example(prompt, NO_ANSWER, "un")
    span = " ".join(span.split()[:6])  # enough to find the sentence; more only costs steps
    return Example(prompt, f"{span} {SEPARATOR} {sentence}", span)


def as_typed(question: str, chance: random.Random) -> str:
    question = question.strip()
    return question.lower().rstrip("?") if chance.random() < 0.2 else question


def examples(chance: random.Random, count: int) -> Iterator[Example]:
    """Elliptical follow-ups, false premises and rare characters, from `answers.toml`."""
    written = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
    for _ in range(count):
        topic, other = chance.sample(written["topic"], 2)
        values = {
            f"{kind}{index}": value
            for kind, options in written["values"].items()
            for index, value in enumerate(chance.sample(options, 4))
        }
        facts = [[part.format(**values) for part in fact] for fact in topic["facts"]]
        asked, before = chance.sample(facts, 2)
        sentence, span, *questions = asked
        question = chance.choice(questions)
        answerable = chance.random() < 0.8
        passage = [fact[0] for fact in facts if answerable or fact is not asked]
        passage += [chance.choice(other["facts"])[0].format(**values)] * chance.randint(0, 1)
        chance.shuffle(passage)
        earlier = before[2] if question.startswith(("And ", "What about ")) else ""
        prompt = answer_prompt(as_typed(question, chance), " ".join(passage), topic["title"], earlier)
        yield answer_example(prompt, span, sentence * answerable)
