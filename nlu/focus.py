"""What a question is about, by its parse."""

import re

from nlu.analysis import Analysis
from nlu.tokens import stems

_LONGEST = 200  # characters; parsing more takes too long
_SHORTEST = 3  # letters; the parser takes "u" and "im" for nouns


def focus_of(question: Analysis) -> str:
    """Its first noun phrase that is not a pronoun: "a student discount" in "do you do a student discount?"."""
    tree = question.tree if len(question.text) <= _LONGEST and question.locale.language == "en" else None
    nodes = [node for node, _, _ in sorted(tree.spans(), key=lambda span: span[1:])] if tree else []
    phrases = (_as_written(node.leaves(), question.text) for node in nodes if node.label == "NP")
    return next((own for own in phrases if any(len(stem) >= _SHORTEST for stem in stems(own))), "")


def _as_written(leaves: list[str], text: str) -> str:
    found = re.search(r"\s*".join(map(re.escape, leaves)), text)
    return found[0] if found else " ".join(leaves)
