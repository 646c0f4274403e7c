"""Public data sets, as bots to learn from. Only training and validation splits are read."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from bot.content.material import Content, FaqEntry
from bot.content.passages import Passage
from bot.content.skills import Skill
from nlu.tokens import sentences
from training.recipes import faq_examples
from training.recipes.sources import Sources
from training.recipes.subjects import USEFUL, Asked, Subject, holding, passages_from

SQUAD = "qa/squad2-dev-json/data/dev-v2.0.json"
HELD_OUT_ARTICLES = ("Normans", "1973_oil_crisis", "Harvard_University", "Immune_system")
CLINC_SMALL_TALK = """greeting goodbye thank_you yes no maybe are_you_a_bot how_old_are_you what_is_your_name do_you_have_pets
what_are_your_hobbies where_are_you_from who_made_you who_do_you_work_for meaning_of_life tell_joke what_can_i_ask_you""".split()
Intents = dict[str, list[str]]


def _from_passages(name: str, passages: list[Passage], asked: list[Asked], is_held_out: bool = False) -> Subject:
    content = Content()
    content.passages = passages
    return Subject(name, content, asked, is_held_out)


def _on(passages: Sequence[Passage], question: str, answering: Sequence[str], span: str = "") -> Asked | None:
    held = holding(passages, [sentence[:80] for sentence in answering])
    return Asked(question.strip(), "fact", [(p, 1.0) for p, _ in held], held[0][1], span) if held else None


def squad(sources: Sources) -> Iterator[Subject]:
    """`direct` holds only the answer's span."""
    for article in sources.json(SQUAD)["data"]:
        title, passages, asked = article["title"].replace("_", " "), [], []
        for paragraph in article["paragraphs"]:
            passages += (own := passages_from(f"# {title}\n\n{paragraph['context']}", title))
            for item in paragraph["qas"]:
                if item["is_impossible"]:
                    asked.append(Asked(item["question"].strip(), "fact"))
                    continue
                answer = min(item["answers"], key=lambda answer: len(answer["text"]))
                sentence = next(s.text for s in sentences(paragraph["context"]) if s.end > answer["answer_start"])
                asked += filter(None, [_on(own, item["question"], [sentence], answer["text"])])
        yield _from_passages(f"squad/{title}", passages, asked, article["title"] in HELD_OUT_ARTICLES)


def detokenized(text: str) -> str:
    text = re.sub(r"`` ?| ?''", '"', text).replace(" - ", "-").replace(" -- ", "–")
    return re.sub(r" (?=[,.;:!?)%]|'s\b|n't\b)|(?<=[($]) ", "", text).strip()


def encyclopaedias(sources: Sources) -> Iterator[Subject]:
    """Real searches, and questions that people wrote, on Wikipedia."""
    items = [
        (item["title_text"], item["paragraph_text"], item["question_text"], [note["selected_sentence"]["string"]])
        for item in sources.json_lines("qa/qed/qed-dev.jsonlines")
        if "selected_sentence" in (note := item["annotation"])
    ]
    items += [
        (f"{item['article']}\n\n## {item['section']}", " ".join(item["candidates"]), item["question"], answering)
        for item in sources.json("qa/selqa/ass/selqa-ass-dev.json")
        if (answering := [item["candidates"][at] for at in item["answers"]])
    ]
    for kind in ("answerable", "unanswerable"):
        for item in sources.json_lines(f"qa/clapnq/annotated_data/dev/clapnq_dev_{kind}.jsonl"):
            page = item["passages"][0]
            items.append((page["title"], page["text"], item["input"], item["output"][0]["selected_sentences"]))
    pages: dict[str, list[Passage]] = {}
    asked: list[Asked] = []
    for title, text, question, answering in items:
        if text not in pages:
            pages[text] = passages_from(f"# {title}\n\n{detokenized(text)}", title)
        found = _on(pages[text], question, [*map(detokenized, answering)]) if answering else Asked(question, "fact")
        asked += [found] if found else []
    yield _from_passages("wikipedia", [passage for page in pages.values() for passage in page], asked)


def grouped(pairs: Sequence[Sequence[str]]) -> Intents:
    intents = defaultdict(list)
    for text, name in pairs:
        intents[name].append(text)
    return intents


def clinc(sources: Sources) -> Intents:
    data = sources.json("intent/clinc150/data/data_full.json")
    return grouped(data["train"] + data["val"])


def banking(sources: Sources) -> Intents:
    return grouped([(row["text"], row["category"]) for row in sources.table("intent/banking77/banking_data/train.csv")])


def nlupp(sources: Sources, folds: range) -> Iterator[dict[str, Any]]:
    """Folds 0 to 15 are for training."""
    for domain in ("banking", "hotels"):
        for fold in folds:
            yield from sources.json(f"intent/nlupp/nlupp/data/{domain}/fold{fold}.json")


def strangers(sources: Sources) -> list[str]:
    """Messages that no bot here answers."""
    data = sources.json("intent/clinc150/data/data_full.json")
    return [text for text, _ in data["oos_train"] + data["oos_val"]]


def intent_bot(intents: Intents, size: int, shots: int, chance: random.Random, questions: int = 100) -> Subject:
    """It is also asked about intents that it lacks. With one example each, they are FAQ entries."""
    names = chance.sample(sorted(intents), len(intents))
    content, asked = Content(), []
    for name in names[:size]:
        shuffled = chance.sample(intents[name], len(intents[name]))
        topic: Skill | FaqEntry = Skill(name=name, examples=shuffled[10 : 10 + shots])
        if shots == 1:
            topic = FaqEntry(questions=shuffled[10:11], answer=f"See the page on {name.replace('_', ' ')}.")
            content.faq.append(topic)
        elif isinstance(topic, Skill):
            content.skills.append(topic)
        asked += [Asked(text, labels=[(topic, 1.0)]) for text in shuffled[:10]]
    asked = chance.sample(asked, min(len(asked), questions))
    asked += [
        Asked(chance.choice(intents[chance.choice(names[size:])])) for _ in range(len(asked) // 5) if names[size:]
    ]
    return Subject(f"intents/{size} by {shots}", content, asked)


def halves(intents: Intents) -> tuple[Intents, Intents]:
    """Those to train on, and those held out."""
    names = sorted(name for name in intents if name not in CLINC_SMALL_TALK)
    return {name: intents[name] for name in names[::2]}, {name: intents[name] for name in names[1::2]}


def faqs(sources: Sources, chance: random.Random) -> Iterator[Subject]:
    for faq in [*faq_examples.written(), *chance.sample(list(faq_examples.businesses(sources)), 60)]:
        entries, asked = faq_examples.simulated(faq, chance, 200 if faq.unanswered else 25)
        content = Content()
        content.faq = entries
        # Another business's question on the same subject is seldom quite the same question.
        label = 1.0 if faq.unanswered else (1 + USEFUL) / 2
        yield Subject(
            "faq", content, [Asked(text, labels=[(entries[at], label)] if at >= 0 else []) for text, at in asked]
        )


def public_subjects(sources: Sources, chance: random.Random) -> list[Subject]:
    taught, _ = halves(clinc(sources))
    bots = [
        intent_bot(taught, chance.choice([10, 25, 50]), chance.choice([1, 1, 3, 6, 20]), chance, 50) for _ in range(30)
    ]
    return [*squad(sources), *encyclopaedias(sources), *faqs(sources, chance), *bots]
