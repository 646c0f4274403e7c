"""The calibrators for topics, FAQ entries, passages and small talk, fitted on simulated bots.

Only training and validation splits are read.
"""

import functools
import random
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from bot import near_misses
from bot.content.material import Passage
from bot.retrieval.knowledge import matched_examples
from bot.retrieval.passages import PassageIndex
from models import weights
from models.calibration import Calibrator
from models.encoder import STOCK_ENCODER, sentence_encoder
from models.weights import Array
from nlu.intents import TopicMatcher, terms
from nlu.tokens import sentences, stems
from training.recipes import chat_examples, faq_examples
from training.recipes.answer_examples import SQUAD
from training.recipes.sources import Sources

Topics = dict[str, list[str]]
Cases = list[tuple[Array, int]]
RIGHT, CONFUSED, OUT_OF_SCOPE = range(3)
_CLINC_SMALL_TALK = """greeting goodbye thank_you yes no maybe are_you_a_bot how_old_are_you what_is_your_name do_you_have_pets
what_are_your_hobbies where_are_you_from who_made_you who_do_you_work_for meaning_of_life tell_joke what_can_i_ask_you""".split()


class Material:
    def __init__(self, sources: Sources, chance: random.Random) -> None:
        self.sources, self.chance = sources, chance
        self._vectors: dict[str, Array] = {}
        clinc = sources.json("intent/clinc150/data/data_full.json")
        self.clinc = _grouped(clinc["train"] + clinc["val"])
        self.banking = _grouped(
            [[r["text"], r["category"]] for r in sources.table("intent/banking77/banking_data/train.csv")]
        )
        self.articles = sources.json(SQUAD)["data"]
        self.businesses = [
            b for domain in sources.json("qa/dstc9-faq/data/knowledge.json").values() for b in domain.values()
        ]
        self.business_questions = chance.sample(
            [doc["title"] for b in self.businesses for doc in b["docs"].values()], 900
        )
        self.trivia = [item["question_text"] for item in sources.json_lines("qa/qed/qed-dev.jsonlines")]
        self.unrelated = [text for text, _ in clinc["oos_train"] + clinc["oos_val"]]
        self.gibberish = [
            " ".join(
                "".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9)))
                for _ in range(chance.randint(1, 4))
            )
            for _ in range(100)
        ]
        self.chat = [
            text for texts, _ in chat_examples.chitchat(sources) for text in chance.sample(texts, min(25, len(texts)))
        ]

    def encode(self, texts: Sequence[str]) -> Array:
        new = sorted(set(texts) - self._vectors.keys())
        self._vectors.update(zip(new, sentence_encoder().vectors(new), strict=True))
        return np.stack([self._vectors[text] for text in texts])

    def strangers(self, count: int) -> list[str]:
        pools = [self.unrelated] * 6 + [self.trivia, self.chat, self.gibberish]
        return [self.chance.choice(self.chance.choice(pools)) for _ in range(count)]

    @functools.cached_property
    def paraphrased_faq(self) -> Topics:
        """A question, the question with its answer as a bot holds it, and then rewordings."""
        groups: dict[str, list[str]] = defaultdict(list)
        for item in self.sources.json("qa/selqa/ass/selqa-ass-dev.json"):
            groups[item["candidates"][item["answers"][0]]].append(item["question"])
        return {a: [qs[0], f"{qs[0]} {a}", *qs[1:]] for a, qs in groups.items() if len(qs) > 1}


def _grouped(pairs: list[list[str]]) -> Topics:
    topics = defaultdict(list)
    for text, name in pairs:
        topics[name].append(text)
    return topics


def _topic_cases(material: Material) -> Iterator[tuple[Array, int]]:
    chance = material.chance
    source = chance.choice([material.clinc] * 4 + [material.banking] * 4 + [material.paraphrased_faq])
    count = min(len(source), chance.choice([1, 2, 3, 5, 8, 12, 20, 40, 77, 77, 150, 150]))
    names = chance.sample(sorted(source), count)
    shots = chance.choice([1, 1, 2, 3, 5, 10, 10, 30, 100])
    examples, asked = [], []
    for topic, name in enumerate(names):
        if source is material.paraphrased_faq:
            own, rest = source[name][:2], source[name][2:]
        else:
            shuffled = chance.sample(source[name], len(source[name]))
            own, rest = [name.replace("_", " "), *shuffled[10 : 10 + shots]], shuffled[:10]
        examples += [(text, topic) for text in own]
        asked += [(text, topic) for text in rest]
    asked = chance.choices(asked, k=90) + [(text, -1) for text in material.strangers(26)]
    # The hardest kind of out-of-scope text: the same domain, but a topic that this bot lacks.
    missing = [name for name in source if name not in names]
    asked += [(chance.choice(source[chance.choice(missing)]), -1) for _ in range(16 * bool(missing))]
    texts, topics = zip(*examples, strict=True)
    matcher = TopicMatcher.fit([*map(terms, texts)], material.encode(texts), topics)
    for (text, topic), vector in zip(asked, material.encode([text for text, _ in asked]), strict=True):
        found, _, evidence = matcher.weigh(text, vector)
        yield evidence, OUT_OF_SCOPE if topic < 0 else RIGHT if found[0] == topic else CONFUSED


