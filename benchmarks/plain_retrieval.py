"""The plainest stock baseline: BM25 and MiniLM over sections, ten re-ranked, and the best shown whole."""

import itertools
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import Stemmer
from sentence_transformers import CrossEncoder, SentenceTransformer

from bot.content.passages import passages_of
from models.encoder import STOCK_ENCODER
from training.readers import documents

RERANKED = 10


class PlainRetrieval:
    """Its sections come from chinwag's readers, so only the choice of answer is compared."""

    def __init__(self, folder: Path) -> None:
        paths = [path for path in sorted((folder / "docs").rglob("*")) if path.suffix in documents.SUFFIXES]
        passages = [
            p for path in paths for p in passages_of(documents.read_document(path, path.relative_to(folder).as_posix()))
        ]
        groups = itertools.groupby(passages, lambda passage: (passage.file, passage.title))
        self._sections = [(file, title, "\n".join(p.text for p in own)) for (file, title), own in groups]
        self._texts = [f"{title}: {text}" for _, title, text in self._sections]
        self._encoder = SentenceTransformer(STOCK_ENCODER, device="cpu")
        self._reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu", max_length=256)
        self._vectors = self._encoder.encode(self._texts, normalize_embeddings=True)
        self._lexicon = bm25s.BM25()
        self._lexicon.index(self._tokens(self._texts), show_progress=False)

    @staticmethod
    def _tokens(texts: list[str]) -> Any:
        return bm25s.tokenize(texts, stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)

    def _shortlist(self, text: str, vector: Any) -> Any:
        rankings = [self._vectors @ vector, self._lexicon.get_scores(self._tokens([text])[0] or ["the"])]
        fused = sum(1 / (60 + np.argsort(np.argsort(-scores))) for scores in rankings)
        return np.argsort(-fused)[:RERANKED]

    def score_together(self, texts: list[str], batch: int) -> Any:
        """The same work for several questions at once, with pairs of like length in each batch."""
        vectors = self._encoder.encode(texts, normalize_embeddings=True)
        asked = zip(texts, vectors, strict=True)
        pairs = [(text, self._texts[at]) for text, vector in asked for at in self._shortlist(text, vector)]
        return self._reranker.predict(sorted(pairs, key=lambda pair: len(pair[1])), batch_size=batch)

    def say(self, text: str, token: str | None = None) -> dict[str, Any]:
        """A reply in the server's shape. It is sure where the re-ranker's score is above zero."""
        shortlist = self._shortlist(text, self._encoder.encode(text, normalize_embeddings=True))
        scores = self._reranker.predict([(text, self._texts[at]) for at in shortlist])
        file, title, section = self._sections[shortlist[scores.argmax()]]
        citations = [{"file": file, "title": title, "text": section}]
        return {
            "text": section,
            "source": "document",
            "sure": bool(scores.max() > 0),
            "citations": citations,
            "token": None,
        }
