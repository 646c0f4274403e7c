"""Which languages a bot is written in, and which of its texts are translations of one another."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from babel import Locale, localedata

from bot import builtin
from bot.content.material import Content, FaqEntry
from bot.dialogue.slots import slot_label
from models.weights import Array
from nlu.analysis import language_identifier

_SHARE = 0.2  # of the content, for a second language to be spoken without being listed
_EACH, _TOGETHER = 0.55, 1.4  # the cosines between two entries' questions and between their answers
_MOST_PAIRS = 25_000_000


def _entry_text(entry: FaqEntry) -> str:
    return f"{entry.questions[0]} {entry.answer}"


def settle(content: Content, listed: list[str], exchanges: Sequence[str] = ()) -> list[str]:
    """Sets the content's languages. Returns notes for its author."""
    texts = [
        *map(_entry_text, content.faq),
        *(passage.text for passage in content.passages),
        *(" ".join([*skill.examples[:10], skill.reply]) for skill in content.skills),
        *exchanges,
    ]
    # An odd step, as translations often take turns with their originals.
    found = (language_identifier()(text, listed) for text in texts[:: len(texts) // 60 | 1])
    votes = Counter(own.code for own in found if own.confidence > 0.9 and localedata.exists(own.code))
    content.written_in = max(votes, key=lambda code: (votes[code], code == "en"), default="en")
    others = [code for code, count in votes.most_common() if count >= max(2, _SHARE * votes.total())]
    content.languages = listed or list(dict.fromkeys([content.written_in, *others, *content.translations]))
    if len(content.languages) > 1:
        _mark_pages(content)
    names = {code: Locale(code).english_name for code in (*content.languages, *content.translations)}
    notes = [f"The bot speaks {', '.join(str(names[code]) for code in content.languages)}."] * (
        content.languages != ["en"]
    )
    for code in content.languages:
        if code not in (*builtin.LANGUAGES, *content.wording, *content.translations):
            notes.append(f"The built-in sentences have no {names[code]} yet. Write them in wording/{code}.toml.")
    authored = {*authored_texts(content), *builtin.wording("en").values()}
    for code, table in content.translations.items():
        if stale := [text for text in table if text not in authored]:
            notes.append(
                f"translations/{code}: {len(stale)} originals are in no skill or FAQ entry, as “{stale[0][:60]}”."
            )
    return notes


def _mark_pages(content: Content) -> None:
    for _, own in itertools.groupby(content.passages, lambda passage: passage.file):
        page = list(own)
        code = language_identifier()(" ".join(passage.text for passage in page[:3]), content.languages).code
        for passage in page:
            passage.language = code


def authored_texts(content: Content) -> Iterator[str]:
    """Everything that a translation could be given for."""
    for entry in content.faq:
        yield from (entry.questions[0], entry.answer)
    for skill in content.skills:
        yield from filter(None, (skill.label, *skill.examples[:3], skill.confirm, skill.reply, *skill.buttons))
        for name, slot in skill.slots.items():
            yield from filter(None, (slot_label(name), slot.ask, slot.why, *slot.choices, *slot.buttons))
        for step in skill.steps.values():
            yield from filter(None, (step.say, step.ask, step.confirm, *step.answers, *step.buttons))


def join_translations(content: Content, encode: Callable[[Sequence[str]], Array]) -> None:
    """Translated questions, examples and choices become further ways of saying the same."""
    for table in content.translations.values():
        for entry in content.faq:
            entry.questions += [table[text] for text in entry.questions if text in table]
        for skill in content.skills:
            skill.examples += [
                table[text] for text in (skill.label, *skill.examples) if text in table and skill.examples
            ]
            for slot in skill.slots.values():
                for choice in slot.choices.keys() & table.keys():
                    slot.synonyms.setdefault(choice, []).append(table[choice])
    if len(content.languages) > 1:
        _join_entries(content, encode)


def _join_entries(content: Content, encode: Callable[[Sequence[str]], Array]) -> None:
    """The same FAQ entry, written once in each language, becomes one entry with its translations."""
    codes = [language_identifier()(_entry_text(entry), content.languages).code for entry in content.faq]
    by_language = {
        code: [e for e, own in zip(content.faq, codes, strict=True) if own == code] for code in content.languages
    }
    main, joined = by_language.pop(max(by_language, key=lambda code: len(by_language[code]))), set()
    shared_answers = Counter(entry.answer for entry in main)
    for code, entries in by_language.items():
        if not 0 < len(main) * len(entries) <= _MOST_PAIRS:
            continue
        questions = encode([e.questions[0] for e in main]) @ encode([e.questions[0] for e in entries]).T
        answers = encode([e.answer for e in main]) @ encode([e.answer for e in entries]).T
        both = questions + answers
        for row, column in enumerate(both.argmax(axis=1)):
            ours, theirs = main[row], entries[column]
            mutual = np.argmax(both[:, column]) == row
            alike = min(questions[row, column], answers[row, column]) > _EACH and both[row, column] > _TOGETHER
            # A bare "Yes." is translated once for all its entries, so it cannot stand for one's longer answer.
            if mutual and alike and (shared_answers[ours.answer] == 1 or len(theirs.answer.split()) == 1):
                table = content.translations.setdefault(code, {})
                table |= {ours.questions[0]: theirs.questions[0], ours.answer: theirs.answer}
                ours.questions += theirs.questions
                joined.add(id(theirs))
    content.faq = [entry for entry in content.faq if id(entry) not in joined]
