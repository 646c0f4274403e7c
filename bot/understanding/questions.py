"""The questions in a message, each as it would stand alone."""

import functools
import logging
from collections.abc import Callable, Sequence

from bot.content.prompts import SEPARATOR, rewrite_prompt
from bot.dialogue.evidence import Heard
from bot.dialogue.state import State
from models.network import TextNetwork, Unavailable
from nlu.tokens import stems

Rewrite = Callable[[str, Sequence[tuple[str, str]]], str]
MOST_QUESTIONS = 3
_FOLLOW_UP_WORDS = 12
_LEANING = 0.5  # the generator leaves a whole question alone, but joining it to another spoils it
log = logging.getLogger("chinwag")


def standalone(
    heard: Heard, state: State, may_generate: bool, network: TextNetwork | None, remote: Rewrite | None
) -> list[str]:
    """For a message that leans on the turn before, asks several things, or rambles."""
    text, earlier, reply = heard.text, state.question, state.last.text if state.last else ""
    writers = [functools.partial(remote, text, state.history)] if remote else []
    if network and heard.language == "en":
        writers.append(functools.partial(network.write, rewrite_prompt(text, earlier, reply), [text, earlier]))
    for write in writers if may_generate else ():
        try:
            written = write()
        except Unavailable as error:
            log.info("A follow-up was not rewritten: %s", error)
            continue
        questions = [question.strip() for question in written.split(SEPARATOR) if question.strip()]
        said, asked = set(stems(f"{earlier} {reply} {text}")), stems(written)
        if asked and sum(stem in said for stem in asked) >= len(asked) / 2:  # or it has made a question up
            return list(dict.fromkeys(questions))[:MOST_QUESTIONS]
    # Without the generator, a follow-up is read after the question that it follows.
    if earlier and heard.acts["dependent"] >= _LEANING and len(text.split()) <= _FOLLOW_UP_WORDS:
        return [f"{earlier[-150:]} {text}"]
    return [text]
