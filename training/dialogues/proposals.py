"""FAQ entries and skills, drafted from what recurs in the dialogues. The bot never reads a draft."""

import csv
import io
import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean

import numpy as np
import tomli_w

from bot.content.material import AGENTS_WORK, HELD_BACK, Content, LoggedTurn
from bot.content.skills import CONFIRM
from bot.understanding.acts import ActReader
from models.encoder import STOCK_ENCODER
from nlu.masking import MASK
from nlu.tokens import content_words, plain
from training.dialogues.lessons import subject_of
from training.dialogues.sharing import FEWEST_CONVERSATIONS, telling_words
from training.readers.tables import as_cell

FOLDER = Path("drafts/from-dialogues")
_SAME_TASK = 0.35  # the cosine between two dialogues' sets of questions
_USUAL = 0.4  # the share of a task's dialogues in which one of its questions is asked
_LONGEST_GREETING = 5  # words; reading every opening of a large log would be slow
_EXAMPLES, _MESSAGES_READ, _MOST_DRAFTS = 10, 25, 200
Dialogues = Sequence[list[LoggedTurn]]


class Proposer:
    def __init__(self, content: Content) -> None:
        self._content, self._read_acts = content, ActReader(content.encoder != STOCK_ENCODER, None)
        self._conversations = Counter(
            word for own in content.dialogues for word in {word for turn in own for word in telling_words(turn.message)}
        )

    def _examples(self, messages: Sequence[str], act: str) -> list[str]:
        """Customers' own words, where several have used each of them."""
        distinct = {plain(text): " ".join(text.split()) for text in messages if not MASK.search(text)}.values()
        common = [
            own
            for own in distinct
            if all(self._conversations[word] >= FEWEST_CONVERSATIONS for word in telling_words(own))
        ]
        read = ((text, self._read_acts("", text)) for text in common[:_MESSAGES_READ])
        return [text for text, acts in read if (acts.seeking if act == "any" else acts[act]) >= 0.5][:_EXAMPLES]

    def entries(self) -> Iterator[tuple[str, str]]:
        """Only from a dialogue's first question. A later reply may be true only of what was said before it."""
        known, prompts = {entry.answer for entry in self._content.faq}, defaultdict(list)
        for dialogue in self._content.dialogues:
            if opening := next((turn for turn in dialogue if not self._only_greets(turn)), None):
                prompts[opening.group].append(opening.message)
        for number, group in enumerate(self._content.reply_groups[:_MOST_DRAFTS]):
            is_answer = group.text not in (AGENTS_WORK, *known) and not group.is_question
            if is_answer and len(prompts[number]) >= FEWEST_CONVERSATIONS:
                yield from ((question, group.text) for question in self._examples(prompts[number], "ask"))

    def _only_greets(self, turn: LoggedTurn) -> bool:
        if len(turn.message.split()) > _LONGEST_GREETING:
            return False
        acts = self._read_acts("", turn.message)
        return "greet" in acts and not acts.is_seeking

    def _tasks(self) -> Iterator[Dialogues]:
        """Dialogues in which the agents asked much the same questions."""
        dialogues, groups = self._content.dialogues[:5000], self._content.reply_groups[:_MOST_DRAFTS]
        asked = np.zeros((len(dialogues), len(groups)), np.float32)
        for row, dialogue in zip(asked, dialogues, strict=True):
            row[[own.group for own in dialogue if 0 <= own.group < len(groups) and groups[own.group].remembers]] = 1
        asked *= np.log((len(dialogues) + 1) / (asked.sum(axis=0) + 0.5)) ** 2
        asked /= np.linalg.norm(asked, axis=1, keepdims=True) + 1e-6
        near = asked @ asked.T >= _SAME_TASK
        while len(near) and (members := np.flatnonzero(near[near.sum(axis=1).argmax()])).size >= FEWEST_CONVERSATIONS:
            yield [dialogues[at] for at in members]
            near[members], near[:, members] = False, False

    def skills(self) -> Iterator[tuple[str, str]]:
        groups, taken = (
            self._content.reply_groups,
            {plain(text) for own in self._content.skills for text in own.examples},
        )
        for task in self._tasks():
            places = defaultdict(list)
            for dialogue in task:
                for at, group in enumerate(dict.fromkeys(turn.group for turn in dialogue)):
                    places[group].append(at)
            usual = [own for own in places if own != HELD_BACK and len(places[own]) >= _USUAL * len(task)]
            questions = [
                groups[own] for own in sorted(usual, key=lambda own: mean(places[own])) if groups[own].remembers
            ]
            examples = self._examples([turn.message for dialogue in task for turn in dialogue[:2]], "any")
            slots = {
                "_".join((own.remembers or subject_of(own.text)).split()): {"type": own.answer_type, "ask": own.text}
                for own in questions
                if own.remembers != CONFIRM and "{" not in own.text
            }
            if len(slots) > 1 and examples and taken.isdisjoint(map(plain, examples)):
                keywords = Counter(
                    word for text in examples for word in dict.fromkeys(content_words(text)) if len(word) > 3
                )
                name = "_".join(word for word, _ in keywords.most_common(2)) or "task"
                heading = f"# Drafted from {len(task)} dialogues. Move it to skills/, and then give it an `action` and a `reply`.\n# Each build replaces this folder.\n"
                yield name, heading + tomli_w.dumps({"examples": examples, "slots": slots})


def propose(root: Path, content: Content) -> list[str]:
    """Replaces the earlier drafts. Returns notes for the author."""
    folder, proposer = root / FOLDER, Proposer(content)
    rows, skills = list(proposer.entries()), dict(reversed(list(proposer.skills())))
    files = {f"{name}.toml": text for name, text in skills.items()}
    if rows:
        table = io.StringIO("\ufeff")
        table.seek(1)
        csv.writer(table).writerows([("question", "answer"), *([*map(as_cell, row)] for row in rows)])
        files["faq.csv"] = table.getvalue()
    shutil.rmtree(folder, ignore_errors=True)
    if not os.access(root, os.W_OK):
        return []
    for name, text in files.items():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    counts = f"{len({answer for _, answer in rows})} FAQ entries and {len(skills)} skills"
    return (
        [f"Drafted {counts} from the dialogues, in {FOLDER}/. Move those that you want to faq/ and skills/."]
        if files
        else []
    )
