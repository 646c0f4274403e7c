"""From masked logs to what a bot may learn: which replies can be said, and which of them mean the same."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from bot.content.material import AGENTS_WORK, HELD_BACK, Content, LoggedTurn, ReplyGroup
from bot.content.skills import SlotType
from bot.understanding.acts import literal_act
from models.weights import Array
from nlu.masking import MASK
from nlu.tokens import content_words, sentences
from nlu.values import find_values
from training.dialogues.logs import APPROVED, Log
from training.dialogues.sharing import FEWEST_CONVERSATIONS, SharedWords

Encode = Callable[[Sequence[str]], Array]
_SAME_REPLY = 0.8  # a cosine
# The chances of being a claim from which a reply is not said. An agent seldom acts before asking for details.
_AFTER_QUESTIONS, _AT_ONCE, _IF_APPROVED = 0.4, 0.8, 0.98
_MASKED_TYPES: dict[str, SlotType] = {"[name]": "person", "[email]": "email", "[phone]": "phone"}
_OWN_DETAILS = {"person": "name", "email": "email", "phone": "phone number"}
_ANSWERS_READ = 30


def _permitted(logs: Sequence[Log]) -> list[list[str]]:
    """For each turn, the words of its reply that are no one customer's."""
    shared = SharedWords((reply, log.identity) for log in logs for _, reply in log.turns)
    return [
        [reply if log.is_approved and not MASK.search(reply) else shared.of(reply) for _, reply in log.turns]
        for log in logs
    ]


def _without_claims(log: Log, permitted: list[str]) -> list[str | None]:
    """For each turn: the words that may be said, AGENTS_WORK, or None where nothing is learned."""
    found: list[str | None] = []
    for at, (words, claim) in enumerate(zip(permitted, log.claims, strict=True)):
        has_asked = any("?" in reply for _, reply in log.turns[:at])
        least = _IF_APPROVED if log.is_approved else _AFTER_QUESTIONS if has_asked else _AT_ONCE
        least = least if words else max(least, _AT_ONCE)  # what is held back anyway must be a clear one
        found.append(AGENTS_WORK if claim >= least else words or None)
    return found


def _with_usual_answers(
    said: list[list[str | None]], permitted: list[list[str]], logs: Sequence[Log]
) -> list[list[str | None]]:
    """An agent who gives the usual answer, and adds a word on this customer's case, has still given it."""
    usual = {reply for replies in said for reply in replies if reply}
    return [
        [
            words if words in usual and words != whole else reply
            for reply, words, (_, whole) in zip(replies, shared, log.turns, strict=True)
        ]
        for replies, shared, log in zip(said, permitted, logs, strict=True)
    ]


def _grouped(said: list[list[str | None]], encode: Encode) -> list[list[str]]:
    """Wordings of one reply, the commonest first. Two that are said in the same conversations are not one."""
    counts = Counter(reply for replies in said for reply in replies if reply is not None)
    places = defaultdict(set)
    for number, replies in enumerate(said):
        for reply in replies:
            places[reply].add(number)
    wordings = [reply for reply, _ in counts.most_common() if reply != AGENTS_WORK]
    vectors, groups, leaders = encode(wordings), list[list[str]](), list[int]()
    for at, wording in enumerate(wordings):
        similarity = vectors[leaders[:1000]] @ vectors[at]
        near = groups[int(similarity.argmax())] if leaders and similarity.max() >= _SAME_REPLY else None
        is_alike = near and re.findall(r"\d+|\?$", near[0]) == re.findall(r"\d+|\?$", wording)
        if near and is_alike and len(places[wording] & places[near[0]]) <= len(places[wording]) / 3:
            near.append(wording)
        else:
            groups.append([wording])
            leaders.append(at)
    groups += [[AGENTS_WORK]] if AGENTS_WORK in counts else []
    return sorted(groups, key=lambda group: -sum(counts[own] for own in group))


def _answer_type(answers: Sequence[str]) -> SlotType:
    kinds: Counter[SlotType] = Counter()
    for text in answers[:_ANSWERS_READ]:
        kinds.update(kind for mask, kind in _MASKED_TYPES.items() if mask in text)
        labels = {own.label for own in find_values(text, datetime.now(UTC))}
        kinds.update(kind for kind in ("date", "time", "money", "duration") if kind in labels)
        if labels == {"number"} and not re.search(r"\d{4}", text):  # a longer one is a code
            kinds["number"] += 1
        if literal_act(text.partition(",")[0], "en") in ("yes", "no"):
            kinds["yes_no"] += 1
    return next((kind for kind, count in kinds.most_common(1) if 2 * count > len(answers[:_ANSWERS_READ])), "text")


def subject_of(question: str) -> str:
    """ "order number" for "What is your order number, please?"."""
    question = sentences(question)[-1].text
    owned = re.search(r"(?i)\byour ([^,.?]+)", question)
    return " ".join([word for word in content_words(owned[1] if owned else question) if word != "please"][-3:])


def _group(wordings: list[str], answers: Sequence[str]) -> ReplyGroup:
    group = ReplyGroup(text=wordings[0], is_followed=bool(answers))
    if answers:
        group.answer_type = _answer_type(answers)
        group.is_question = group.text.rstrip().endswith("?") or (
            group.answer_type != "text" and group.text != AGENTS_WORK
        )
    if group.is_question and group.answer_type != "yes_no":
        own = _OWN_DETAILS.get(group.answer_type) if re.search(r"(?i)\byour\b", group.text) else None
        group.remembers = own or subject_of(group.text)
    return group


def learn(content: Content, logs: Sequence[Log], encode: Encode) -> list[str]:
    """Sets the content's dialogues. Returns notes for its author."""
    if not logs:
        return []
    permitted = _permitted(logs)
    said = _with_usual_answers(list(map(_without_claims, logs, permitted)), permitted, logs)
    groups = _grouped(said, encode)
    number = {wording: at for at, wordings in enumerate(groups) for wording in wordings}
    content.dialogues = [
        [
            LoggedTurn(message=message, reply=reply or "", group=HELD_BACK if reply is None else number[reply])
            for (message, _), reply in zip(log.turns, replies, strict=True)
        ]
        for log, replies in zip(logs, said, strict=True)
        if any(reply is not None for reply in replies)
    ]
    answers = defaultdict(list)
    for turn, following in (pair for dialogue in content.dialogues for pair in itertools.pairwise(dialogue)):
        answers[turn.group].append(following.message)
    content.reply_groups = [_group(wordings, answers[at]) for at, wordings in enumerate(groups)]
    every = list(itertools.chain(*said))
    turns = (turn for log in logs for turn in log.turns)
    content.held_back = [turn for turn, reply in zip(turns, itertools.chain(*permitted), strict=True) if not reply]
    notes = []
    if held_back := len(content.held_back):
        notes.append(
            f"{held_back} of the {len(every)} replies in dialogues/ are held back, as fewer than {FEWEST_CONVERSATIONS} conversations "
            f"share their words, or they hold a name, number or address. To approve them, read them in the studio, or move a file that you have read to dialogues/{APPROVED}/."
        )
    if claimed := every.count(AGENTS_WORK):
        notes.append(f"{claimed} replies say that something was done or looked up. There the bot says that it cannot.")
    return notes
