"""How much of a section to show: a fact with its conditions, a whole procedure, or the opening of a long text."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from bot.answers.grounding import overrides_in
from bot.content.passages import Part, Passage, as_markdown
from bot.dialogue.plans import Cite
from bot.dialogue.state import Place
from nlu.tokens import words

# In words.
ENOUGH, MOST = 90, 150
INSTRUCTIONS = 250  # a section this short is shown whole to someone who asks how
LONGEST_PROCEDURE = 400  # a longer one is given in instalments
BARE_INTRODUCTION = 35  # a section this short goes on into its first subsection
NEEDED, WORTH_SAYING = 0.5, 0.3  # the chances from which a table's row, and a sentence, belong in the answer
_FEWEST_ROWS = 3
_REACH = 8  # passages on each side
_POINTS_BACK = set("it its they their them he she his her this that these those otherwise then instead however".split())


class Placed(NamedTuple):
    passage: int
    position: int  # among its passage's parts
    part: Part

    @property
    def address(self) -> tuple[int, int]:
        return self.passage, self.position


Block = list[Placed]


class Excerpt(NamedTuple):
    text: str
    passages: list[int]  # that it is drawn from, the judged one first
    rest: Place | None  # where the page goes on
    is_unfinished: bool = False  # the section, and not only the page, goes on
    is_fact: bool = False  # a sentence could say it
    lacks_context: bool = False  # it is prose from the middle of a section, which needs its heading


def excerpt(passages: Sequence[Passage], cite: Cite) -> Excerpt:
    blocks = _section(passages, cite.passage)
    if not blocks:
        return Excerpt("", [cite.passage], None)
    if not cite.question and blocks[-1][-1].address < (cite.passage, cite.part):
        return Excerpt("", [cite.passage], None)
    needed = _needed(blocks, cite)
    is_fact = _wants_a_fact(passages[cite.passage], blocks, needed, cite)
    shown = _fact(blocks, needed) if is_fact else _rows(blocks, needed, cite) or _long_excerpt(blocks, needed[0], cite)
    text = as_markdown([placed.part for placed in shown])
    rest = _after(passages, shown[-1])
    is_unfinished = rest is not None and passages[rest.passage].shares_section_with(passages[cite.passage])
    drawn_on = list(dict.fromkeys([cite.passage, *(placed.passage for placed in shown)]))
    if rest and not is_fact and _introduces(passages[cite.passage], passages[rest.passage], shown):
        return _with_subsections(passages, Excerpt(text, drawn_on, rest), rest)
    lacks_context = not is_fact and shown[0] != blocks[0][0] and all(own.part.kind != "step" for own in shown)
    return Excerpt(text, drawn_on, rest, is_unfinished and not is_fact, is_fact, lacks_context)


def _with_subsections(passages: Sequence[Passage], found: Excerpt, rest: Place) -> Excerpt:
    """The one at `rest`, and more while there is room: short ones are often the steps of one procedure."""
    parent = passages[rest.passage].headings[:-1]
    while True:
        below = excerpt(passages, Cite(rest.passage))
        text = f"{found.text}\n\n**{passages[rest.passage].heading}**\n\n{below.text}"
        found = Excerpt(text, found.passages + below.passages, below.rest, below.rest is not None)
        if not below.rest or below.rest.part or len(text.split()) >= ENOUGH:
            return found
        rest = below.rest
        following = passages[rest.passage]
        if following.headings[:-1] != parent or following.shares_section_with(passages[rest.passage - 1]):
            return found


def _section(passages: Sequence[Passage], number: int) -> list[Block]:
    first = last = number
    while first > max(0, number - _REACH) and passages[first - 1].shares_section_with(passages[number]):
        first -= 1
    while last < min(len(passages) - 1, number + _REACH) and passages[last + 1].shares_section_with(passages[number]):
        last += 1
    placed = []
    for at in range(first, last + 1):
        unsafe = overrides_in(passages[at].parts)
        placed += [Placed(at, place, part) for place, part in enumerate(passages[at].parts) if place not in unsafe]
    return [list(block) for _, block in itertools.groupby(placed, lambda own: own.part.block)]


def _needed(blocks: list[Block], cite: Cite) -> list[Placed]:
    """The parts that the judge marked, in order; for a bookmark, the part at it."""
    placed = [own for block in blocks for own in block]
    judged = [own for own in placed if own.passage == cite.passage and own.position < len(cite.evidence)]
    if not judged:
        return [next((own for own in placed if own.address >= (cite.passage, cite.part)), placed[-1])]
    likeliest = 0.8 * max(cite.evidence[own.position] for own in judged)  # for where no part is clearly needed
    return [
        own
        for own in judged
        if cite.evidence[own.position] >= min(likeliest, NEEDED if own.part.kind == "row" else WORTH_SAYING)
    ]


def _words(placed: Sequence[Placed]) -> int:
    return sum(len(own.part.text.split()) for own in placed)


def _wants_a_fact(passage: Passage, blocks: list[Block], needed: list[Placed], cite: Cite) -> bool:
    if not cite.question or not cite.is_sure or cite.kind not in ("fact", "yesno"):
        return False
    if max(cite.evidence, default=0) < NEEDED and sum(map(_words, blocks)) <= MOST:  # no part stands out
        return False
    if passage.heading.endswith("?") and sum(map(_words, blocks)) <= ENOUGH:  # the author has answered it already
        return False
    return sum(own.part.kind == "step" for own in needed) < 2


def _announces(block: Block, following: Block) -> bool:
    return block[-1].part.kind == "prose" and (block[-1].part.text.endswith(":") or following[0].part.kind == "code")


def _points_back(placed: Placed) -> bool:
    return not _POINTS_BACK.isdisjoint(words(placed.part.text)[:1])


def _fact(blocks: list[Block], needed: list[Placed]) -> list[Placed]:
    """The marked parts, with what they need to make sense."""
    chosen = set(needed)
    for before, block, after in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        if chosen.isdisjoint(block):
            continue
        for earlier, own in reversed(list(itertools.pairwise(block))):
            if own in chosen and (_points_back(own) or (own.part.kind != "prose" and not own.part.opens_line)):
                chosen.add(earlier)
        if before and block[0].part.kind in ("item", "step", "code") and before[-1].part.kind == "prose":
            chosen.add(before[-1])
        if after and block[-1] in needed and _announces(block, after):
            chosen.update(_fitting(after, MOST))
    return sorted(chosen)


def _rows(blocks: list[Block], needed: list[Placed], cite: Cite) -> list[Placed]:
    """The likeliest rows, where the answer is in a table that is too long to read through."""
    table = next(block for block in blocks if needed[0] in block)
    if not cite.evidence or any(own.part.kind != "row" for own in needed) or _words(table) <= MOST:
        return []
    judged = [own for own in table if own.passage == cite.passage]
    return sorted(sorted(judged, key=lambda own: -cite.evidence[own.position])[: max(len(needed), _FEWEST_ROWS)])


def _long_excerpt(blocks: list[Block], focus: Placed, cite: Cite) -> list[Placed]:
    """From the block that matters on. A procedure is never cut."""
    at = next(at for at, block in enumerate(blocks) if focus in block)
    if not cite.question:
        blocks = [blocks[at][blocks[at].index(focus) :], *blocks[at + 1 :]]
    elif sum(map(_words, blocks)) > _longest_whole(blocks, cite):
        blocks = blocks[_opening_block(blocks, at, cite) :]
    else:
        return [own for block in blocks for own in block]
    shown: list[Placed] = []
    for place, block in enumerate(blocks):
        ahead = blocks[place : place + 3]
        is_steps, has_steps = block[0].part.kind == "step", any(own.part.kind == "step" for own in shown)
        steps_follow = any(own[0].part.kind == "step" and (not has_steps or _continues(own)) for own in ahead)
        # Where a manual has no steps, the code is the instruction.
        lacks_code = cite.kind == "howto" and _words(shown) < MOST and all(own.part.kind == "prose" for own in shown)
        steps_follow |= lacks_code and any(own[0].part.kind == "code" for own in ahead)
        is_owed = focus not in shown or _announces(blocks[place - 1], block)
        wants_steps = steps_follow and (is_steps or has_steps or cite.kind in ("howto", "symptom"))
        if not (is_owed or wants_steps) and (_words(shown) >= ENOUGH or _words([*shown, *block]) > MOST):
            break
        if focus in block and not is_steps and _words(block[: block.index(focus) + 1]) > MOST:
            block = block[block.index(focus) :]
        room = (LONGEST_PROCEDURE if is_steps or wants_steps else MOST + ENOUGH) - _words(shown)
        shown += (taken := _fitting(block, room))
        if len(taken) < len(block):
            break
    return shown


def _longest_whole(blocks: list[Block], cite: Cite) -> int:
    """What follows or lies between the steps is often part of them, and many manuals give theirs in prose."""
    if cite.kind != "howto":
        return MOST
    lists = [block for block in blocks if block[0].part.kind == "step"]
    return (
        LONGEST_PROCEDURE if any(len(block) == 1 for block in lists) else INSTRUCTIONS
    )  # a lone step goes on in prose


def _opening_block(blocks: list[Block], at: int, cite: Cite) -> int:
    """Back to the first step, and to the sentence that leads in."""
    # A section's opening says where to begin, and the judge's marks are least to be trusted when it is unsure.
    if sum(map(_words, blocks[:at])) <= (ENOUGH if cite.is_sure else MOST):
        return 0
    while blocks[at][0].part.kind == "step" and _continues(blocks[at]):
        earlier = [place for place in range(at) if blocks[place][0].part.kind == "step"]
        if not earlier:
            break
        at = earlier[-1]
    leans = blocks[at][0].part.kind != "prose" or _points_back(blocks[at][0])
    return (
        at - 1 if at and leans and blocks[at - 1][0].part.kind == "prose" and _words(blocks[at - 1]) <= ENOUGH else at
    )


def _continues(steps: Block) -> bool:
    """Its numbering goes on from a list before a picture or a note."""
    return not steps[0].part.shown.startswith("1. ")


def _fitting(block: Block, room: int) -> Block:
    """As much as fits, but at least one part. A list is cut only between its items."""
    used = list(itertools.accumulate(len(own.part.text.split()) for own in block))
    if used[-1] <= room:
        return block
    cuts = [at for at in range(1, len(block)) if used[at - 1] <= room]
    between_items = [at for at in cuts if block[at].part.opens_line and not block[at].part.shown.startswith(" ")]
    return block[: max(between_items or cuts or [1])]


def _after(passages: Sequence[Passage], last: Placed) -> Place | None:
    passage = passages[last.passage]
    unsafe = overrides_in(passage.parts)
    for position in range(last.position + 1, len(passage.parts)):
        if position not in unsafe:
            return Place.of(passage, last.passage, position)
    following = passages[last.passage + 1 : last.passage + 2]
    return Place.of(following[0], last.passage + 1) if following and following[0].file == passage.file else None


def _introduces(section: Passage, following: Passage, shown: list[Placed]) -> bool:
    is_subsection = following.headings[:-1] == section.headings and following.headings != section.headings
    return is_subsection and _words(shown) <= BARE_INTRODUCTION and all(own.part.kind == "prose" for own in shown)
