"""Slot filling on WOZ 2.0 and the Schema-Guided Dialogue set, and the cost of a long conversation."""

import asyncio
import json
import os
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median
from typing import Any

from benchmarks.harness import Context, Server, timed
from bot.content.settings import load_settings
from bot.dialogue.state import Reply, Run
from bot.runtime.assistant import Assistant
from bot.runtime.conversation import Conversation
from chinwag.cli import STARTER
from training.build import current_build
from training.recipes.slot_examples import WOZ_QUESTIONS, sgd_slot

SHOW = bool(os.environ.get("SHOW_MISSES"))


def _skill(folder: Path, name: str, slots: dict[str, dict[str, Any]]) -> None:
    def toml(value: Any) -> str:
        return (
            f"{{{', '.join(f'{json.dumps(k)} = {toml(v)}' for k, v in value.items())}}}"
            if isinstance(value, dict)
            else json.dumps(value)
        )

    (folder / "skills").mkdir(exist_ok=True)
    (folder / "skills" / f"{name}.toml").write_text(
        f'examples = ["{name}"]\nconfirm = "Is that all?"\nslots = {toml(slots)}\n'
    )


def _assistant(folder: Path) -> Assistant:
    settings = load_settings(folder)
    return Assistant(folder, settings, current_build(folder, settings), None)


def woz(context: Context, split: str = "validate") -> None:
    """Only the users' turns are replayed, so an "any" that answered the original system's question may land on another slot."""
    values: dict[str, set[str]] = {slot: set() for slot in WOZ_QUESTIONS}
    dialogues = {
        name: context.sources.json(f"dialogue/woz2/data/woz/woz_{name}_en.json") for name in ("train", "validate")
    }
    for slot, value in (
        label for own in dialogues.values() for d in own for turn in d["dialogue"] for label in turn["turn_label"]
    ):
        values.get(slot, set()).add(value.strip())
    slots = {
        slot.replace(" ", "_"): {
            "type": "choice",
            "choices": sorted(values[slot] - {"dontcare", "center"}),
            "optional": True,
            "ask": ask,
        }
        for slot, ask in WOZ_QUESTIONS.items()
    }
    _skill(context.scratch, "find a restaurant", slots)
    assistant, right = _assistant(context.scratch), []
    for dialogue in context.some(dialogues[split]):
        conversation, found = Conversation(assistant), {}
        asyncio.run(conversation.say("find a restaurant"))
        for turn in dialogue["dialogue"]:
            reply = asyncio.run(conversation.say(turn["transcript"]))
            found = reply.slots if reply.skill == "find a restaurant" else found
            informed = (state["slots"][0] for state in turn["belief_state"] if state["act"] == "inform")
            gold = {
                slot.replace(" ", "_"): {"dontcare": None, "center": "centre"}.get(value, value.strip())
                for slot, value in informed
            }
            right.append(found == gold)
            if SHOW and found != gold and (turn["turn_idx"] == 0 or right[-2]):
                print(turn["system_transcript"][-60:], "|", turn["transcript"], gold, found, reply.text[:40])
    print(f"WOZ 2.0 {split}: all three slots right after {mean(right):.1%} of {len(right)} turns")


def woz_train(context: Context) -> None:
    woz(context, "train")


def _sgd_answers(context: Context, split: str) -> Iterator[tuple[str, str, list[str], str, dict[str, list[str]]]]:
    """Service, intent, the slots asked for, the user's turn, and its values for them."""
    for path in context.sources.paths(f"dialogue/sgd/{split}/dialogues*"):
        for dialogue in json.loads(path.read_bytes()):
            for system, user in zip(dialogue["turns"][1::2], dialogue["turns"][2::2], strict=False):
                asked = [action["slot"] for action in system["frames"][0]["actions"] if action["act"] == "REQUEST"]
                frame = user["frames"][0]
                given = {
                    a["slot"]: a["values"] + a["canonical_values"]
                    for a in frame["actions"]
                    if a["act"] == "INFORM" and a["slot"] in asked
                }
                if given:
                    yield frame["service"], frame["state"]["active_intent"], asked, user["utterance"], given


def sgd(context: Context, split: str = "dev") -> None:
    for service in context.sources.json(f"dialogue/sgd/{split}/schema.json"):
        slots = {slot["name"]: sgd_slot(slot) for slot in service["slots"]}
        for intent in service["intents"]:
            _skill(
                context.scratch,
                f"{service['service_name']} {intent['name']}",
                {name: slots[name] for name in [*intent["required_slots"], *intent["optional_slots"]]},
            )
    assistant, right = _assistant(context.scratch), []
    for service_name, intent_name, asked, text, given in context.some(list(_sgd_answers(context, split))):
        skill = assistant.knowledge.skills[f"{service_name} {intent_name}"]
        conversation = Conversation(assistant, lambda: datetime(2019, 3, 1, 12, tzinfo=UTC))  # the set's today
        conversation.state.forms = [Run(skill=skill.name, fingerprint=skill.fingerprint, asking=asked[0])]
        conversation.state.last = Reply(text=skill.slots[asked[0]].ask, source="skill", asking=asked[0])
        reply = asyncio.run(conversation.say(text))
        for name, values in given.items():
            right.append(str(reply.slots.get(name)).lower() in [value.lower() for value in values])
            if SHOW and not right[-1]:
                print(
                    skill.slots[name].type,
                    name,
                    "*" * (name == asked[0]),
                    "|",
                    text,
                    values[-1:],
                    repr(reply.slots.get(name)),
                    reply.text[:30],
                )
    print(f"SGD {split}: {mean(right):.1%} of {len(right)} requested values right")


def sgd_train(context: Context) -> None:
    sgd(context, "train")


def long_conversation(context: Context) -> None:
    shutil.copytree(STARTER, context.scratch, dirs_exist_ok=True)
    script = ["where can I leave the car?", "book a table", "four of us", "cancel"]
    with Server(context.scratch) as server:
        old = server.say("hi")["token"]
        for turn in range(2000):
            server.say(script[turn % 4], old)
        times: dict[bool, list[float]] = {True: [], False: []}
        for _ in range(50):  # in turn, so that both see the same machine
            young = server.say("hi")["token"]
            for text in script * 2:
                server.say(text, young)
            for token in (old, young):
                times[token == old].append(timed(lambda token=token: [server.say(text, token) for text in script]) / 4)  # type: ignore[misc]
    late, early = median(times[True]), median(times[False])
    print(f"Turn 2,000: {late * 1e3:.2f} ms; turn 10: {early * 1e3:.2f} ms; {late / early:.2f}x")


PARTS = (woz, woz_train, sgd, sgd_train, long_conversation)
