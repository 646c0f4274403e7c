"""The questions in a message, each as it would stand alone."""

import functools
import logging
from collections.abc import Callable, Sequence

from bot.content.prompts import SEPARATOR, rewrite_prompt
from bot.dialogue.acts import PLAIN
from bot.dialogue.evidence import Heard
from bot.dialogue.state import State
from models.network import TextNetwork, Unavailable
from nlu.analysis import Analysis, Locale
from nlu.focus import focus_of
from nlu.tokens import plain, stems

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
    is_short_follow_up = _may_lean(heard, state)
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
        is_made_up = _share_in(written, f"{earlier} {reply} {text}") <= 1 / 2
        is_lost = is_short_follow_up and stems(text) and _share_in(text, written) < 1 / 2
        still_leans = is_short_follow_up and heard.acts["dependent"] >= PLAIN and plain(written) == plain(text)
        if not (is_made_up or is_lost or still_leans):
            return list(dict.fromkeys(questions))[:MOST_QUESTIONS]
    if is_short_follow_up and heard.acts["dependent"] >= _LEANING:
        return [with_the_earlier_subject(heard, state) or f"{earlier[-150:]} {text}"]
    return [text]


def with_the_earlier_subject(heard: Heard, state: State) -> str:
    """As in "can children use it? (the sauna)". Empty if there is none to lean on."""
    earlier = Analysis(state.question, heard.now, Locale(language=heard.language))
    focus = focus_of(earlier) if _may_lean(heard, state) else ""
    return focus and f"{heard.text} ({focus})"


def _may_lean(heard: Heard, state: State) -> bool:
    return bool(state.question) and len(heard.text.split()) <= _FOLLOW_UP_WORDS and not heard.acts.is_giving


def _share_in(text: str, other: str) -> float:
    own, others = stems(text), set(stems(other))
    return sum(stem in others for stem in own) / max(len(own), 1)
