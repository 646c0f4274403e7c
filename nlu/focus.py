"""What a question is about, by its parse."""

from nlu.analysis import Analysis
from nlu.tokens import stems

_LONGEST = 200  # characters; parsing more takes too long


def focus_of(question: Analysis) -> str:
    """Its first noun phrase that is not a pronoun: "a student discount" in "do you do a student discount?"."""
    tree = question.tree if len(question.text) <= _LONGEST and question.locale.language == "en" else None
    nodes = [node for node, _, _ in sorted(tree.spans(), key=lambda span: span[1:])] if tree else []
    phrases = (" ".join(node.leaves()) for node in nodes if node.label == "NP")
    return next(filter(stems, phrases), "")
