"""Messages with what the bot said before them, and their dialogue acts."""

import random
import string
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, get_args

from bot import builtin
from bot.content.prompts import AGENT, SMALL_TALK, consent_prompt, last_words
from bot.dialogue.acts import COURTESIES, Act, Kind
from nlu.sentiment import LABELS
from nlu.tokens import sentences, words
from training.pair_readers import UNKNOWN, Pair
from training.recipes import chat_examples, public_subjects, rewrite_examples, slot_examples
from training.recipes.sources import Sources
from training.recipes.subjects import WRITTEN, Subject, as_typed, fields_of, labelled_lines
from training.verdicts import Verdict

ACTS, KINDS = get_args(Act), get_args(Kind)
OUTPUTS = (*ACTS, *KINDS, "dependent", "claim", *LABELS, "civil")
_OF_ONE_CASE = {"NOTIFY_SUCCESS", "NOTIFY_FAILURE", "OFFER", "INFORM_COUNT", "CONFIRM"}
_ANYWHERE = {"person", "crisis", "forget", "identity", "abuse", "recall"}  # whatever the bot said before
_AFTER_ANY_ANSWER = {*_ANYWHERE, *COURTESIES, "more", "unhelpful", "summary", "meaning", "repeat", "chat", "anger"}
_PRONOUNS = {"it", "that", "they", "them", "one"}
_SGD_ACTS = {
    **{"AFFIRM": "yes", "AFFIRM_INTENT": "yes", "NEGATE": "no", "NEGATE_INTENT": "no", "INFORM": "value"},
    **{"INFORM_INTENT": "request", "REQUEST": "ask", "THANK_YOU": "thanks", "GOODBYE": "goodbye"},
}
_NLUPP_ACTS = {"handoff": "person", "repeat": "repeat", "greet": "greet", "thank": "thanks", "end_call": "goodbye"}


class Line(NamedTuple):
    asked: str
    text: str
    acts: frozenset[str]
    language: str = "en"

    @property
    def is_held_out(self) -> bool:
        """Whole questions of the bot's are held out, with all their replies."""
        return zlib.crc32((self.asked if self.asked.endswith("?") else self.text).encode()) % 16 == 0


def written_lines() -> Iterator[Line]:
    for path in sorted(WRITTEN.glob("acts/*.txt")):
        asked = ""
        for before, text, acts in fields_of(path.read_text("utf-8")):
            asked = asked if before == "^" else before
            yield Line(asked, text, frozenset(acts.split()), path.suffixes[0][1:])


def sgd_lines(sources: Sources, split: str, after: str = "") -> Iterator[Line]:
    """`after` keeps only the turns that follow that act of the system's."""
    for path in sources.paths(f"dialogue/sgd/{split}/dialogues_*.json"):
        for dialogue in sources.json(path.relative_to(sources.folder).as_posix()):
            turns: list[dict[str, Any]] = [{"utterance": "", "frames": []}, *dialogue["turns"]]
            for system, user in zip(turns[::2], turns[1::2], strict=False):
                before, own = ({a["act"] for f in turn["frames"] for a in f["actions"]} for turn in (system, user))
                if own <= _SGD_ACTS.keys() and (not after or after in before):
                    acts = {_SGD_ACTS[act] for act in own}
                    if "CONFIRM" in before and "value" in acts:
                        acts = acts - {"value", "no", "yes"} | {"correct"}
                    yield Line(system["utterance"], user["utterance"], frozenset(acts))


def pair_of(asked: str, text: str, present: Iterable[str], known: Iterable[str]) -> Pair:
    """Outputs in `known` are 0 unless `present`. The others teach nothing."""
    labels = dict.fromkeys(known, 0.0) | dict.fromkeys(present, 1.0)
    return Pair(last_words(asked), text, tuple(labels.get(name, UNKNOWN) for name in OUTPUTS))


def typed(line: Line, asked: str, chance: random.Random) -> Pair:
    known = [*ACTS, *([] if line.acts & {"ask", "request", "more", "unhelpful", "summary"} else ["dependent"])]
    return pair_of(asked, as_typed(line.text, chance), line.acts, known)


