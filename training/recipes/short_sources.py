"""The short sources in written/answers/, each as a subject of its own."""

import zlib
from collections.abc import Iterator

from bot.content.material import Content, FaqEntry
from bot.content.passages import Part, Passage
from nlu.tokens import sentences
from training.recipes.subjects import WRITTEN, Asked, Subject, fields_of

NAME = "short source"
_HELD_OUT_EVERY = 12


def _passage(title: str, text: str) -> Passage:
    page, *headings = title.split(" > ")
    parts = [
        Part("prose", block, sentence.text, "", at == 0)
        for block, line in enumerate(text.replace("; ", ", ").split(" // "))
        for at, sentence in enumerate(sentences(line))
    ]
    return Passage(file=page, page=page, headings=tuple(headings), parts=parts)


def subjects() -> Iterator[Subject]:
    for path in sorted(WRITTEN.glob("answers/*.txt")):
        for block in path.read_text("utf-8").strip().split("\n\n"):
            (mark, title, text), *lines = fields_of(block)
            content = Content()
            if mark == "@ faq":
                content.faq = [FaqEntry(questions=[title], answer=text.replace(" // ", "\n"))]
            else:
                content.passages = [_passage(title, text)]
            source = (content.faq or content.passages)[0]
            asked = [Asked(fields[1], "fact") for fields in lines if fields[0] == "-"]
            for kind, message, direct, reworded, false in (fields for fields in lines if fields[0] != "-"):
                untrue = [own.strip() for own in false.split(";;")]
                asked.append(Asked(message, kind, [(source, 1.0)], direct=direct, reworded=reworded, false=untrue))
            yield Subject(NAME, content, asked, zlib.crc32(text.encode()) % _HELD_OUT_EVERY == 0)
