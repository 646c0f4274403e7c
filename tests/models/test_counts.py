import random

import numpy as np
import pytest

from models.clusters import Clusters
from models.naive_bayes import TextClassifier
from models.ngram import STOP, NgramModel, split
from models.tfidf import TfIdf, term_ids

TEXTS = ["the cat sat on the mat.", "the cat ate the fish.", "a dog sat on the rug."]


@pytest.mark.parametrize("history", ["", "the cat", "sat on the", "words never seen"])
def test_kneser_ney_probabilities_sum_to_one(history):
    model, vocabulary = NgramModel.of_texts(TEXTS), {word for text in TEXTS for word in split(text)}
    assert sum(model.probability(word, split(history)) for word in [*vocabulary, STOP, "unknown"]) == pytest.approx(1)


def test_a_word_seen_in_many_contexts_outranks_a_commoner_one_seen_in_one():
    model = NgramModel.of_texts(["san francisco"] * 9 + ["red glasses", "my glasses", "new glasses"], order=2)
    assert model.probability(" glasses", [" reading"]) > model.probability(" francisco", [" reading"])


def test_prediction_sampling_and_perplexity():
    model = NgramModel.of_texts(TEXTS)
    assert model.predict(split("sat on"))[0][0] == " the"
    assert model.complete("a dog", 2).text == "a dog sat on"
    assert all(model.sample(random.Random(seed))[-1] == "." for seed in range(20))
    assert model.perplexity([split(TEXTS[0])]) < model.perplexity([split("mat the on sat cat the.")]) / 3


def test_naive_bayes_classifies_text_and_smooths_unseen_words():
    classifier = TextClassifier.fit(
        [text.split() for text in ["red apple", "green apple", "fast car"]], ["fruit", "fruit", "car"]
    )
    assert classifier.predict(["apple", "zebra"]) == "fruit"
    assert classifier.predict(["red", "fast", "car"]) == "car"


def test_tfidf_favours_rare_terms():
    matrix = TfIdf.fit([term_ids(text.split()) for text in ["the cat", "the dog", "the the bird"]])
    assert matrix.scores(term_ids(["the", "dog"])).argmax() == 1
    assert (matrix.sketches() @ matrix.sketch(term_ids(["cat"]))).argmax() == 0
    assert not matrix.scores(term_ids(["zebra"])).any()


def test_a_clustered_search_finds_what_an_exact_one_does():
    chance = np.random.default_rng(0)
    vectors = (chance.normal(size=(300, 32)).repeat(80, axis=0) + 0.2 * chance.normal(size=(24_000, 32))).astype(
        np.float32
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    clusters, order = Clusters.fit(vectors)
    assert len(clusters.centres) > 1
    for query in vectors[::1000]:
        assert set(order[clusters.nearest(vectors[order], query, 5)[0]]) == set(np.argsort(vectors @ query)[-5:])