def _written(chance: random.Random) -> Iterator[Pair]:
    lines = [line for line in written_lines() if not line.is_held_out]
    contexts = defaultdict(list)
    for line in lines:
        contexts[line.language].append(line.asked)
    for line in lines:
        yield typed(line, line.asked, chance)
        is_portable = line.acts <= _ANYWHERE
        yield typed(line, chance.choice(contexts[line.language]) if is_portable else line.asked, chance)
        if is_portable and line.language != "en":  # an English bot is written to in other languages too
            yield typed(line, chance.choice(contexts["en"]), chance)
    for language in builtin.LANGUAGES:
        for act, phrases in builtin.phrases(language)["acts"].items():
            usual = [line.asked for line in lines if act in line.acts and line.language == language] or [""]
            for phrase in phrases.split("|"):
                yield typed(Line("", phrase, frozenset([act])), chance.choice(usual), chance)


def _questions(sources: Sources, subjects: Sequence[Subject], chance: random.Random) -> Iterator[Pair]:
    """Customers' messages, at the start, after an answer, and in the middle of a form.

    Every kind of message is seen after every kind of answer, or the answer's style would give its label away.
    """
    lines = [line for line in written_lines() if not line.is_held_out]
    rewrites = [*rewrite_examples.written(subjects, chance), *list(rewrite_examples.canard(sources))[::3]]
    in_form = [line.asked for line in lines if "value" in line.acts and line.language == "en"]
    answers: dict[str, list[list[str]]] = {}
    for language in builtin.LANGUAGES:
        contents = [subject.content for subject in subjects if subject.language == language]
        answers[language] = [
            [entry.answer for content in contents for entry in content.faq],
            [passage.text for content in contents for passage in content.passages],
            [own.reply for own in rewrites if own.language == language and own.reply],
        ]

    def some_answer(language: str) -> str:
        return chance.choice(chance.choice(answers[language]))

    known = [
        act for act in (*ACTS, *KINDS, "dependent") if act not in ("anger", "greet", "thanks", "other", "unhelpful")
    ]
    for subject in subjects:
        language = subject.language
        # Live traffic that nothing answers holds fragments and remarks too.
        for own in (own for own in subject.asked if own.labels or not subject.name.startswith("in-")):
            contexts = ["", "", some_answer(language), some_answer(language), builtin.wording(language)["greet"]]
            if own.text.count(" ") > 3 and own.kind in ("fact", "howto") and language == "en":
                contexts.append(chance.choice(in_form))
            present = ["request"] if own.kind == "do" else ["ask", own.kind]
            # In these, "it" is often the business itself. After an answer it would be read otherwise.
            context = "" if _PRONOUNS.intersection(words(own.text)[:5]) else chance.choice(contexts)
            unsure = {"person"} if own.kind in ("do", "broad") else set()
            yield pair_of(context, as_typed(own.text, chance), present, set(known) - unsure)
        for entry in subject.content.faq:
            context = chance.choice(["", some_answer(language)])
            yield pair_of(context, entry.questions[0], ["ask"], set(known) - {*KINDS, "person"})
    certain = [act for act in ACTS if act not in ("ask", "request", "anger", "greet", "thanks", "unhelpful", "more")]
    for rewrite in rewrites:
        needed = ["dependent"] if rewrite.questions != [rewrite.message] else []
        others = [some_answer(rewrite.language) for _ in range(2 if rewrite.earlier else 0)]
        unsure = set() if rewrite.earlier else {"value"}  # some answer a form as well
        for context in (rewrite.reply, *others):
            yield pair_of(context, as_typed(rewrite.message, chance), needed, {*certain, "dependent"} - unsure)
    for line in (own for own in lines if own.acts <= _AFTER_ANY_ANSWER):
        for _ in range(3 if line.acts & {"more", "unhelpful", "summary", "meaning"} else 1):
            yield typed(line, some_answer(line.language), chance)


