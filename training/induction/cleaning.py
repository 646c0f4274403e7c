"""Raw text to sentences of words."""

import html
import unicodedata
from collections.abc import Iterator

import regex

from nlu.tokens import EMAIL, URL, sentences, tokenize
from training.induction.options import Options
from training.induction.ull import Words

_MARKUP = regex.compile(
    r"(?is)<(script|style)\b.{0,20000}?</\1>|<!--.{0,5000}?-->|</?[a-z][a-z\d]*(?:\s[^<>]{0,500})?/?>|(?m:^[ \t]*(?:#+|>+|[-*+])[ \t])"
    r"|\]\([^()\s]{1,500}\)|!?\[(?=[^\[\]]{1,200}\]\()|\*+|`+|(?<!\w)_+|_+(?!\w)"
)
_BLOCK = regex.compile(r"(?i)<(?:br|/p|/div|/li|/h\d|/t[dh]|/title)\b")
_INVISIBLE = regex.compile(r"[\p{C}--[\n\t]]", regex.V1)
_SYMBOLS = regex.compile(r"[[\p{So}\p{Sk}\p{Sm}\ufe0f\\]--[+=]]", regex.V1)
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Thai}]")
_PLAIN = str.maketrans("‘’“”", "''\"\"")
_SPACED_PUNCTUATION = regex.compile(r"\s[.,!?;](?:\s|$)")
_VALUES = {"@web": regex.compile(URL), "@email": regex.compile(EMAIL), "@number": regex.compile(r"\d[\d.,:/-]*")}


def clean(text: str, options: Options) -> list[Words]:
    """Words keep their spelling. `key` gives the form that is learned."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).translate(_PLAIN)
    if options.strip_markup:
        text = html.unescape(_MARKUP.sub("", _BLOCK.sub(r"\n\g<0>", text)))
    if options.symbols == "drop":
        text = _SYMBOLS.sub(" ", text)
    found = []
    for line in text.split("\n"):
        # A line with spaces around its punctuation has been made one sentence already.
        whole = not options.split_lines or _SPACED_PUNCTUATION.search(line)
        for sentence in [line] if whole else [span.text for span in sentences(line)]:
            found.append(tuple(word for chunk in sentence.split() for word in _words(chunk, options)))
    return [words for words in found if words]


def _words(chunk: str, options: Options) -> Iterator[str]:
    """Punctuation comes off the ends only, so "don't" and a separate "'s" stay as they were written."""
    if _UNSPACED.search(chunk):
        yield from (token.text for token in tokenize(chunk) if token.text.isalnum() or options.punctuation != "drop")
        return
    if chunk.isalpha() or options.punctuation == "keep":
        yield chunk
        return
    tokens = tokenize(chunk)
    inner = [token for token in tokens if any(map(str.isalnum, token.text))]
    start, end = (inner[0].start, inner[-1].end) if inner else (0, 0)
    start -= chunk.lower().startswith("'") and chunk[start:end].lower() in ("s", "m", "d", "re", "ve", "ll", "em")
    keeps = options.punctuation == "split"
    yield from (token.text for token in tokens if token.end <= start and keeps)
    yield from filter(None, [chunk[start:end]])
    yield from (token.text for token in tokens if token.start >= end and keeps)


def key(word: str, options: Options) -> str:
    if options.mask_values and not word.isalpha():
        word = next((name for name, pattern in _VALUES.items() if pattern.fullmatch(word)), word)
    word = word.replace('"', "'") if len(word) > 1 else word  # a dictionary cannot quote it
    return word.lower() if options.lower_case else word
