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

_CODES = {"cmn": "zh", "lvs": "lv", "pes": "fa", "swh": "sw", "zsm": "ms", "tgl": "tl"}
_WORDFREQ_CODES = {"hr": "sh", "tl": "fil"}
_PRIORS = {"en": 12, **dict.fromkeys("es fr de pt it ru zh ar nl ja hi id".split(), 3)}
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
_TOTAL = 1_500_000  # every language is scaled to this many features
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


def _counts(weighted: list[tuple[str, float]], total: float) -> Array:
    found = [(features(words), weight) for text, weight in weighted if (words := letters(text))]
    if not found:
        return np.zeros(1 << BITS)
    each = np.repeat([weight for _, weight in found], [len(indices) for indices, _ in found])
    counts: Array = np.bincount(np.concatenate([indices for indices, _ in found]), each, 1 << BITS) * total / each.sum()
    return counts


def language_counts(code: str, lines: list[str]) -> Array:
    counts = _counts([(line, 1) for line in lines], _TOTAL)
    listed = _WORDFREQ_CODES.get(code, code)
    if listed in wordfreq.available_languages():
        frequent = itertools.islice(wordfreq.get_frequency_dict(listed).items(), 30_000)
        # Word lists for other scripts are full of English loans.
        latin = sum(line.isascii() or line[0] < "ɐ" for line in lines) > len(lines) / 4
        words = [(word, share**0.8) for word, share in frequent if latin or not word.isascii()]
        counts = 0.55 * counts + 0.45 * _counts(words, _TOTAL)
    return counts + _counts([(phrase, 1) for phrase in _CHAT.get(code, "").split("|")], _TOTAL / 30)


def training_lines(sources: Sources) -> dict[str, list[str]]:
    lines = defaultdict(list)
    for code, line in tatoeba(sources, held_out=False):
        lines[code] += [line, line]  # closer to chat than the read-aloud sentences below
    for path in sources.paths("langid/common-voice/*"):
        lines[path.parent.name.split("-")[0]] += path.read_text("utf-8").splitlines()
    return dict(sorted(lines.items()))


def build(sources: Sources, out: Path) -> str:
    lines = training_lines(sources)
    counts = (language_counts(code, own) for code, own in tqdm(lines.items(), "Counting", unit="language"))
    NaiveBayes.fit(list(lines), counts, SMOOTHING, [_PRIORS.get(code, 1) for code in lines]).save(out)
    identifier, test = LanguageIdentifier(out), list(tatoeba(sources, held_out=True))
    on_lines, on_pairs = (accuracy(lambda text: identifier(text).code, data) for data in (test, word_pairs(test)))
    return f"{len(lines)} languages; {on_lines:.1%} of held-out Tatoeba lines, {on_pairs:.1%} of word pairs"
