"""The stock adapter for flan-t5-base. It answers, chats and rewrites, and judges candidates, replies and consent."""

import random
from collections.abc import Sequence
from pathlib import Path

from bot.content.prompts import judge_prompt
from training import verdicts
from training.recipes import act_examples, answer_examples, chat_examples, fitting, judge_examples, rewrite_examples
from training.recipes.judge_examples import Shortlisted
from training.recipes.sources import Sources
from training.seq2seq import Example


def examples(
    sources: Sources, items: Sequence[Shortlisted], chance: random.Random
) -> tuple[list[Example], list[verdicts.Verdict]]:
    taught = [item for item in items if item.is_labelled and not item.subject.is_held_out]
    subjects = list({id(item.subject): item.subject for item in taught if judge_examples.is_written(item)}.values())
    written = [
        *answer_examples.examples(taught, chance),
        *rewrite_examples.examples(sources, subjects, chance),
        *chat_examples.model_written(chance, 3000),
        *chat_examples.chitchat_examples(sources, chance),
        *chat_examples.reactions(sources),
    ]
    pairs = judge_examples.for_the_teacher(items, chance)
    judged = [verdicts.Verdict(judge_prompt(pair.first, pair.second), pair.labels[0]) for pair in pairs]
    return written, [*judged, *answer_examples.checks(taught, chance), *act_examples.consents(sources, chance)]


def build(sources: Sources, out: Path) -> str:
    chance = random.Random(0)
    items = judge_examples.shortlists(sources, chance)
    return fitting.adapter(*examples(sources, items, chance), judge_examples.held_out(items), out)
