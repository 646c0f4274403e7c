"""Reading a corpus, and the forms of its words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from models.errors import ChinwagError
from models.text import read_text
from training.induction import ull
from training.induction.cleaning import clean, key
from training.induction.options import Options
from training.induction.ull import Parse, Words

MAX_BYTES = 50_000_000


def read_corpus(path: Path, options: Options) -> list[Parse]:
    """A file, or a folder of them. Raw sentences have no links."""
    files = sorted(file for file in path.rglob("[!.]*") if file.is_file()) if path.is_dir() else [path]
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise ChinwagError(f"{path} is larger than {MAX_BYTES // 10**6} MB. Learn from a part, then use --extend.")
    found = []
    for file in files:
        text = read_text(file)
        found += ull.read_parses(text, str(file)) if ull.has_parses(text) else unparsed(clean(text, options))
    if not any(len(parse.words) > 1 for parse in found):
        raise ChinwagError(f"{path} has no sentence of two or more words. Give text, or parses in the .ull format.")
    return found


def unparsed(sentences: Sequence[Words]) -> list[Parse]:
    return [Parse(words, frozenset()) for words in sentences]


def keyed(corpus: Sequence[Parse], options: Options) -> list[Words]:
    keys = {word: key(word, options) for word in {word for parse in corpus for word in parse.words}}
    return [tuple(map(keys.__getitem__, parse.words)) for parse in corpus]


def spellings(corpus: Sequence[Parse], options: Options, more: Iterable[str]) -> dict[str, list[str]]:
    """Each learned word's other forms in letter case, but for the capital that only opens a sentence."""
    written = {word for words, _ in corpus for at, word in enumerate(words) if at or not word[1:].islower()}
    found = defaultdict(list)
    for word in sorted(written.union(more)):
        if word != (learned := key(word, options)) == word.lower():
            found[learned].append(word)
    return found


def respelled(parses: Sequence[Parse], corpus: Sequence[Parse]) -> list[Parse]:
    """With the words as the corpus wrote them."""
    return [Parse(own.words, parse.links) for parse, own in zip(parses, corpus, strict=True)]
