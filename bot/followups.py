"""Rewrites a follow-up to stand alone, and explains a word from the conversation."""

import re

from bot.message import Message
from nlu.analysis import Analysis
from nlu.tokens import content_words, stem, stems
from nlu.types import Sense

_ELLIPSIS = re.compile(r"(?i)^(?:ok,? |okay,? )?(?:(?:and )?(?:what|how) about|and) (?P<rest>[^?.!]{1,60})[?.!]*$")
_HAS_OWN_VERB = re.compile(r"(?i)\b(?:what|when|where|who|how|why|is|are|do|does|can|i|you)\b")
_PRONOUN = re.compile(
    r"(?i)\b(?:it|its|they|them|their|he|she|him|his|her|that(?=\W*$| cost| include| mean)|those|(?<!which )(?<!this )(?<!that )(?<=\w )one(?=\W*$)|(?<=\w{3} )there(?=\W*$))\b"
)
_DUMMY = re.compile(
    r"(?i)\bit(?:'s| is)? (?:possible|ok|okay|true|necessary|safe to|raining|going to)\b|\btime is it\b|\bday is it\b"
)
_PREPOSITION = re.compile(r"(?i)^(?:on|at|in|for|to|from|by|with|during) ")
_DAYS = re.compile(
    r"(?i)\b(?:(?:on|at|during) )?(?:the )?(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|holi)days?|weekends?|today|tomorrow|tonight)\b"
)
_MEANING = re.compile(
    r"""(?i)^(?:what (?:does|do) (?:the word |you mean by )?|what's the meaning of |what is meant by |define )["“'‘]?(?P<word>[\w -]+?)["”'’]?"""
    r"""(?:(?: mean)(?P<here> here| there| in (?:this|that) \w+)?(?:(?: in|:) (?P<context>.+))?|(?<!mean)(?=\W*$)(?<=.))\W*$"""
)


def noun_phrases(analysis: Analysis) -> list[tuple[int, int]]:
    """Character ranges of the noun phrases that name one thing, "fish and chips" included, in order."""
    found: list[tuple[int, int]] = []
    for node, start, end in analysis.tree.spans() if analysis.tree else ():
        below = {part.label for part, _, _ in node.spans()}
        names_one_thing = (
            node.label == "NP"
            and any(tag.startswith("NN") for tag in below)
            and not below & {"PP", "SBAR", "VP", "PRP"}
        )
        if names_one_thing and not (found and analysis.tokens[start].start < found[-1][1]):
            found.append((analysis.tokens[start].start, analysis.tokens[end - 1].end))
    return found


def standalone(message: Message, earlier: str) -> str | None:
    """The message with what it leaves to the `earlier` question put in; None if it leaves nothing."""
    text = message.text.strip()
    if not earlier or len(text) > 120:  # a follow-up is short
        return None
    if (elliptical := _ELLIPSIS.match(text)) and not _HAS_OWN_VERB.search(rest := elliptical["rest"]):
        if _DAYS.search(rest):
            return (
                _DAYS.sub(lambda _: rest, earlier, 1) if _DAYS.search(earlier) else f"{earlier.rstrip('?. ')} {rest}?"
            )
        if (preposition := _PREPOSITION.match(rest)) and not re.search(rf"(?i)\b{preposition[0]}", earlier):
            return f"{earlier.rstrip('?. ')} {rest}?"
        phrases = noun_phrases(message.reworded(earlier).analysis)
        if preposition:
            phrases = [span for span in phrases if earlier[: span[0]].lower().endswith(preposition[0].lower())]
        if not phrases:
            return f"{earlier.rstrip('?. ')} {rest}?"
        start, end = phrases[-1]
        return earlier[:start] + _PREPOSITION.sub("", rest) + earlier[end:]
    pronoun = _PRONOUN.search(text)
    # A message with a subject of its own has changed the subject.
    if not pronoun or _DUMMY.search(text) or not message.is_question or len(content_words(text)) > 3:
        return None
    if any(
        end <= pronoun.start() for _, end in noun_phrases(message.analysis) if not re.match(r"(?i)wh|how", text[_:])
    ):
        return None
    named = [earlier[start:end] for start, end in noun_phrases(message.reworded(earlier).analysis)]
    named = [phrase for phrase in named if not _DAYS.fullmatch(phrase) and not re.match(r"(?i)wh|how ", phrase)]
    if not named:
        return None
    subject = max(reversed(named), key=lambda phrase: (phrase != phrase.lower(), len(content_words(phrase))))
    possessive = "'s" if pronoun[0].lower() in ("its", "their", "his") else ""
    return text[: pronoun.start()] + subject + possessive + text[pronoun.end() :]


def meaning(message: Message, history: list[tuple[str, str]]) -> tuple[str, Sense] | None:
    """Answers "what does X mean here?" from the sentence in which X was used."""
    asked = _MEANING.match(message.text.strip()) if re.search(r"(?i)\bmean|^define", message.text) else None
    if not asked:
        return None
    wanted = stems(asked["word"]) or [stem(asked["word"].lower())]
    for context in filter(None, [asked["context"], *(text for turn in reversed(history) for text in reversed(turn))]):
        if set(wanted) <= set(stems(context)):
            for sense in message.reworded(context).analysis.senses:
                if set(wanted) <= set(stems(word := context[sense.start : sense.end])):
                    return word, sense
    return None
