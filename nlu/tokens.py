"""Tokens and sentences, as exact code-point offsets into the text."""

import functools
import threading
from typing import NamedTuple

import regex
import snowballstemmer


class Span(NamedTuple):
    start: int
    end: int
    text: str


_TITLES = "Mr|Mrs|Ms|Mx|Dr|Prof|Rev|Fr|Sr|Jr|St|Mt|Ft|Gen|Col|Maj|Lt|Capt|Sgt|Gov|Sen|Rep|Hon|vs|cf|approx|ca"
_SHORT_FORMS = "etc|al|Inc|Ltd|Co|Corp|Ave|Rd|Dept|Jan|Feb|Aug|Sept?|Oct|Nov|Dec"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}\p{{Katakana}}]]\p{{M}}*"
URL = r"(?i:https?://|www\.)[^\s<>\"]*[^\s<>\".,;:!?)\]'’]"
EMAIL = r"\w(?:[\w.+%-]|(?<=\w)'(?=\w)){0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
_TOKEN = regex.compile(
    rf"""{URL} | {EMAIL}
    | (?:{_TITLES}|{_SHORT_FORMS})\. | (?:\p{{L}}\.){{2,}}
    | \d+(?:[.,:/]\d+)+(?:{_LETTER})*
    | (?i:n['’]t|(?<=\w)['’](?:s|m|d|re|ve|ll))\b               # clitics, as treebanks split them
    | (?:(?!(?i:n['’]t\b)){_LETTER})+
      (?:(?:[-&]|['’](?!(?i:s|m|d|re|ve|ll)\b))(?:{_LETTER})+)*  # pearl-grey, o'clock
    | [\p{{Katakana}}ー]+ | [:;]-?[()DP](?!\w) | \.{{2,}} | -{{2,}}
    | (?=\S)\X                                                   # one grapheme: emoji, 東, punctuation
    """,
    regex.VERBOSE | regex.V1,
)
_SENTENCE_END = regex.compile(
    rf"""(?: (?<!\b(?:{_TITLES}|\p{{Lu}}|e\.g|i\.e|c|v|pp?)|(?:^|\n)\s*\d{{1,2}})\.(?!(?<=\b(?:No|Vol|Fig|Art)\.)\s\d)
           | [!?…؟।] )
         ["'”’)\]]*+ (?:\[[\w ]{{1,20}}\])*+ (?=\s+[^\p{{Ll}}\s])
      | [!?](?=\s) | [。！？]+[」』”]* | \n""",
    regex.VERBOSE | regex.V1,
)
_WORD = regex.compile(rf"[{_UNSPACED}]|[\w--[{_UNSPACED}]]+", regex.V1)


def tokenize(text: str) -> list[Span]:
    return [Span(match.start(), match.end(), match[0]) for match in _TOKEN.finditer(text)]


def sentences(text: str) -> list[Span]:
    found, start = [], 0
    for end in [*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]:
        piece = text[start:end]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            found.append(Span(first, first + len(stripped), stripped))
        start = end
    return found


def words(text: str) -> list[str]:
    """Lower-case runs of letters and digits, for comparing texts."""
    found: list[str] = _WORD.findall(text.casefold())
    return found


def plain(text: str) -> str:
    """The same for texts that differ only in case, punctuation and spacing."""
    return " ".join(words(text.replace("'", "").replace("’", ""))) or text.strip()


FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being but by can could d did do
    does doing for from had has have he her here hers him his how i if in into is it its just ll m
    many may me might much must my of on one or our ours please re s shall she should so some t than
    that the their them then there these they this those to us ve was we were what when where which
    who whom whose why will with would you your yours""".split()
)


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


_STEMMER = snowballstemmer.stemmer("english")
_STEMMER_LOCK = threading.Lock()  # the stemmer keeps state between calls


@functools.lru_cache(50_000)
def stem(word: str) -> str:
    with _STEMMER_LOCK:
        return str(_STEMMER.stemWord(word))


def stems(text: str) -> list[str]:
    """The stems of the content words."""
    return [stem(word) for word in content_words(text)]
