"""The calibrators for topics and for the judge, fitted on simulated and held-out bots.

Only training and validation splits are read.
"""

import functools
import random
import string
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from tqdm import tqdm

from bot.answers.generators import stock_network
from bot.content.settings import GeneratorSettings
from bot.retrieval import judge
from models import weights
from models.calibration import Calibrator
from models.encoder import STOCK_ENCODER
from models.pairs import pair_model
from models.weights import Array
from nlu.intents import TopicMatcher, terms
from training.recipes import chat_examples, public_subjects, thresholds
from training.recipes.sources import Sources
from training.recipes.subjects import features_of

RIGHT, CONFUSED, OUT_OF_SCOPE = range(3)


class Material:
    def __init__(self, sources: Sources, chance: random.Random) -> None:
        self.sources, self.chance = sources, chance
        self.encode = features_of(STOCK_ENCODER).vectors
        self.clinc, self.banking = public_subjects.clinc(sources), public_subjects.banking(sources)
        self.trivia = [item["question_text"] for item in sources.json_lines("qa/qed/qed-dev.jsonlines")]
        self.unrelated = public_subjects.strangers(sources)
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

    def strangers(self, count: int) -> list[str]:
        pools = [self.unrelated] * 6 + [self.trivia, self.chat, self.gibberish]
        return [self.chance.choice(self.chance.choice(pools)) for _ in range(count)]

    @functools.cached_property
    def paraphrased_faq(self) -> public_subjects.Intents:
        """A question, the question with its answer as a bot holds it, and then rewordings."""
        groups: dict[str, list[str]] = defaultdict(list)
        for item in self.sources.json("qa/selqa/ass/selqa-ass-dev.json"):
            groups[item["candidates"][item["answers"][0]]].append(item["question"])
        return {a: [qs[0], f"{qs[0]} {a}", *qs[1:]] for a, qs in groups.items() if len(qs) > 1}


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
        found, _, _, evidence = matcher.weigh(text, vector)
        yield evidence, OUT_OF_SCOPE if topic < 0 else RIGHT if found[0] == topic else CONFUSED


def _fitted(cases: thresholds.Cases, hidden: int, penalty: float) -> Calibrator:
    evidence, labels = np.stack([row for row, _ in cases]).astype(float), np.array([label for _, label in cases])
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0) + 1e-3
    network = MLPClassifier((hidden,), "tanh", alpha=penalty, learning_rate_init=3e-3, max_iter=300, random_state=0)
    network.fit((evidence - mean) / spread, labels)
    (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
    if second.shape[1] == 1:  # two classes come as one logit
        second, second_bias = np.pad(second, ((0, 0), (1, 0))), np.pad(second_bias, (1, 0))
    return Calibrator(first / spread[:, None], first_bias - mean / spread @ first, second, second_bias)


def build(sources: Sources, out: Path) -> str:
    """The judge's calibrators read that of the topics, so it is saved first."""
    material = Material(sources, random.Random(0))
    topics = [case for _ in tqdm(range(400), "Simulating bots") for case in _topic_cases(material)]
    _save({"topics": _fitted(topics, 16, 0.01)}, out)
    return build_judges(sources, out)


def build_judges(sources: Sources, out: Path) -> str:
    chance, network = random.Random(0), stock_network(GeneratorSettings(deadline_seconds=600))
    network.load()
    bots = list(thresholds.held_out_bots(sources, chance))
    english = thresholds.trials([own for own in bots if own[1].language == "en"])
    others = thresholds.trials(thresholds.multilingual(bots, chance))
    prior = _fitted(thresholds.prior_cases([*english, *others, *thresholds.topic_trials(sources)]), 16, 0.05)
    _save({"retriever": prior}, out)
    for reader, trials in ((judge.Judge(False, network), english), (judge.Judge(True, network), others)):
        _save(_judges_calibrators(reader, thresholds.read(trials, prior, reader)), out)
    return "each column gives the shares that are right and wrong at that threshold"


def _judges_calibrators(reader: judge.Judge, hearings: list[thresholds.Hearing]) -> dict[str, Calibrator]:
    """Each is fitted on what the one before leaves in doubt."""
    further: list[tuple[int, thresholds.Scorer]] = [
        (judge.READ_CLOSELY, lambda pairs: judge.scores_of(pair_model(judge.CLOSE_JUDGE).read_each(pairs))),
        (judge.RECONSIDERED, reader.reconsider),
    ]
    fitted, in_hand = {}, hearings
    for name, opinion in zip(reader.calibrators, [None, *further], strict=True):
        in_hand = thresholds.heard_again(in_hand, *opinion) if opinion else in_hand
        fitted[name] = _fitted(thresholds.cases(in_hand), 8, 1.0 if opinion else 0.3)  # less overfits
        for hearing in in_hand:
            hearing.standing = hearing.standing.calibrated(fitted[name])
        print(f"{name}:", thresholds.report(hearings), sep="\n", flush=True)
    return fitted


def _save(calibrators: dict[str, Calibrator], out: Path) -> None:
    arrays = weights.load(out, "calibration")[0] if out.exists() else {}
    for name, calibrator in calibrators.items():
        arrays |= {f"{name}.{part}": array.astype(np.float32) for part, array in calibrator.layers.items()}
    weights.save(out, "calibration", arrays, encoder=STOCK_ENCODER)
