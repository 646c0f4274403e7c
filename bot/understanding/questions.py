"""The questions in a message, each as it would stand alone."""

import functools
import logging
from collections.abc import Callable, Sequence

from bot.content.prompts import SEPARATOR, rewrite_prompt
from bot.dialogue.evidence import Heard
from bot.dialogue.state import State
from models.network import TextNetwork, Unavailable
from nlu.analysis import Analysis, Locale
from nlu.focus import focus_of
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
    is_short_follow_up = bool(earlier) and len(text.split()) <= _FOLLOW_UP_WORDS and not heard.acts.is_giving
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
        is_made_up = not _mostly_in(written, f"{earlier} {reply} {text}")
        is_lost = is_short_follow_up and stems(text) and not _mostly_in(text, written)
        if not is_made_up and not is_lost:
            return list(dict.fromkeys(questions))[:MOST_QUESTIONS]
    if is_short_follow_up and heard.acts["dependent"] >= _LEANING:
        return [_with_its_subject(heard, earlier)]
    return [text]


def _with_its_subject(heard: Heard, earlier: str) -> str:
    """Without the generator: "can children use it? (the sauna)", or else the two questions in a row."""
    focus = focus_of(Analysis(earlier, heard.now, Locale(language=heard.language)))
    return f"{heard.text} ({focus})" if focus else f"{earlier[-150:]} {heard.text}"


def _mostly_in(text: str, other: str) -> bool:
    own, others = stems(text), set(stems(other))
    return sum(stem in others for stem in own) > len(own) / 2
