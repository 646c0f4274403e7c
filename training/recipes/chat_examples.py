"""Examples that teach the adapter small talk in an assistant's voice."""

import random
import re
from collections.abc import Iterator

from bot.builtin import SMALL_TALK
from bot.content.prompts import chat_prompt
from nlu.tokens import sentences
from training.recipes.sources import Sources
from training.seq2seq import Example

_CHITCHAT = "dialogue/personality-chitchat/packages/qnamaker/docs/qnaFormat/english/qna_chitchat_{}.qna"
_PERSONAS = "dialogue/synthetic-persona-chat/data/Synthetic-Persona-Chat_valid.csv"
# Speaks of its own life, or holds a name, a number or a placeholder.
_NOT_AN_ASSISTANT = re.compile(
    r"(?i:\b(?:I(?!'m (?:sorry|glad)| hope)|my|me|mine|we|us|our|too|thanks?|yes|yeah|no|also)\b)"
    r"|[\d\[(*]|[a-z,] (?!I\b)[A-Z]|^(?:It|They|He|She|There|The)\b(?! sounds| must)"
)


def model_written(chance: random.Random, count: int) -> Iterator[Example]:
    def exchange(name: str) -> tuple[str, str, str, list[str]]:
        item = chance.choice(SMALL_TALK["exchange"])
        value = chance.choice(item.get("with", [""]))
        said, reply = (chance.choice(item[side]).format(x=value) for side in ("user", "reply"))
        return said, reply.replace("[, NAME]", f", {name}" if name else ""), item["mood"], item.get("after", [])

    for _ in range(count):
        name = chance.choice(SMALL_TALK["names"]) if chance.random() < 0.5 else ""
        said, reply, mood, after = exchange(name)
        earlier, earlier_reply, _, _ = exchange("")
        history = [(earlier, chance.choice(after or [earlier_reply]))] if after or chance.random() < 0.4 else []
        # The sentiment head calls many of these neutral.
        yield Example(chat_prompt(said, history, name, mood if chance.random() < 0.75 else "neutral"), reply)


def chitchat(sources: Sources) -> list[tuple[list[str], str]]:
    """Groups of like messages, each with its reply."""
    groups = []
    for block in sources.path(_CHITCHAT.format("professional")).read_text("utf-8-sig").split("# ? ")[1:]:
        questions, _, rest = block.partition("**Filters:**")
        reply = rest.split("```markdown")[1].split("```")[0].strip()
        if not re.search(r"\d", reply) and len(reply.split()) > 3:  # the shortest are curt
            groups.append(([line.removeprefix("- ") for line in questions.strip().splitlines()], reply))
    return groups


def chitchat_examples(sources: Sources, chance: random.Random) -> Iterator[Example]:
    for messages, reply in chitchat(sources):
        for message in chance.sample(messages, min(len(messages), 5)):
            yield Example(chat_prompt(message, mood=chance.choice(["neutral"] * 4 + ["positive", "negative"])), reply)


def persona_turns(sources: Sources) -> Iterator[list[str]]:
    for row in sources.table(_PERSONAS):
        yield re.findall(r"(?m)^User \d: (.+)$", row["Best Generated Conversation"])


def reactions(sources: Sources) -> Iterator[Example]:
    """Replies to what someone said of their life, kept only if the speaker claims no life of their own."""
    for turns in persona_turns(sources):
        for index in range(3, len(turns)):
            said, reply = turns[index - 1], turns[index]
            parts = [part.text for part in sentences(reply)]
            if (
                len(parts) == 2
                and re.match(r"(I|My)\b[^?\[]*$", said)
                and not any(map(_NOT_AN_ASSISTANT.search, parts))
            ):
                history = [(turns[index - 3], sentences(turns[index - 2])[-1].text)]
                usable = history[0][1].endswith("?") and "[" not in "".join(history[0])
                mood = "positive" if re.search("love|enjoy|great|fun|like", said) else "neutral"
                yield Example(chat_prompt(said, history * usable, mood=mood), reply)
