"""Examples that teach the adapter to answer from a passage, or to decline."""

import random
import re
from collections.abc import Iterator
from typing import Any

from bot.answers.shorten import shorten
from bot.content.prompts import answer_prompt
from nlu.tokens import content_words, sentences, words
from training.recipes.sources import Sources
from training.recipes.written_answers import answer_example, as_typed
from training.seq2seq import Example

SQUAD = "qa/squad2-dev-json/data/dev-v2.0.json"
# Never trained on: the document thresholds are set on these.
HELD_OUT_ARTICLES = ("Normans", "1973_oil_crisis", "Harvard_University", "Immune_system")
MAX_WORDS = 38
_NAME = re.compile(r"(?<=\w )(?:the )?[A-Z]\w+(?: [A-Z]\w+)*")


def _sentence_at(passage: str, offset: int) -> str:
    return next(s.text for s in sentences(passage) if s.end > offset)


def _news(question: str, sentence: str) -> str:
    """Stands in for a span where the data has none: the most that the question did not say."""
    asked = set(content_words(question))
    runs: list[list[str]] = [[]]
    for word in sentence.rstrip(".").split():
        if asked & set(words(word)):
            runs.append([])
        else:
            runs[-1].append(word)
    best = max(runs, key=lambda run: len(content_words(" ".join(run))) + 2 * any(w[0].isdigit() for w in run))
    while best and not content_words(best[0]):
        best.pop(0)
    return " ".join(best[:4] or sentence.split()[:3]).strip(",")


def squad(sources: Sources, chance: random.Random) -> Iterator[Example]:
    for article in sources.json(SQUAD)["data"]:
        if article["title"] in HELD_OUT_ARTICLES:
            continue
        for paragraph in article["paragraphs"]:
            passage = paragraph["context"]
            if len(passage.split()) > 190:
                continue
            for item in paragraph["qas"]:
                title = article["title"].replace("_", " ") if chance.random() < 0.7 else ""
                question, earlier = _follow_up(item["question"], paragraph["qas"], chance)
                prompt = answer_prompt(question, passage, title, earlier)
                if item["is_impossible"]:
                    if chance.random() < 0.8:
                        yield answer_example(prompt)
                    continue
                answer = min(item["answers"], key=lambda answer: len(answer["text"]))
                sentence = _sentence_at(passage, answer["answer_start"])
                if answer["text"] in sentence:
                    short = shorten(sentence, item["question"], answer["text"])
                    if len(short.split()) <= MAX_WORDS:
                        yield answer_example(prompt, answer["text"], short)
                other = chance.choice(article["paragraphs"])["context"]
                if chance.random() < 0.08 and answer["text"] not in other:
                    yield answer_example(answer_prompt(question, other, title))


def with_rare_letters(example: Example, chance: random.Random) -> Example:
    """Sometimes respells the answer's names with letters outside the vocabulary, to practise copying them."""
    names = sorted(set(re.findall(r"(?<= )[A-Z][a-z]{3,}\b", example.reply))) if chance.random() < 0.2 else []
    for name in names[:3]:
        at = chance.randrange(1, len(name))
        respelled = name[:at] + chance.choice("ëñøðłşγδβ東京ŋąő") + name[at + 1 :]
        example = Example(*(re.sub(rf"\b{name}\b", respelled, text) for text in example))
    return example


def _follow_up(question: str, neighbours: list[dict[str, Any]], chance: random.Random) -> tuple[str, str]:
    """Sometimes leaves a name to an earlier question, or adds an earlier one that is beside the point."""
    earlier = chance.choice(neighbours)["question"].strip()
    shared = [name for name in _NAME.findall(question) if name in earlier]
    if earlier != question.strip() and chance.random() < (0.5 if shared else 0.04):
        if shared:
            pronoun = "they" if shared[0].endswith("s") else "it"
            question = question.replace(f"{shared[0]}'s", "its").replace(shared[0], pronoun)
        return as_typed(question, chance), earlier
    return as_typed(question, chance), ""


def _detokenized(text: str) -> str:
    text = re.sub(r"`` ?| ?''", '"', text).replace(" - ", "-").replace(" -- ", "–")
    return re.sub(r" (?=[,.;:!?)%]|'s\b|n't\b)|(?<=[($]) ", "", text)


def search_queries(sources: Sources) -> Iterator[Example]:
    for item in sources.json_lines("qa/qed/qed-dev.jsonlines"):
        note, passage = item["annotation"], _detokenized(item["paragraph_text"])
        if "selected_sentence" in note and len(passage.split()) < 110:
            sentence = _detokenized(note["selected_sentence"]["string"]).strip()
            span = _detokenized(note["answer"][0]["paragraph_reference"]["string"])
            short = shorten(sentence, item["question_text"], span)
            if span in sentence and len(short.split()) <= MAX_WORDS:
                prompt = answer_prompt(item["question_text"], passage, item["title_text"])
                yield answer_example(prompt, span, short)


def business_faqs(sources: Sources, chance: random.Random) -> Iterator[Example]:
    """Passages made of a business's FAQ answers, with the asked-for one present or left out."""
    for domain in sources.json("qa/dstc9-faq/data/knowledge.json").values():
        for business in domain.values():
            facts = [
                (doc["title"], shorten(doc["body"], doc["body"], ""))
                for doc in business["docs"].values()
                if len(sentences(doc["body"])) == 1 and len(doc["body"].split()) > 4
            ]
            name = set(words(business["name"] or ""))
            for question, fact in chance.sample(facts, min(len(facts), 9)):
                topic = {word[:4] for word in content_words(f"{question} {fact}") if word not in name}
                others = [f for _, f in facts if not topic & {word[:4] for word in content_words(f)}]
                answerable = chance.random() < 0.7
                passage = chance.sample(others, min(len(others), chance.randint(2, 5))) + [fact] * answerable
                chance.shuffle(passage)
                prompt = answer_prompt(as_typed(question, chance), " ".join(passage))
                yield answer_example(prompt, _news(question, fact), fact * answerable)
