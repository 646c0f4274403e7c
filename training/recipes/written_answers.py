"""Model-written examples of answering from a passage. Tuning rehearses them, and needs no download."""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

from bot.content.prompts import NO_ANSWER, answer_prompt
from training.seq2seq import Example


def examples(chance: random.Random, count: int) -> Iterator[Example]:
    """False premises and rare characters, from `answers.toml`."""
    written = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
    for _ in range(count):
        topic, other = chance.sample(written["topic"], 2)
        values = {
            f"{kind}{index}": value
            for kind, options in written["values"].items()
            for index, value in enumerate(chance.sample(options, 4))
        }
        facts = [[part.format(**values) for part in fact] for fact in topic["facts"]]
        asked = chance.choice(facts)
        sentence, _, *questions = asked
        question = chance.choice(questions)
        answerable = chance.random() < 0.8
        passage = [fact[0] for fact in facts if answerable or fact is not asked]
        passage += [chance.choice(other["facts"])[0].format(**values)] * chance.randint(0, 1)
        chance.shuffle(passage)
        if question.startswith(("And ", "What about ")):  # a follow-up is rewritten before it is answered
            question = questions[0]
        prompt = answer_prompt(question, " ".join(passage), topic["title"])
        yield Example(prompt, sentence if answerable else NO_ANSWER)