def _entry_cases(material: Material, calibrator: Calibrator) -> Iterator[tuple[Array, int]]:
    """`calibrator` is that of the topics, whose verdict is part of the evidence."""
    chance = material.chance
    written, businesses = list(faq_examples.written()), list(faq_examples.businesses(material.sources))
    faqs = written * 8 + chance.sample(businesses, 100)
    faqs += [faq_examples.of_intents(intents, chance) for intents in (material.clinc, material.banking) * 35]
    for faq in tqdm(chance.sample(faqs, len(faqs)), "Simulating FAQs"):
        entries, asked = faq_examples.simulated(faq, chance, 70)
        asked += [(text, -1) for text in material.strangers(16) + chance.sample(material.chat, 4)]
        texts, topics = zip(*((t, at) for at, e in enumerate(entries) for t in matched_examples(e)), strict=True)
        matcher = TopicMatcher.fit([*map(terms, texts)], material.encode(texts), topics)
        for (text, wanted), vector in zip(asked, material.encode([text for text, _ in asked]), strict=True):
            if (match := matcher(text, vector, calibrator)).topics:
                best = entries[match.topics[0]]
                yield near_misses.evidence(match, text, best.questions, best.answer), int(wanted < 0)


def _passage_cases(material: Material) -> Iterator[tuple[Array, int]]:
    chance = material.chance
    bots = []
    for first in range(0, 6, 2):
        paragraphs = [
            (a["title"].replace("_", " "), p) for a in material.articles[first : first + 2] for p in a["paragraphs"]
        ]
        questions = [item["question"] for _, p in paragraphs for item in p["qas"] if not item["is_impossible"]]
        bots.append(([Passage(file="", title=title, text=p["context"]) for title, p in paragraphs], questions))
    for business in chance.sample(material.businesses, 40):
        bodies = [doc["body"] for doc in business["docs"].values()]
        passages = [Passage(file="", title="", text=" ".join(bodies[at : at + 4])) for at in range(0, len(bodies), 4)]
        bots.append((passages, [doc["title"] for doc in business["docs"].values()]))
    for passages, questions in bots:
        index = PassageIndex.fit(passages, material.encode)
        asked = [(text, 0) for text in questions] + [(text, 1) for text in material.strangers(len(questions))]
        for (text, label), vector in zip(asked, material.encode([text for text, _ in asked]), strict=True):
            if stems(text):
                yield index.weigh(text, vector)[0][1], label


def _small_talk_cases(material: Material) -> Cases:
    """Conversation, against requests and questions of fact."""
    chance = material.chance
    said = [
        s.text
        for turns in chat_examples.persona_turns(material.sources)
        for turn in turns[:10]
        for s in sentences(turn)
    ]
    talk = material.chat + chance.sample([text for text in said if not text.endswith("?") and "[" not in text], 1500)
    talk += [
        example.prompt.rpartition("User: ")[2].removesuffix(" Assistant:")
        for example in chat_examples.model_written(chance, 1500)
    ]
    talk += [text for name in _CLINC_SMALL_TALK for text in material.clinc[name][:30]]
    other = [text for name, texts in material.clinc.items() if name not in _CLINC_SMALL_TALK for text in texts[:25]]
    other += [text for texts in material.banking.values() for text in texts[:12]]
    other += material.unrelated * 3 + material.trivia + material.business_questions + material.gibberish
    return list(zip(material.encode(talk + other), [0] * len(talk) + [1] * len(other), strict=True))


def _fitted(cases: Cases, hidden: int, penalty: float) -> tuple[Calibrator, float]:
    """The calibrator, and its log loss on the last tenth of the cases."""
    evidence, labels = np.stack([row for row, _ in cases]), np.array([label for _, label in cases])
    mean, spread, cut = evidence.mean(axis=0), evidence.std(axis=0) + 1e-3, len(cases) * 9 // 10
    network = MLPClassifier((hidden,), "tanh", alpha=penalty, learning_rate_init=3e-3, max_iter=300, random_state=0)
    network.fit((evidence[:cut] - mean) / spread, labels[:cut])
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    if second.shape[1] == 1:  # two classes come as one logit
        second, second_bias = np.pad(second, ((0, 0), (1, 0))), np.pad(second_bias, (1, 0))
    calibrator = Calibrator(first / spread[:, None], first_bias - mean / spread @ first, second, second_bias)
    return calibrator, log_loss(labels[cut:], [calibrator(row.astype(float)) for row in evidence[cut:]])


def build(sources: Sources, out: Path) -> str:
    material = Material(sources, random.Random(0))
    material.encode(
        [text for topics in (material.clinc, material.banking) for texts in topics.values() for text in texts]
    )
    topics = [case for _ in tqdm(range(400), "Simulating bots") for case in _topic_cases(material)]
    passages, small_talk = list(_passage_cases(material)), _small_talk_cases(material)
    material.chance.shuffle(passages)
    material.chance.shuffle(small_talk)
    fitted = {
        "topics": _fitted(topics, 16, 0.01),
        "passages": _fitted(passages, 4, 0.1),
        "small_talk": _fitted(small_talk, 32, 0.5),
    }
    fitted["entries"] = _fitted(list(_entry_cases(material, fitted["topics"][0])), 12, 0.3)
    arrays = {f"{name}.{part}": a.astype(np.float32) for name, (c, _) in fitted.items() for part, a in c.layers.items()}
    weights.save(out, "calibration", arrays, encoder=STOCK_ENCODER)
    return "held-out log loss: " + ", ".join(f"{name} {loss:.3f}" for name, (_, loss) in fitted.items())
