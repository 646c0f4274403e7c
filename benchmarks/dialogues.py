"""Learning the next reply, on STAR. Every 25th dialogue is held out, and replayed with the bot's own replies as history."""

import json
from collections import Counter, defaultdict
from statistics import mean
from typing import Any

import numpy as np

from benchmarks.harness import Context, Server, train
from models.encoder import sentence_encoder

_COMMON = 10  # times that a reply was picked in the training dialogues


def _split(context: Context, remainder: int) -> tuple[list[Any], list[Any]]:
    paths = sorted((context.sources.folder / "dialogue/star").glob("*.jsonl"))
    dialogues = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    return [own for at, own in enumerate(dialogues) if at % 25 not in (0, remainder)], dialogues[remainder::25]


def _turns(dialogue: Any) -> list[tuple[str, Any]]:
    turns, message = [], ""
    for own in dialogue["messages"]:
        if own["role"] == "user":
            message = f"{message} {own['content']}".strip()
        elif message:
            turns.append((message, own))
            message = ""
    return turns


class NearestNeighbours:
    """The peer: the reply to the nearest message, last reply and opening."""

    def __init__(self, dialogues: list[Any]) -> None:
        rows = [
            (message, turns[at - 1][1]["content"] if at else "", turns[0][0], reply["content"])
            for turns in map(_turns, dialogues)
            for at, (message, reply) in enumerate(turns)
        ]
        *parts, self._replies = zip(*rows, strict=True)
        texts = sorted({text for part in parts for text in part})
        vectors = dict(zip(texts, sentence_encoder().vectors(texts), strict=True))
        self._vectors = np.hstack([[vectors[text] for text in part] for part in parts])

    def replies(self, messages: list[str]) -> list[str]:
        said = [""]
        for message in messages:
            query = sentence_encoder().vectors([message, said[-1], messages[0]]).ravel()
            nearest = np.argsort(-(self._vectors @ query))[:10]
            said.append(Counter(self._replies[at] for at in nearest).most_common(1)[0][0])
        return said[1:]


def star(context: Context, remainder: int = 0) -> None:
    taught, held_out = _split(context, remainder)
    (context.scratch / "dialogues").mkdir()
    (context.scratch / "dialogues/star.jsonl").write_text("\n".join(map(json.dumps, taught)))
    seconds, labels = train(context.scratch), defaultdict(set)
    picked = Counter(reply["content"] for dialogue in taught for _, reply in _turns(dialogue))
    for reply in (reply for dialogue in taught for _, reply in _turns(dialogue)):
        labels[reply["content"]].add(reply["label"])
    wanted = [reply for dialogue in held_out for _, reply in _turns(dialogue)]
    common = [at for at, own in enumerate(wanted) if own["label"] != "custom" and picked[own["content"]] >= _COMMON]

    def is_same(text: str, at: int) -> bool:
        return text == wanted[at]["content"] or wanted[at]["label"] in labels.get(text, ())

    said = []
    with Server(context.scratch) as server:
        for dialogue in held_out:
            token = None
            for message, _ in _turns(dialogue):
                said.append(server.say(message, token))
                token = said[-1]["token"]
    sayable = {own["text"] for own in said if own["source"] == "chat"}
    unclaimed = [at for at in common if any(is_same(text, at) for text in sayable)]
    print(
        f"STAR, {len(common)} turns with a common reply: {mean(is_same(said[at]['text'], at) for at in common):.1%} the same; "
        f"{mean(is_same(said[at]['text'], at) for at in unclaimed):.1%} of the {len(unclaimed)} whose reply the bot ever gave. Built in {seconds:.0f} s"
    )
    if not context.alone:
        peer = NearestNeighbours(taught)
        theirs = [text for own in held_out for text in peer.replies([message for message, _ in _turns(own)])]
        print(
            f"Nearest neighbours: {mean(is_same(theirs[at], at) for at in common):.1%}; {mean(is_same(theirs[at], at) for at in unclaimed):.1%}"
        )


def star_development(context: Context) -> None:
    star(context, 12)


PARTS = (star, star_development)
