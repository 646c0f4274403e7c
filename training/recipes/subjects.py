"""Bots to learn from: material, with messages and the sources that answer them."""

import calendar
import difflib
import functools
import random
import re
import tempfile
import tomllib
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bot.content.material import Content, FaqEntry, Topic
from bot.content.passages import Passage, passages_of
from bot.content.skills import Skill
from bot.retrieval.knowledge import Knowledge
from models.encoder import passage_encoder, sentence_encoder
from models.weights import Array
from nlu.intents import terms
from training.readers.documents import read_document
from training.recipes.sources import Sources

WRITTEN = Path(__file__).with_name("written")
USEFUL = 0.35  # the label of a source that helps, but does not settle the question
# There are few intent bots, manuals and long FAQs. Of the rest it is every seventh.
_HELD_OUT_EVERY = {"in-": 3, "mn-": 4, "lf-": 1}
HELD_OUT_HELP = "login-gov"
_WEEKDAY = re.compile(rf"(?i)\b(?:on |this )?({'|'.join(calendar.day_name)})\b")


@dataclass
class Asked:
    text: str
    kind: str = ""
    labels: list[tuple[Topic | Passage, float]] = field(default_factory=list)  # any other source has 0
    evidence: list[int] = field(default_factory=list)  # parts of the first source, if that is a passage
    direct: str = ""
    reworded: str = ""
    false: list[str] = field(default_factory=list)

    def label_of(self, source: Topic | Passage) -> float:
        return max((label for own, label in self.labels if own is source), default=0.0)

    @property
    def answer(self) -> Topic | Passage | None:
        return next((source for source, label in self.labels if label == 1), None)


@dataclass
class Subject:
    name: str
    content: Content
    asked: list[Asked]
    is_held_out: bool = False  # no network is trained on it, so it can set thresholds
    conversations: list[list[str]] = field(default_factory=list)

    @property
    def language(self) -> str:
        return self.content.written_in


class Features:
    """Remembers vectors, as many bots are made of the same texts."""

    def __init__(self, model: str) -> None:
        self._model, self._known = model, defaultdict[bool, dict[str, Array]](dict)

    def vectors(self, texts: Sequence[str], of_passages: bool = False) -> Array:
        encoder, known = (passage_encoder if of_passages else sentence_encoder)(self._model), self._known[of_passages]
        new = sorted(set(texts) - known.keys())
        known.update(zip(new, encoder.vectors(new), strict=True))
        return np.array([known[text] for text in texts], np.float32).reshape(-1, encoder.width)

    def terms(self, texts: Sequence[str]) -> list[Array]:
        return [terms(text) for text in texts]


features_of = functools.cache(Features)


def indexed(subject: Subject) -> Knowledge:
    return Knowledge.fit(subject.content, features_of(subject.content.encoder))


def fields_of(lines: str) -> list[list[str]]:
    return [[part.strip() for part in line.split("|")] for line in lines.splitlines() if line.strip()]


def labelled_lines(folder: str) -> list[tuple[str, str, str]]:
    """The label, text and language of each line."""
    return [
        (label, " ".join(text), path.suffixes[0][1:])
        for path in sorted((WRITTEN / folder).glob("*.txt"))
        for label, *text in fields_of(path.read_text("utf-8"))
    ]


