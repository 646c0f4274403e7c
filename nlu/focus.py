"""What a question is about, by its parse."""

from nlu.analysis import Analysis
from nlu.tokens import stems

_LONGEST = 200  # characters; parsing more takes too long


def focus_of(question: Analysis) -> set[str]:
    """The stems of its first noun phrase that is not a pronoun: "student discount" in "do you do a student discount?"."""
    tree = question.tree if len(question.text) <= _LONGEST and question.locale.language == "en" else None
    phrases = [(start, end, node) for node, start, end in tree.spans() if node.label == "NP"] if tree else []
    for _, _, node in sorted(phrases, key=lambda own: own[:2]):
        if found := set(stems(" ".join(node.leaves()))):
            return found
    return set()
