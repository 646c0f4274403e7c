"""Examples that teach the adapter to answer from a passage, or to decline."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.prompts import NO_ANSWER, SEPARATOR, answer_prompt
from nlu.tokens import content_words, sentences, words
from training.recipes.shorten import shorten
from training.recipes.sources import Sources
from training.seq2seq import Example

SQUAD = "qa/squad2-dev-json/data/dev-v2.0.json"
# Never trained on: the document thresholds are set on these.
HELD_OUT_ARTICLES = ("Normans", "1973_oil_crisis", "Harvard_University", "Immune_system")
MAX_WORDS = 38
_NAME = re.compile(r"(?<=\w )(?:the )?[A-Z]\w+(?: [A-Z]\w+)*")


def _example(prompt: str, span: str = "", sentence: str = "") -> Example:
    if not sentence:
        return Example(prompt, NO_ANSWER, "un")
    span = " ".join(span.split()[:6])  # enough to find the sentence; more only costs steps
    return Example(prompt, f"{span} {SEPARATOR} {sentence}", span)


def _typed(question: str, chance: random.Random) -> str:
    question = question.strip()
    return question.lower().rstrip("?") if chance.random() < 0.2 else question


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
                    if chance.random() < 0.65:
                        yield _example(prompt)
                    continue
                answer = min(item["answers"], key=lambda answer: len(answer["text"]))
                sentence = _sentence_at(passage, answer["answer_start"])
                if answer["text"] in sentence:
                    short = shorten(sentence, item["question"], answer["text"])
                    if len(short.split()) <= MAX_WORDS:
                        yield _example(prompt, answer["text"], short)
                other = chance.choice(article["paragraphs"])["context"]
                if chance.random() < 0.08 and answer["text"] not in other:
                    yield _example(answer_prompt(question, other, title))


def _follow_up(question: str, neighbours: list[dict[str, Any]], chance: random.Random) -> tuple[str, str]:
    """Sometimes leaves a name to an earlier question, or adds an earlier one that is beside the point."""
    earlier = chance.choice(neighbours)["question"].strip()
    shared = [name for name in _NAME.findall(question) if name in earlier]
    if earlier != question.strip() and chance.random() < (0.5 if shared else 0.04):
        if shared:
            pronoun = "they" if shared[0].endswith("s") else "it"
            question = question.replace(f"{shared[0]}'s", "its").replace(shared[0], pronoun)
        return _typed(question, chance), earlier
    return _typed(question, chance), ""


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
                yield _example(prompt, span, short)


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
                prompt = answer_prompt(_typed(question, chance), " ".join(passage))
                yield _example(prompt, _news(question, fact), fact * answerable)


def model_written(chance: random.Random, count: int) -> Iterator[Example]:
    """Elliptical follow-ups, false premises and rare characters, from `answers.toml`."""
    written = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
    for _ in range(count):
        topic, other = chance.sample(written["topic"], 2)
        values = {
            f"{kind}{index}": value
            for kind, options in written["values"].items()
            for index, value in enumerate(chance.sample(options, 4))
        }
        facts = [[part.format(**values) for part in fact] for fact in topic["facts"]]
        asked, before = chance.sample(facts, 2)
        sentence, span, *questions = asked
        question = chance.choice(questions)
        answerable = chance.random() < 0.8
        passage = [fact[0] for fact in facts if answerable or fact is not asked]
        passage += [chance.choice(other["facts"])[0].format(**values)] * chance.randint(0, 1)
        chance.shuffle(passage)
        earlier = before[2] if question.startswith(("And ", "What about ")) else ""
        prompt = answer_prompt(_typed(question, chance), " ".join(passage), topic["title"], earlier)
        yield _example(prompt, span, sentence * answerable)
