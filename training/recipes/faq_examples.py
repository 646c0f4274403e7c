"""FAQs with few ways to ask each question, and messages that they do and do not answer."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bot.content.material import FaqEntry
from training.recipes.sources import Sources

WRITTEN = Path(__file__).with_name("faqs.toml")
# Many businesses answer the same questions in their own words. These patterns tell which is which.
_SUBJECTS = r"""pets?|dogs?|cats?|animals? park(ing)? wi-?\s?fi|internet smok\w+ check.?in check.?out breakfast elevators?|lifts?
gym|fitness|work.?out|exercise spa pool|swim\w* laundry|wash\w*|dry.clean\w* languages?|speak cards?|payments?|visa
child|children|kids? extra.beds?|cribs?|cots? wheel.?chairs?|disab\w+|handicap\w*|accessib\w+ luggage|bags|baggage
house.?keeping|maid meetings?|banquet|conference bar|alcohol\w*|beer|wine gluten vegan|vegetarian high.?chairs?|booster
music|band outdoors?|patio|outside byob|own deliver\w* take.?out|to.go|take.?away|carry.?out halal reserv\w+ shuttle""".split()
_OF_A_DETAIL = re.compile(r"(?i)fee|charge|cost|much|price|\bage\b|\bold")


class Subject(NamedTuple):
    entry: FaqEntry
    rewordings: list[str]


class Faq(NamedTuple):
    subjects: list[Subject]
    unanswered: list[str]


def written(path: Path = WRITTEN) -> Iterator[Faq]:
    for faq in tomllib.loads(path.read_text("utf-8")).values():
        rows = [line.split(" | ") for line in faq["entries"].strip().splitlines()]
        yield Faq(
            [
                Subject(FaqEntry(questions=[question], answer=answer), ways.split("; "))
                for question, answer, ways, _ in rows
            ],
            [text for listed in (*(row[-1] for row in rows), faq["others"]) for text in listed.split("; ")],
        )


def businesses(sources: Sources) -> Iterator[Faq]:
    """Each hotel and restaurant, asked the questions of the others."""
    for domain in map(sources.json("qa/dstc9-faq/data/knowledge.json").get, ("hotel", "restaurant")):
        found: list[dict[str, FaqEntry]] = []
        for business in domain.values():
            name = re.compile(r"(?i)(?:the )?" + r"\W*".join(map(re.escape, business["name"].split())))
            found.append({})
            for doc in business["docs"].values():
                question, answer = (name.sub("this place", doc[part]) for part in ("title", "body"))
                subjects = [pattern for pattern in _SUBJECTS if re.search(rf"(?i)\b(?:{pattern})\b", question)]
                if len(subjects) == 1 and not _OF_A_DETAIL.search(question):
                    found[-1][subjects[0]] = FaqEntry(questions=[question], answer=answer)
        for own in found:
            others = [other for other in found if other is not own]
            asked = {subject: [o[subject].questions[0] for o in others if subject in o] for subject in own}
            yield Faq([Subject(own[subject], texts) for subject, texts in asked.items() if texts], [])


def simulated(faq: Faq, chance: random.Random, count: int) -> tuple[list[FaqEntry], list[tuple[str, int]]]:
    """A bot that has most of the subjects, and messages with the number of their entry, or -1."""
    entries: list[FaqEntry] = []
    asked = [(text, -1) for text in chance.sample(faq.unanswered, len(faq.unanswered) * 2 // 3)]
    most = chance.choice([0, 0, 0, 0, 1, 2, 7])
    for entry, rewordings in faq.subjects:
        shuffled, kept = chance.sample(rewordings, len(rewordings)), not entries or chance.random() < 0.85
        taught = chance.randint(0, min(most, len(shuffled) - 1))
        asked += [(text, len(entries) if kept else -1) for text in shuffled[taught : taught + 3]]
        if kept:
            entries.append(FaqEntry(questions=entry.questions + shuffled[:taught], answer=entry.answer))
    return entries, chance.sample(asked, min(count, len(asked)))