def passages_from(markdown: str, file: str) -> list[Passage]:
    """Each passage's address ends with its section's anchor."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch) / "page.md").write_text(markdown, "utf-8")
        return passages_of(read_document(path, file, "https://example.com/"))


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"\]\([^)]*\)|\{\w+\}", "", text).lower())


def holding(passages: Sequence[Passage], quotes: Sequence[str]) -> list[tuple[Passage, list[int]]]:
    """The passages that hold any of the quotes, with those parts."""
    found: dict[int, list[int]] = defaultdict(list)
    for quote in filter(None, map(_squeezed, quotes)):
        places = [
            (number, at)
            for number, passage in enumerate(passages)
            for at, part in enumerate(passage.parts)
            if quote in _squeezed(part.text) or (len(own := _squeezed(part.text)) > 5 and quote.startswith(own))
        ]
        opening = [(n, at) for n, at in places if _squeezed(passages[n].parts[at].text).startswith(quote)]
        rows = [(n, at) for n, at in places if passages[n].parts[at].kind == "row"]
        for number, at in rows or (opening or places)[:1]:
            found[number].append(at)
    return [(passages[number], sorted(set(parts))) for number, parts in found.items()]


def _asked(fields: list[str], sources: list[tuple[Topic | list[Passage], float]]) -> Asked:
    _, kind, text, quotes, direct, false = [*fields, "", "", ""][:6]
    asked = Asked(text, kind, direct=direct, false=[false] if false else [])
    for source, label in sources:
        if not isinstance(source, list):
            asked.labels.append((source, label))
            continue
        held = holding(source, quotes.split(";;")) if label == 1 else []
        if held and not asked.labels:
            asked.evidence = held[0][1]
        best = [passage for passage, _ in held] or source[:1]
        asked.labels += [(passage, label) for passage in best]
        asked.labels += [(passage, min(label, USEFUL)) for passage in source]
    return asked


def businesses() -> Iterator[Subject]:
    for path in sorted(WRITTEN.glob("subjects/*.toml")):
        written = tomllib.loads(path.read_text("utf-8"))
        language = written.get("language", "en")
        skills = {k: Skill(name=k, title=v[0], examples=v[1:]) for k, v in written.get("skills", {}).items()}
        faq = {key: FaqEntry(questions=[q], answer=a) for key, (q, a) in written.get("faq", {}).items()}
        pages = enumerate(written.get("pages", []))
        passages = [passage for at, page in pages for passage in passages_from(page, f"page {at}")]
        sections = defaultdict(list)
        for passage in passages:
            sections[passage.url.partition("#")[2]].append(passage)
        known: dict[str, Topic | list[Passage]] = {**sections, **skills, **faq}
        asked = []
        for fields in fields_of(written["messages"]):
            names = [name for name in fields[0].split() if name != "-"]
            if all(name.lstrip("~") in known for name in names):
                asked.append(_asked(fields, [(known[n.lstrip("~")], USEFUL if n[0] == "~" else 1) for n in names]))
        content = Content(languages=[language], written_in=language)
        content.skills, content.faq, content.passages = [*skills.values()], [*faq.values()], passages
        is_held_out = zlib.crc32(path.stem.encode()) % _HELD_OUT_EVERY.get(path.stem[:3], 7) == 0
        yield Subject(path.stem, content, asked, is_held_out, fields_of(written["conversations"]))


def help_centres(sources: Sources) -> Iterator[Subject]:
    folders = {"ubuntu-desktop": "en", "staff-handbook": "en"}
    folders |= {f"{HELD_OUT_HELP}/_{code}": code for code in ("en", "es", "fr")}
    written = "\n".join(path.read_text("utf-8") for path in sorted(WRITTEN.glob("help/*.txt")))
    for folder, language in folders.items():
        pages = {
            (name := path.relative_to(sources.folder / "help").as_posix()): passages_of(read_document(path, name))
            for path in sources.paths(f"help/{folder}/*.md")
        }
        asked = []
        for block in re.split(r"(?m)^@ ", written)[1:]:
            name, _, lines = block.partition("\n")
            for fields in fields_of(lines) if name.strip() in pages else ():
                section = [] if fields[0] == "-" else _section(pages[name.strip()], fields)
                if len(fields) > 2 and (section or fields[0] == "-"):
                    asked.append(_asked(fields, [(section, USEFUL if fields[0][0] == "~" else 1)] if section else []))
        content = Content(languages=[language], written_in=language)
        content.passages = [passage for page in pages.values() for passage in page]
        yield Subject(folder, content, asked, folder.startswith(HELD_OUT_HELP))


def _section(page: list[Passage], fields: list[str]) -> list[Passage]:
    """The one that holds the evidence, under the heading most like the one that was written."""
    quotes = fields[3].split(";;")[:1] if len(fields) > 3 else []
    options = [passage for passage in page if holding([passage], quotes)]
    if not options:
        return []
    best = max(options, key=lambda passage: difflib.SequenceMatcher(None, passage.heading, fields[0]).ratio())
    return [passage for passage in page if passage.shares_section_with(best)]


def written_subjects(sources: Sources) -> list[Subject]:
    return [*businesses(), *help_centres(sources)]


def as_typed(text: str, chance: random.Random) -> str:
    """The same message from another hand: tidier, or with a slip of the finger."""
    text, roll = text.strip(), chance.random()
    if roll < 0.3:
        asks = re.match(r"(?i)(?:wh|how|is|are|can|do|does|will)\w* ", text) and text[-1].isalnum()
        return text[:1].upper() + text[1:] + ("?" if asks else "")
    if roll < 0.55:
        return text.lower().rstrip("?.")
    if roll < 0.7 and (long_words := list(re.finditer(r"[a-z]{6,}", text))):
        at = (word := chance.choice(long_words)).start() + chance.randrange(1, len(word[0]) - 1)
        return text[:at] + chance.choice(["", text[at + 1] + text[at]]) + text[at + 2 :]
    return text


def as_dated(text: str, chance: random.Random) -> str:
    """Sometimes names a weekday as the analysis does for a date: "tomorrow (Friday)"."""
    if len(days := _WEEKDAY.findall(text)) != 1 or chance.random() < 0.6:
        return text
    date = f"on {chance.randint(1, 28)} {calendar.month_name[chance.randint(1, 12)]}"
    return _WEEKDAY.sub(f"{chance.choice(['today', 'tomorrow', 'tomorrow', date])} ({days[0].title()})", text)
