"""The shortlist for a question: the skills, FAQ entries and passages that could answer it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process, utils

from bot.content.material import FaqEntry, Topic, topic_name
from bot.content.passages import Passage
from bot.content.skills import NO_ANSWER_SKILL, Skill
from bot.retrieval.knowledge import Knowledge
from bot.retrieval.search_text import with_owners_words, with_weekdays, without_names
from models.encoder import STOCK_ENCODER, passage_encoder, sentence_encoder
from nlu.analysis import Analysis
from nlu.focus import focus_of
from nlu.intents import Match
from nlu.tokens import plain, stems

PASSAGES = 12
_SAME_QUESTION = 0.8  # the cosine with a message that a trainer has marked as having no answer
_ANSWER_CHARACTERS = 600
_WORDINGS_COMPARED = 300


@dataclass(frozen=True)
class Candidate:
    source: Topic | Passage
    number: int  # among the bot's topics, or its passages
    rank: int  # among the candidates of its kind
    score: float  # the retriever's
    closeness: float  # the cosine between its vector and the question's
    overlap: float  # the share of the question's words, by weight, that it holds


@dataclass(frozen=True)
class Shortlist:
    question: str  # as it was searched for
    match: Match
    candidates: list[Candidate]
    own_names: Sequence[str] = ()  # of the owner, which were left out of it
    has_details: bool = False  # a date, a time, a number, or a word of the documents that the first topic lacks
    focus: Callable[[], str] = str  # what it is about; finding that takes a parse
    language: str = "en"


def retrieve(question: Analysis, knowledge: Knowledge, *, passages: int = PASSAGES) -> Shortlist:
    content = knowledge.content
    if (own := knowledge.by_example.get(plain(question.text))) is not None:
        match = Match([own], [1.0], [1.0], 1.0, 1.0)
        return Shortlist(question.text, match, [Candidate(knowledge.topics[own], own, 0, 1.0, 1.0, 1.0)])
    is_stock = content.encoder == STOCK_ENCODER
    text = _as_searched(question, knowledge, may_gloss=passages > 0)
    encoded = question.encoded if is_stock and text == question.text else sentence_encoder(content.encoder).encode(text)
    match = knowledge.indexes.topics(text, encoded.vector)
    topics = zip(match.topics, match.scores, match.closenesses, knowledge.overlaps(text, match.topics), strict=True)
    candidates = [
        Candidate(knowledge.topics[number], number, rank, score, closeness, overlap)
        for rank, (number, score, closeness, overlap) in enumerate(topics)
    ]
    refusals = [own for own in candidates if topic_name(own.source) == NO_ANSWER_SKILL]  # type: ignore[arg-type]
    if refusals and refusals[0].rank == 0 and match.closeness > _SAME_QUESTION:
        return Shortlist(text, match._replace(confidence=1.0), refusals)
    candidates = [own for own in candidates if own not in refusals]
    if passages and content.passages and stems(text):
        vector = passage_encoder(STOCK_ENCODER).encode(text).vector if is_stock else encoded.vector
        foreign = knowledge.passages_not_in(question.locale.language)
        hits = knowledge.indexes.passages.search(text, vector, passages, foreign)
        candidates += [
            Candidate(content.passages[hit.passage], hit.passage, rank, hit.score, hit.closeness, hit.overlap)
            for rank, hit in enumerate(hits)
        ]
    focus = functools.cache(functools.partial(focus_of, question))
    has_details = bool(question.values) or any(knowledge.documents_say_more(text, own) for own in match.topics[:1])
    return Shortlist(text, match, candidates, content.own_names, has_details, focus, question.locale.language)


def _as_searched(question: Analysis, knowledge: Knowledge, may_gloss: bool) -> str:
    """With weekdays named, typos mended and rare nouns explained, and without the owner's name."""
    rewordings: list[Callable[[Analysis], str]] = [with_weekdays]
    if knowledge.content.encoder == STOCK_ENCODER:
        rewordings.append(knowledge.speller.mended)
    if may_gloss:
        rewordings.append(functools.partial(with_owners_words, knows=knowledge.knows))
    for reword in rewordings:
        if (text := reword(question)) != question.text:
            question = question.of(text)
    return without_names(question.text, knowledge.content.own_names)


def described(source: Topic | Passage, question: str, own_names: Sequence[str] = ()) -> str:
    """What the judge reads. A passage's own text comes last."""
    if isinstance(source, Skill):
        return f"Skill: {source.label}. For: {'; '.join(_nearest(source.examples, question, 4))}"
    if isinstance(source, FaqEntry):
        wordings = [source.questions[0], *_nearest(source.questions[1:], question, 2)]
        return f"FAQ: {without_names(' '.join(wordings), own_names)[:400]} Answer: {source.answer[:_ANSWER_CHARACTERS]}"
    return f"Page: {source.title[-200:]}. {source.text}"


def _nearest(wordings: Sequence[str], question: str, count: int) -> list[str]:
    found = process.extract(
        question[:200],
        wordings[:_WORDINGS_COMPARED],
        scorer=fuzz.token_sort_ratio,
        processor=utils.default_process,
        limit=count,
    )
    return [wording[:150] for wording, _, _ in found]
