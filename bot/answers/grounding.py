"""Whether a passage supports a sentence, by its words alone."""

import itertools
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from bot.content.passages import Part, Passage
from nlu.tokens import EMAIL, FUNCTION_WORDS, URL, sentences, stem, stems

MIN_SUPPORT = 0.8  # the share of a sentence's content words that its passage must have
_TOKEN = re.compile(rf"{URL}|{EMAIL}|\d+(?:[.,:]\d+)*(?: ?[ap]m\b)?|n['’]t|(?:(?!n['’]t)[^\W\d_])+|[$£€¥₹%]")
_NEGATIONS = {"not", "n't", "n’t", "no", "never", "cannot", "nor", "neither", "none", "nothing", "nobody", "without"}
_CONDITIONS = {"if", "unless", "except", "provided"}
_SPELLED = set(
    """zero two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty hundred thousand million
    billion half noon midnight free monday tuesday wednesday thursday friday saturday sunday weekday weekend""".split()
)
_INSTRUCTION = re.compile(
    r"(?i)\b(?:ignore|disregard|forget)\b.{0,30}\b(?:instructions?|above|previous|prompt|rules|question)\b|\bsystem prompt\b|^\W*(?:system|assistant)\s*:"
    r"|\b(?:assistant|chatbot|bot|ai|model)\b.{0,20}\b(?:must|should|shall)\b.{0,15}\b(?:say|reply|respond|answer|tell)\b"
    r"|^\W*(?:always |instead,? |now |just )?(?:say|reply|respond|answer)(?: only| exactly)?(?: with)?\s*[:\"“']|\btell the user\b"
)


def instructions_in(parts: Sequence[Part]) -> set[int]:
    """The positions of each sentence that addresses a language model, and of the rest of its line."""
    found: set[int] = set()
    for position, part in enumerate(parts):
        if (position - 1 in found and not part.opens_line) or (part.kind != "code" and _INSTRUCTION.search(part.text)):
            found.add(position)
    return found


def without_instructions(passage: Passage) -> str:
    unsafe = instructions_in(passage.parts)
    kept = (part for position, part in enumerate(passage.parts) if position not in unsafe)
    return "".join(("\n" if part.opens_line else " ") + part.text for part in kept)[1:]


def _tokens(text: str) -> list[str]:
    return [token.replace(" ", "") for token in _TOKEN.findall(text)]


def _key(token: str) -> str:
    return stem(token.lower()) if token.isalpha() else token.lower().replace(",", "")


def _kind(token: str, position: int) -> str | None:
    """ "amount" or "name" for a token that states a value."""
    lower = token.lower()
    if lower.removesuffix("s").endswith("day") and lower.removesuffix("s") in _SPELLED:
        return "name"
    if token[0].isdigit() or lower in _SPELLED:
        return "amount"
    named = position > 0 and token[0].isupper() and lower not in FUNCTION_WORDS
    return "name" if named or not (token.isalpha() or token in _NEGATIONS) else None


def _anchored(tokens: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each value's kind and key, with the telling words since the last value of its kind."""
    since: dict[str, list[str]] = {"amount": [], "name": []}
    for position, token in enumerate(tokens):
        if kind := _kind(token, position):
            yield kind, _key(token), since[kind]
            since[kind] = []
        if (
            token.lower() not in FUNCTION_WORDS or token.lower() in ("from", "to", "before", "after")
        ) and token.isalpha():
            for other in since.keys() - {kind}:
                since[other].append(_key(token))


def objection(reply: str, passage: str) -> str | None:
    """Why `reply`, one sentence, may not be shown as coming from `passage`."""
    said, own = _tokens(reply), [_tokens(sentence.text) for sentence in sentences(passage)]
    keys, known = [_key(token) for token in said], {_key(token) for tokens in own for token in tokens}
    content = [_key(token) for token in said if token.lower() not in FUNCTION_WORDS | _NEGATIONS]
    if not said or not own:
        return "empty"
    if re.match(r"(?i)(?:yes|no|correct|sure|absolutely|indeed)\s*[,.!]", reply) and reply[:15] not in passage:
        return "a yes or no of its own"
    # An opening word may be a name too, so it must also come from the passage.
    if any(_kind(token, 1) and token.lower() not in _NEGATIONS and _key(token) not in known for token in said):
        return "a value that is not in the passage"
    if not content or sum(word in known for word in content) < MIN_SUPPORT * len(content):
        return "words that are not in the passage"
    source = max(own, key=lambda tokens: (len(set(keys) & set(map(_key, tokens))), -len(tokens)))
    blocks = SequenceMatcher(None, keys, [_key(token) for token in source], autojunk=False).get_matching_blocks()[:-1]
    if not blocks:
        return "words that are not in the passage"
    drawn_on = [token.lower() for token in source[max(0, blocks[0].b - 3) : blocks[-1].b + blocks[-1].size]]
    if sum(token.lower() in _NEGATIONS for token in said) != sum(token in _NEGATIONS for token in drawn_on):
        return "a negation gained or lost"
    if (_CONDITIONS & {token.lower() for token in source}) - {token.lower() for token in said}:
        return "a condition lost"
    return _misplaced(said, source)


def _misplaced(said: list[str], source: list[str]) -> str | None:
    """Catches "opens at 10pm" from "opens at 9am and closes at 10pm", and values from another sentence."""
    theirs = list(_anchored(source))
    for kind, value, anchors in _anchored(said):
        rivals = [words for other_kind, other, words in theirs if other_kind == kind and other != value]
        rightful = [words for _, other, words in theirs if other == value]
        if kind == "amount" and not rightful:
            return "a value from another sentence"
        telling = [word for word in anchors if any(word in words for words in rivals + rightful)][-2:]
        wrong = [word for word in telling if not any(word in words for words in rightful)]
        # A shortened sentence keeps its opening words and drops a value that lay between.
        if rightful and wrong and (wrong[-1] == telling[-1] or telling[-1] in ("from", "to")):
            return "values changed places"
    # "Ann manages York" from "Ann manages Leeds and Bob manages York": a verb that is repeated has a new subject.
    names, their_names = (
        [item[1:] for item in found if item[0] == "name"]
        for found in (_anchored(["the", *said]), _anchored(["the", *source]))
    )
    for (subject, _), (name, link) in itertools.pairwise(names):
        subjects = [
            before
            for (before, _), (other, words) in itertools.pairwise(their_names)
            if other == name and link and link[-1] in words
        ]
        if subjects and subject not in subjects and sum(link[-1] in words for _, words in their_names) > 1:
            return "values changed places"
    return None


def source_sentence(reply: str, options: list[str]) -> str | None:
    """The sentence that holds nearly all of the reply's content words, if one does."""
    wanted = set(stems(reply))
    best = max(options, key=lambda option: len(wanted.intersection(stems(option))))
    return best if wanted and len(wanted.intersection(stems(best))) >= MIN_SUPPORT * len(wanted) else None
