"""Link Grammar dictionaries: writing a folder that `link-parser` loads, and reading one."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, NoReturn

from models.errors import ChinwagError
from training.induction.ull import Words

LEFT_WALL = "LEFT-WALL"
FILE = "4.0.dict"
MAX_DEPTH, MAX_DISJUNCTS = 40, 200_000
Disjunct = tuple[Words, Words]  # the connectors to the left and to the right, nearest first
Disjuncts = dict[Disjunct, float]  # each with its cost
_TOKEN = re.compile(r'%.*|(?P<token>"\S+?"(?=[\s:]|$)|[:;&(){}\[\]]|[^\s:;&(){}\[\]%]+)')
_CONNECTOR = re.compile(r"(@?)[hd]?([A-Z_][A-Z_\d]*[a-z\d*]*)([+-])")
_SUBSCRIPT = re.compile(r"(?<=.)\.([^\W\d][^.]*)$")
_SENSE = re.compile(r"(?<=.)@([a-z])$")
_HEAD = "<dictionary-version-number>: V5v12v0+;\n<dictionary-locale>: EN4us+;\n<UNKNOWN-WORD>: XXX+;\n"
# What `link-parser` needs to see words as the cleaner did.
_AFFIXES = {"RPUNC": '.,?!;:)"', "LPUNC": '("'}
_PATTERNS = {"@number": "/^[0-9][0-9.,:\\/-]*$/", "@email": "/^[^@]+@.+[.].+$/", "@web": "/^(https?:|www[.])/"}


class Entry(NamedTuple):
    name: str
    words: list[str]  # a sense as in `saw@a`
    disjuncts: Disjuncts


@dataclass(frozen=True)
class Dictionary:
    entries: list[Entry]

    @property
    def words(self) -> set[str]:
        return {word for entry in self.entries for word in entry.words}

    def with_spellings(self, spellings: Mapping[str, Sequence[str]]) -> "Dictionary":
        """`link-parser` minds letter case, so "I" and "Ann" need to stand beside "i" and "ann"."""

        def forms(word: str) -> list[str]:
            plain = _SENSE.sub("", word)
            return [word, *(other + word.removeprefix(plain) for other in spellings.get(plain, ()))]

        return Dictionary([e._replace(words=[form for word in e.words for form in forms(word)]) for e in self.entries])

    def write(self, folder: Path) -> None:
        parts = [_HEAD]
        for name, words, disjuncts in self.entries:
            ways = (
                f"[{' & '.join([*(f'{c}-' for c in left), *(f'{c}+' for c in right)])}]{cost:.3f}"
                for (left, right), cost in disjuncts.items()
            )
            parts.append(f"% {name}\n{' '.join(map(_spelled, words))}:\n  " + "\n  or ".join(ways) + ";\n")
        used = self.words
        patterns = "".join(f"{_spelled(word)}: {pattern}\n" for word, pattern in _PATTERNS.items() if word in used)
        affixes = "".join(f"{_spelled(c)}: {side}+;\n" for side, marks in _AFFIXES.items() for c in marks if c in used)
        files = {FILE: "\n".join(parts), "4.0.affix": affixes, "4.0.regex": patterns}
        files |= dict.fromkeys(["4.0.knowledge", "4.0.constituent-knowledge"], "STARTING_LINK_TYPE_TABLE:\n")
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")

    @classmethod
    def read(cls, text: str, file: str) -> "Dictionary":
        entries = list(_Reader(text, file).entries())
        if not entries:
            raise ChinwagError(f"{file} has no entries. Name a folder that `chinwag grammar learn` wrote.")
        if not any(LEFT_WALL in entry.words for entry in entries):
            entries.append(Entry("", [LEFT_WALL], {}))
        return cls(_with_exact_labels(entries, file))


def _spelled(word: str) -> str:
    """A sense is a subscript. A word with a full stop in it gets one too, or its own ending would be taken for it."""
    if word == LEFT_WALL:
        return word
    if word in _PATTERNS:
        return f"<{word[1:].upper()}>"
    word = _SENSE.sub(r".\1", word) if _SENSE.search(word) else word + ".x" * ("." in word.strip("."))
    return f'"{word}"'


def _word(token: str) -> str:
    if (masked := f"@{token[1:-1].lower()}") in _PATTERNS and token[0] == "<":
        return masked
    return _SUBSCRIPT.sub("", token[1:-1] if token[0] == '"' == token[-1] else token)


class _Reader:
    """Entries with `&`, `or`, brackets, options, costs and macros. `@X+` may link up to three times."""

    def __init__(self, text: str, file: str) -> None:
        self._file, self._at = file, 0
        self._macros: dict[str, Disjuncts] = {}
        self._tokens = [
            (found["token"], number)
            for number, line in enumerate(text.split("\n"), 1)
            if not line.startswith("#define")
            for found in _TOKEN.finditer(line)
            if found["token"]
        ]

    def _fail(self, cause: str) -> NoReturn:
        raise ChinwagError(f"{self._file}, line {self._tokens[min(self._at, len(self._tokens) - 1)][1]}: {cause}.")

    def _peek(self) -> str:
        return self._tokens[self._at][0] if self._at < len(self._tokens) else ""

    def _take(self, *wanted: str) -> bool:
        self._at += (found := self._peek() in wanted)
        return found

    def entries(self) -> Iterator[Entry]:
        while self._peek():
            names = []
            while not self._take(":"):
                if self._peek() in ("", ";", "&", "(", "{", "[") or self._peek().startswith(("#include", "/")):
                    self._fail("expected words and a colon, as in `cat dog: D- & S+;`")
                names.append(self._peek())
                self._at += 1
            disjuncts = self._either(0)
            if not self._take(";"):
                self._fail("expected `&`, `or`, or a semicolon to end the entry")
            self._macros.update((name, disjuncts) for name in names if name[0] == "<")
            yield Entry("", [_word(name) for name in names], disjuncts)

    def _either(self, depth: int) -> Disjuncts:
        found: Disjuncts = {}
        while True:
            for disjunct, cost in self._both(depth).items():
                found[disjunct] = min(cost, found.get(disjunct, cost))
            if not self._take("or", "|"):
                return found

    def _both(self, depth: int) -> Disjuncts:
        found = self._part(depth)
        while self._take("&", "and"):
            more = self._part(depth)
            if len(found) * len(more) > MAX_DISJUNCTS or max(len(a) + len(b) for a, b in found) > 250:
                self._fail(f"the entry has more than {MAX_DISJUNCTS:,} ways to link, or more than 250 links")
            found = {(a + c, b + d): x + y for (a, b), x in found.items() for (c, d), y in more.items()}
        return found

    def _part(self, depth: int) -> Disjuncts:
        token = self._peek()
        if connector := _CONNECTOR.fullmatch(token):
            self._at += 1
            runs = [(connector[2],) * times for times in range(1, 4 if connector[1] else 2)]
            return {(run, ()) if connector[3] == "-" else ((), run): 0 for run in runs}
        if token in self._macros:
            self._at += 1
            return self._macros[token]
        if not (closing := {"(": ")", "{": "}", "[": "]"}.get(token)):
            self._fail(f"expected a connector such as S+, not {token[:30]!r}")
        if depth >= MAX_DEPTH:
            self._fail(f"brackets are nested more than {MAX_DEPTH} deep")
        self._at += 1
        found: Disjuncts = {((), ()): 0.0} if self._peek() == closing else self._either(depth + 1)
        if not self._take(closing):
            self._fail(f"expected {closing}")
        if token != "[":
            return {**found, ((), ()): 0} if token == "{" else found
        extra = 1.0
        if re.fullmatch(r"-?[0-9]{0,6}\.?[0-9]{1,9}", self._peek()):
            extra, self._at = float(self._peek()), self._at + 1
        return {disjunct: cost + extra for disjunct, cost in found.items()}


def _with_exact_labels(entries: list[Entry], file: str) -> list[Entry]:
    """S- matches Sa+ and Sb+. It is replaced by each of them, so that the parser need only compare labels."""
    offered: dict[str, set[str]] = {}
    for label in {label for entry in entries for _, right in entry.disjuncts for label in right}:
        offered.setdefault(re.split("[a-z*]", label)[0], set()).add(label)

    def mates(label: str) -> list[str]:
        rivals = sorted(offered.get(re.split("[a-z*]", label)[0], ()))
        return [o for o in rivals if all(a == b or "*" in (a, b) for a, b in zip_longest(o, label, fillvalue="*"))]

    exact = []
    for entry in entries:
        found: Disjuncts = {}
        for (left, right), cost in entry.disjuncts.items():
            ways: list[Words] = [()]
            for label in left:
                ways = [(*way, mate) for mate in mates(label) for way in ways]
                if len(found) + len(ways) > MAX_DISJUNCTS:
                    raise ChinwagError(f"{file}: {entry.words[:1]} has more than {MAX_DISJUNCTS:,} ways to link.")
            found.update(((way, right), cost) for way in ways)
        exact.append(entry._replace(disjuncts=found))
    return exact
