"""The language identifier."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import langcodes
import numpy as np
import wordfreq
from tqdm import tqdm

from models.naive_bayes import NaiveBayes
from models.weights import Array
from nlu.language import BITS, LanguageIdentifier, features, letters
from training.recipes.sources import Sources

Weighted = list[tuple[str, float]]
_CODES = {"cmn": "zh", "lvs": "lv", "pes": "fa", "swh": "sw", "zsm": "ms", "tgl": "tl"}
_WORDFREQ_CODES = {"hr": "sh", "sr-Latn": "sh", "tl": "fil"}
_SERBIAN_LATIN = str.maketrans(
    dict(
        zip(
            "абвгдђежзијклљмнњопрстћуфхцчџш",
            "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š".split(),
            strict=True,
        )
    )
)
_PRIORS = {"en": 12, **dict.fromkeys("es fr de pt it ru zh ar nl ja".split(), 2)}
# Model-written: what people open and close a chat with, which written corpora under-count.
_CHAT = {
    "en": "hi|hello|hey|hiya|thanks|thank you|thx|bye|yes|yeah|yep|nope|please|sorry|help|sure|cancel|cheers",
    "es": "hola|gracias|adiós|adios|sí|vale|buenas|por favor|ayuda|claro",
    "fr": "bonjour|salut|merci|oui|bonsoir|au revoir|d'accord|coucou",
    "de": "hallo|danke|tschüss|nein|bitte|guten tag|moin|hilfe",
    "it": "ciao|grazie|buongiorno|salve|prego|aiuto",
    "pt": "olá|oi|obrigado|obrigada|tchau|sim|não|bom dia",
    "nl": "hoi|bedankt|dankjewel|doei|goedemorgen",
    "pl": "cześć|dziękuję|dzięki",
    "sv": "hej|tack|hejsan",
    "tr": "merhaba|selam|teşekkürler",
    "ru": "привет|спасибо|здравствуйте|да|нет|пока",
    "zh": "你好|谢谢|再见",
}
# How many features a word list and the chat phrases count as.
_WORD_LIST, _PHRASES = 400_000, 25_000
SMOOTHING = 0.05


def tatoeba(sources: Sources, held_out: bool) -> Iterator[tuple[str, str]]:
    """Code and line. Every fifth line is held out."""
    for path in sources.paths("langid/tatoeba/*"):
        code = _CODES.get(path.suffix[1:]) or langcodes.standardize_tag(path.suffix[1:])
        for index, line in enumerate(path.read_text("utf-8").splitlines()):
            if (index % 5 == 0) == held_out:
                yield code, line


def word_pairs(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """From each line, the first two neighbouring words that have ten letters between them."""
    pairs = []
    for code, line in lines:
        found = (pair for pair in itertools.pairwise(letters(line)) if len("".join(pair)) >= 10)
        pairs += [(code, " ".join(pair)) for pair in itertools.islice(found, 1)]
    return pairs


def accuracy(identify: Callable[[str], str], lines: list[tuple[str, str]]) -> float:
    return sum(identify(line) == code for code, line in lines) / len(lines)


def _counts(weighted: Weighted, total: float | None = None) -> Array:
    found = [(features(words), weight) for text, weight in weighted if (words := letters(text))]
    if not found:
        return np.zeros(1 << BITS)
    each = np.repeat([weight for _, weight in found], [len(indices) for indices, _ in found])
    counts: Array = np.bincount(np.concatenate([indices for indices, _ in found]), each, 1 << BITS)
    return counts * (total / each.sum() if total else 1)


def language_counts(code: str, lines: Weighted) -> Array:
    counts = _counts(lines) + _counts([(phrase, 1) for phrase in _CHAT.get(code, "").split("|")], _PHRASES)
    listed = _WORDFREQ_CODES.get(code, code)
    if listed in wordfreq.available_languages():
        frequent = itertools.islice(wordfreq.get_frequency_dict(listed).items(), 30_000)
        # Word lists for other scripts are full of English loans.
        latin = sum(line[:1] < "ɐ" for line, _ in lines) > len(lines) / 4
        counts += _counts([(word, share**0.8) for word, share in frequent if latin or not word.isascii()], _WORD_LIST)
    return counts


def training_lines(sources: Sources) -> dict[str, Weighted]:
    lines: dict[str, Weighted] = defaultdict(list)
    for code, line in tatoeba(sources, held_out=False):
        lines[code].append((line, 3))  # closer to chat than the read-aloud sentences below
    for path in sources.paths("langid/common-voice/*"):
        lines[path.parent.name.split("-")[0]] += [(line, 0.5) for line in path.read_text("utf-8").splitlines()]
    # Serbian has two alphabets, and one model of both would lose to Croatian's.
    lines["sr-Latn"] = [(line.lower().translate(_SERBIAN_LATIN), weight) for line, weight in lines["sr"]]
    lines["sr"] = [(line, weight) for line, weight in lines["sr"] if line.translate(_SERBIAN_LATIN) != line]
    return dict(sorted(lines.items()))


def build(sources: Sources, out: Path) -> str:
    lines = training_lines(sources)
    counts = (language_counts(code, own) for code, own in tqdm(lines.items(), "Counting", unit="language"))
    phrases = {phrase: code for code, listed in _CHAT.items() for phrase in listed.split("|")}
    NaiveBayes.fit(list(lines), counts, SMOOTHING, [_PRIORS.get(code, 1) for code in lines]).save(out, phrases=phrases)
    identifier, test = LanguageIdentifier(out), list(tatoeba(sources, held_out=True))
    on_lines, on_pairs = (accuracy(lambda text: identifier(text).code, data) for data in (test, word_pairs(test)))
    return f"{len(set(identifier.codes))} languages; {on_lines:.1%} of held-out Tatoeba lines, {on_pairs:.1%} of word pairs"
