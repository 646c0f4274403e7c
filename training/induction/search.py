"""An evolutionary search over the options. It never sees a reference parse."""

import random
from collections.abc import Sequence
from dataclasses import fields, replace

from tqdm import tqdm

from training.induction.corpora import keyed
from training.induction.options import Options
from training.induction.pipeline import learn
from training.induction.scoring import parse_ability
from training.induction.spanning import body
from training.induction.ull import Parse

POPULATION = 8
MOST_SENTENCES, MOST_HELD_OUT, LONGEST = 5000, 200, 15
GENES = {option.name: option.metadata["tries"] for option in fields(Options) if option.metadata["tries"]}


def fitness(corpus: Sequence[Parse], options: Options) -> float:
    """Parse-ability on held-out sentences, less that on the same words shuffled: accepting everything scores 0."""
    chance, distinct = random.Random(options.seed), list(dict.fromkeys(corpus))
    chance.shuffle(distinct)
    count = min(MOST_HELD_OUT, max(1, len(distinct) // 5))
    held_out = [words[:LONGEST] for words in keyed(distinct[:count], options)]
    shuffled = [(*chance.sample(body(w), len(body(w))), *w[len(body(w)) :]) for w in held_out]
    parses = learn(distinct[count:MOST_SENTENCES] or distinct, options).parse(held_out + shuffled, hybrid=False)
    return parse_ability(parses[:count]) - parse_ability(parses[count:])


def search(corpus: Sequence[Parse], start: Options, generations: int) -> tuple[Options, float]:
    """The fittest options, which are `start` unless others beat it."""
    chance, scores = random.Random(start.seed), {start: fitness(corpus, start)}
    with tqdm(desc="Searching", total=generations * POPULATION, unit="grammar", delay=2) as bar:
        for _ in range(generations):
            parents = sorted(scores, key=lambda options: -scores[options])[: POPULATION // 2]
            for _ in range(POPULATION):
                couple = chance.choices(parents, k=2)
                genes = {name: getattr(chance.choice(couple), name) for name in GENES}
                genes |= {name: chance.choice(GENES[name]) for name in chance.sample(list(GENES), 2)}
                if (child := replace(start, **genes)) not in scores:
                    scores[child] = fitness(corpus, child)
                bar.set_postfix(best=f"{max(scores.values()):.3f}", refresh=False)
                bar.update()
    best = max(scores, key=scores.__getitem__)
    return best, scores[best]
