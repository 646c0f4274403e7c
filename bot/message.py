"""One message, and the evidence about what could answer it. Nothing is computed until it is read."""

from typing import NamedTuple

import numpy as np

from bot import near_misses, small_talk
from bot.content.material import FaqEntry
from bot.content.skills import Skill
from bot.retrieval.knowledge import Knowledge, Topic, topic_label, topic_name, written_examples
from bot.retrieval.passages import Hit
from bot.retrieval.search_text import without_names
from bot.understanding import acts
from models.encoder import STOCK_ENCODER, sentence_encoder
from models.weights import Array
from nlu.analysis import Analysis, lazy, sense_tagger
from nlu.intents import Match
from nlu.tokens import content_words, stems, words
from nlu.types import Intent

IN_SCOPE = 0.5
CLOSE_CALL = 0.04  # between the scores of two topics
TWINS = 0.85  # the cosine between two questions
FEW_EXAMPLES = 10
_COMMAND_WORDS = 40


class Command(NamedTuple):
    """A message that one of the bot's grammars recognised."""

    skill: Skill
    slots: dict[str, str]


class Message:
    def __init__(self, analysis: Analysis, knowledge: Knowledge) -> None:
        self.analysis, self.knowledge, self.text = analysis, knowledge, analysis.text
        self.encoder = knowledge.content.encoder

    def reworded(self, text: str) -> "Message":
        return Message(Analysis(text, self.analysis.now, self.analysis.locale), self.knowledge)

    @lazy
    def searched(self) -> str:
        text = self.knowledge.speller.mended(self.analysis) if self.encoder == STOCK_ENCODER else self.text
        return without_names(text, self.knowledge.content.own_names)

    @lazy
    def vector(self) -> Array:
        """From the bot's encoder. The stock one's pass is shared with the heads."""
        shared = self.encoder == STOCK_ENCODER and self.searched == self.text
        return (self.analysis.encoded if shared else sentence_encoder(self.encoder).encode(self.searched)).vector

    @lazy
    def is_english(self) -> bool:
        """The generator, the re-ranker and the heads read nothing else."""
        return self.analysis.locale.language == "en"

    @lazy
    def is_question(self) -> bool:
        return acts.is_question(self.text)

    @lazy
    def match(self) -> Match:
        if (own := self.knowledge.by_example.get(acts.plain(self.text))) is not None:
            return Match([own], [1.0], 1.0, 1.0, 1.0)
        match, content = self.knowledge.indexes.topics(self.searched, self.vector), self.knowledge.content
        best = self.knowledge.topics[match.topics[0]] if match.topics and match.confidence < 1 else None
        comparable = self.is_english and content.written_in == "en" and len(words(self.text)) > 1
        if comparable and isinstance(best, FaqEntry) and len(best.questions) < FEW_EXAMPLES:
            questions = [without_names(question, content.own_names) for question in best.questions]
            return near_misses.reweighed(match, self.searched, questions, best.answer)
        return match

    @lazy
    def topics(self) -> list[Topic]:
        return [self.knowledge.topics[number] for number in self.match.topics]

    @lazy
    def rivals(self) -> list[Topic]:
        """The best topic, and any that the message does not tell apart from it."""
        said, scores = set(stems(self.searched)), self.match.scores
        best, others = self.topics[0], list(zip(self.topics, scores, strict=True))[1:]

        def says_more(topic: Topic) -> bool:
            """As "close my savings account" does than "close my account"."""
            examples = [set(stems(text)) for text in written_examples(topic)[:FEW_EXAMPLES]]
            return (
                0 < len(examples) < FEW_EXAMPLES
                and said not in examples
                and any(said < example for example in examples)
            )

        def close_to(lead: float) -> list[Topic]:
            return [
                topic
                for topic, score in others
                if lead - score < CLOSE_CALL
                or (len(said) > 1 and score > lead / 3 and says_more(topic) and says_more(best))
            ]

        close = close_to(scores[0])
        if close:  # twins split a score between them, and there is nothing to choose between them
            twins = {topic_name(topic): score for topic, score in others if self._are_twins(best, topic)}
            close = [topic for topic in close_to(scores[0] + sum(twins.values())) if topic_name(topic) not in twins]
        distinct = {acts.plain(topic_label(topic)): topic for topic in (best, *close)}.values()
        return [*{t.name if isinstance(t, Skill) else t.answer: t for t in distinct}.values()]

    def _are_twins(self, one: Topic, other: Topic) -> bool:
        """Entries that ask the same, as where two FAQs were joined. A user could not choose between them."""
        if isinstance(one, Skill) or isinstance(other, Skill):
            return False
        questions = [without_names(topic_label(topic), self.knowledge.content.own_names) for topic in (one, other)]
        shorter, longer = sorted((set(stems(question)) for question in questions), key=len)
        vectors = (sentence_encoder(self.encoder).encode(question).vector for question in questions)
        return shorter <= longer and float(np.dot(*vectors)) > TWINS

    @lazy
    def literal_act(self) -> str | None:
        return acts.literal_act(self.text, self.analysis.locale.language)

    @lazy
    def act(self) -> str | None:
        if self.literal_act or not 0 < len(words(self.text)) <= 12:
            return self.literal_act
        act, closeness = self.knowledge.indexes.acts(self.vector)
        return act if closeness > self.match.closeness else None

    @lazy
    def answer(self) -> str | None:
        """ "yes" or "no"."""
        if self.literal_act:
            return self.literal_act if self.literal_act in ("yes", "no") else None
        return acts.opening_answer(self.text, self.analysis.locale.language)

    @lazy
    def is_on_topic(self) -> bool:
        """Whether one of the author's topics fits better than a built-in skill or nothing."""
        return self.match.in_scope >= IN_SCOPE and (self.match.closeness >= 0.6 or self.act not in acts.SOCIAL)

    @lazy
    def confidence(self) -> float:
        """The chance that the best topic is right."""
        if not self.is_on_topic:
            return 0.0
        best, *others = self.topics
        if self.match.confidence < 0.6 and any(self._are_twins(best, other) for other in others):
            return min(2 * self.match.confidence, self.match.in_scope)  # they have split its chance between them
        return self.match.confidence

    @lazy
    def intent(self) -> Intent | None:
        if self.command:
            return Intent(self.command.skill.name, 1.0)
        if self.is_on_topic:
            return Intent(topic_name(self.topics[0]), round(self.match.confidence, 3))
        return Intent(self.act, 1.0 if self.literal_act else 0.8) if self.act and self.act in acts.SOCIAL else None

    @lazy
    def command(self) -> Command | None:
        if not self.knowledge.parsers:
            return None
        tokens = [token for token in self.analysis.tokens if any(map(str.isalnum, token.text))]
        for name, parser in self.knowledge.parsers.items():
            if len(tokens) <= _COMMAND_WORDS and (
                tree := parser.parse([token.text.casefold() for token in tokens]).best()
            ):
                parts = {
                    node.label.lower(): self.text[tokens[a].start : tokens[b - 1].end]
                    for node, a, b in tree.spans()
                    if b > a
                }
                skills = self.knowledge.skills
                if skill := skills.get(name) or next((s for s in skills.values() if s.name.lower() in parts), None):
                    return Command(skill, {slot: parts[slot.lower()] for slot in skill.slots if slot.lower() in parts})
        return None

    @lazy
    def hits(self) -> list[Hit]:
        index = self.knowledge.indexes.passages
        if not self.knowledge.content.passages:
            return []
        unseen = [word for word in content_words(self.searched) if not index.knows(word)]
        senses = (
            [s for s in self.analysis.senses if self.text[s.start : s.end].lower() in unseen]
            if unseen and self.is_english
            else []
        )
        synonyms = [
            stem
            for sense in senses
            for word in sense_tagger().wordnet.synonyms(sense.key)
            if " " not in word and index.knows(word)
            for stem in stems(word)
        ]
        return index.search(self.searched, self.vector, synonyms)

    @lazy
    def section(self) -> int | None:
        return self.knowledge.indexes.passages.section(self.searched, self.vector, self.knowledge.content.passages)

    @lazy
    def relevance(self) -> float:
        """The probability that the documents are about this."""
        return max((hit.relevance for hit in self.hits), default=0.0)

    @lazy
    def small_talk(self) -> float:
        """The probability that this is conversation, and no request or question of fact."""
        return small_talk.chance(self.analysis, self.vector, self.stock_replies[0][0])

    @lazy
    def taught_replies(self) -> list[tuple[float, str]]:
        """Replies to the nearest prompts in the bot's own dialogues, with their cosines."""
        return self._nearest_replies(0, len(self.knowledge.content.exchanges))

    @lazy
    def stock_replies(self) -> list[tuple[float, str]]:
        """The same, from the built-in small talk."""
        return self._nearest_replies(len(self.knowledge.content.exchanges), None)

    def _nearest_replies(self, start: int, end: int | None) -> list[tuple[float, str]]:
        similarity = self.knowledge.indexes.prompts[start:end] @ self.vector
        return [(float(similarity[row]), self.knowledge.replies[start + row]) for row in np.argsort(-similarity)[:8]]
