"""Grammar induction beside the adjacent-words baseline, and word vectors beside gensim."""

import re
from collections.abc import Iterator

import numpy as np
from scipy.stats import spearmanr

from benchmarks.harness import Context, timed
from models import runtime
from models.text import read_text
from models.word_vectors import WordVectors
from nlu.tokens import sentences, words
from training.induction import corpora, pipeline, scoring, ull
from training.induction.options import Options
from training.induction.senses import bare, score_senses, split_senses

CORPORA = {
    "POC-Turtle": "*poc-turtle-parses-gold.txt",
    "POC-English with ambiguous words": "*poc-english_ex-parses-gold.txt",
    "Child-directed speech, clean": "*CDS-LG-English-clean.ull",
    "Gutenberg Children": "*1332-0.txt.ull",
}


def grammars(context: Context) -> None:
    for name, pattern in CORPORA.items():
        references = ull.read_parses(read_text(context.sources.paths(pattern)[0]), name)
        (context.scratch / "raw.txt").write_text("\n".join(" ".join(parse.words) for parse in references), "utf-8")
        corpus = corpora.read_corpus(context.scratch / "raw.txt", Options(split_lines=False, punctuation="keep"))
        learned = pipeline.learn(corpus, Options())
        found = scoring.score(learned.parse([tree.words for tree in learned.trees], hybrid=False), references)
        baseline = scoring.score([ull.adjacent(parse.words) for parse in references], references)
        print(f"{name}: {', '.join(f'{k} {v:.3f}' for k, v in found._asdict().items())}; adjacent F1 {baseline.f1:.3f}")


def senses(context: Context) -> None:
    lines = read_text(context.sources.paths("*EnglishPOC.txt_disamb_gold")[0]).split("\n")
    gold = [tuple(line.split()) for line in lines if line.strip()]
    found = split_senses([tuple(map(bare, line)) for line in gold], Options())
    print("Senses: disambiguation {:.2f}, over-disambiguation {:.2f}".format(*score_senses(found, gold)))


def _passages(context: Context) -> Iterator[str]:
    sources = context.sources
    for article in sources.json("qa/squad2-dev-json/data/dev-v2.0.json")["data"]:
        yield from (paragraph["context"] for paragraph in article["paragraphs"])
    yield from (row["paragraph_text"] for row in sources.json_lines("qa/qed/qed-dev.jsonlines"))
    yield from (" ".join(item["candidates"]) for item in sources.json("qa/selqa/ass/selqa-ass-dev.json"))
    for path in sources.paths("qa/fairytaleqa/*-story.csv"):
        yield from (row["text"] for row in sources.table(str(path.relative_to(sources.folder))))


def growth(context: Context) -> None:
    turns = context.sources.table("dialogue/synthetic-persona-chat/data/Synthetic-Persona-Chat_valid.csv")
    said = [s.text for row in turns for s in sentences(re.sub(r"User \d: ", "", row["Best Generated Conversation"]))]

    def run(count: int) -> None:
        (context.scratch / "raw.txt").write_text("\n".join(said[:count]), "utf-8")
        learned = pipeline.learn(corpora.read_corpus(context.scratch / "raw.txt", Options()), Options())
        learned.parse([tree.words for tree in learned.trees], hybrid=True)

    small, large = (timed(lambda count=count: run(count)) for count in (3000, 30_000))
    print(f"Learning and parsing: 3,000 sentences {small:.1f} s; 30,000 {large:.1f} s; {large / small:.1f}x")


def _quality(context: Context, model: WordVectors) -> str:
    rated = [line.lower().split("\t") for line in context.sources.paths("vectors/*.tsv")[0].read_text().splitlines()]
    rated = [row for row in rated if len(row) == 3 and not row[0].startswith("#")]
    pairs = [(model.index[a], model.index[b], float(s)) for a, b, s in rated if a in model.index and b in model.index]
    rho = spearmanr([model.unit[a] @ model.unit[b] for a, b, _ in pairs], [s for _, _, s in pairs]).statistic
    lines = context.sources.paths("vectors/*questions-words.txt")[0].read_text().lower().splitlines()
    asked = [line.split() for line in lines if not line.startswith(":")]
    known = np.array([[model.index[w] for w in four] for four in asked if all(w in model.index for w in four)])
    cosines = (model.unit[known[:, 1]] + model.unit[known[:, 2]] - model.unit[known[:, 0]]) @ model.unit.T
    np.put_along_axis(cosines, known[:, :3], -np.inf, axis=1)
    return (
        f"WordSim-353 {rho:.3f} on {len(pairs) / len(rated):.0%} of pairs; "
        f"analogies {(cosines.argmax(axis=1) == known[:, 3]).mean():.1%} on {len(known) / len(asked):.0%} of questions"
    )


def vectors(context: Context) -> None:
    from gensim.models import Word2Vec

    text = [words(sentence.text) for passage in dict.fromkeys(_passages(context)) for sentence in sentences(passage)]

    def gensim() -> WordVectors:
        trained = Word2Vec(text, sg=1, workers=runtime.cores()).wv
        return WordVectors(trained.index_to_key, trained.vectors)

    print(f"{(size := sum(map(len, text))):,} words; 100 dimensions, window 5, 5 negatives, 5 epochs")
    for name, train in {"chinwag": lambda: WordVectors.fit(text), "gensim": gensim}.items():
        trained: list[WordVectors] = []
        seconds = timed(lambda: trained.append(train()))  # noqa: B023
        print(f"{name}: {5 * size / seconds:,.0f} words a second; {_quality(context, trained[0])}")


PARTS = (grammars, senses, growth, vectors)