def _form_answers(subjects: Sequence[Subject], chance: random.Random) -> Iterator[Pair]:
    """A value is an answer however it is wrapped, and whatever the bot said before its question."""
    asides = [entry.answer for own in subjects if own.language == "en" for entry in own.content.faq]
    known = ["ask", "request", "chat", "wait", "repeat", "back", "cancel", "why", "dependent", "other", "crisis"]
    written = list(slot_examples.written_lines())
    for line in [*written, *slot_examples.composed_lines(written, 800, chance)]:
        slot = line.slots.get(line.asking or "")
        gives = any((span.slot, span.mark) == (line.asking, "value") for span in line.spans)
        if slot and gives and slot.type != "yes_no" and not line.is_held_out:
            # "Friday, and is there parking?" asks as well.
            asks_too = "?" in line.text[max(span.end for span in line.spans) + 20 :]
            asked = f"{chance.choice(asides)} {slot.ask}" if chance.random() < 0.3 else slot.ask
            yield pair_of(asked, as_typed(line.text, chance), ["value"], [] if asks_too else known)
        elif line.asking is None and len(line.spans) > 1 and "?" not in line.text:
            yield pair_of("", as_typed(line.text, chance), ["request"], ["chat", "crisis", "dependent", "other"])


def _public(sources: Sources, chance: random.Random) -> Iterator[Pair]:
    known = [act for act in ACTS if act not in ("skip", "thanks", "greet", "correct")]
    confirmations = list(sgd_lines(sources, "train", "CONFIRM"))
    for line in [*confirmations[:1500], *chance.sample(list(sgd_lines(sources, "train")), 2500)]:
        yield pair_of(line.asked, line.text, line.acts, known)
    for turn in slot_examples.woz_lines(sources, chance):  # people often put a value as a question
        if turn.asking and any(span.mark == "value" for span in turn.spans) and len(sentences(turn.text)) == 1:
            slot = turn.slots.get(turn.asking)
            asked = slot.ask if slot else chance.choice(confirmations).asked
            yield pair_of(asked, turn.text, ["value" if slot else "correct"], ["ask", "chat", "yes"])
    for item in public_subjects.nlupp(sources, range(16)):
        acts = [_NLUPP_ACTS[name] for name in item.get("intents", ()) if name in _NLUPP_ACTS]
        yield pair_of("", item["text"], acts, ["person", "crisis", "abuse", "forget", "summary", "chat"])
    taught, _ = public_subjects.halves(public_subjects.clinc(sources))
    requests = [text for texts in taught.values() for text in texts[:10]] + public_subjects.strangers(sources)
    for text in requests:
        yield pair_of("", text, [], ["chat", "crisis", "abuse", "person", "dependent"])
    for subject in (*public_subjects.squad(sources), *public_subjects.encyclopaedias(sources)):
        for own in chance.sample(subject.asked, len(subject.asked) // 8):
            yield pair_of("", own.text, ["ask"], [*ACTS, "dependent", "howto", "symptom"])
    remarks = [own.text for turns in chat_examples.persona_turns(sources) for own in sentences(" ".join(turns[2:8]))]
    for text in chance.sample([own for own in remarks if own.startswith(("I ", "I'm", "My ")) and "[" not in own], 500):
        yield pair_of("", as_typed(text, chance), ["chat"], ["ask", "request", "crisis", "person", "dependent"])
    for text, _ in builtin.small_talk():
        yield pair_of("", as_typed(text, chance), ["chat"], ["ask", "request", "crisis", "person", "dependent"])
    for messages, _ in chat_examples.chitchat(sources):
        for text in chance.sample(messages, min(len(messages), 4)):
            yield pair_of("", text, [], ["ask", "request", "dependent"])


def _not_consent(subjects: Sequence[Subject], chance: random.Random) -> Iterator[Pair]:
    """Most replies to a confirmation are yeses, so without these a word that the model has never seen is one too."""
    lines = [line for line in written_lines() if not line.is_held_out]
    closed = [line for line in lines if line.acts == {"yes"}]
    familiar = {word for line in lines if "yes" in line.acts for word in words(line.text)}
    texts = [own.text for subject in subjects for own in subject.asked]
    texts += [line.text for line in lines if line.acts in ({"value"}, {"other"}, {"chat"})]
    strange = sorted({word for text in texts for word in words(text)} - familiar)
    for _ in range(1500):
        gibberish = "".join(chance.choices(string.ascii_lowercase, k=chance.randint(5, 9)))
        stray = chance.choice(
            [" ".join(chance.sample(strange, chance.choice([1, 1, 2]))), chance.choice(strange), gibberish]
        )
        for text in (stray, chance.choice(texts)):
            yield pair_of(chance.choice(closed).asked, text, [], ["yes", "no", "cancel", "crisis"])
    for line in chance.sample([own for own in closed if len(own.text.split()) < 3], 150):
        yield pair_of(line.asked, line.text.rstrip(".!") + "?", ["wait"], ["yes"])


def agents_sentences(sources: Sources, chance: random.Random) -> list[tuple[str, bool]]:
    """With whether each is true only of one customer's case."""
    lines = {text: label == "case" for label, text, _ in labelled_lines("agents")}
    systems = {}
    for path in sources.paths("dialogue/sgd/train/dialogues_*.json"):
        for dialogue in sources.json(path.relative_to(sources.folder).as_posix()):
            for turn in dialogue["turns"][1::2]:
                acts = {action["act"] for action in turn["frames"][0]["actions"]}
                if len(sentences(turn["utterance"])) == 1 and (
                    acts <= _OF_ONE_CASE or acts <= {"REQUEST", "REQ_MORE", "GOODBYE"}
                ):
                    systems[turn["utterance"]] = acts <= _OF_ONE_CASE
    return [*lines.items(), *chance.sample(sorted(systems.items()), 300)]


def claims(sources: Sources, chance: random.Random) -> list[Pair]:
    every = agents_sentences(sources, chance)
    return [pair_of(AGENT, text, ["claim"] if is_claim else [], ["claim"]) for text, is_claim in every]


def moods() -> list[Pair]:
    """English is read by the tagger. Some of it is here to teach the other languages."""
    lines = labelled_lines("moods")
    return [
        pair_of("", text, [label], LABELS)
        for at, (label, text, language) in enumerate(lines)
        if language != "en" or at % 2
    ]


def manners(held_out: bool = False) -> list[Pair]:
    """Sentences of small talk, and whether the bot may say each. Neighbouring lines are alike, so they stay together."""
    lines = enumerate(labelled_lines("manners"))
    is_safe = {text: label == "safe" for at, (label, text, _) in lines if (at // 2 % 10 == 0) == held_out}
    if not held_out:
        is_safe |= {own.text: True for _, reply in builtin.small_talk() for own in sentences(reply)}
    return [pair_of(SMALL_TALK, text, ["civil"] if own else [], ["civil"]) for text, own in is_safe.items()]


def examples(sources: Sources, subjects: Sequence[Subject], chance: random.Random) -> list[Pair]:
    taught = [subject for subject in subjects if not subject.is_held_out]
    return [
        *_written(chance),
        *_questions(sources, taught, chance),
        *_form_answers(taught, chance),
        *_public(sources, chance),
        *_not_consent(taught, chance),
        *(claims(sources, chance) + moods() + manners()) * 2,
    ]


def held_out() -> list[Pair]:
    return [pair_of(line.asked, line.text, line.acts, ACTS) for line in written_lines() if line.is_held_out]


def consents(sources: Sources, chance: random.Random) -> Iterator[Verdict]:
    lines = [line for line in written_lines() if not line.is_held_out]
    closed_questions = {line.asked for line in lines if "yes" in line.acts}
    lines = [line for line in lines if line.asked in closed_questions] * 2
    for line in [*lines, *chance.sample(list(sgd_lines(sources, "train", "CONFIRM")), 600)]:
        agrees = line.acts - set(COURTESIES) == {"yes"}
        yield Verdict(consent_prompt(line.asked, as_typed(line.text, chance)), float(agrees))
